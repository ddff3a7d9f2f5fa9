//! `vertex-fetch`: a vertex and its instance must lie inside the buffers of the attributes that the shader reads.
//!
//! Attributes are fetched before the shader starts, so one test at its start serves them all.

use shadersan_spirv::spirv::{Decoration, Op, StorageClass};
use shadersan_spirv::{Constants, Function, Id, Module, Position, Type};

use super::{Check, Test};
use crate::{Access, Kind, Operation, Reason, Use};

/// More locations than any device has.
const MAX_LOCATIONS: u32 = 256;

fn locations(module: &Module, constants: &Constants<'_>, ty: Id) -> u32 {
    match module.ty(ty) {
        Type::Matrix { column, count } => (count * locations(module, constants, column)).min(MAX_LOCATIONS),
        Type::Array { element, length } => {
            let length = constants.get(length).unwrap_or(1).min(MAX_LOCATIONS.into()) as u32;
            (length * locations(module, constants, element)).min(MAX_LOCATIONS)
        }
        Type::Vector { component, count: 3.. }
            if matches!(module.ty(component), Type::Int { width: 64, .. } | Type::Float { width: 64, .. }) =>
        {
            2
        }
        _ => 1,
    }
}

/// The access that stands for all of a vertex shader's attributes. It takes the line that first reads one.
pub(crate) fn access(module: &Module, constants: &Constants<'_>, functions: &[&Function]) -> Option<Access> {
    let (mut read, mut first) = (Vec::new(), None);
    for block in functions.iter().flat_map(|function| &function.blocks) {
        let mut position = Position::default();
        for inst in module.span(&block.body) {
            position.advance(module, inst);
            // naga reads the attributes before its first line.
            first =
                first.map(|first: Position| if first.has_line() || !position.has_line() { first } else { position });
            let variable = match inst.op() {
                Some(Op::Load | Op::AccessChain | Op::InBoundsAccessChain) => inst.id(3),
                Some(Op::CopyMemory) => inst.id(2),
                _ => continue,
            };
            if let Type::Pointer { class: StorageClass::Input, pointee: Some(ty) } = module.value_type(variable)
                && let Some(start) = module.decoration(variable, Decoration::Location)
            {
                first.get_or_insert(position);
                read.extend(start..start.saturating_add(locations(module, constants, ty)));
            }
        }
    }
    read.sort_unstable();
    read.dedup();
    let (at, reason) = (functions[0].span.start, Reason::RunTime("the vertex buffers are known only at run time"));
    Some(Access {
        at,
        word: at.0,
        position: first?,
        operand: 0,
        operation: Operation::Load,
        usage: Use::Value,
        root: Id(0),
        indices: Default::default(),
        checks: [Check::new(Kind::VertexFetch, reason, Test::Fetch(read), 0)].into_iter().collect(),
    })
}
