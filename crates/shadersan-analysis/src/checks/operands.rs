//! Tests of an instruction's own operands. Each is one [`Condition`], from which come its code and its proof.

use std::ops::{BitAnd, BitOr};

use serde::{Deserialize, Serialize};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Id, Type, sign_extend};
use smallvec::SmallVec;

use super::{Check, Deriver, Test};
use crate::{Kind, Reason};

/// The most scalars of one value that are tested.
const MAX_PARTS: usize = 64;

/// What operands can be wrong in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "each is named for its operation or its operand")]
pub enum Breach {
    DivisionByZero,
    DivisionOverflow,
    Conversion,
    Shift,
    BitField,
    Pow,
    Atan2,
    Sqrt,
    InverseSqrt,
    Log,
    Asin,
    Acos,
    Acosh,
    Atanh,
    Clamp,
    SmoothStep,
    NonFinite,
    MeshVertices,
    MeshPrimitives,
    MeshIndex,
    RayFlags,
    RayOrigin,
    RayDirection,
    RayInterval,
    HitKind,
}

impl Breach {
    /// What it is reported as.
    pub fn kind(self) -> Kind {
        match self {
            Self::NonFinite => Kind::NonFinite,
            Self::MeshVertices | Self::MeshPrimitives | Self::MeshIndex => Kind::MeshOutput,
            Self::RayFlags | Self::RayOrigin | Self::RayDirection | Self::RayInterval | Self::HitKind => {
                Kind::RayArgument
            }
            _ => Kind::UndefinedOp,
        }
    }

    /// Whether the behaviour is undefined, and not just a result.
    pub fn is_error(self) -> bool {
        matches!(self, Self::DivisionByZero | Self::DivisionOverflow | Self::Conversion)
            || matches!(self.kind(), Kind::MeshOutput | Kind::RayArgument)
    }
}

/// An expression over the operands of a test, which are widened to at least 32 bits. A literal has their type.
#[derive(Clone, Debug)]
pub enum Condition {
    /// An operand, by its place in [`OperandTest::operands`].
    Operand(usize),
    /// Whether a float operand is infinite or NaN.
    NonFinite(usize),
    /// Whether a float operand is NaN.
    Nan(usize),
    /// An integer literal.
    Integer(i64),
    /// A float literal.
    Float(f64),
    /// An instruction with two operands.
    Binary(Op, Box<[Condition; 2]>),
}

pub(super) const FIRST: Condition = Condition::Operand(0);
pub(super) const SECOND: Condition = Condition::Operand(1);

impl Condition {
    pub(super) fn with(self, op: Op, other: impl Into<Self>) -> Self {
        Self::Binary(op, Box::new([self, other.into()]))
    }
}

impl From<i64> for Condition {
    fn from(value: i64) -> Self {
        Self::Integer(value)
    }
}

impl From<f64> for Condition {
    fn from(value: f64) -> Self {
        Self::Float(value)
    }
}

impl BitOr for Condition {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.with(Op::LogicalOr, other)
    }
}

impl BitAnd for Condition {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.with(Op::LogicalAnd, other)
    }
}

/// The way to one scalar of a composite, and that scalar's type.
pub type Part = (SmallVec<[u32; 2]>, Id);

/// A condition that no scalar of some operands may meet.
#[derive(Clone, Debug)]
pub struct OperandTest {
    /// What it is called.
    pub breach: Breach,
    /// One or two values of one shape.
    pub operands: SmallVec<[Id; 2]>,
    /// Whether integers are read as signed.
    pub signed: bool,
    /// Whether they are integers, whose ranges the prover can know.
    pub(crate) is_integer: bool,
    /// When it fails.
    pub fails: Condition,
    /// The scalars of the first operand for which it can.
    pub parts: Vec<Part>,
    /// The width or the count that the operands are held to, if there is one.
    pub limit: Option<u32>,
    /// What makes a failure harmless: positions in the instruction, each with the value to put there.
    pub replacements: Vec<(usize, u32)>,
}

impl OperandTest {
    pub(super) fn new(breach: Breach, operands: &[Id], fails: Condition) -> Self {
        let (parts, limit, replacements) = Default::default();
        Self { breach, operands: operands.into(), signed: false, is_integer: false, fails, parts, limit, replacements }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Literal {
    Truth(bool),
    Integer(i64),
    Float(f64),
}

impl Deriver<'_> {
    /// The check of a test, unless constants show that it cannot fail.
    pub(super) fn operand_check(&self, mut test: OperandTest, depth: usize) -> Option<Check> {
        let (module, kind) = (self.module, test.breach.kind());
        let ty = module.type_of(test.operands[0])?;
        if self.find_parts(ty, kind == Kind::NonFinite, &mut SmallVec::new(), &mut test.parts).is_none() {
            return Some(Check::unsupported(kind, "the value is too large, or is of a type that is not taken apart"));
        }
        let is_wide = |&operand: &Id| module.type_of(operand).and_then(|ty| module.int_width(ty)) == Some(64);
        if test.operands.iter().any(is_wide) && !test.operands.iter().all(is_wide) {
            return Some(Check::unsupported(kind, "its operands differ in width"));
        }
        let mut parts = std::mem::take(&mut test.parts);
        parts.retain(|(path, _)| self.fold(&test, &test.fails, path) != Some(Literal::Truth(false)));
        (test.parts, test.is_integer) = (parts, module.int_width(ty).is_some());
        let reason = Reason::RunTime("the operands are known only at run time");
        (!test.parts.is_empty()).then(|| Check::new(kind, reason, Test::Operands(Box::new(test)), depth))
    }

    fn find_parts(&self, ty: Id, floats: bool, path: &mut SmallVec<[u32; 2]>, parts: &mut Vec<Part>) -> Option<()> {
        let inner: Vec<_> = match self.module.ty(ty) {
            _ if floats && !self.holds_floats(ty) => return Some(()),
            Type::Int { .. } | Type::Float { ieee: true, .. } => {
                parts.push((path.clone(), ty));
                return (parts.len() <= MAX_PARTS).then_some(());
            }
            Type::Vector { component: element, count } | Type::Matrix { column: element, count } => {
                vec![element; count as usize]
            }
            Type::Array { element, length } => {
                vec![element; (self.constants.word(length)? as usize).min(MAX_PARTS + 1)]
            }
            Type::Struct { members } => members.to_vec(),
            _ => return None,
        };
        // With a scalar in every part, the limit on scalars also bounds the walk.
        inner.first()?;
        (0..).zip(inner).try_for_each(|(at, inner)| {
            path.push(at);
            self.find_parts(inner, floats, path, parts)?;
            path.pop().map(drop)
        })
    }

    fn holds_floats(&self, ty: Id) -> bool {
        match self.module.ty(ty) {
            Type::Float { .. } | Type::Matrix { .. } => true,
            Type::Vector { component: element, .. } | Type::Array { element, .. } => self.holds_floats(element),
            Type::Struct { members } => members.iter().any(|&member| self.holds_floats(member)),
            _ => false,
        }
    }

    fn literal(&self, value: Id, path: &[u32], signed: bool) -> Option<Literal> {
        let inst = self.module.definition(value)?;
        match (inst.op()?, self.module.value_type(value), path) {
            (Op::ConstantComposite | Op::SpecConstantComposite, _, [first, rest @ ..])
                if inst.words().len() > 3 + *first as usize =>
            {
                self.literal(inst.id(3 + *first as usize), rest, signed)
            }
            // Compilers spread a scalar over a vector with an instruction.
            (Op::CompositeConstruct, Type::Vector { count, .. }, &[lane])
                if inst.words().len() == 3 + count as usize =>
            {
                self.literal(inst.id(3 + lane as usize), &[], signed)
            }
            (_, Type::Int { width, .. }, _) => {
                let bits = self.constants.get(value)?;
                Some(Literal::Integer(if signed { sign_extend(bits, width) } else { bits.try_into().ok()? }))
            }
            (Op::Constant, Type::Float { width: 32, .. }, _) => {
                Some(Literal::Float(f32::from_bits(inst.word(3)).into()))
            }
            _ => None,
        }
    }

    fn fold(&self, test: &OperandTest, condition: &Condition, path: &[u32]) -> Option<Literal> {
        use Literal::{Float, Integer, Truth};
        let operand = |at: usize| self.literal(test.operands[at], path, test.signed);
        let float = |at| if let Some(Float(value)) = operand(at) { Some(value) } else { None };
        let (op, sides) = match *condition {
            Condition::Operand(at) => return operand(at),
            Condition::NonFinite(at) => return Some(Truth(!float(at)?.is_finite())),
            Condition::Nan(at) => return Some(Truth(float(at)?.is_nan())),
            Condition::Integer(value) => return Some(Integer(value)),
            Condition::Float(value) => return Some(Float(value)),
            Condition::Binary(op, ref sides) => (op, sides.each_ref().map(|side| self.fold(test, side, path))),
        };
        Some(match (op, sides) {
            (Op::LogicalAnd, _) if sides.contains(&Some(Truth(false))) => Truth(false),
            (Op::LogicalOr, [Some(Truth(a)), Some(Truth(b))]) => Truth(a || b),
            (Op::IAdd, [Some(Integer(a)), Some(Integer(b))]) => Integer(a.checked_add(b)?),
            (Op::BitwiseAnd, [Some(Integer(a)), Some(Integer(b))]) => Integer(a & b),
            (Op::IEqual, [Some(Integer(a)), Some(Integer(b))]) => Truth(a == b),
            (Op::ULessThan | Op::SLessThan, [Some(Integer(a)), Some(Integer(b))]) => Truth(a < b),
            (Op::FOrdEqual, [Some(Float(a)), Some(Float(b))]) => Truth(a == b),
            (Op::FOrdLessThan, [Some(Float(a)), Some(Float(b))]) => Truth(a < b),
            (Op::FOrdLessThanEqual, [Some(Float(a)), Some(Float(b))]) => Truth(a <= b),
            _ => return None,
        })
    }
}

/// Whether a value, read as unsigned, is more than a limit.
pub(super) fn exceeds(value: Condition, limit: u32) -> Condition {
    Condition::Integer(limit.into()).with(Op::ULessThan, value)
}
