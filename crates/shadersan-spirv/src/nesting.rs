//! Measures how types, control flow and calls nest, while a module is read.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use crate::{Id, Inst, ReadError, limits};

#[derive(Clone, Copy, Default)]
struct TypeSize {
    depth: usize,
    /// The types that a walk through it meets. An array's element counts once.
    parts: usize,
}

#[derive(Default)]
pub(crate) struct Nesting {
    /// A pointer counts as a leaf, which is what lets it refer forward.
    types: FxHashMap<Id, TypeSize>,
    /// The merge blocks that have been announced and not yet met.
    open: FxHashSet<Id>,
    callees: FxHashMap<Id, Vec<Id>>,
}

impl Nesting {
    /// Keeps types finite and small, so that code may recurse over them.
    pub(crate) fn add_type(&mut self, inst: Inst<'_>, op: Op) -> Result<(), ReadError> {
        let parts = match op {
            Op::TypeStruct => inst.ids_from(2),
            Op::TypeVector
            | Op::TypeVectorIdEXT
            | Op::TypeMatrix
            | Op::TypeCooperativeMatrixKHR
            | Op::TypeArray
            | Op::TypeRuntimeArray => &inst.ids_from(2)[..1],
            _ => return Ok(()),
        };
        let mut size = TypeSize::default();
        for &part in parts {
            // A part that is not known is a leaf. Noting it keeps it one.
            let part = self.types.entry(part).or_default();
            size = TypeSize { depth: size.depth.max(part.depth + 1), parts: size.parts + part.parts + 1 };
            limits::TYPE_PARTS.check(size.parts)?;
        }
        if self.types.insert(inst.id(1), size).is_some() && !parts.is_empty() {
            return Err(ReadError::at(inst, "defines a type that was used before"));
        }
        limits::TYPE_DEPTH.check(size.depth)
    }

    /// Starts a selection or a loop, whose merge block is still to come.
    pub(crate) fn open(&mut self, merge: Id) -> Result<(), ReadError> {
        self.open.insert(merge);
        limits::CONTROL_DEPTH.check(self.open.len())
    }

    pub(crate) fn close(&mut self, label: Id) {
        self.open.remove(&label);
    }

    pub(crate) fn add_call(&mut self, caller: Id, callee: Id) {
        self.callees.entry(caller).or_default().push(callee);
    }

    /// The target of every call.
    pub(crate) fn callees(&self) -> impl Iterator<Item = Id> {
        self.callees.values().flatten().copied()
    }

    pub(crate) fn check_calls(&self) -> Result<(), ReadError> {
        let mut heights = FxHashMap::default();
        self.callees.keys().try_for_each(|&function| self.height(function, 0, &mut heights).map(drop))
    }

    /// The longest chain of calls from a function, which is reached by `depth` calls. Recursion adds nothing.
    fn height(&self, function: Id, depth: usize, heights: &mut FxHashMap<Id, usize>) -> Result<usize, ReadError> {
        let known = heights.get(&function).copied();
        limits::CALL_DEPTH.check(depth + known.unwrap_or(0))?;
        let (None, Some(callees)) = (known, self.callees.get(&function)) else { return Ok(known.unwrap_or(0)) };
        heights.insert(function, 0);
        let mut height = 0;
        for &callee in callees {
            height = height.max(1 + self.height(callee, depth + 1, heights)?);
        }
        heights.insert(function, height);
        Ok(height)
    }
}
