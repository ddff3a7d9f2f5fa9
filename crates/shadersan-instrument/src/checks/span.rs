//! The general test of `array-bounds` and `buffer-bounds`.
//!
//! ```glsl
//! int64_t start = offset + int64_t(i) * scale + ..., end = start + size;
//! failed = start < 0 || end > limit;
//! ```
//!
//! A 64-bit number is a pair of words here, since a device need not have the type.
//!
//! The pointer and the stride of a cooperative matrix are the same in all the invocations that share it. So is this
//! test's result, and the branch round a failing load or store never diverges.

use shadersan_analysis::{Index, Limit, MatrixSpan, Size, SpanTest};
use shadersan_spirv::Id;
use shadersan_spirv::spirv::Op;

use super::{Harm, Number, Outcome, Target};
use crate::Witness;
use crate::emitter::Emitter;

/// A signed 64-bit number.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Wide {
    pub low: Id,
    pub high: Id,
}

/// How much there is, and which value of that stands for a null descriptor.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub limit: Id,
    pub of_null: Option<u32>,
}

impl Emitter<'_, '_, '_> {
    pub(super) fn test_span(&mut self, target: Target<'_>, span: &SpanTest) -> Outcome {
        let (start, Extent { limit, of_null }) = self.locate(target, span);
        let (zero, counts_bytes) = (self.uint(0), span.limit.buffer().is_some());
        let size = self.size(span.size, counts_bytes);
        let end = self.add(start, size);
        let highs = self.word(Op::BitwiseOr, &[start.high, end.high]);
        let is_far = self.compare(Op::INotEqual, &[highs, zero]);
        let is_past = self.compare(Op::UGreaterThan, &[end.low, limit]);
        let mut failed = self.compare(Op::LogicalOr, &[is_far, is_past]);
        if let Some(of_null) = of_null {
            failed = self.unless_null(failed, limit, of_null);
        }
        if let Size::Value(_) = span.size {
            let bits = self.word(Op::BitwiseOr, &[size.low, size.high]);
            let is_empty = self.compare(Op::IEqual, &[bits, zero]);
            failed = self.unless(failed, Some(is_empty));
        }

        let all = self.uint(u32::MAX);
        let mut facts = self.facts(zero, limit);
        if counts_bytes {
            facts.index = self.word(Op::Select, &[is_far, all, end.low]);
            if let Limit::Binding { element: Some(element), .. } = span.limit {
                facts.element = self.resize(element.id, 32);
            }
        } else {
            let last = self.add(end, Wide { low: all, high: all });
            let is_before = self.compare(Op::SLessThan, &[start.high, zero]);
            facts.index = self.word(Op::Select, &[is_before, start.low, last.low]);
            facts.index_high = self.word(Op::Select, &[is_before, start.high, last.high]);
        }
        Outcome {
            failed,
            witness: if counts_bytes { Witness::Bytes } else { Witness::Index64 },
            facts,
            harm: Harm::Access,
            member: None,
        }
    }

    pub(super) fn size(&mut self, size: Size, counts_bytes: bool) -> Wide {
        match size {
            Size::Known(size) => Wide { low: self.uint(size), high: self.uint(0) },
            Size::Value(size) => self.unsigned(size),
            Size::Matrix(matrix) => self.matrix_size(matrix, counts_bytes),
        }
    }

    /// Where a span starts, and where it must end.
    pub(super) fn locate(&mut self, target: Target<'_>, span: &SpanTest) -> (Wide, Extent) {
        let mut start = Wide { low: self.uint(span.offset), high: self.uint(0) };
        let extent = match span.limit {
            Limit::Elements(length) => Extent { limit: self.length(length), of_null: None },
            Limit::Binding { slot, element, source, .. } => self.range(target, slot, element, source),
            Limit::Heap(buffer) => Extent { limit: self.heap_range(buffer), of_null: Some(0) },
            Limit::Merged { pointer, bytes } => {
                let (place, limit) = self.carried(pointer);
                start = self.add(start, place);
                Extent { limit, of_null: bytes.then_some(shadersan_abi::NO_RANGE) }
            }
        };
        (self.add_terms(start, &span.terms), extent)
    }

    /// Adds each index times its scale.
    pub(super) fn add_terms(&mut self, start: Wide, terms: &[(Index, u32)]) -> Wide {
        terms.iter().fold(start, |sum, &(index, scale)| {
            let (number, scale) = (self.number(index), self.uint(scale));
            let index = self.saturate(number);
            let term = self.pair(Op::SMulExtended, index, scale);
            self.add(sum, term)
        })
    }

    /// From a matrix's first component to the end of its last, in bytes or in elements.
    fn matrix_size(&mut self, matrix: MatrixSpan, counts_bytes: bool) -> Wide {
        let [lines, line] = [matrix.lines, matrix.line].map(|constant| self.resize(constant, 32));
        let [zero, one, component, element, spare] =
            [0, 1, matrix.component_bytes, matrix.element_bytes, matrix.element_bytes - 1].map(|it| self.uint(it));
        let (mut steps, mut last) = (self.word(Op::ISub, &[lines, one]), self.word(Op::IMul, &[line, component]));
        if counts_bytes {
            steps = self.word(Op::IMul, &[steps, element]);
        } else {
            last = self.word(Op::IAdd, &[last, spare]);
            last = self.word(Op::UDiv, &[last, element]);
        }
        let stride = self.unsigned(matrix.stride).low;
        let before_last = self.pair(Op::UMulExtended, steps, stride);
        self.add(before_last, Wide { low: last, high: zero })
    }

    /// An unsigned integer of the module. One of 2^32 or more counts as less than 2^33.
    fn unsigned(&mut self, value: Id) -> Wide {
        let (zero, one) = (self.uint(0), self.uint(1));
        match self.module.type_of(value).and_then(|ty| self.module.int_width(ty)) {
            Some(32) => Wide { low: self.resize(value, 32), high: zero },
            Some(64) => {
                let pair = self.code.builder.words_type(2);
                let halves = self.pure(Op::Bitcast, pair, &[value.0]);
                let [low, high] = [0, 1].map(|half| self.component(halves, pair, half));
                let is_small = self.compare(Op::IEqual, &[high, zero]);
                Wide { low, high: self.word(Op::Select, &[is_small, zero, one]) }
            }
            _ => Wide { low: self.word(Op::UConvert, &[value]), high: zero },
        }
    }

    /// A number as a signed word. One that does not fit becomes the greatest.
    fn saturate(&mut self, number: Number) -> Id {
        if !number.is_wide {
            return number.value;
        }
        let (low, wide) = (self.word(Op::UConvert, &[number.value]), self.code.builder.uint_type(64));
        let (again, greatest) = (self.pure(Op::SConvert, wide, &[low.0]), self.uint(i32::MAX.cast_unsigned()));
        let fits = self.compare(Op::IEqual, &[again, number.value]);
        self.word(Op::Select, &[fits, low, greatest])
    }

    /// An instruction on two words that gives two.
    fn pair(&mut self, op: Op, a: Id, b: Id) -> Wide {
        let uint = self.code.builder.uint_type(32);
        let ty = self.code.builder.intern(Op::TypeStruct, None, &[uint.0, uint.0]);
        let both = self.pure(op, ty, &[a.0, b.0]);
        let [low, high] = [0, 1].map(|half| self.pure(Op::CompositeExtract, uint, &[both.0, half]));
        Wide { low, high }
    }

    pub(super) fn add(&mut self, a: Wide, b: Wide) -> Wide {
        let zero = self.uint(0);
        if a == (Wide { low: zero, high: zero }) {
            return b;
        }
        let Wide { low, high: carry } = self.pair(Op::IAddCarry, a.low, b.low);
        let highs = [a.high, b.high].into_iter().filter(|&high| high != zero);
        Wide { low, high: highs.fold(carry, |sum, high| self.word(Op::IAdd, &[sum, high])) }
    }
}
