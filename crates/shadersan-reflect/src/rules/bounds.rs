//! Accesses that are out of bounds whenever they run.

use shadersan_analysis::{Describer, Kind, Operation, Reason, analyze};
use shadersan_report::Finding;
use shadersan_spirv::Module;

use super::{Options, error};

pub(super) fn check(module: &Module, options: &Options) -> Vec<Finding> {
    use Kind::*;
    let checks = [DescriptorIndex, ArrayBounds, BufferBounds, ImageBounds, TensorBounds].into_iter().collect();
    let options = shadersan_analysis::Options {
        checks,
        specialization: options.specialization.clone(),
        only_faults: true,
        ..Default::default()
    };
    let plan = match analyze(module, &options) {
        Ok(plan) => plan,
        Err(cause) => return vec![Finding::notice(format!("indices are not checked: {cause}"))],
    };
    let describer = Describer::new(&plan);
    let failing = plan.verdicts().into_iter().filter(|site| site.check.reason.always_fails());
    let findings = failing.map(|site| {
        let place = describer.place(site);
        let (access, preposition) = match site.access.operation {
            Operation::Load => ("load", "from"),
            Operation::Store => ("store", "to"),
            Operation::Atomic => ("atomic", "on"),
        };
        let target = place.path.as_ref().map(|path| format!(" {preposition} `{path}`")).unwrap_or_default();
        let message =
            format!("{access}{target} is out of bounds whenever it runs: {}", site.check.explain(&plan.module));
        let mut finding = error(site.check.kind, message, place);
        if let Reason::Index { range, length, .. } = site.check.reason {
            finding.fault.index = range.filter(|(low, high)| low == high).map(|(low, _)| low);
            finding.fault.bound = Some(length);
        }
        finding
    });
    findings.collect()
}
