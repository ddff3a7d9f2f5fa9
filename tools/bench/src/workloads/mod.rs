//! The workloads. Each computes in integers, with a result that no order of invocations changes, so checksums agree.

#![allow(clippy::undocumented_unsafe_blocks, reason = "each is a Vulkan call on objects that the workload made")]

mod execution;
mod host;
mod pipelines;
mod single;

use anyhow::Result;
use serde::{Serialize, Serializer};
use shadersan_test::host::{Gpu, Program, vk};

use crate::job::{Job, Timed};

pub(crate) struct Workload {
    pub name: &'static str,
    pub group: Group,
    /// Whether each run starts with empty caches.
    pub is_cold: bool,
    pub run: fn(&Job) -> Result<Timed>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Group {
    Execution,
    /// The only group with a fault.
    Flood,
    Pipelines,
    Host,
    /// Timed from outside, as a whole process.
    StartUp,
}

impl Group {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Execution => "execution",
            Self::Flood => "flood",
            Self::Pipelines => "pipelines",
            Self::Host => "host",
            Self::StartUp => "start-up",
        }
    }
}

impl Serialize for Group {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

const fn workload(name: &'static str, group: Group, run: fn(&Job) -> Result<Timed>) -> Workload {
    Workload { name, group, is_cold: false, run }
}

/// Those of a group stand together.
pub(crate) const WORKLOADS: [Workload; 13] = [
    workload("radix-sort", Group::Execution, execution::radix_sort),
    workload("hash-table", Group::Execution, execution::hash_table),
    workload("particle-grid", Group::Execution, execution::particle_grid),
    workload("depth-pyramid", Group::Execution, execution::depth_pyramid),
    workload("light-list", Group::Execution, execution::light_list),
    workload("flood", Group::Flood, execution::flood),
    Workload { is_cold: true, ..workload("pipelines-cold", Group::Pipelines, pipelines::create) },
    workload("pipelines-warm", Group::Pipelines, pipelines::create),
    workload("record-1-thread", Group::Host, |job| host::record(job, 1)),
    workload("record-2-threads", Group::Host, |job| host::record(job, 2)),
    workload("frame-sets", Group::Host, host::frame_sets),
    workload("push-descriptors", Group::Host, host::push_descriptors),
    workload("start-up", Group::StartUp, single::start_up),
];

/// The planted fault, which a tool must catch before it is timed.
pub(crate) const CANARY: Workload = workload("canary", Group::StartUp, single::canary);

/// The same scattered numbers below `limit` in every run.
fn scattered(count: u32, limit: u32) -> Vec<u32> {
    (0..count).map(|it| (xxhash_rust::xxh3::xxh3_64(&it.to_le_bytes()) % u64::from(limit)) as u32).collect()
}

/// Records one dispatch, and a barrier after it.
fn step(gpu: &Gpu, commands: vk::CommandBuffer, program: &Program<'_>, constants: &[u32], [x, y]: [u32; 2]) {
    program.bind(commands);
    program.push(commands, constants);
    unsafe { gpu.cmd_dispatch(commands, x, y, 1) };
    gpu.barrier(commands);
}
