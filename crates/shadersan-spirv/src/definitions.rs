//! Where each id is defined, in memory that does not depend on how large the ids are.

use rustc_hash::FxHashMap;

use crate::{Id, InstId};

#[derive(Clone, Default)]
pub(crate) struct Definitions {
    /// For each of the first ids, the offset of its definition, or 0.
    dense: Vec<u32>,
    sparse: FxHashMap<Id, InstId>,
}

impl Definitions {
    /// The ids below `dense` are the quickest to find.
    pub(crate) fn new(dense: usize) -> Self {
        Self { dense: vec![0; dense], sparse: FxHashMap::default() }
    }

    #[inline]
    pub(crate) fn get(&self, id: Id) -> Option<InstId> {
        match self.dense.get(id.0 as usize) {
            Some(&at) => (at != 0).then_some(InstId(at)),
            None => self.get_sparse(id),
        }
    }

    #[cold]
    fn get_sparse(&self, id: Id) -> Option<InstId> {
        self.sparse.get(&id).copied()
    }

    /// Says whether the id is new.
    pub(crate) fn insert(&mut self, id: Id, at: InstId) -> bool {
        match self.dense.get_mut(id.0 as usize) {
            Some(known) => std::mem::replace(known, at.0) == 0,
            None => self.sparse.insert(id, at).is_none(),
        }
    }
}
