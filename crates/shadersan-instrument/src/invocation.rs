//! The built-ins that say which invocation faulted.

use shadersan_spirv::spirv::BuiltIn;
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

/// Loads those numbers.
pub(crate) fn load(code: &mut FunctionWriter<'_, '_>, stage: Stage, interface: &mut Interface) -> Vec<Id> {
    sources(stage).iter().flat_map(|&(built_in, count)| interface.load(code, built_in, count)).collect()
}
