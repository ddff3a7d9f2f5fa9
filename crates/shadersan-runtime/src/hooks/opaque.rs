//! Descriptor buffers and heaps, and the mappings through which the program writes them.

use std::ffi::c_void;

use ash::vk;

use super::Callbacks;
use crate::chain::array;
use crate::checker::Checker;
use crate::newer::{BIND_POINT_DATA_GRAPH, BindHeapInfo, HostRange, ResourceDescriptorInfo};
use crate::recording::{BindPoint, Heap};

type BindHeap = unsafe extern "system" fn(vk::CommandBuffer, *const BindHeapInfo);

impl Checker {
    /// # Safety
    /// After success, `out` holds the pointer.
    unsafe fn mapped(&self, result: vk::Result, info: &vk::MemoryMapInfoKHR<'_>, out: *mut *mut c_void) -> vk::Result {
        if result == vk::Result::SUCCESS {
            // SAFETY: the caller's promise.
            self.opaque.mapped(info.memory, unsafe { *out } as usize, info.offset, info.size);
        }
        result
    }

    pub(super) unsafe fn map_memory(
        &self,
        next: vk::PFN_vkMapMemory,
        device: vk::Device,
        memory: vk::DeviceMemory,
        offset: u64,
        size: u64,
        flags: vk::MemoryMapFlags,
        out: *mut *mut c_void,
    ) -> vk::Result {
        let info = vk::MemoryMapInfoKHR { memory, offset, size, ..Default::default() };
        // SAFETY: the program's arguments.
        unsafe { self.mapped(next(device, memory, offset, size, flags, out), &info, out) }
    }

    pub(super) unsafe fn map_memory2(
        &self,
        next: vk::PFN_vkMapMemory2KHR,
        device: vk::Device,
        info: *const vk::MemoryMapInfoKHR<'_>,
        out: *mut *mut c_void,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe { self.mapped(next(device, info, out), &*info, out) }
    }

    pub(super) unsafe fn unmap_memory(
        &self,
        next: vk::PFN_vkUnmapMemory,
        device: vk::Device,
        memory: vk::DeviceMemory,
    ) {
        self.opaque.unmapped(memory);
        // SAFETY: the program's arguments.
        unsafe { next(device, memory) }
    }

    pub(super) unsafe fn unmap_memory2(
        &self,
        next: vk::PFN_vkUnmapMemory2KHR,
        device: vk::Device,
        info: *const vk::MemoryUnmapInfoKHR<'_>,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            self.opaque.unmapped((*info).memory);
            next(device, info)
        }
    }

    pub(super) unsafe fn free_memory(
        &self,
        next: vk::PFN_vkFreeMemory,
        device: vk::Device,
        memory: vk::DeviceMemory,
        callbacks: Callbacks<'_>,
    ) {
        self.opaque.unmapped(memory);
        // SAFETY: the program's arguments.
        unsafe { self.destroy_resource(next, device, memory, callbacks) }
    }

    pub(super) unsafe fn get_descriptor(
        &self,
        next: vk::PFN_vkGetDescriptorEXT,
        device: vk::Device,
        info: *const vk::DescriptorGetInfoEXT<'_>,
        size: usize,
        out: *mut c_void,
    ) {
        // SAFETY: the program's arguments. The type says which member of the union is in use.
        unsafe {
            next(device, info, size, out);
            if (*info).ty == vk::DescriptorType::UNIFORM_BUFFER
                && let Some(buffer) = (*info).data.p_uniform_buffer.as_ref().filter(|it| it.address != 0)
            {
                self.opaque.learn(self, false, array(out.cast(), size as u32), buffer.address, buffer.range);
            }
        }
    }

    pub(super) unsafe fn write_heap_descriptors(
        &self,
        next: unsafe extern "system" fn(vk::Device, u32, *const ResourceDescriptorInfo, *const HostRange) -> vk::Result,
        device: vk::Device,
        count: u32,
        infos: *const ResourceDescriptorInfo,
        out: *const HostRange,
    ) -> vk::Result {
        // SAFETY: the program's arguments. The type says which member of the union is in use.
        unsafe {
            let result = next(device, count, infos, out);
            for (info, out) in
                array(infos, count).iter().zip(array(out, count)).filter(|_| result == vk::Result::SUCCESS)
            {
                if info.ty == vk::DescriptorType::UNIFORM_BUFFER
                    && let Some(&[address, size]) = info.data.as_ref()
                {
                    let bytes = out.size.min(self.abilities.heap_uniform_bytes);
                    self.opaque.learn(self, true, array(out.address, bytes as u32), address, size);
                }
            }
            result
        }
    }

    pub(super) unsafe fn bind_descriptor_buffers(
        &self,
        next: vk::PFN_vkCmdBindDescriptorBuffersEXT,
        commands: vk::CommandBuffer,
        count: u32,
        infos: *const vk::DescriptorBufferBindingInfoEXT<'_>,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            self.record(commands, |it| {
                it.opaque.buffers = array(infos, count).iter().map(|info| info.address).collect()
            });
            next(commands, count, infos);
        }
    }

    unsafe fn place_sets(
        &self,
        commands: vk::CommandBuffer,
        points: impl IntoIterator<Item = BindPoint>,
        (layout, first): (vk::PipelineLayout, u32),
        (buffers, offsets): (&[u32], &[u64]),
    ) {
        let Some(layout) = self.pipeline_layouts.get(layout) else { return };
        for point in points {
            for (number, (&buffer, &offset)) in (first..).zip(buffers.iter().zip(offsets)) {
                if let Some(Some(set)) = layout.sets.get(number as usize) {
                    // SAFETY: the program's command buffer.
                    unsafe {
                        self.try_record(commands, |it| it.bind_opaque_set(self, point, (number, set), buffer, offset))
                    };
                }
            }
        }
    }

    pub(super) unsafe fn set_buffer_offsets(
        &self,
        next: vk::PFN_vkCmdSetDescriptorBufferOffsetsEXT,
        commands: vk::CommandBuffer,
        point: vk::PipelineBindPoint,
        layout: vk::PipelineLayout,
        first: u32,
        count: u32,
        buffers: *const u32,
        offsets: *const u64,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            self.place_sets(
                commands,
                BindPoint::of(point),
                (layout, first),
                (array(buffers, count), array(offsets, count)),
            );
            let layout = if point == BIND_POINT_DATA_GRAPH { self.twin(layout) } else { layout };
            next(commands, point, layout, first, count, buffers, offsets);
        }
    }

    pub(super) unsafe fn set_buffer_offsets2(
        &self,
        next: vk::PFN_vkCmdSetDescriptorBufferOffsets2EXT,
        commands: vk::CommandBuffer,
        info: *const vk::SetDescriptorBufferOffsetsInfoEXT<'_>,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            let info = &*info;
            let places = (array(info.p_buffer_indices, info.set_count), array(info.p_offsets, info.set_count));
            self.place_sets(commands, BindPoint::of_stages(info.stage_flags), (info.layout, info.first_set), places);
            next(commands, info);
        }
    }

    pub(super) unsafe fn bind_resource_heap(
        &self,
        next: BindHeap,
        commands: vk::CommandBuffer,
        info: *const BindHeapInfo,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            self.record(commands, |it| {
                it.opaque.heaps[Heap::Resources as usize] = Some(((*info).address, (*info).size))
            });
            next(commands, info);
        }
    }

    pub(super) unsafe fn bind_sampler_heap(
        &self,
        next: BindHeap,
        commands: vk::CommandBuffer,
        info: *const BindHeapInfo,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            self.record(commands, |it| {
                it.opaque.heaps[Heap::Samplers as usize] = Some(((*info).address, (*info).size))
            });
            next(commands, info);
        }
    }
}
