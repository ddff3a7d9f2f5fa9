//! `undefined-op`: the operands for which SPIR-V and `GLSL.std.450` define no result, or no behaviour.

use shadersan_spirv::spirv::{GlslStd450Op, Op};
use shadersan_spirv::{Inst, Module, Type};

use super::operands::{FIRST, SECOND, exceeds};
use super::{Breach, Condition, OperandTest};

fn below(a: impl Into<Condition>, b: impl Into<Condition>) -> Condition {
    a.into().with(Op::FOrdLessThan, b)
}

fn at_most(a: impl Into<Condition>, b: impl Into<Condition>) -> Condition {
    a.into().with(Op::FOrdLessThanEqual, b)
}

pub(super) fn tests(module: &Module, inst: Inst<'_>) -> Option<Vec<OperandTest>> {
    let op = inst.op()?;
    if op == Op::ExtInst {
        return Some(vec![extended(module, inst)?]);
    }
    let width = module.int_width(inst.result_type()?)?;
    let limited = |breach, operands: &[_], fails| {
        vec![OperandTest { limit: Some(width), ..OperandTest::new(breach, operands, fails) }]
    };
    let division =
        |breach, signed, fails| OperandTest { signed, ..OperandTest::new(breach, &[inst.id(3), inst.id(4)], fails) };
    let by_zero = |signed| division(Breach::DivisionByZero, signed, SECOND.with(Op::IEqual, 0));
    let least = i64::MIN >> (64 - width);
    Some(match op {
        Op::UDiv | Op::UMod => vec![by_zero(false)],
        Op::SDiv | Op::SRem | Op::SMod => {
            let overflows = FIRST.with(Op::IEqual, least) & SECOND.with(Op::IEqual, -1);
            vec![by_zero(true), division(Breach::DivisionOverflow, true, overflows)]
        }
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            limited(Breach::Shift, &[inst.id(4)], exceeds(FIRST, width - 1))
        }
        Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
            let offset = if op == Op::BitFieldInsert { 5 } else { 4 };
            let fails = exceeds(FIRST, width) | exceeds(SECOND, width) | exceeds(FIRST.with(Op::IAdd, SECOND), width);
            limited(Breach::BitField, &[inst.id(offset), inst.id(offset + 1)], fails)
        }
        Op::ConvertFToU | Op::ConvertFToS => {
            let (low, end) =
                if op == Op::ConvertFToU { (0.0, -2.0 * least as f64) } else { (least as f64, -(least as f64)) };
            let source = module.ty(module.components(module.type_of(inst.id(3))?).0);
            // The conversion rounds toward 0, which matters where the type has a number between `low - 1` and `low`.
            let digits = if matches!(source, Type::Float { width: 64, .. }) {
                f64::MANTISSA_DIGITS
            } else {
                f32::MANTISSA_DIGITS
            };
            let too_low = if low == 0.0 || width <= digits { at_most(FIRST, low - 1.0) } else { below(FIRST, low) };
            let tests =
                limited(Breach::Conversion, &[inst.id(3)], too_low | at_most(end, FIRST) | Condition::NonFinite(0));
            tests.into_iter().map(|test| OperandTest { signed: op == Op::ConvertFToS, ..test }).collect()
        }
        _ => return None,
    })
}

fn extended(module: &Module, inst: Inst<'_>) -> Option<OperandTest> {
    let op = module.glsl(inst)?;
    let one = |breach, fails| OperandTest::new(breach, &[inst.id(5)], fails);
    let two = |breach, first, fails| OperandTest::new(breach, &[inst.id(first), inst.id(first + 1)], fails);
    let is_zero = |operand: Condition| operand.with(Op::FOrdEqual, 0.0);
    Some(match op {
        GlslStd450Op::Pow => two(Breach::Pow, 5, below(FIRST, 0.0) | is_zero(FIRST) & at_most(SECOND, 0.0)),
        GlslStd450Op::Atan2 => two(Breach::Atan2, 5, is_zero(FIRST) & is_zero(SECOND)),
        GlslStd450Op::Sqrt => one(Breach::Sqrt, below(FIRST, 0.0)),
        GlslStd450Op::InverseSqrt => one(Breach::InverseSqrt, at_most(FIRST, 0.0)),
        GlslStd450Op::Log | GlslStd450Op::Log2 => one(Breach::Log, at_most(FIRST, 0.0)),
        GlslStd450Op::Asin => one(Breach::Asin, below(FIRST, -1.0) | below(1.0, FIRST)),
        GlslStd450Op::Acos => one(Breach::Acos, below(FIRST, -1.0) | below(1.0, FIRST)),
        GlslStd450Op::Acosh => one(Breach::Acosh, below(FIRST, 1.0)),
        GlslStd450Op::Atanh => one(Breach::Atanh, at_most(FIRST, -1.0) | at_most(1.0, FIRST)),
        GlslStd450Op::FClamp | GlslStd450Op::NClamp => two(Breach::Clamp, 6, below(SECOND, FIRST)),
        GlslStd450Op::UClamp => two(Breach::Clamp, 6, SECOND.with(Op::ULessThan, FIRST)),
        GlslStd450Op::SClamp => {
            OperandTest { signed: true, ..two(Breach::Clamp, 6, SECOND.with(Op::SLessThan, FIRST)) }
        }
        GlslStd450Op::SmoothStep => two(Breach::SmoothStep, 5, at_most(SECOND, FIRST)),
        _ => return None,
    })
}
