//! What a shader's mappings onto descriptor heaps tell us, where other shaders have a pipeline layout.

use std::ffi::c_void;
use std::sync::Arc;

use shadersan_instrument::{BindingInfo, Module, Slot};

use crate::chain::{array, find};
use crate::features::Abilities;
use crate::newer::{DescriptorSetAndBindingMapping as Mapping, ShaderDescriptorSetAndBindingMappingInfo};
use crate::tables::PipelineLayout;

/// The values of `VkDescriptorMappingSourceEXT`.
mod source {
    pub(super) const CONSTANT_OFFSET: u32 = 0;
    pub(super) const PUSH_INDEX: u32 = 1;
    pub(super) const INDIRECT_INDEX: u32 = 2;
    pub(super) const INDIRECT_INDEX_ARRAY: u32 = 3;
    pub(super) const HEAP_DATA: u32 = 4;
    pub(super) const PUSH_DATA: u32 = 5;
    pub(super) const PUSH_ADDRESS: u32 = 6;
    pub(super) const INDIRECT_ADDRESS: u32 = 7;
    pub(super) const SHADER_RECORD_INDEX: u32 = 8;
}

impl Mapping {
    fn covers(&self, slot: Slot) -> bool {
        slot.set == self.descriptor_set && slot.binding.wrapping_sub(self.first_binding) < self.binding_count
    }

    /// Whether it leads to a descriptor. The other sources give bytes that have no range.
    fn has_descriptor(&self) -> bool {
        matches!(self.source, source::CONSTANT_OFFSET..=source::INDIRECT_INDEX_ARRAY | source::SHADER_RECORD_INDEX)
    }

    /// Whether it reads the eight bytes of push data from `offset`, or may.
    fn reads_push_data(&self, offset: u32, block_bytes: impl Fn() -> u32) -> bool {
        let words = &self.source_data.0;
        let reads = |word: usize, bytes: u32| words[word] < offset + 8 && words[word].saturating_add(bytes) > offset;
        match self.source {
            source::PUSH_INDEX => reads(1, 4) || reads(8, 4),
            source::INDIRECT_INDEX => reads(1, 8) || reads(10, 8),
            source::INDIRECT_INDEX_ARRAY => reads(1, 8) || reads(8, 8),
            source::HEAP_DATA => reads(1, 4),
            source::PUSH_DATA => reads(0, block_bytes()),
            source::PUSH_ADDRESS | source::INDIRECT_ADDRESS => reads(0, 8),
            _ => false,
        }
    }
}

/// Stands in for the layout of one stage. It fails if the context's address would lie on what a mapping reads.
///
/// # Safety
/// `chain` is the stage's.
pub(crate) unsafe fn layout(
    module: &Module,
    chain: *const c_void,
    abilities: &Abilities,
) -> Result<PipelineLayout, &'static str> {
    // SAFETY: the caller's promise.
    let mappings = unsafe {
        let info = find::<ShaderDescriptorSetAndBindingMappingInfo>(chain);
        info.map_or(&[][..], |it| array(it.p_mappings, it.mapping_count))
    };
    let variables = module.globals().filter_map(|inst| Some((Slot::of(module, inst.result()?)?, inst.result()?)));
    let mut bindings = shadersan_instrument::Bindings::new();
    for (slot, variable) in variables {
        let own = || mappings.iter().filter(|mapping| mapping.covers(slot));
        let block_bytes = || {
            let constants = shadersan_spirv::Constants::new(module, &Default::default());
            let block = module.pointee(variable).map(shadersan_spirv::Layout::of);
            block.and_then(|block| block.extent(module, &constants)).unwrap_or(u32::MAX)
        };
        if own().any(|mapping| mapping.reads_push_data(abilities.context_offset, block_bytes)) {
            return Err("its descriptor mappings leave no room in the push data");
        }
        if own().all(Mapping::has_descriptor) {
            bindings
                .insert(slot, BindingInfo { count: None, always_valid: !abilities.null_descriptors, table_word: None });
        }
    }
    Ok(PipelineLayout { bindings: Arc::new(bindings), ..PipelineLayout::default() })
}
