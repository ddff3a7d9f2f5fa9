//! Runs a planned test on a device, in one command buffer.

mod admit;
mod pipeline;
mod resources;

use self::pipeline::Pipeline;
pub(crate) use self::pipeline::push_bytes;
use self::resources::Resources;
use crate::plan::Plan;
use crate::{Device, Error, Outcome, Scope, Test};

pub(crate) fn run(test: &Test, plan: &Plan, device: &Device) -> Result<Outcome, Error> {
    admit::contents(test, plan)?;
    admit::on_device(test, plan, device)?;
    let (gpu, scope) = (&device.gpu, Scope::enter());
    let resources = Resources::new(gpu, test, plan)?;
    let steps = test.steps.iter().zip(&plan.passes);
    let pipelines: Vec<_> = steps.map(|(step, pass)| Pipeline::new(gpu, step, pass, &resources)).collect();
    gpu.execute(|commands| pipelines.iter().for_each(|pipeline| pipeline.record(commands)));
    Ok(Outcome { contents: resources.read(), report: scope.report() })
}
