//! The word that a checked shader keeps for each cell of its shared memory, and where those words go when shared memory
//! has no room for them.
//!
//! ```text
//! | 31..24 epoch | 23..22 class | 21..20 spread | 19..10 actor | 9..1 access | 0 written |
//! ```

/// Something has stored to the cell.
pub const WRITTEN: u32 = 1;
/// The number of one access in this epoch, among the entry point's shared accesses. All ones stands for a later one.
pub const ACCESS: u32 = 0x1ff << 1;
/// The invocation that made that access.
pub const ACTOR: u32 = 0x3ff << 10;
/// Who else has been here in this epoch: nobody, [`NEAR`] or [`FAR`]. A plain store sets both bits.
pub const SPREAD: u32 = NEAR | FAR;
/// Other invocations of the actor's subgroup.
pub const NEAR: u32 = 1 << 20;
/// Invocations of other subgroups.
pub const FAR: u32 = 1 << 21;
/// What has been done in this epoch. The two classes race with each other, and a plain store is both.
pub const CLASS: u32 = READ | ATOMIC;
/// A plain load.
pub const READ: u32 = 1 << 22;
/// An atomic that modifies.
pub const ATOMIC: u32 = 1 << 23;
/// The first epoch, and what each barrier adds.
pub const EPOCH: u32 = 1 << 24;
/// In a shader with subgroup barriers, these bits of the epoch count them, and the others count workgroup barriers.
pub const TICKS: u32 = 0xf << 24;

/// The value of one field of a word.
pub const fn field(word: u32, mask: u32) -> u32 {
    (word & mask) >> mask.trailing_zeros()
}

/// How many workgroups can borrow scratch memory at once.
pub const SLOTS: u32 = 32;
/// The words that each gets.
pub const SLOT_WORDS: u32 = 131_000;
/// The size of the scratch memory: each slot's owner, how many of its invocations have ended, and then the slots.
pub const SCRATCH_BYTES: usize = 4 * (SLOTS * (2 + SLOT_WORDS)) as usize;
