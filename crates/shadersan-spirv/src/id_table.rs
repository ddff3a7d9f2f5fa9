//! A number for each id, in memory that does not depend on how large the ids are.

use rustc_hash::FxHashMap;

use crate::{Id, Module};

/// A side table with a number for each id, which is 0 until it is set.
#[derive(Clone, Default)]
pub struct IdTable {
    /// For the first ids, which in a usual module are all.
    dense: Vec<u32>,
    sparse: FxHashMap<Id, u32>,
}

impl IdTable {
    /// A table for the ids of a module.
    pub fn new(module: &Module) -> Self {
        Self::sized(module.bound(), module.words.len())
    }

    /// For a module with this bound and this many words.
    pub(crate) fn sized(bound: u32, words: usize) -> Self {
        Self { dense: vec![0; words.min(bound as usize)], sparse: FxHashMap::default() }
    }

    /// The number of an id.
    #[inline]
    pub fn get(&self, id: Id) -> u32 {
        self.dense.get(id.0 as usize).copied().unwrap_or_else(|| self.get_sparse(id))
    }

    /// Sets the number of an id, and gives the one that it had.
    #[inline]
    pub fn replace(&mut self, id: Id, number: u32) -> u32 {
        match self.dense.get_mut(id.0 as usize) {
            Some(known) => std::mem::replace(known, number),
            None => self.replace_sparse(id, number),
        }
    }

    #[cold]
    fn get_sparse(&self, id: Id) -> u32 {
        self.sparse.get(&id).copied().unwrap_or(0)
    }

    #[cold]
    fn replace_sparse(&mut self, id: Id, number: u32) -> u32 {
        self.sparse.insert(id, number).unwrap_or(0)
    }
}
