//! The tests. Each computes whether an access fails, and says what would make it harmless; `guard` does the rest.

mod address;
mod array;
mod buffer;
mod conduct;
mod descriptor;
mod fetch;
mod image;
mod merge;
mod opaque;
mod operands;
mod print;
mod query;
mod runaway;
mod shared;
mod span;
mod state;
mod tensor;
mod uniform;

use shadersan_analysis::{Index, Test};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Id, Module, Type};

pub(crate) use self::address::Finder;
pub(crate) use self::buffer::is_defined;
pub(crate) use self::conduct::is_conduct;
pub(crate) use self::merge::Carried;
pub(crate) use self::query::Query;
pub(crate) use self::runaway::{Counted, Exits, force_exits};
pub(crate) use self::shared::Shadow;
use crate::emitter::Emitter;
use crate::record::Facts;
use crate::region::Member;
use crate::{Kind, Slot, Witness};

/// The result of one test.
#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    pub failed: Id,
    pub witness: Witness,
    pub facts: Facts,
    pub harm: Harm,
    /// Which part of a buffer's element it tests, if it is that.
    pub member: Option<Member>,
}

/// What a failure would do if the access went ahead.
#[derive(Clone, Copy)]
pub(crate) enum Harm {
    /// Nothing undefined.
    None,
    /// It would index past a fixed array, whose element 0 exists.
    Element(Number),
    /// It would use an element of a descriptor array that does not exist, or is not valid.
    Descriptor(Number, StandIn),
    /// It would use a descriptor that is not valid, and in no array.
    LoneDescriptor,
    /// It would leave the buffer of its device address, if this holds too. Being misaligned alone is left as it is.
    Address(Id),
    /// It would name something that an image lacks. With this operand at 0 it does not.
    Operand(Index),
    /// It would touch memory outside its resource, and no index of 0 prevents that.
    Access,
}

impl Harm {
    pub(crate) fn is_descriptor(self) -> bool {
        matches!(self, Self::Descriptor(..) | Self::LoneDescriptor)
    }
}

/// Which descriptor of an array may be used in place of a bad one.
#[derive(Clone, Copy)]
pub(crate) enum StandIn {
    /// Element 0.
    First,
    /// The binding's fallback, if it has one.
    Valid(Slot),
    /// That fallback, if its state has these bits.
    Fitting(Slot, u32),
}

/// The access that a test belongs to.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    /// Its variable.
    pub root: Id,
    /// The indices from there on.
    pub indices: &'a [Index],
    /// When its descriptor has failed a check, and so may not be asked anything.
    pub unusable: Option<Id>,
    /// The pointer or handle that is accessed.
    pub operand: Id,
}

impl<'a> Target<'a> {
    /// The indices that pick the descriptor.
    fn descriptor(self, module: &Module) -> &'a [Index] {
        &self.indices[..module.descriptor_arrays(self.root).min(self.indices.len())]
    }
}

/// An index, as an unsigned integer of 32 or 64 bits. Negative ones compare as too large.
#[derive(Clone, Copy)]
pub(crate) struct Number {
    pub index: Index,
    pub value: Id,
    pub is_wide: bool,
}

impl Emitter<'_, '_, '_> {
    pub(crate) fn test(&mut self, target: Target<'_>, kind: Kind, test: &Test) -> Outcome {
        match *test {
            Test::Index(index, length) if kind == Kind::DescriptorIndex => {
                self.test_descriptor(target.root, index, length)
            }
            Test::Index(index, length) => self.test_array(index, length),
            Test::Range(ref range) => self.test_range(target, range),
            Test::Span(ref span) => self.test_span(target, span),
            Test::Image(ref texture, part) => self.test_image(target, texture, part),
            Test::Tensor(test) => self.test_tensor(target, test),
            Test::State(test) => self.test_state(test),
            Test::Address(ref test) => self.test_address(target, test),
            _ => unreachable!("`watch` makes the checks that are not about bounds"),
        }
    }

    /// The smaller of two words.
    fn least(&mut self, a: Id, b: Id) -> Id {
        let is_less = self.compare(Op::ULessThan, &[a, b]);
        self.word(Op::Select, &[is_less, a, b])
    }

    /// Facts with nothing but an index and a bound.
    fn facts(&mut self, index: Id, bound: Id) -> Facts {
        let zero = self.uint(0);
        Facts { index, bound, element: zero, index_high: zero, details: [zero; 4] }
    }

    pub(crate) fn number(&mut self, index: Index) -> Number {
        self.number_of(index, self.same_value(index.id), self.module.type_of(index.id).unwrap_or(index.id))
    }

    /// `value` is of the module's integer type `ty`, and stands for `index`.
    fn number_of(&mut self, index: Index, value: Id, ty: Id) -> Number {
        let is_wide = self.module.int_width(ty) == Some(64);
        Number { index, value: self.convert(value, ty, if is_wide { 64 } else { 32 }), is_wide }
    }

    /// The number `by` elements further on, or the greatest there is. A negative one stays as it is.
    fn advance(&mut self, number: Number, by: Id) -> Number {
        let greatest = self.uint(i32::MAX.cast_unsigned());
        let ((by, ty), (greatest, _)) = (self.word_like(number, by), self.word_like(number, greatest));
        let is_outside = self.compare(Op::UGreaterThan, &[number.value, greatest]);
        let room = self.pure(Op::ISub, ty, &[greatest.0, number.value.0]);
        let overflows = self.compare(Op::UGreaterThan, &[by, room]);
        let step = self.pure(Op::Select, ty, &[overflows.0, room.0, by.0]);
        let sum = self.pure(Op::IAdd, ty, &[number.value.0, step.0]);
        Number { value: self.pure(Op::Select, ty, &[is_outside.0, number.value.0, sum.0]), ..number }
    }

    /// A signed or unsigned integer of the module as an unsigned one.
    fn resize(&mut self, value: Id, to: u32) -> Id {
        let ty = self.module.type_of(value).unwrap_or(value);
        self.convert(if self.code.is_in_prologue() { value } else { self.same_value(value) }, ty, to)
    }

    /// Indices are signed, whatever their type says.
    fn convert(&mut self, value: Id, from: Id, to: u32) -> Id {
        let ty = self.code.builder.uint_type(to);
        match self.module.ty(from) {
            Type::Int { width, signed: false } if width == to => value,
            Type::Int { width, .. } if width == to => self.pure(Op::Bitcast, ty, &[value.0]),
            _ => self.pure(Op::SConvert, ty, &[value.0]),
        }
    }

    /// One component of a scalar or a vector of 32-bit unsigned integers, whose type is `ty`.
    fn component(&mut self, value: Id, ty: Id, component: u32) -> Id {
        let uint = self.code.builder.uint_type(32);
        if ty == uint { value } else { self.pure(Op::CompositeExtract, uint, &[value.0, component]) }
    }

    /// One component of an integer scalar or vector of the module, as a word.
    fn lane(&mut self, value: Id, lane: u32) -> Id {
        let Type::Vector { component, .. } = self.module.value_type(value) else { return self.resize(value, 32) };
        let scalar = self.pure(Op::CompositeExtract, component, &[value.0, lane]);
        self.convert(scalar, component, 32)
    }

    /// A 32-bit word, in the type of a number.
    pub(crate) fn word_like(&mut self, number: Number, word: Id) -> (Id, Id) {
        let ty = self.code.builder.uint_type(if number.is_wide { 64 } else { 32 });
        (if number.is_wide { self.pure(Op::UConvert, ty, &[word.0]) } else { word }, ty)
    }

    /// Tests `number < bound`.
    fn below(&mut self, number: Number, bound: Id, harm: Harm) -> Outcome {
        let limit = self.word_like(number, bound).0;
        let failed = self.compare(Op::UGreaterThanEqual, &[number.value, limit]);
        let mut facts = self.facts(number.value, bound);
        if number.is_wide {
            let (pair, uint) = (self.code.builder.words_type(2), self.code.builder.uint_type(32));
            let halves = self.pure(Op::Bitcast, pair, &[number.value.0]);
            [facts.index, facts.index_high] =
                [0, 1].map(|half| self.pure(Op::CompositeExtract, uint, &[halves.0, half]));
        }
        Outcome {
            failed,
            witness: if number.is_wide { Witness::Index64 } else { Witness::Index32 },
            facts,
            harm,
            member: None,
        }
    }
}
