//! The values of integer and boolean constants.

use std::collections::BTreeMap;
use std::str::FromStr;

use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

use crate::{Id, Inst, Module};

/// What is known about specialization constants.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Specialization {
    /// Bit patterns by `SpecId`.
    pub values: BTreeMap<u32, u64>,
    /// Whether the other constants keep their defaults. If not, their values are unknown.
    pub defaults: bool,
}

/// Reads `defaults`, or `ID=VALUE` pairs with commas between. The constants that are not named keep their defaults.
impl FromStr for Specialization {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let pair = |item: &str| {
            let (id, value) = item.split_once('=')?;
            let value = match value.trim() {
                "true" => 1,
                "false" => 0,
                text => match text.strip_prefix("0x") {
                    Some(digits) => u64::from_str_radix(digits, 16).ok()?,
                    None => text.parse().or_else(|_| text.parse().map(i64::cast_unsigned)).ok()?,
                },
            };
            Some((id.trim().parse().ok()?, value))
        };
        let items = list.split(',').filter(|item| item.trim() != "defaults");
        let values =
            items.map(|item| pair(item).ok_or(format!("`{item}` is not ID=VALUE with an integer or a boolean")));
        Ok(Self { values: values.collect::<Result<_, _>>()?, defaults: true })
    }
}

/// The all-ones value of an integer of 1 to 64 bits.
#[inline]
pub fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

/// Reads the low `width` bits as a signed number.
#[inline]
pub fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

fn literal(constant: Inst<'_>) -> u64 {
    u64::from(constant.word(3)) | u64::from(constant.word(4)) << 32
}

/// The integer and boolean constants of a module whose values are known, as zero-extended bit patterns.
pub struct Constants<'m> {
    module: &'m Module,
    /// The values of specialization constants. Those of the others are read from their instructions.
    specialized: FxHashMap<Id, u64>,
}

impl<'m> Constants<'m> {
    /// Evaluates the specialization constants. One that is undefined, such as a quotient by zero, stays unknown.
    pub fn new(module: &'m Module, specialization: &Specialization) -> Self {
        let mut constants = Self { module, specialized: FxHashMap::default() };
        constants.specialized.reserve(module.specializable.len());
        for inst in module.specialization_constants() {
            if let Some(width) = constants.width(inst.id(2))
                && let Some(value) = constants.evaluate(inst, specialization)
            {
                constants.specialized.insert(inst.id(2), value & mask(width));
            }
        }
        constants
    }

    /// The value of a scalar constant.
    pub fn get(&self, id: Id) -> Option<u64> {
        let inst = self.module.definition(id).filter(|&inst| self.module.is_global(inst))?;
        let value = match inst.op()? {
            Op::Constant => literal(inst),
            Op::ConstantTrue => 1,
            Op::ConstantFalse | Op::ConstantNull => 0,
            _ => return self.specialized.get(&id).copied(),
        };
        Some(value & mask(self.width(id)?))
    }

    /// The value of a scalar constant, if it fits a word.
    pub fn word(&self, id: Id) -> Option<u32> {
        self.get(id)?.try_into().ok()
    }

    /// The value of one component of a vector constant.
    pub fn component(&self, vector: Id, component: u32) -> Option<u64> {
        let inst = self.module.definition(vector)?;
        match inst.op()? {
            Op::ConstantNull => Some(0),
            Op::ConstantComposite | Op::SpecConstantComposite => self.get(inst.id(3 + component as usize)),
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => self.get(inst.id(3)),
            _ => None,
        }
    }

    fn width(&self, id: Id) -> Option<u32> {
        let ty = self.module.definition(self.module.type_of(id)?)?;
        let width = if ty.is(Op::TypeInt) { ty.word(2) } else { ty.is(Op::TypeBool).into() };
        (1..=64).contains(&width).then_some(width)
    }

    fn evaluate(&self, inst: Inst<'_>, specialization: &Specialization) -> Option<u64> {
        let specialized = |default| match self.module.decoration(inst.id(2), Decoration::SpecId) {
            Some(id) => specialization.values.get(&id).copied().or(specialization.defaults.then_some(default)),
            None => Some(default),
        };
        match inst.op()? {
            Op::SpecConstantTrue => specialized(1).map(|value| u64::from(value != 0)),
            Op::SpecConstantFalse => specialized(0).map(|value| u64::from(value != 0)),
            Op::SpecConstant => specialized(literal(inst)),
            Op::SpecConstantOp => self.operation(Op::from_u32(inst.word(3))?, inst),
            _ => None,
        }
    }

    fn operation(&self, op: Op, inst: Inst<'_>) -> Option<u64> {
        if op == Op::CompositeExtract {
            return self.component(inst.id(4), inst.word(5)).filter(|_| inst.words.len() == 6);
        }
        let operand = |position| {
            let (bits, width) = (self.get(inst.id(position))?, self.width(inst.id(position))?);
            Some((bits, sign_extend(bits, width), width))
        };
        let (a, signed_a, width) = operand(4)?;
        match op {
            Op::UConvert => return Some(a),
            Op::SConvert => return Some(signed_a as u64),
            Op::SNegate => return Some(a.wrapping_neg()),
            Op::Not | Op::LogicalNot => return Some(!a),
            Op::Select => return self.get(inst.id(if a != 0 { 5 } else { 6 })),
            _ => {}
        }
        let (b, signed_b, _) = operand(5)?;
        let shift = (b < width.into()).then_some(b);
        Some(match op {
            Op::IAdd => a.wrapping_add(b),
            Op::ISub => a.wrapping_sub(b),
            Op::IMul => a.wrapping_mul(b),
            Op::UDiv => a.checked_div(b)?,
            Op::UMod => a.checked_rem(b)?,
            Op::SDiv => signed_a.checked_div(signed_b)? as u64,
            // Vulkan leaves these undefined for negative operands.
            Op::SRem | Op::SMod if signed_a >= 0 && signed_b > 0 => a % b,
            Op::ShiftLeftLogical => a << shift?,
            Op::ShiftRightLogical => a >> shift?,
            Op::ShiftRightArithmetic => (signed_a >> shift?) as u64,
            Op::BitwiseAnd | Op::LogicalAnd => a & b,
            Op::BitwiseOr | Op::LogicalOr => a | b,
            Op::BitwiseXor => a ^ b,
            Op::IEqual | Op::LogicalEqual => (a == b).into(),
            Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
            Op::ULessThan => (a < b).into(),
            Op::ULessThanEqual => (a <= b).into(),
            Op::UGreaterThan => (a > b).into(),
            Op::UGreaterThanEqual => (a >= b).into(),
            Op::SLessThan => (signed_a < signed_b).into(),
            Op::SLessThanEqual => (signed_a <= signed_b).into(),
            Op::SGreaterThan => (signed_a > signed_b).into(),
            Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
            _ => return None,
        })
    }
}
