//! Spells a value as source code, from the names that the module carries.

use shadersan_spirv::spirv::{GlslStd450Op, Op};
use shadersan_spirv::{Id, Inst, Module, Type, sign_extend};

use crate::origin::MAX_LINKS;

/// An expression that nests deeper, or is longer, is no help to a reader.
const MAX_DEPTH: u32 = 7;
const MAX_BYTES: usize = 256;

/// How tightly a name or a call binds.
const TIGHTEST: u8 = u8::MAX;

/// `None` if some part has no name.
pub(super) fn spell(module: &Module, value: Id) -> Option<String> {
    Some(expression(module, module.definition(value)?, MAX_DEPTH)?.0)
}

/// The variable that a value is loaded from, or else the value.
pub(super) fn root(module: &Module, value: Id) -> Id {
    let is_link = |inst: Inst<'_>| inst.is(Op::Load) || is_chain(inst);
    let links = std::iter::successors(module.definition(value), |&it| module.operand(it, 3).filter(|_| is_link(it)));
    links.take(MAX_LINKS).last().and_then(Inst::result).unwrap_or(value)
}

fn is_chain(inst: Inst<'_>) -> bool {
    inst.is(Op::AccessChain) || inst.is(Op::InBoundsAccessChain)
}

/// The text, and how tightly it binds.
fn expression(module: &Module, inst: Inst<'_>, depth: u32) -> Option<(String, u8)> {
    if let Some(name) = module.name(inst.result()?) {
        return Some((name, TIGHTEST));
    }
    let operand = |position, binding: u8| {
        let (text, own) = expression(module, module.operand(inst, position)?, depth.checked_sub(1)?)?;
        (text.len() <= MAX_BYTES).then(|| if own < binding { format!("({text})") } else { text })
    };
    let (op, first) = if inst.is(Op::SpecConstantOp) { (Op::from_u32(inst.word(3))?, 4) } else { (inst.op()?, 3) };
    let (sign, binding) = match op {
        Op::Load | Op::CopyObject | Op::Bitcast | Op::UConvert | Op::SConvert => {
            return expression(module, module.operand(inst, first)?, depth.checked_sub(1)?);
        }
        Op::IMul => ("*", 6),
        Op::UDiv | Op::SDiv => ("/", 6),
        Op::UMod | Op::SMod | Op::SRem => ("%", 6),
        Op::IAdd => ("+", 5),
        Op::ISub => ("-", 5),
        Op::ShiftLeftLogical => ("<<", 4),
        Op::ShiftRightLogical | Op::ShiftRightArithmetic => (">>", 4),
        Op::BitwiseAnd => ("&", 3),
        Op::BitwiseXor => ("^", 2),
        Op::BitwiseOr => ("|", 1),
        _ => return Some((primary(module, inst, &operand)?, TIGHTEST)),
    };
    Some((format!("{} {sign} {}", operand(first, binding)?, operand(first + 1, binding + 1)?), binding))
}

fn primary(module: &Module, inst: Inst<'_>, operand: &dyn Fn(usize, u8) -> Option<String>) -> Option<String> {
    let call = |name: &str, first| {
        let arguments: Option<Vec<_>> = (first..inst.words().len()).map(|position| operand(position, 0)).collect();
        Some(format!("{name}({})", arguments?.join(", ")))
    };
    match inst.op()? {
        Op::Constant => match module.ty(inst.id(1)) {
            Type::Int { width, signed } => {
                let bits = u64::from(inst.word(3)) | u64::from(inst.word(4)) << 32;
                Some(if signed { sign_extend(bits, width).to_string() } else { bits.to_string() })
            }
            _ => None,
        },
        _ if is_chain(inst) => chain(module, inst, operand),
        Op::CompositeExtract if matches!(module.value_type(inst.id(3)), Type::Vector { .. }) => {
            Some(format!("{}.{}", operand(3, TIGHTEST)?, component(inst.word(4))?))
        }
        Op::BitCount => call("bitCount", 3),
        Op::BitFieldUExtract | Op::BitFieldSExtract => call("bitfieldExtract", 3),
        Op::FunctionCall => Some(format!("{}(...)", module.name(inst.id(3))?.split('(').next()?)),
        _ => match module.glsl(inst)? {
            GlslStd450Op::UMin | GlslStd450Op::SMin => call("min", 5),
            GlslStd450Op::UMax | GlslStd450Op::SMax => call("max", 5),
            GlslStd450Op::UClamp | GlslStd450Op::SClamp => call("clamp", 5),
            GlslStd450Op::SAbs => call("abs", 5),
            GlslStd450Op::FindILsb => call("findLSB", 5),
            GlslStd450Op::FindUMsb | GlslStd450Op::FindSMsb => call("findMSB", 5),
            _ => None,
        },
    }
}

fn component(index: u32) -> Option<char> {
    "xyzw".chars().nth(index as usize)
}

/// A block may have no name of its own, and then its members go by theirs.
fn chain(module: &Module, inst: Inst<'_>, operand: &dyn Fn(usize, u8) -> Option<String>) -> Option<String> {
    let (mut text, mut ty) = (operand(3, TIGHTEST).unwrap_or_default(), module.pointee(inst.id(3))?);
    for position in 4..inst.words().len() {
        let literal = module.operand(inst, position).filter(|index| index.is(Op::Constant)).map(|index| index.word(3));
        (text, ty) = match (module.ty(ty), literal) {
            (Type::Struct { members }, Some(member)) => {
                let name = module.member_name(ty, member);
                let parts: Vec<_> = [text].into_iter().filter(|text| !text.is_empty()).chain(name).collect();
                (parts.join("."), *members.get(member as usize)?)
            }
            _ if text.is_empty() => return None,
            (Type::Vector { component: ty, .. }, Some(index)) => (format!("{text}.{}", component(index)?), ty),
            (
                Type::Array { element, .. } | Type::RuntimeArray { element } | Type::Vector { component: element, .. },
                _,
            ) => (format!("{text}[{}]", operand(position, 0)?), element),
            _ => return None,
        };
    }
    Some(text).filter(|text| !text.is_empty())
}
