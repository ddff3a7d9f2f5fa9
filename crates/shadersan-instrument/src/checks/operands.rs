//! Computes an [`OperandTest`]'s condition for each scalar. The witness is the last scalar that fails.

use shadersan_analysis::{Condition, OperandTest, Part};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Id, Type};
use smallvec::SmallVec;

use super::{Harm, Outcome};
use crate::emitter::Emitter;
use crate::{Scalar, Witness};

/// The exponents of a float, and of a double's high word.
const EXPONENT: u32 = 0x7f80_0000;
const WIDE_EXPONENT: u32 = 0x7ff0_0000;

/// An unsigned integer or a float, of 32 or 64 bits.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    value: Id,
    ty: Id,
    pub scalar: Scalar,
}

impl Emitter<'_, '_, '_> {
    pub(super) fn test_operands(&mut self, test: &OperandTest) -> Outcome {
        let (zero, mut failures, mut scalar) = (self.uint(0), Vec::new(), Scalar::F32);
        let mut words = [zero; 4];
        for part in &test.parts {
            let lanes: SmallVec<[_; 2]> = (0..test.operands.len()).map(|at| self.operand(test, at, part)).collect();
            let failed = self.condition(&test.fails, &lanes);
            let own: SmallVec<[_; 4]> = lanes.iter().flat_map(|&lane| self.shown(lane)).collect();
            for (word, own) in words.iter_mut().zip(own).filter(|(word, own)| **word != *own) {
                *word = if failures.is_empty() { own } else { self.word(Op::Select, &[failed, own, *word]) };
            }
            failures.push(failed);
            scalar = if lanes[0].scalar == Scalar::F64 { Scalar::F32 } else { lanes[0].scalar };
        }
        let failed = self.any(failures).expect("a test has a part");
        let mut facts = self.facts(words[0], words[2]);
        (facts.index_high, facts.element) = (words[1], words[3]);
        let witness =
            Witness::Operands { breach: test.breach, count: test.operands.len() as u8, scalar, limit: test.limit };
        Outcome { failed, witness, facts, harm: Harm::None, member: None }
    }

    fn float_type(&mut self, width: u32) -> Id {
        self.code.builder.intern(Op::TypeFloat, None, &[width])
    }

    fn operand(&mut self, test: &OperandTest, at: usize, (path, first_type): &Part) -> Lane {
        let (module, value) = (self.module, self.same_value(test.operands[at]));
        let own = module.type_of(value).filter(|_| at > 0).map_or(*first_type, |ty| module.components(ty).0);
        self.widen(value, (path, own), test.signed)
    }

    /// The scalar at a path in a value, which has the module's type `own`.
    pub(super) fn widen(&mut self, mut value: Id, (path, mut own): (&[u32], Id), signed: bool) -> Lane {
        let (is_float, width) = match self.module.ty(own) {
            Type::Float { width, .. } => (true, width),
            _ => (false, self.module.int_width(own).unwrap_or(32)),
        };
        let (scalars, op) = match (is_float, signed) {
            (true, _) => ([Scalar::F32, Scalar::F64], Op::FConvert),
            (_, true) => ([Scalar::I32, Scalar::I64], Op::SConvert),
            _ => ([Scalar::U32, Scalar::U64], Op::UConvert),
        };
        let ty = if is_float { self.float_type(width.max(32)) } else { self.code.builder.uint_type(width.max(32)) };
        // A module that may only load and store narrow vectors may not take them apart.
        if let (..32, Type::Vector { count, .. }) = (width, self.module.value_type(value)) {
            let wide = self.code.builder.vector_type(ty, count);
            (value, own) = (self.pure(op, wide, &[value.0]), ty);
        }
        if !path.is_empty() {
            value = self.pure(Op::CompositeExtract, own, &[&[value.0], path].concat());
        }
        let value =
            if ty == own { value } else { self.pure(if width < 32 { op } else { Op::Bitcast }, ty, &[value.0]) };
        Lane { value, ty, scalar: scalars[usize::from(width == 64)] }
    }

    /// The low and the high word of a lane's bits.
    pub(super) fn halves(&mut self, lane: Lane) -> [Id; 2] {
        if lane.scalar.words() == 1 {
            return [
                if lane.scalar == Scalar::F32 { self.word(Op::Bitcast, &[lane.value]) } else { lane.value },
                self.uint(0),
            ];
        }
        let pair = self.code.builder.words_type(2);
        let both = self.pure(Op::Bitcast, pair, &[lane.value.0]);
        [0, 1].map(|half| self.component(both, pair, half))
    }

    fn shown(&mut self, mut lane: Lane) -> [Id; 2] {
        if lane.scalar == Scalar::F64 {
            let ty = self.float_type(32);
            lane = Lane { value: self.pure(Op::FConvert, ty, &[lane.value.0]), ty, scalar: Scalar::F32 };
        }
        self.halves(lane)
    }

    fn condition(&mut self, condition: &Condition, lanes: &[Lane]) -> Id {
        let (ty, is_wide) = (lanes[0].ty, lanes[0].scalar.words() == 2);
        let bits = match *condition {
            Condition::Operand(at) => return lanes[at].value,
            // A driver may assume that floats are finite, but not what their bits are.
            Condition::NonFinite(at) | Condition::Nan(at) => {
                let word = self.halves(lanes[at])[usize::from(is_wide)];
                let [unsigned, exponent] =
                    [u32::MAX >> 1, if is_wide { WIDE_EXPONENT } else { EXPONENT }].map(|it| self.uint(it));
                let magnitude = self.word(Op::BitwiseAnd, &[word, unsigned]);
                let op = if matches!(condition, Condition::Nan(_)) { Op::UGreaterThan } else { Op::UGreaterThanEqual };
                return self.compare(op, &[magnitude, exponent]);
            }
            Condition::Binary(op, ref sides) => {
                let [a, b] = sides.each_ref().map(|side| self.condition(side, lanes));
                let is_arithmetic = matches!(op, Op::IAdd | Op::BitwiseAnd);
                return if is_arithmetic { self.pure(op, ty, &[a.0, b.0]) } else { self.compare(op, &[a, b]) };
            }
            Condition::Integer(value) => value.cast_unsigned(),
            Condition::Float(value) if is_wide => value.to_bits(),
            Condition::Float(value) => (value as f32).to_bits().into(),
        };
        self.code.builder.intern(Op::Constant, Some(ty), &[bits as u32, (bits >> 32) as u32][..=usize::from(is_wide)])
    }
}
