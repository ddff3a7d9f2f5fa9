//! The memory that a checked shader shares with the host.
//!
//! ```text
//! push constants --> Context --+--> records[slot]: counts, Record, Record, ...   (the shader writes)
//!                              +--> sets[n]:       Binding, Binding, ..., ranges (the shader reads)
//! ```
//!
//! Every arrow is a buffer device address, aligned to [`ALIGNMENT`]. The instrumenter takes its offsets from these
//! types, so they are defined nowhere else.

#![no_std]
#![forbid(unsafe_code)]

pub mod address;
pub mod messages;
pub mod shadow;
pub mod state;

use bytemuck::{Pod, Zeroable};

/// The alignment of every address, in bytes.
pub const ALIGNMENT: usize = 16;

/// The push-constant bytes that hold the address of the [`Context`].
pub const ADDRESS_BYTES: u32 = 8;

/// How many shaders of one pipeline can report, each through its own entry of [`Context::records`].
pub const RECORD_SLOTS: usize = 5;

/// What one draw or dispatch tells its shaders.
///
/// It is followed directly by one `u64` for each descriptor set, from set 0 to the last that a shader reads: the
/// address of that set's table. A table is an array of `u32` that holds [`Binding`]s and the ranges that they name.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Context {
    /// Any number but 0. It is copied to [`Record::command`].
    pub command: u32,
    /// Zero.
    pub reserved: u32,
    /// For each shader, the address of [`records_size`] zeroed bytes: for each site a `u32` that counts its faults and
    /// wraps round, and then for each two [`Record`]s. The counts lie together, so that a clean run is quick to read.
    pub records: [u64; RECORD_SLOTS],
    /// For a shader whose own push-constant block was moved here, the address of a copy of the program's push
    /// constants, from byte 0.
    pub push_constants: u64,
    /// For a shader that uses device addresses, the address of an [`address::Map`].
    pub addresses: u64,
    /// For a shader that needs it, the address of [`shadow::SCRATCH_BYTES`] that start as zero. Commands may share them.
    pub scratch: u64,
    /// For a shader that prints, the address of [`messages::BYTES`] that start as zero.
    pub messages: u64,
    /// One more than the vertices, and than the instances, that the vertex buffers hold. 0 sets no limit.
    pub fetchable: [u32; 2],
}

/// What a set's table says about one binding.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Binding {
    /// The range of element 0: a buffer's bound bytes, a view's [`extent`] if the shader reads those, or [`NO_RANGE`].
    pub range: u32,
    /// How many descriptors the binding has.
    pub count: u32,
    /// The word of the table at which the ranges of all `count` elements start. Their [`state`] words follow, and
    /// then one word that is 0.
    pub ranges: u32,
    /// An element that holds a valid descriptor, or [`NO_ELEMENT`]. It stands in for a bad index where a shader
    /// cannot branch round the access.
    pub fallback: u32,
}

/// The size of a [`Binding`] in table words.
pub const BINDING_WORDS: u32 = (size_of::<Binding>() / size_of::<u32>()) as u32;

/// The range of a descriptor that is null, unwritten or has none.
pub const NO_RANGE: u32 = u32::MAX;

/// The greatest width or height that an [`extent`] holds.
pub const MAX_EXTENT: u32 = u16::MAX as u32;

/// The range of an image view: the width of its level 0 in the low half, and the height in the high half.
pub fn extent(width: u32, height: u32) -> u32 {
    width.min(MAX_EXTENT) | height.min(MAX_EXTENT) << u16::BITS
}

/// The [`Binding::fallback`] of a binding that has no valid descriptor.
pub const NO_ELEMENT: u32 = u32::MAX;

/// The facts of one fault.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Record {
    /// The low half of the index that failed.
    pub index: u32,
    /// The number of elements that there were. At a site with no index, the bound range in bytes.
    pub bound: u32,
    /// The [`Context::command`] of the fault.
    pub command: u32,
    /// The element of the descriptor array that was accessed; 0 if there is no array.
    pub element: u32,
    /// Who faulted. What the three numbers mean depends on the stage.
    pub invocation: [u32; 3],
    /// The high half of a 64-bit index, or the second coordinate of a texel.
    pub index_high: u32,
    /// Further facts, at the sites whose witness has them.
    pub details: [u32; 4],
}

/// Faulting executions, up to [`COUNT_LIMIT`], from a site's count and its second record.
pub fn faults(count: u32, overflow: &Record) -> u32 {
    if overflow.command == 0 { count.min(COUNT_LIMIT) } else { COUNT_LIMIT }
}

/// Where the count of a site saturates.
pub const COUNT_LIMIT: u32 = 1 << 31;

/// The byte at which a site's two records start, in a shader with this many sites. The first is of its first fault,
/// and the second is written once its count passes [`COUNT_LIMIT`].
pub const fn record_offset(sites: usize, site: usize) -> usize {
    (sites * size_of::<u32>()).next_multiple_of(ALIGNMENT) + site * size_of::<[Record; 2]>()
}

/// The bytes that a shader with this many sites needs for its counts and records.
pub const fn records_size(sites: usize) -> usize {
    record_offset(sites, sites)
}
