//! What a module may hold. The rest of shadersan relies on these to bound its recursion, time and memory.

use crate::ReadError;

/// The most that a module may have of something.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub most: usize,
    what: &'static str,
}

pub(crate) const BYTES: Limit = Limit { most: 64 << 20, what: "bytes" };
pub(crate) const ENTRY_POINTS: Limit = Limit { most: 4096, what: "entry points" };
pub(crate) const DECLARATIONS: Limit = Limit { most: 1024, what: "capabilities, extensions and imports" };
pub(crate) const DECORATIONS: Limit = Limit { most: 255, what: "decorations on one id" };
pub(crate) const TYPE_PARTS: Limit = Limit { most: 65_535, what: "parts in one type" };
pub(crate) const CALL_DEPTH: Limit = Limit { most: 255, what: "levels of nested calls" };

// These are what the specification asks a consumer to accept.
pub(crate) const IDS: Limit = Limit { most: 0x3f_ffff, what: "ids" };
pub(crate) const TYPE_DEPTH: Limit = Limit { most: 255, what: "levels of nested types" };
pub(crate) const CONTROL_DEPTH: Limit = Limit { most: 1023, what: "levels of nested control flow" };

/// A name or a line of source is repeated at every site, so no more of one is kept.
pub(crate) const TEXT_BYTES: usize = 4096;

impl Limit {
    pub(crate) fn check(self, count: usize) -> Result<(), ReadError> {
        if count <= self.most { Ok(()) } else { Err(ReadError::PastLimit { what: self.what, most: self.most }) }
    }
}
