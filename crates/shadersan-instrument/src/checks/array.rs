//! `array-bounds`: `failed = uint(index) >= length`.

use shadersan_analysis::{Index, Length};
use shadersan_spirv::Id;
use shadersan_spirv::spirv::{BuiltIn, Op};

use super::{Harm, Outcome};
use crate::emitter::{Emitter, Invariant};

impl Emitter<'_, '_, '_> {
    pub(super) fn test_array(&mut self, index: Index, length: Length) -> Outcome {
        let (number, length) = (self.number(index), self.length(length));
        self.below(number, length, Harm::Element(number))
    }

    pub(super) fn length(&mut self, length: Length) -> Id {
        self.invariant(Invariant::Length(length), |this| match length {
            Length::Known(length) => this.uint(length),
            Length::Constant(constant) => this.resize(constant, 32),
            Length::MatrixShare(ty) => this.code.word(Op::CooperativeMatrixLengthKHR, &[ty]),
            Length::PatchVertices(declared) => {
                let vertices = this.interface.load(&mut this.code, BuiltIn::PatchVertices, 1)[0];
                let declared = this.uint(declared);
                this.least(vertices, declared)
            }
            Length::Descriptors(slot, declared) => this.descriptor_count(slot, declared),
        })
    }
}
