//! Specialization constants.

use std::fmt;

use serde::Serialize;
use shadersan_spirv::spirv::{Decoration, Op};
use shadersan_spirv::{Inst, mask, sign_extend};

use super::{Scalar, ScalarKind};
use crate::context::Context;

/// A constant that a pipeline can set.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SpecializationConstant {
    /// Its `SpecId`.
    pub id: u32,
    /// Its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its type, as GLSL writes it.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Its kind and width. A boolean is set with 32 bits.
    pub scalar: Scalar,
    /// The value that it has unless it is set.
    pub default: Value,
}

/// The value of a scalar constant.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Value {
    /// A boolean.
    Bool(bool),
    /// A signed integer.
    Int(i64),
    /// An unsigned integer, or the bits of a float in an encoding that is not IEEE's.
    Uint(u64),
    /// A float of up to 32 bits.
    Float(f32),
    /// A float of 64 bits.
    Double(f64),
}

impl Value {
    /// The literal of `OpConstant`, `OpSpecConstant` or one of their boolean forms.
    pub(crate) fn of(context: &Context<'_>, inst: Inst<'_>) -> Option<Self> {
        let Scalar { kind, bits } = Scalar::of(context, inst.id(1))?;
        let literal = u64::from(inst.word(3)) | u64::from(inst.word(4)) << 32;
        Some(match (kind, bits) {
            (ScalarKind::Bool, _) => Self::Bool(inst.is(Op::SpecConstantTrue) || inst.is(Op::ConstantTrue)),
            (ScalarKind::Int, _) => Self::Int(sign_extend(literal, bits)),
            (ScalarKind::Uint, _) => Self::Uint(literal & mask(bits)),
            _ if context.encoding(inst.id(1)).is_some() => Self::Uint(literal),
            (ScalarKind::Float, 16) => Self::Float(half::f16::from_bits(literal as u16).into()),
            (ScalarKind::Float, 64) => Self::Double(f64::from_bits(literal)),
            (ScalarKind::Float, _) => Self::Float(f32::from_bits(literal as u32)),
        })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Uint(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Double(value) => write!(f, "{value:?}"),
        }
    }
}

pub(super) fn all(context: &Context<'_>) -> Vec<SpecializationConstant> {
    let settable = context.module.specialization_constants().filter(|inst| !inst.is(Op::SpecConstantOp));
    let describe = |inst: Inst<'_>| {
        Some(SpecializationConstant {
            id: context.module.decoration(inst.id(2), Decoration::SpecId)?,
            name: context.name(inst.id(2), None),
            type_name: context.type_name(inst.id(1)),
            scalar: Scalar::of(context, inst.id(1))?,
            default: Value::of(context, inst)?,
        })
    };
    let mut constants: Vec<_> = settable.filter_map(describe).collect();
    constants.sort_by_key(|constant| constant.id);
    constants
}
