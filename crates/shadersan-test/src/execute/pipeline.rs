//! The pipeline and the descriptor sets of one step, and its commands.

#![allow(unsafe_code)]

use std::collections::BTreeMap;

use ash::vk;
use shadersan_reflect::DescriptorType;

use super::Resources;
use crate::Draw;
use crate::host::{Binding, Gpu, Graphics, Owned, Set};
use crate::plan::{Pass, Slot, place};
use crate::test::{Action, Step};

pub(super) struct Pipeline<'g> {
    handle: Owned<'g, vk::Pipeline>,
    layout: Owned<'g, vk::PipelineLayout>,
    sets: Vec<Set<'g>>,
    _samplers: Vec<Owned<'g, vk::Sampler>>,
    step: &'g Step,
    pass: &'g Pass,
    resources: &'g Resources<'g>,
    gpu: &'g Gpu,
}

/// The bytes of push constants that cover those of every stage.
pub(crate) fn push_bytes(pass: &Pass) -> u32 {
    let blocks = pass.entries.iter().filter_map(|entry| entry.point.push_constants.as_ref());
    blocks.map(|block| block.offset.saturating_add(block.size)).max().unwrap_or(0)
}

impl<'g> Pipeline<'g> {
    pub(super) fn new(gpu: &'g Gpu, step: &'g Step, pass: &'g Pass, resources: &'g Resources<'g>) -> Self {
        let (mut bindings, mut samplers) = (BTreeMap::new(), Vec::new());
        let is_used = |slot: &&Slot| {
            let mut variables = pass.entries.iter().flat_map(|entry| &entry.resources);
            variables.any(|variable| variable.used && place(variable) == place(&slot.variable))
        };
        for slot in pass.slots.iter().filter(is_used) {
            let sampler = || **samplers.push_mut(gpu.sampler_from(&slot.sampler.info()));
            bindings.entry(place(&slot.variable)).or_insert_with(|| binding(slot, resources, sampler));
        }
        let of_set = |set| Vec::from_iter(bindings.range((set, 0)..=(set, u32::MAX)).map(|(_, it)| it.clone()));
        let count = bindings.last_key_value().map_or(0, |((set, _), _)| set + 1);
        let sets: Vec<_> = (0..count).map(|set| gpu.set(&of_set(set))).collect();
        let set_layouts: Vec<_> = sets.iter().map(|set| *set.layout).collect();
        let layout = gpu.layout(&set_layouts, push_bytes(pass).next_multiple_of(4));
        let handle = match &step.action {
            Action::Dispatch(_) => gpu.compute_pipeline(*layout, &pass.entries[0].code),
            Action::Draw(draw) => graphics_pipeline(draw, pass, resources, *layout),
        };
        Self { handle, layout, sets, _samplers: samplers, step, pass, resources, gpu }
    }

    pub(super) fn record(&self, commands: vk::CommandBuffer) {
        let (gpu, layout) = (self.gpu, *self.layout);
        let is_draw = matches!(self.step.action, Action::Draw(_));
        let point = if is_draw { vk::PipelineBindPoint::GRAPHICS } else { vk::PipelineBindPoint::COMPUTE };
        let sets: Vec<_> = self.sets.iter().map(|set| set.handle).collect();
        let mut push = self.resources.linked(&self.step.state.push);
        push.resize(push_bytes(self.pass).next_multiple_of(4) as usize, 0);
        // SAFETY: the sets and the bytes are those that the layout was made for, and all outlive the commands.
        unsafe {
            gpu.cmd_bind_pipeline(commands, point, *self.handle);
            if !sets.is_empty() {
                gpu.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets, &[]);
            }
            if !push.is_empty() {
                gpu.cmd_push_constants(commands, layout, vk::ShaderStageFlags::ALL, 0, &push);
            }
        }
        for _ in 0..self.step.repeat {
            match &self.step.action {
                // SAFETY: the counts have been held against the device's limits.
                &Action::Dispatch([x, y, z]) => unsafe { gpu.cmd_dispatch(commands, x, y, z) },
                Action::Draw(draw) => {
                    let target = self.resources.images[&*draw.target].target();
                    target.record_pass(commands, vk::SubpassContents::INLINE, || self.draw(commands, draw));
                }
            }
            gpu.barrier(commands);
        }
    }

    fn draw(&self, commands: vk::CommandBuffer, draw: &Draw) {
        let handle = |name: &str| *self.resources.buffers[name].handle;
        // SAFETY: each input has its binding, and there is an index for each vertex.
        unsafe {
            for (binding, input) in (0..).zip(&self.pass.inputs) {
                self.gpu.cmd_bind_vertex_buffers(commands, binding, &[handle(&input.buffer)], &[0]);
            }
            if let Some(indices) = &draw.indices {
                self.gpu.cmd_bind_index_buffer(commands, handle(indices), 0, vk::IndexType::UINT32);
                self.gpu.cmd_draw_indexed(commands, draw.vertices, draw.instances, 0, 0, 0);
            } else {
                self.gpu.cmd_draw(commands, draw.vertices, draw.instances, 0, 0);
            }
        }
    }
}

fn binding(slot: &Slot, resources: &Resources<'_>, sampler: impl FnOnce() -> vk::Sampler) -> Binding {
    use vk::DescriptorType as Vk;
    let ty = match slot.variable.descriptor_type {
        DescriptorType::Sampler => Vk::SAMPLER,
        DescriptorType::CombinedImageSampler => Vk::COMBINED_IMAGE_SAMPLER,
        DescriptorType::SampledImage => Vk::SAMPLED_IMAGE,
        DescriptorType::StorageImage => Vk::STORAGE_IMAGE,
        DescriptorType::UniformTexelBuffer => Vk::UNIFORM_TEXEL_BUFFER,
        DescriptorType::StorageTexelBuffer => Vk::STORAGE_TEXEL_BUFFER,
        DescriptorType::UniformBuffer => Vk::UNIFORM_BUFFER,
        _ => Vk::STORAGE_BUFFER,
    };
    let sampler = if [Vk::SAMPLER, Vk::COMBINED_IMAGE_SAMPLER].contains(&ty) { sampler() } else { vk::Sampler::null() };
    let element = |name: &String| match ty {
        Vk::UNIFORM_BUFFER | Vk::STORAGE_BUFFER => resources.buffers[&**name].storage().of_type(ty),
        Vk::UNIFORM_TEXEL_BUFFER | Vk::STORAGE_TEXEL_BUFFER => Binding::texels(ty, *resources.views[&**name]),
        _ => Binding::image(ty, *resources.images[&**name].image().view, sampler),
    };
    let count = slot.variable.count.unwrap_or(slot.given.len() as u32).max(1);
    let elements: Vec<_> = match ty {
        Vk::SAMPLER => vec![Binding::sampler(sampler); count as usize],
        _ => slot.given.iter().map(element).collect(),
    };
    let is_partial = elements.len() < count as usize;
    let flags = if is_partial { vk::DescriptorBindingFlags::PARTIALLY_BOUND } else { Default::default() };
    let binding = if elements.is_empty() { Binding::unwritten(ty, count) } else { Binding::array(elements) };
    binding.count(count).flags(flags).numbered(place(&slot.variable).1)
}

fn graphics_pipeline<'g>(
    draw: &Draw,
    pass: &Pass,
    resources: &Resources<'g>,
    layout: vk::PipelineLayout,
) -> Owned<'g, vk::Pipeline> {
    let (mut buffers, mut attributes) = (Vec::new(), Vec::new());
    for (binding, input) in (0..).zip(&pass.inputs) {
        let (location, format) = (input.location, input.texel.format);
        buffers.push(vk::VertexInputBindingDescription::default().binding(binding).stride(input.texel.bytes() as u32));
        attributes.push(vk::VertexInputAttributeDescription { location, binding, format, offset: 0 });
    }
    let shaders: Vec<_> = pass.entries.iter().map(|entry| &entry.code).collect();
    let mut graphics = Graphics { depth_test: draw.depth_test, ..Graphics::new(&shaders) };
    graphics.topology = draw.topology.unwrap_or(graphics.topology);
    graphics.vertex_input =
        graphics.vertex_input.vertex_binding_descriptions(&buffers).vertex_attribute_descriptions(&attributes);
    resources.images[&*draw.target].target().pipeline(&graphics, layout)
}
