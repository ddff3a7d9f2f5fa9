//! What a device can do, and what the program asked of it.

use std::ops::Range;

use ash::vk;
use shadersan_abi::ADDRESS_BYTES;
use shadersan_analysis::Limits;
use shadersan_instrument::{ImageRobustness, Robustness, Stage};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Abilities {
    pub push_bytes: u32,
    /// The push-constant byte at which the context's address starts.
    pub context_offset: u32,
    pub limits: Limits,
    pub shared_bytes: u32,
    /// The stages that have subgroup ballots.
    pub ballots: vk::ShaderStageFlags,
    pub robustness: Robustness,
    /// What it is where a pipeline turns it on.
    pub program_robustness: Robustness,
    pub images: ImageRobustness,
    pub null_descriptors: bool,
    /// Whether the extent of any 2D image fits in a word of a table.
    pub small_extents: bool,
    /// Whether a fragment shader may read the depth that earlier fragments of its draw wrote.
    pub ordered_attachments: bool,
    /// Whether device addresses are a core feature and no extension.
    pub core_addresses: bool,
    /// Whether alpha to coverage may be dynamic state.
    pub dynamic_coverage: bool,
    /// Whether a depth attachment may be a feedback loop.
    pub feedback_loops: bool,
    /// Whether a ray-tracing library's groups must keep their handles in the pipelines that link it.
    pub library_handles: bool,
    pub data_graphs: bool,
    /// The size of a uniform buffer's descriptor in a heap.
    pub heap_uniform_bytes: usize,
    pub generates_commands: bool,
    /// Whether the driver ends a long loop by itself.
    pub cuts_loops: bool,
    pub vertex_stores: bool,
    pub fragment_stores: bool,
}

impl Abilities {
    /// The one push-constant range that every layout is given: all bytes, for all stages.
    pub(crate) fn push_range(&self) -> vk::PushConstantRange {
        vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size: self.push_bytes }
    }

    /// The push-constant bytes of the context's address.
    pub(crate) fn slot(&self) -> Range<u32> {
        self.context_offset..self.context_offset + ADDRESS_BYTES
    }

    /// Why shaders of a stage cannot report, if they cannot.
    pub(crate) fn obstacle(&self, stage: Stage) -> Option<&'static str> {
        if !self.fragment_stores && stage == Stage::Fragment {
            Some("the device lacks fragmentStoresAndAtomics")
        } else if !self.vertex_stores && stage <= Stage::Geometry {
            Some("the device lacks vertexPipelineStoresAndAtomics")
        } else {
            None
        }
    }
}
