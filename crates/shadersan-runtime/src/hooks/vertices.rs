//! The commands that bind vertex buffers and say what is in them.

use std::ptr;

use ash::vk;

use crate::chain::array;
use crate::checker::Checker;
use crate::vertex_input::Attribute;

impl Checker {
    /// # Safety
    /// The arguments are those of `vkCmdBindVertexBuffers2`.
    unsafe fn note_vertex_buffers(
        &self,
        commands: vk::CommandBuffer,
        first: u32,
        buffers: &[vk::Buffer],
        lists: [*const u64; 3],
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            let [offsets, sizes, strides] = lists.map(|list| array(list, buffers.len() as u32));
            self.record(commands, |recording| {
                for (at, (binding, (&buffer, &offset))) in (first..).zip(buffers.iter().zip(offsets)).enumerate() {
                    recording.vertices.bind(self, binding, buffer, offset, sizes.get(at).copied());
                    strides.get(at).inspect(|&&stride| recording.vertices.set_stride(binding, stride));
                }
            });
        }
    }

    pub(super) unsafe fn bind_vertex_buffers(
        &self,
        next: vk::PFN_vkCmdBindVertexBuffers,
        commands: vk::CommandBuffer,
        first: u32,
        count: u32,
        buffers: *const vk::Buffer,
        offsets: *const u64,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            self.note_vertex_buffers(commands, first, array(buffers, count), [offsets, ptr::null(), ptr::null()]);
            next(commands, first, count, buffers, offsets);
        }
    }

    pub(super) unsafe fn bind_vertex_buffers2(
        &self,
        next: vk::PFN_vkCmdBindVertexBuffers2,
        commands: vk::CommandBuffer,
        first: u32,
        count: u32,
        buffers: *const vk::Buffer,
        offsets: *const u64,
        sizes: *const u64,
        strides: *const u64,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            self.note_vertex_buffers(commands, first, array(buffers, count), [offsets, sizes, strides]);
            next(commands, first, count, buffers, offsets, sizes, strides);
        }
    }

    pub(super) unsafe fn set_vertex_input(
        &self,
        next: vk::PFN_vkCmdSetVertexInputEXT,
        commands: vk::CommandBuffer,
        binding_count: u32,
        bindings: *const vk::VertexInputBindingDescription2EXT<'_>,
        attribute_count: u32,
        attributes: *const vk::VertexInputAttributeDescription2EXT<'_>,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            self.record(commands, |recording| {
                let (bindings, attributes) = (array(bindings, binding_count), array(attributes, attribute_count));
                bindings.iter().for_each(|it| recording.vertices.set_stride(it.binding, it.stride.into()));
                recording
                    .vertices
                    .set_attributes(attributes.iter().filter_map(|it| Attribute::of_command(it, bindings)));
            });
            next(commands, binding_count, bindings, attribute_count, attributes);
        }
    }
}
