//! Asking a descriptor for a size.
//!
//! A query uses the descriptor, so it must not run where the program would not have used a valid one. It moves to the
//! start of the function only if the layout promises that. Otherwise it stands at the access, behind the descriptor's
//! own checks.
//!
//! A query through a dynamic index is always marked `NonUniform`. Lavapipe cannot compile an unmarked one whose index
//! it fails to prove uniform, although it takes the access itself.

use shadersan_spirv::spirv::Op;
use shadersan_spirv::{FunctionWriter, Id};
use smallvec::SmallVec;

use super::Target;
use crate::emitter::{Emitter, Invariant};
use crate::{Slot, StateCheck};

/// What tells one query from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Query {
    variable: Id,
    element: Option<Id>,
    op: Op,
    argument: Option<Id>,
    unusable: Option<Id>,
}

impl<'m> Emitter<'_, '_, 'm> {
    /// The result of `op` on what `subject` emits and on `argument`, or 0 if the descriptor is unusable.
    pub(super) fn query(
        &mut self,
        target: Target<'_>,
        op: Op,
        ty: Id,
        argument: Option<Id>,
        subject: impl FnOnce(&mut FunctionWriter<'_, 'm>) -> Id,
    ) -> Id {
        self.query_through(target, target.root, op, ty, argument, subject)
    }

    /// Like [`query`](Self::query), where `subject` starts from another variable of the same binding.
    pub(super) fn query_through(
        &mut self,
        target: Target<'_>,
        variable: Id,
        op: Op,
        ty: Id,
        argument: Option<Id>,
        subject: impl FnOnce(&mut FunctionWriter<'_, 'm>) -> Id,
    ) -> Id {
        let Target { root, unusable, .. } = target;
        let is_dynamic = target.descriptor(self.module).iter().any(|index| self.constants.get(index.id).is_none());
        let ask = |code: &mut FunctionWriter<'_, 'm>| {
            let subject = subject(code);
            if is_dynamic && op != Op::TensorQuerySizeARM {
                code.builder.mark_non_uniform(subject);
            }
            let operands: SmallVec<[u32; 2]> = [subject].into_iter().chain(argument).map(|id| id.0).collect();
            code.value(op, ty, &operands)
        };
        let emit = |this: &mut Self| match unusable {
            None => ask(&mut this.code),
            Some(unusable) => {
                let (value, [inside, around]) = this.code.selection(unusable, false, ask);
                let zero = this.code.builder.null(ty);
                this.code.value(Op::Phi, ty, &[value.0, inside.0, zero.0, around.0])
            }
        };
        let (Some(slot), elements @ ([] | [_])) = (Slot::of(self.module, root), target.descriptor(self.module)) else {
            return emit(self);
        };
        let element = elements.first().map(|index| self.same_value(index.id));
        let query = Query { variable, element, op, argument, unusable };
        // The argument of a tensor's query is a constant, and that of a buffer's a literal.
        let is_fixed = op != Op::ImageQuerySizeLod || argument == Some(self.uint(0));
        if is_fixed && unusable.is_none() && self.is_always_usable(slot, element, op) {
            self.invariant(Invariant::Query(query), emit)
        } else {
            self.once_in_block(Invariant::Query(query), emit)
        }
    }

    /// Descriptors that the host cannot see need be valid only if they are used, and so need images that variables of
    /// several types share.
    fn is_always_usable(&self, slot: Slot, element: Option<Id>, op: Op) -> bool {
        let info = self.options.analysis.bindings.as_ref().and_then(|bindings| bindings.get(&slot));
        let element = element.map_or(Some(0), |element| self.constants.get(element));
        let exists = |count| element.is_some_and(|element| element < u64::from(count));
        info.is_some_and(|info| info.always_valid && info.state != StateCheck::None && info.count.is_some_and(exists))
            && (op == Op::ArrayLength || !self.collected.shared_slots.contains(&slot))
    }

    /// `failed`, unless null descriptors are legal and `size` is what one gives.
    pub(super) fn unless_null(&mut self, failed: Id, size: Id, of_null: u32) -> Id {
        if !self.options.null_descriptors {
            return failed;
        }
        let of_null = self.uint(of_null);
        let is_real = self.compare(Op::INotEqual, &[size, of_null]);
        self.compare(Op::LogicalAnd, &[failed, is_real])
    }
}
