//! Where each binding lies in its set's table: first a `Binding` for each, then the ranges and states of each.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use ash::prelude::VkResult;
use ash::vk;
use rustc_hash::FxBuildHasher;
use shadersan_abi::BINDING_WORDS;
use shadersan_instrument::{BindingInfo, Bindings, Slot, StateCheck};

use super::DescriptorSet;
use crate::abilities::Abilities;
use crate::chain::{array, find};
use crate::memory::Memory;
use crate::opaque::Uniforms;

#[derive(Clone)]
pub(crate) struct BindingLayout {
    pub number: u32,
    pub ty: vk::DescriptorType,
    /// Descriptors, or the bytes of an inline uniform block. If it is variable, the most that a set may have.
    pub count: u32,
    pub flags: vk::DescriptorBindingFlags,
    pub has_immutable_samplers: bool,
    /// How many elements, and how many dynamic offsets, the bindings before it have.
    pub first_element: u32,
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

    /// How many descriptors it has in a set that gives it this count.
    pub(super) fn elements(&self, count: u32) -> u32 {
        if self.is_inline() { 1 } else { count }
    }

    /// Whether only a shader can tell if a descriptor's state matters. Any other must be valid for every command
    /// whose shaders name it, and the host sees to that.
    pub(crate) fn is_watched(&self) -> bool {
        !self.is_inline() && (self.count > 1 || !self.flags.is_empty())
    }
}

pub(crate) struct SetLayout {
    /// In the order of their numbers.
    pub bindings: Vec<BindingLayout>,
    /// Equal for layouts whose tables have the same shape.
    pub signature: u64,
    pub dynamic_offsets: u32,
    /// Whether its descriptors lie in a descriptor buffer, where we cannot see them.
    pub is_opaque: bool,
    /// In such a layout, the uniform buffers that the host looks up.
    pub uniforms: Vec<Uniforms>,
    /// Whether members of execution sets may use it, which read the state of every descriptor.
    pub(super) watches_all: bool,
    blank: OnceLock<Arc<DescriptorSet>>,
}

impl SetLayout {
    /// # Safety
    /// `info` is valid.
    pub(crate) unsafe fn new(info: &vk::DescriptorSetLayoutCreateInfo<'_>, abilities: &Abilities) -> Self {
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
            has_immutable_samplers: binding.descriptor_type <= vk::DescriptorType::COMBINED_IMAGE_SAMPLER
                && !binding.p_immutable_samplers.is_null(),
            first_element: 0,
            first_offset: 0,
        };
        let mut bindings: Vec<_> = given.iter().enumerate().map(describe).filter(|binding| binding.count > 0).collect();
        bindings.sort_by_key(|binding| binding.number);
        let (mut elements, mut dynamic_offsets) = (0u32, 0);
        for binding in &mut bindings {
            (binding.first_element, binding.first_offset) = (elements, dynamic_offsets);
            elements = elements.saturating_add(binding.elements(binding.count));
            dynamic_offsets += if binding.is_dynamic() { binding.count } else { 0 };
        }
        let signature =
            FxBuildHasher.hash_one(bindings.iter().map(|it| (it.number, it.ty, it.count)).collect::<Vec<_>>());
        let is_opaque = info.flags.contains(vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT);
        let watches_all = abilities.generates_commands;
        Self {
            bindings,
            signature,
            dynamic_offsets,
            is_opaque,
            uniforms: Vec::new(),
            watches_all,
            blank: OnceLock::new(),
        }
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
        let twin = Self { bindings: self.bindings.clone(), uniforms: Vec::new(), blank: OnceLock::new(), ..*self };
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
    pub has_independent_sets: bool,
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
                let is_looked_up =
                    !layout.is_opaque || layout.uniforms.iter().any(|it| it.position == position as usize);
                let info = BindingInfo {
                    // A descriptor buffer does not say how many descriptors a variable binding has, only the most.
                    count: Some(binding.elements(binding.count)).filter(|_| !binding.is_variable() || layout.is_opaque),
                    // A dynamic offset may take a range past its buffer, which only the table shows.
                    always_valid: !may_have_holes && !abilities.null_descriptors && !binding.is_dynamic(),
                    table_word: is_looked_up.then_some(position * BINDING_WORDS),
                    table_set: None,
                    state: match (layout.is_opaque, binding.is_watched()) {
                        (true, _) => StateCheck::None,
                        (false, true) => StateCheck::Shader,
                        (false, false) => StateCheck::Host,
                    },
                };
                bindings.insert(Slot { set, binding: binding.number }, info);
            }
        }
        let is_crowded = ranges.iter().any(|range| range.offset + range.size > abilities.context_offset);
        Self { sets, bindings: Arc::new(bindings), is_crowded, ..Self::default() }
    }

    /// The bindings for a shader that may join an execution set. The host cannot know whether such a shader will run,
    /// so it judges all its descriptors itself.
    pub(crate) fn member_bindings(&self) -> Arc<Bindings> {
        let mut bindings = Bindings::clone(&self.bindings);
        bindings.values_mut().filter(|it| it.state == StateCheck::Host).for_each(|it| it.state = StateCheck::Shader);
        Arc::new(bindings)
    }
}
