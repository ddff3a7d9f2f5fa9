//! The buffer that shaders print to: one word that counts the words taken, then the messages, end to end.

use bytemuck::{Pod, Zeroable};

/// The size of the buffer.
pub const BYTES: usize = 1 << 20;

/// The words that messages can take.
pub const CAPACITY: u32 = BYTES as u32 / 4 - 1;

/// The start of a message. Its values follow: a word for each scalar, or two if it has 64 bits.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Message {
    /// Its size in words, with the values. 0 ends the list.
    pub words: u32,
    /// The `id` of its format in the site table.
    pub format: u32,
    /// Who printed it, as in [`Record::invocation`](crate::Record::invocation).
    pub invocation: [u32; 3],
}
