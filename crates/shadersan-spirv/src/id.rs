//! The names of things in a module.

use std::fmt;

use bytemuck::{Pod, Zeroable};

/// A result id, as in `%12`.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
pub struct Id(pub u32);

/// An instruction, named by the offset of its first word from the start of the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstId(pub u32);

/// A block, named by its position in its function. The entry block is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u32);

/// What a name or a decoration is for: an id, or one member of a structure. It is one word, to be quick to hash.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Target(u64);

impl Target {
    #[inline]
    pub(crate) fn new(id: Id, member: Option<u32>) -> Self {
        Self(u64::from(member.map_or(0, |member| member.saturating_add(1))) << 32 | u64::from(id.0))
    }

    pub(crate) fn id(self) -> Id {
        Id(self.0 as u32)
    }
}

impl BlockId {
    /// The block at which a function starts.
    pub const ENTRY: Self = Self(0);

    /// The position in a side table.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
