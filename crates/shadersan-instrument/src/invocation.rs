//! The built-ins that say which invocation faulted.

use shadersan_spirv::spirv::{BuiltIn, Op};
use shadersan_spirv::{FunctionWriter, Id};

use crate::Stage;
use crate::interface::Interface;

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

/// Converts a fragment's position once, at the start of the entry point. Doing so in each report slows compiling.
pub(crate) fn keep_pixel(code: &mut FunctionWriter<'_, '_>, interface: &mut Interface) {
    let was_in_prologue = code.write_prologue(true);
    for number in load(code, Stage::Fragment, interface) {
        let variable = interface.private(code.builder, 1);
        code.emit(Op::Store, &[variable.0, number.0]);
        interface.pixel.push(variable);
    }
    code.write_prologue(was_in_prologue);
}

/// Loads the numbers that name the invocation.
pub(crate) fn load(code: &mut FunctionWriter<'_, '_>, stage: Stage, interface: &mut Interface) -> Vec<Id> {
    if !interface.pixel.is_empty() {
        return interface.pixel.iter().map(|&variable| code.word(Op::Load, &[variable])).collect();
    }
    sources(stage).iter().flat_map(|&(built_in, count)| interface.load(code, built_in, count)).collect()
}
