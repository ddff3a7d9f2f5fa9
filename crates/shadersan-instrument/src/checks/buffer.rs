//! `buffer-bounds`: the last byte of an access must lie inside the bound range.
//!
//! ```glsl
//! failed = end > range;                               // no array
//!
//! uint room = range - min(range, offset);             // an array; these two lines stand at the function's start
//! uint bound = room / stride + uint(end <= room % stride);
//! failed = uint(index) >= bound;
//! ```
//!
//! The index is compared, never its product with the stride, which can wrap. The second term of `bound` counts a last
//! element of which only the bytes that are accessed fit.

use std::mem::offset_of;

use shadersan_abi::{Binding, NO_RANGE};
use shadersan_analysis::{Dimension, Index, RangeSource, RangeTest};
use shadersan_spirv::Id;
use shadersan_spirv::spirv::Op;

use super::{Harm, Outcome};
use crate::emitter::{Emitter, Invariant};
use crate::{Robustness, Witness};

impl Emitter<'_, '_, '_> {
    pub(super) fn test_range(&mut self, test: &RangeTest) -> Outcome {
        let harm = if self.options.robustness(test.uniform) == Robustness::Program { Harm::None } else { Harm::Access };
        if let (RangeSource::ArrayLength { variable, member }, Some(outer)) = (test.source, test.outer) {
            let bound = self.invariant(Invariant::ArrayLength { variable }, |this| {
                let uint = this.code.builder.uint_type(32);
                this.code.value(Op::ArrayLength, uint, &[variable.0, member])
            });
            let number = self.number(outer.index);
            return self.below(number, bound, harm);
        }

        let zero = self.uint(0);
        let element = test.element.map(|index| self.low_word(index));
        let range = match element {
            Some(element) => self.element_range(test.slot, element),
            None => self.binding_field(test.slot, offset_of!(Binding, range)),
        };
        let mut end = self.uint(test.end);
        for &(index, stride) in &test.inner {
            let (index, stride) = (self.low_word(index), self.uint(stride));
            let offset = self.word(Op::IMul, &[index, stride]);
            end = self.word(Op::IAdd, &[end, offset]);
        }
        let mut outcome = match test.outer {
            None => {
                let failed = self.compare(Op::UGreaterThan, &[end, range]);
                let facts = self.facts(end, range);
                Outcome { failed, witness: Witness::Bytes, facts, harm }
            }
            Some(outer @ Dimension { offset, stride, .. }) => {
                let is_whole = test.end == stride && test.inner.is_empty();
                let fitting = |this: &mut Self| this.fitting(range, outer, (!is_whole).then_some(end));
                let bound = if element.is_none() && test.inner.is_empty() {
                    self.invariant(Invariant::Fitting { range, offset, stride, end: test.end }, fitting)
                } else {
                    fitting(self)
                };
                let number = self.number(outer.index);
                self.below(number, bound, harm)
            }
        };
        outcome.facts.element = element.unwrap_or(zero);
        outcome.failed = self.unless_null(outcome.failed, range, NO_RANGE);
        outcome
    }

    /// The elements that lie in a range up to their byte `end`, or whole.
    fn fitting(&mut self, range: Id, array: Dimension, end: Option<Id>) -> Id {
        let [zero, one, offset, stride] = [0, 1, array.offset, array.stride].map(|value| self.uint(value));
        let mut room = range;
        if array.offset != 0 {
            let (reaches, rest) =
                (self.compare(Op::UGreaterThan, &[range, offset]), self.word(Op::ISub, &[range, offset]));
            room = self.word(Op::Select, &[reaches, rest, zero]);
        }
        let whole = self.word(Op::UDiv, &[room, stride]);
        let Some(end) = end else { return whole };
        let tail = self.word(Op::UMod, &[room, stride]);
        let fits = self.compare(Op::ULessThanEqual, &[end, tail]);
        let partial = self.word(Op::Select, &[fits, one, zero]);
        self.word(Op::IAdd, &[whole, partial])
    }

    /// An index whose own check comes first, so that its high bits do not matter here.
    fn low_word(&mut self, index: Index) -> Id {
        self.resize(index.id, 32)
    }
}
