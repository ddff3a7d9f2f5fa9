//! Scalar types.

use std::fmt;

use serde::Serialize;
use shadersan_spirv::{Id, Type};

use crate::context::Context;

/// A scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Scalar {
    /// What its bits mean.
    pub kind: ScalarKind,
    /// How many bits it has.
    pub bits: u32,
}

/// What a scalar's bits mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names are GLSL's")]
pub enum ScalarKind {
    Bool,
    Int,
    Uint,
    Float,
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-bit ", self.bits)?;
        self.kind.serialize(f)
    }
}

impl Scalar {
    pub(crate) fn of(context: &Context<'_>, ty: Id) -> Option<Self> {
        let (kind, bits) = match context.module.ty(ty) {
            Type::Bool => (ScalarKind::Bool, 32),
            Type::Int { width, signed: true } => (ScalarKind::Int, width),
            Type::Int { width, signed: false } => (ScalarKind::Uint, width),
            Type::Float { width, .. } => (ScalarKind::Float, width),
            Type::Pointer { .. } => (ScalarKind::Uint, 64),
            _ => return None,
        };
        Some(Self { kind, bits })
    }
}
