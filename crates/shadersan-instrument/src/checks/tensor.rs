//! `tensor-bounds`: `failed = coordinates[axis] + (elements - 1) >= tensorSizeARM(tensor, axis)`, without wrapping.

use shadersan_analysis::{Index, TensorTest};
use shadersan_spirv::spirv::Op;

use super::{Harm, Outcome, Target};
use crate::Witness;
use crate::emitter::Emitter;
use crate::guard::derive;

impl Emitter<'_, '_, '_> {
    pub(super) fn test_tensor(&mut self, target: Target<'_>, test: TensorTest) -> Outcome {
        let (inst, operand) = (self.module.inst(test.tensor.user), test.tensor.position);
        let (uint, axis) = (self.code.builder.uint_type(32), self.uint(test.axis));
        let size =
            self.query(target, Op::TensorQuerySizeARM, uint, Some(axis), |code| derive(code, inst, operand, &[]));
        let coordinate = self.pure(Op::CompositeExtract, test.coordinate_type, &[test.coordinates.0, test.axis]);
        let index = Index { id: test.coordinates, user: inst.at(), position: operand + 1 };
        let mut number = self.number_of(index, coordinate, test.coordinate_type);
        if test.elements > 1 {
            let reach = self.uint(test.elements - 1);
            number = self.advance(number, reach);
        }
        let outcome = self.below(number, size, Harm::Access);
        let failed = self.unless_null(outcome.failed, size, 0);
        Outcome { failed, witness: Witness::Axis { axis: test.axis, wide: number.is_wide }, ..outcome }
    }
}
