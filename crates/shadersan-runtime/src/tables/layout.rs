//! Where each binding lies in its set's table: first a `Binding` for each, then the ranges of all buffers.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use ash::prelude::VkResult;
use ash::vk;
use rustc_hash::FxBuildHasher;
use shadersan_abi::BINDING_WORDS;
use shadersan_instrument::{BindingInfo, Bindings, Slot};

use super::DescriptorSet;
use crate::chain::{array, find};
use crate::features::Abilities;
use crate::memory::Memory;

#[derive(Clone)]
pub(super) struct BindingLayout {
    pub number: u32,
    pub ty: vk::DescriptorType,
    /// Descriptors, or the bytes of an inline uniform block. If it is variable, the most that a set may have.
    pub count: u32,
    pub flags: vk::DescriptorBindingFlags,
    pub has_immutable_samplers: bool,
    /// How many ranges, and how many dynamic offsets, the bindings before it have.
    pub first_range: u32,
    pub first_offset: u32,
}

impl BindingLayout {
    pub(super) fn is_dynamic(&self) -> bool {
        matches!(self.ty, vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC | vk::DescriptorType::STORAGE_BUFFER_DYNAMIC)
    }

    pub(super) fn is_inline(&self) -> bool {
        self.ty == vk::DescriptorType::INLINE_UNIFORM_BLOCK
    }

    pub(super) fn is_variable(&self) -> bool {
        self.flags.contains(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT)
    }

    /// How many ranges it has in a set that gives it this count.
    pub(super) fn ranges(&self, count: u32) -> u32 {
        match self.ty {
            _ if self.is_inline() => 1,
            ty if is_buffer(ty) || ty == vk::DescriptorType::MUTABLE_EXT => count,
            _ => 0,
        }
    }
}

pub(super) fn is_buffer(ty: vk::DescriptorType) -> bool {
    (vk::DescriptorType::UNIFORM_BUFFER..=vk::DescriptorType::STORAGE_BUFFER_DYNAMIC).contains(&ty)
}

pub(crate) struct SetLayout {
    /// In the order of their numbers.
    pub(super) bindings: Vec<BindingLayout>,
    /// Equal for layouts whose tables have the same shape.
    signature: u64,
    pub dynamic_offsets: u32,
    /// Whether its descriptors lie in a descriptor buffer, where we cannot see them.
    is_opaque: bool,
    blank: OnceLock<DescriptorSet>,
}

impl SetLayout {
    /// # Safety
    /// `info` is valid.
    pub(crate) unsafe fn new(info: &vk::DescriptorSetLayoutCreateInfo<'_>) -> Self {
        // SAFETY: the caller's promise.
        let (given, flags) = unsafe {
            let flags = find::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next);
            (
                array(info.p_bindings, info.binding_count),
                flags.map_or(&[][..], |it| array(it.p_binding_flags, it.binding_count)),
            )
        };
        let describe = |(at, binding): (usize, &vk::DescriptorSetLayoutBinding<'_>)| BindingLayout {
            number: binding.binding,
            ty: binding.descriptor_type,
            count: binding.descriptor_count,
            flags: flags.get(at).copied().unwrap_or_default(),
            has_immutable_samplers: binding.descriptor_type == vk::DescriptorType::SAMPLER
                && !binding.p_immutable_samplers.is_null(),
            first_range: 0,
            first_offset: 0,
        };
        let mut bindings: Vec<_> = given.iter().enumerate().map(describe).filter(|binding| binding.count > 0).collect();
        bindings.sort_by_key(|binding| binding.number);
        let (mut ranges, mut dynamic_offsets) = (0u32, 0);
        for binding in &mut bindings {
            (binding.first_range, binding.first_offset) = (ranges, dynamic_offsets);
            ranges = ranges.saturating_add(binding.ranges(binding.count));
            dynamic_offsets += if binding.is_dynamic() { binding.count } else { 0 };
        }
        let signature =
            FxBuildHasher.hash_one(bindings.iter().map(|it| (it.number, it.ty, it.count)).collect::<Vec<_>>());
        let is_opaque = info.flags.contains(vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT);
        Self { bindings, signature, dynamic_offsets, is_opaque, blank: OnceLock::new() }
    }

    /// Whether a table of this layout can stand for one of another.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.signature == other.signature
    }

    /// The position of a binding, or else of the next one.
    pub(super) fn position(&self, number: u32) -> usize {
        self.bindings.partition_point(|binding| binding.number < number)
    }

    /// A table in which nothing is written, for a command that has no fitting set bound.
    pub(crate) fn blank_table(&self, memory: &Memory) -> VkResult<u64> {
        if let Some(blank) = self.blank.get() {
            return Ok(blank.address());
        }
        let twin = Self { bindings: self.bindings.clone(), blank: OnceLock::new(), ..*self };
        let blank = DescriptorSet::new(memory, Arc::new(twin), 0)?;
        Ok(self.blank.get_or_init(|| blank).address())
    }
}

#[derive(Default)]
pub(crate) struct PipelineLayout {
    /// A library may leave sets out.
    pub sets: Vec<Option<Arc<SetLayout>>>,
    pub bindings: Arc<Bindings>,
    /// Whether the program's own push constants may lie where the context's address does.
    pub is_crowded: bool,
    /// The layout as the program asked for it, where a data graph may need it: those allow no push constants.
    pub twin: Option<vk::PipelineLayout>,
}

impl PipelineLayout {
    pub(crate) fn new(
        sets: Vec<Option<Arc<SetLayout>>>,
        ranges: &[vk::PushConstantRange],
        abilities: &Abilities,
    ) -> Self {
        let mut bindings = Bindings::new();
        for (set, layout) in (0..).zip(&sets).filter_map(|(set, layout)| Some((set, layout.as_ref()?))) {
            for (position, binding) in (0..).zip(&layout.bindings) {
                let may_have_holes = binding.flags.contains(vk::DescriptorBindingFlags::PARTIALLY_BOUND)
                    || binding.is_variable()
                    || binding.ty == vk::DescriptorType::MUTABLE_EXT;
                let info = BindingInfo {
                    count: if binding.is_inline() {
                        Some(1)
                    } else {
                        Some(binding.count).filter(|_| !binding.is_variable())
                    },
                    // A dynamic offset may take a range past its buffer, which only the table shows.
                    always_valid: !may_have_holes && !abilities.null_descriptors && !binding.is_dynamic(),
                    table_word: (!layout.is_opaque).then_some(position * BINDING_WORDS),
                };
                bindings.insert(Slot { set, binding: binding.number }, info);
            }
        }
        let is_crowded = ranges.iter().any(|range| range.offset + range.size > abilities.context_offset);
        Self { sets, bindings: Arc::new(bindings), is_crowded, twin: None }
    }
}
