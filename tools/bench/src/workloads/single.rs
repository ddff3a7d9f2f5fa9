//! Programs of one trivial dispatch.

use anyhow::Result;
use shadersan_test::host::Needs;

use crate::job::{Job, Timed, time};

const WORDS: u32 = 256;

pub(super) fn start_up(job: &Job) -> Result<Timed> {
    store_at(job, 0)
}

/// The store is past the bound range but inside the buffer, so it is harmless with no tool to stop it.
pub(super) fn canary(job: &Job) -> Result<Timed> {
    store_at(job, WORDS - 1)
}

fn store_at(job: &Job, index: u32) -> Result<Timed> {
    let shader = job.shader("tally.comp", 0)?;
    let gpu = job.gpu(Needs::vulkan(2))?;
    let (order, amounts) = (gpu.buffer(&[0, index, 0, 0]), gpu.buffer(&[7_u32]));
    let totals = gpu.buffer(&Vec::from_iter(0..WORDS));
    let bindings = [order.uniform(), amounts.storage(), totals.storage().range(0, 16)];
    let milliseconds = time(|| gpu.compute(&shader, &bindings, [1, 1, 1]));
    Ok(Timed { milliseconds, output: totals.read() })
}
