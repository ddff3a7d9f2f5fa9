//! The map from device addresses to buffers.
//!
//! It is a tree of 64-bit entries, each the address of 64-byte-aligned memory with a tag in its low six bits:
//!
//! ```c
//! uint64_t entry = map->root;                                 // always a node
//! while (entry & 63) {
//!     uint64_t *node = (uint64_t *)(entry & ~63);             // 64 entries
//!     entry = node[(address >> ((entry & 63) - 1)) & 63];
//! }
//! Span *span = (Span *)entry;                                 // the only one that may hold the address
//! ```
//!
//! No shift takes bits from both halves of the address. Bits that a path skips are judged by the span.

use bytemuck::{Pod, Zeroable};

/// How many bits of an address a node takes, and how many bits a tag has.
pub const NODE_BITS: u32 = 6;

/// The size of [`Map::zeros`] and of [`Map::scratch`].
pub const PAGE_BYTES: u32 = 4096;

/// What `Context::addresses` points to.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Map {
    /// The entry of the first node.
    pub root: u64,
    /// The address of a page of zeros, aligned to its size, which a failed load reads instead.
    pub zeros: u64,
    /// The address of another such page, which a failed store or atomic writes instead.
    pub scratch: u64,
}

/// The bytes that a pointer may reach. Where buffers overlap, those of all that hold it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Span {
    /// The first address.
    pub start: u64,
    /// The address after the last.
    pub end: u64,
}
