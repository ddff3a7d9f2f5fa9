//! The rules that a module is held to without running it.

mod bounds;
mod layout;
mod pipeline;
mod tensor;
mod texture;

use shadersan_analysis::Place;
use shadersan_instrument::Severity;
use shadersan_report::{Finding, FindingKind};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Module, Specialization};

pub use self::layout::LayoutFeatures;
pub use self::pipeline::{PipelineShader, check_pipeline};
use crate::context::Context;

/// What a module is checked for.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The layouts that the device takes.
    pub layout: LayoutFeatures,
    /// Whether offsets and strides go unchecked.
    pub skip_block_layout: bool,
    /// Whether a type may have a layout in a storage class that forbids one.
    pub skip_forbidden_layout: bool,
    /// Whether indices go unchecked. Proofs about them take most of the time.
    pub skip_bounds: bool,
    /// Whether the device has `maintenance4`, which lets an output vector be longer than its input.
    pub maintenance4: bool,
    /// The values of specialization constants. By default, only what is wrong for all values is reported.
    pub specialization: Specialization,
}

/// Finds the faults of one module, in the order of its instructions.
pub fn check(module: &Module, options: &Options) -> Vec<Finding> {
    let context = Context::new(module, &options.specialization);
    let mut findings = layout::check(&context, options);
    for inst in module.instructions().filter(|inst| inst.op().is_some_and(is_on_resource)) {
        findings.extend(tensor::check(&context, inst));
        findings.extend(texture::check(&context, inst));
    }
    if !options.skip_bounds {
        findings.extend(bounds::check(module, options));
    }
    findings.sort_by_key(|finding| finding.place.word);
    if !findings.is_empty() {
        let hash = hash(module);
        findings.iter_mut().for_each(|finding| finding.module = Some(hash.clone()));
    }
    findings
}

/// Whether an instruction may be about an image or a tensor.
fn is_on_resource(op: Op) -> bool {
    let plain = [
        Op::Variable..=Op::Variable,
        Op::Load..=Op::Transpose,
        Op::ConvertFToU..=Op::BitCount,
        Op::Phi..=Op::Unreachable,
    ];
    !plain.iter().any(|range| range.contains(&op))
}

fn hash(module: &Module) -> String {
    format!("{:016x}", module.hash())
}

fn error(kind: impl Into<FindingKind>, message: String, place: Place) -> Finding {
    Finding { severity: Severity::Error, kind: Some(kind.into()), place, ..Finding::notice(message) }
}
