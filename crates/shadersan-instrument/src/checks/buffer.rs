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
use shadersan_analysis::{Dimension, Index, RangeSource, RangeTest, Size, Test};
use shadersan_spirv::Id;
use shadersan_spirv::spirv::Op;

use super::span::Extent;
use super::{Harm, Outcome, Target};
use crate::emitter::{Emitter, Invariant};
use crate::region::Member;
use crate::{Options, Robustness, Slot, Witness};

/// Whether a test is of bytes that the program's own robustness lets it miss.
pub(crate) fn is_defined(test: &Test, options: &Options) -> bool {
    match test {
        Test::Range(test) => options.robustness(test.uniform).is_asked_for(),
        Test::Span(span) => span.limit.buffer().is_some_and(|uniform| match options.robustness(uniform) {
            Robustness::ProgramExceptMatrices => !matches!(span.size, Size::Matrix(_)),
            robustness => robustness.is_asked_for(),
        }),
        _ => false,
    }
}

impl Emitter<'_, '_, '_> {
    /// The bound range in bytes.
    pub(super) fn range(
        &mut self,
        target: Target<'_>,
        slot: Slot,
        element: Option<Index>,
        source: RangeSource,
    ) -> Extent {
        if source == RangeSource::Alias {
            return Extent { limit: self.alias_range(target), of_null: Some(0) };
        }
        Extent { limit: self.listed_range(slot, element), of_null: Some(NO_RANGE) }
    }

    /// The range that the table gives for a descriptor.
    pub(super) fn listed_range(&mut self, slot: Slot, element: Option<Index>) -> Id {
        let Some(element) = element else { return self.binding_field(slot, offset_of!(Binding, range)) };
        let element = self.low_word(element);
        self.element_range(slot, element)
    }

    pub(super) fn test_range(&mut self, target: Target<'_>, test: &RangeTest) -> Outcome {
        let harm = Harm::Access;
        if let (RangeSource::ArrayLength { variable, member }, Some(outer)) = (test.source, test.outer) {
            let uint = self.code.builder.uint_type(32);
            // The member's number is a literal, which takes the place of an id here.
            let bound = self.query(target, Op::ArrayLength, uint, Some(Id(member)), |_| variable);
            let number = self.number(outer.index);
            return self.below(number, bound, harm);
        }

        let zero = self.uint(0);
        let element = test.element.map(|index| self.low_word(index));
        let Extent { limit: range, of_null } = self.range(target, test.slot, test.element, test.source);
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
                Outcome { failed, witness: Witness::Bytes, facts, harm, member: None }
            }
            Some(outer @ Dimension { offset, stride, .. }) => {
                let is_whole = test.end == stride && test.inner.is_empty();
                let fitting = |this: &mut Self| this.fitting(range, outer, (!is_whole).then_some(end));
                let bound = if element.is_none() && test.inner.is_empty() && test.source == RangeSource::Table {
                    self.invariant(Invariant::Fitting { range, offset, stride, end: test.end }, fitting)
                } else {
                    fitting(self)
                };
                let number = self.number(outer.index);
                let member = Member { element: [range.0, number.value.0, offset, stride], end: test.end };
                let mut outcome = self.below(number, bound, harm);
                outcome.member = test.inner.is_empty().then_some(member);
                // Members have different bounds and one range, which spares the report a choice.
                if test.inner.is_empty() && !number.is_wide {
                    (outcome.witness, outcome.facts.bound) =
                        (Witness::Element { offset, stride, end: test.end }, range);
                }
                outcome
            }
        };
        outcome.facts.element = element.unwrap_or(zero);
        outcome.failed = of_null.map_or(outcome.failed, |of_null| self.unless_null(outcome.failed, range, of_null));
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
