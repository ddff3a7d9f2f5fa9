//! The workload that times the making of pipelines.

use anyhow::Result;
use shadersan_test::host::Needs;

use super::scattered;
use crate::job::{Job, Timed, time};

/// Each pipeline's first dispatch is timed too, since some drivers compile only then.
pub(super) fn create(job: &Job) -> Result<Timed> {
    let shaders = (0..job.scaled(8)).map(|it| job.shader("cipher.comp", it)).collect::<Result<Vec<_>>>()?;
    let gpu = job.gpu(Needs::vulkan(2))?;
    let [boxes, schedule, blocks] =
        [1024, 64, 64 * shaders.len() as u32].map(|words| gpu.buffer(&scattered(words, u32::MAX)));
    let bindings = [boxes.storage(), schedule.uniform(), blocks.storage()];
    let milliseconds = time(|| shaders.iter().for_each(|shader| gpu.compute(shader, &bindings, [1, 1, 1])));
    Ok(Timed { milliseconds, output: blocks.read() })
}
