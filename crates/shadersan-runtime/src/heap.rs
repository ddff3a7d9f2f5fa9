//! What a shader's mappings onto descriptor heaps tell us, where other shaders have a pipeline layout.

use std::ffi::c_void;
use std::sync::Arc;

use shadersan_abi::BINDING_WORDS;
use shadersan_instrument::{BindingInfo, Bindings, Module, Slot};
use shadersan_spirv::spirv::{Decoration, Op, StorageClass};
use shadersan_spirv::{Constants, Id, Layout, Specialization, Type};

use crate::abilities::Abilities;
use crate::chain::{array, find};
use crate::newer::{DescriptorSetAndBindingMapping as Mapping, ShaderDescriptorSetAndBindingMappingInfo};
use crate::opaque::MAX_UNIFORMS;
use crate::recording::Heap;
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

/// A binding about which a shader must ask the host: an array with no length, or uniform buffers.
pub(crate) struct HeapBinding {
    pub heap: Heap,
    start: u32,
    /// The byte of the push data that holds an index, and the bytes that each step of it adds.
    pushed: Option<(u32, u32)>,
    pub stride: u32,
    /// How many uniform buffers it has, if it has those.
    pub uniforms: Option<u32>,
}

impl HeapBinding {
    /// The host can follow a mapping only if no part of it is read from memory.
    fn new(module: &Module, constants: &Constants<'_>, variable: Id, mapping: &Mapping) -> Option<Self> {
        let Type::Pointer { class, pointee: Some(ty) } = module.value_type(variable) else { return None };
        let (element, count) = match module.ty(ty) {
            Type::Array { element, length } => (element, Some(constants.get(length)?.try_into().ok()?)),
            Type::RuntimeArray { element } => (element, None),
            _ => (ty, Some(1)),
        };
        let is_uniform = class == StorageClass::Uniform && !module.is_decorated(element, Decoration::BufferBlock);
        let uniforms = if is_uniform { Some(count.filter(|&count| count <= MAX_UNIFORMS)?) } else { None };
        let is_sampler = module.definition(element)?.is(Op::TypeSampler);
        let words = &mapping.source_data.0;
        let (pushed, stride) = match mapping.source {
            _ if count.is_some() && !is_uniform => return None,
            source::CONSTANT_OFFSET => (None, words[1]),
            // An index that holds both an image's and a sampler's has only its low bits for the image.
            source::PUSH_INDEX if words[6] == 0 => (Some((words[1], words[2])), words[3]),
            _ => return None,
        };
        Some(Self {
            heap: if is_sampler { Heap::Samplers } else { Heap::Resources },
            start: words[0],
            pushed,
            stride,
            uniforms,
        })
    }

    /// The byte of the heap at which its first descriptor starts.
    pub(crate) fn offset(&self, push_data: &[u8]) -> u64 {
        let pushed = self.pushed.and_then(|(at, stride)| {
            Some(u32::from_ne_bytes(*push_data.get(at as usize..)?.first_chunk()?).wrapping_mul(stride))
        });
        self.start.wrapping_add(pushed.unwrap_or(0)).into()
    }
}

/// Stands in for the layout of one stage, whose table is the one at `own_table` in the context, if it may have one.
/// It fails if the context's address would lie on what a mapping reads.
///
/// # Safety
/// `chain` is the stage's.
pub(crate) unsafe fn layout(
    module: &Module,
    chain: *const c_void,
    own_table: Option<u32>,
    abilities: &Abilities,
) -> Result<(PipelineLayout, Vec<HeapBinding>), &'static str> {
    // SAFETY: the caller's promise.
    let mappings = unsafe {
        let info = find::<ShaderDescriptorSetAndBindingMappingInfo>(chain);
        info.map_or(&[][..], |it| array(it.p_mappings, it.mapping_count))
    };
    let constants = Constants::new(module, &Specialization::default());
    let variables: Vec<_> =
        module.globals().filter_map(|it| Some((Slot::of(module, it.result()?)?, it.result()?))).collect();
    let (mut bindings, mut asked) = (Bindings::new(), Vec::new());
    for &(slot, variable) in &variables {
        let own: Vec<_> = mappings.iter().filter(|mapping| mapping.covers(slot)).collect();
        let block_bytes =
            || module.pointee(variable).and_then(|ty| Layout::of(ty).extent(module, &constants)).unwrap_or(u32::MAX);
        if own.iter().any(|mapping| mapping.reads_push_data(abilities.context_offset, block_bytes)) {
            return Err("its descriptor mappings leave no room in the push data");
        }
        if !own.iter().all(|mapping| mapping.has_descriptor()) || bindings.contains_key(&slot) {
            continue;
        }
        let mut info =
            BindingInfo { always_valid: !abilities.null_descriptors, table_set: own_table, ..BindingInfo::OPAQUE };
        let sharers = || variables.iter().filter(|(other, _)| *other == slot).map(|&(_, it)| it);
        let is_unsized = |it| module.pointee(it).is_some_and(|ty| matches!(module.ty(ty), Type::RuntimeArray { .. }));
        // Generated commands push indices that the host never sees.
        if let ([mapping], Some(_)) = (own.as_slice(), own_table)
            && !(mapping.source == source::PUSH_INDEX && abilities.generates_commands)
            && let Some(binding) = sharers().find_map(|it| HeapBinding::new(module, &constants, it, mapping))
        {
            info.table_word = Some(asked.len() as u32 * BINDING_WORDS);
            asked.push(binding);
        }
        // Arrays with lengths of their own are bounded by those alone.
        info.count = Some(u32::MAX).filter(|_| !sharers().any(is_unsized));
        bindings.insert(slot, info);
    }
    Ok((PipelineLayout { bindings: Arc::new(bindings), ..PipelineLayout::default() }, asked))
}
