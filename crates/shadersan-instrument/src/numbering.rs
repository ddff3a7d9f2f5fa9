//! Computes each value once in a block, so that accesses with the same index share their tests.
//!
//! An unoptimised module loads a local variable anew for each use. Such loads count as one value until something may
//! have written the variable.

use rustc_hash::FxHashMap;
use shadersan_spirv::spirv::{Op, StorageClass};
use shadersan_spirv::{Id, Inst, Type};
use smallvec::SmallVec;

use crate::emitter::{Emitter, Invariant};

/// What has been computed since the start of the original block, outside any branch of ours.
#[derive(Default)]
pub(crate) struct Numbering {
    /// By opcode, type and operands.
    values: FxHashMap<SmallVec<[u32; 5]>, Id>,
    /// Those at the start of the function, which outlast the block.
    in_prologue: FxHashMap<SmallVec<[u32; 5]>, Id>,
    named: FxHashMap<Invariant, Id>,
    /// For a local variable, the first load since it was last written.
    loads: FxHashMap<Id, Id>,
    /// For a later load, that first one.
    equals: FxHashMap<Id, Id>,
}

impl Numbering {
    pub(crate) fn clear(&mut self) {
        self.values.clear();
        self.named.clear();
        self.loads.clear();
        self.equals.clear();
    }
}

impl Emitter<'_, '_, '_> {
    /// Notes what an instruction of the module does to its local integers and device addresses.
    pub(crate) fn observe(&mut self, inst: Inst<'_>) {
        let (module, numbering) = (self.module, &mut self.numbering);
        let is_local = |id| {
            module.definition(id).is_some_and(|it| it.is(Op::Variable) && it.word(3) == StorageClass::Function as u32)
        };
        match inst.op() {
            Some(Op::Load) => {
                if is_local(inst.id(3))
                    && matches!(
                        module.ty(inst.id(1)),
                        Type::Int { .. } | Type::Pointer { class: StorageClass::PhysicalStorageBuffer, .. }
                    )
                {
                    let first = *numbering.loads.entry(inst.id(3)).or_insert(inst.id(2));
                    numbering.equals.insert(inst.id(2), first);
                }
            }
            _ if numbering.loads.is_empty() => {}
            // A pointer to a local scalar that is no variable is a copy of one.
            Some(Op::Store) if is_local(inst.id(1)) => _ = numbering.loads.remove(&inst.id(1)),
            Some(Op::AccessChain | Op::InBoundsAccessChain) => {}
            _ => module.id_operands(inst, |position| {
                if matches!(module.value_type(inst.id(position)), Type::Pointer { class: StorageClass::Function, .. }) {
                    numbering.loads.clear();
                }
            }),
        }
    }

    /// The first id in this block that is known to have the value of `id`.
    pub(crate) fn same_value(&self, id: Id) -> Id {
        self.numbering.equals.get(&id).copied().unwrap_or(id)
    }

    /// Emits an instruction that has no effect, unless this block has its result already.
    pub(crate) fn pure(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let Numbering { values, in_prologue, .. } = &mut self.numbering;
        let known = if self.code.is_in_prologue() { in_prologue } else { values };
        let key = [op as u32, ty.0].into_iter().chain(operands.iter().copied()).collect();
        *known.entry(key).or_insert_with(|| self.code.value(op, ty, operands))
    }

    /// Like [`pure`](Self::pure), with a 32-bit unsigned result.
    pub(crate) fn word(&mut self, op: Op, operands: &[Id]) -> Id {
        let ty = self.code.builder.uint_type(32);
        self.pure(op, ty, bytemuck::cast_slice(operands))
    }

    /// Like [`pure`](Self::pure), with a boolean result.
    pub(crate) fn compare(&mut self, op: Op, operands: &[Id]) -> Id {
        let ty = self.code.builder.bool_type();
        self.pure(op, ty, bytemuck::cast_slice(operands))
    }

    /// Like [`invariant`](Self::invariant), for a value that may not move to the start of the function.
    pub(crate) fn once_in_block(&mut self, key: Invariant, emit: impl FnOnce(&mut Self) -> Id) -> Id {
        if let Some(&id) = self.numbering.named.get(&key) {
            return id;
        }
        let id = emit(self);
        self.numbering.named.insert(key, id);
        id
    }
}
