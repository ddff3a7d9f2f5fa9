//! The built-ins that say which invocation faulted.

use shadersan_spirv::spirv::{BuiltIn, Decoration, Op, StorageClass};
use shadersan_spirv::{FunctionWriter, Id, Type};

use crate::Stage;

/// Each built-in, with how many of its components are reported.
fn sources(stage: Stage) -> &'static [(BuiltIn, u32)] {
    match stage {
        Stage::Compute | Stage::Task | Stage::Mesh => &[(BuiltIn::GlobalInvocationId, 3)],
        Stage::Vertex => &[(BuiltIn::VertexIndex, 1), (BuiltIn::InstanceIndex, 1)],
        Stage::Fragment => &[(BuiltIn::FragCoord, 2)],
        Stage::TessellationControl | Stage::Geometry => &[(BuiltIn::PrimitiveId, 1), (BuiltIn::InvocationId, 1)],
        Stage::TessellationEvaluation => &[(BuiltIn::PrimitiveId, 1)],
        _ => &[(BuiltIn::LaunchIdKHR, 3)],
    }
}

/// How many numbers name an invocation of a stage.
pub(crate) fn numbers(stage: Stage) -> usize {
    sources(stage).iter().map(|&(_, count)| count as usize).sum()
}

/// Loads the three words of `Record::invocation`. A built-in that `interface` lacks is declared and added to it.
pub(crate) fn load(code: &mut FunctionWriter<'_, '_>, stage: Stage, interface: &mut Vec<Id>) -> [Id; 3] {
    let module = code.module();
    let mut words = [code.builder.uint(0); 3];
    let mut free = words.iter_mut();
    for &(built_in, count) in sources(stage) {
        let is_float = built_in == BuiltIn::FragCoord;
        let declared = interface.iter().find_map(|&variable| match module.value_type(variable) {
            Type::Pointer { class: StorageClass::Input, pointee: Some(ty) }
                if module.decoration(variable, Decoration::BuiltIn) == Some(built_in as u32) =>
            {
                Some((variable, ty, module.components(ty).0))
            }
            _ => None,
        });
        let (variable, ty, component) = declared.unwrap_or_else(|| {
            let builder = &mut *code.builder;
            let component = if is_float { builder.intern(Op::TypeFloat, None, &[32]) } else { builder.uint_type(32) };
            let ty = builder.vector_type(component, if is_float { 4 } else { count });
            let pointer = builder.pointer_type(StorageClass::Input, ty);
            let variable = builder.define(Op::Variable, Some(pointer), &[StorageClass::Input as u32]);
            builder.decorate(variable, None, Decoration::BuiltIn, &[built_in as u32]);
            interface.push(variable);
            (variable, ty, component)
        });
        let value = code.value(Op::Load, ty, &[variable.0]);
        for (lane, word) in (0..count).zip(&mut free) {
            let scalar =
                if ty == component { value } else { code.value(Op::CompositeExtract, component, &[value.0, lane]) };
            *word = code.word(if is_float { Op::ConvertFToU } else { Op::Bitcast }, &[scalar]);
        }
    }
    words
}
