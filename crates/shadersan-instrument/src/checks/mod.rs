//! The tests. Each computes whether an access fails, and says what would make it harmless; `guard` does the rest.

mod array;
mod buffer;
mod descriptor;

use shadersan_analysis::{Access, Index, Test};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Id, Type};

use crate::emitter::Emitter;
use crate::record::Facts;
use crate::{Kind, Slot, Witness};

/// The result of one test.
#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    pub failed: Id,
    pub witness: Witness,
    pub facts: Facts,
    pub harm: Harm,
}

/// What a failure would do if the access went ahead.
#[derive(Clone, Copy)]
pub(crate) enum Harm {
    /// Nothing undefined.
    None,
    /// It would index past a fixed array, whose element 0 exists.
    Element(Number),
    /// It would use a descriptor that does not exist.
    Descriptor(Number, Option<Slot>),
    /// It would touch bytes outside a buffer's range.
    Bytes,
}

/// An index, as an unsigned integer of 32 or 64 bits. Negative ones compare as too large.
#[derive(Clone, Copy)]
pub(crate) struct Number {
    pub index: Index,
    pub value: Id,
    pub is_wide: bool,
}

impl Emitter<'_, '_, '_> {
    pub(crate) fn test(&mut self, access: &Access, kind: Kind, test: &Test) -> Outcome {
        match *test {
            Test::Index(index, length) if kind == Kind::DescriptorIndex => self.test_descriptor(access, index, length),
            Test::Index(index, length) => self.test_array(index, length),
            Test::Range(ref range) => self.test_range(range),
        }
    }

    pub(crate) fn number(&mut self, index: Index) -> Number {
        let is_wide = matches!(self.module.value_type(index.id), Type::Int { width: 64, .. });
        Number { index, value: self.resize(index.id, if is_wide { 64 } else { 32 }), is_wide }
    }

    /// A signed or unsigned integer of the module as an unsigned one. Indices are signed, whatever their type says.
    fn resize(&mut self, value: Id, to: u32) -> Id {
        let ty = self.code.builder.uint_type(to);
        match self.module.value_type(value) {
            Type::Int { width, signed: false } if width == to => value,
            Type::Int { width, .. } if width == to => self.code.value(Op::Bitcast, ty, &[value.0]),
            _ => self.code.value(Op::SConvert, ty, &[value.0]),
        }
    }

    /// A 32-bit word, in the type of a number.
    pub(crate) fn word_like(&mut self, number: Number, word: Id) -> (Id, Id) {
        let ty = self.code.builder.uint_type(if number.is_wide { 64 } else { 32 });
        (if number.is_wide { self.code.value(Op::UConvert, ty, &[word.0]) } else { word }, ty)
    }

    /// Tests `number < bound`.
    fn below(&mut self, number: Number, bound: Id, harm: Harm) -> Outcome {
        let (limit, zero) = (self.word_like(number, bound).0, self.uint(0));
        let failed = self.code.test(Op::UGreaterThanEqual, &[number.value, limit]);
        let mut facts = Facts { index: number.value, bound, element: zero, index_high: zero };
        if number.is_wide {
            let (pair, uint) = (self.code.builder.words_type(2), self.code.builder.uint_type(32));
            let halves = self.code.value(Op::Bitcast, pair, &[number.value.0]);
            [facts.index, facts.index_high] =
                [0, 1].map(|half| self.code.value(Op::CompositeExtract, uint, &[halves.0, half]));
        }
        Outcome { failed, witness: if number.is_wide { Witness::Index64 } else { Witness::Index32 }, facts, harm }
    }
}
