//! Measures how types, control flow and calls nest, while a module is read.

use rustc_hash::{FxBuildHasher, FxHashMap};
use spirv::Op;

use crate::{Function, Id, Inst, Module, ReadError, limits};

#[derive(Clone, Copy, Default)]
struct TypeSize {
    depth: usize,
    /// The types that a walk through it meets. An array's element counts once.
    parts: usize,
}

/// A pointer counts as a leaf, which is what lets it refer forward.
pub(crate) struct TypeSizes(FxHashMap<Id, TypeSize>);

impl TypeSizes {
    pub(crate) fn with_capacity(types: usize) -> Self {
        Self(FxHashMap::with_capacity_and_hasher(types, FxBuildHasher))
    }

    /// Keeps types finite and small, so that code may recurse over them.
    pub(crate) fn add(&mut self, inst: Inst<'_>, op: Op) -> Result<(), ReadError> {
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
            let part = self.0.entry(part).or_default();
            size = TypeSize { depth: size.depth.max(part.depth + 1), parts: size.parts + part.parts + 1 };
            limits::TYPE_PARTS.check(size.parts)?;
        }
        if self.0.insert(inst.id(1), size).is_some() && !parts.is_empty() {
            return Err(ReadError::at(inst, "defines a type that was used before"));
        }
        limits::TYPE_DEPTH.check(size.depth)
    }
}

/// The merge blocks that have been announced and not yet met, innermost last.
#[derive(Default)]
pub(crate) struct OpenMerges(Vec<Id>);

impl OpenMerges {
    /// Starts a selection or a loop, whose merge block is still to come.
    pub(crate) fn open(&mut self, merge: Id) -> Result<(), ReadError> {
        if !self.0.contains(&merge) {
            self.0.push(merge);
        }
        limits::CONTROL_DEPTH.check(self.0.len())
    }

    #[inline]
    pub(crate) fn close(&mut self, label: Id) {
        if let Some(at) = self.0.iter().rposition(|&merge| merge == label) {
            self.0.remove(at);
        }
    }
}

/// Keeps chains of calls short.
pub(crate) fn check_calls(module: &Module) -> Result<(), ReadError> {
    let mut heights = FxHashMap::default();
    module.functions.iter().try_for_each(|function| height(module, function, 0, &mut heights).map(drop))
}

/// The longest chain of calls from a function, which is reached by `depth` calls. Recursion adds nothing.
fn height(
    module: &Module,
    function: &Function,
    depth: usize,
    heights: &mut FxHashMap<Id, usize>,
) -> Result<usize, ReadError> {
    let known = if function.callees.is_empty() { Some(0) } else { heights.get(&function.id).copied() };
    limits::CALL_DEPTH.check(depth + known.unwrap_or(0))?;
    if let Some(known) = known {
        return Ok(known);
    }
    heights.insert(function.id, 0);
    let mut longest = 0;
    for callee in function.callees.iter().filter_map(|&id| module.function(id)) {
        longest = longest.max(1 + height(module, callee, depth + 1, heights)?);
    }
    heights.insert(function.id, longest);
    Ok(longest)
}
