//! The life of a command buffer, and what frames its draws and dispatches.

use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;

use super::Callbacks;
use crate::chain::{array, find};
use crate::checker::Checker;
use crate::newer::InheritanceDescriptorHeapInfo;
use crate::recording::{BindPoint, CommandBuffer, Recording};

impl Checker {
    /// Changes a recording, and says whether that worked. If not, the error is kept for `vkEndCommandBuffer`.
    ///
    /// # Safety
    /// As for [`Self::record`].
    #[inline(always)]
    pub(super) unsafe fn try_record(
        &self,
        commands: vk::CommandBuffer,
        change: impl FnOnce(&mut Recording) -> VkResult<()>,
    ) -> bool {
        let mut works = true;
        // SAFETY: the caller's promise.
        unsafe {
            self.record(commands, |recording| {
                works = change(recording).map_err(|error| recording.failure = Some(error)).is_ok();
            });
        }
        works
    }

    /// # Safety
    /// `commands` is an argument of the running command, which records into it.
    #[inline(always)]
    pub(super) unsafe fn record(&self, commands: vk::CommandBuffer, change: impl FnOnce(&mut Recording)) {
        // SAFETY: the caller's promise.
        unsafe { self.command_buffers.borrow(commands).map(|commands| commands.record(change)) };
    }

    /// Whether a draw or dispatch may go ahead. Without its context, a checked shader must not run.
    #[inline(never)]
    pub(crate) unsafe fn before_launch(
        &self,
        commands: vk::CommandBuffer,
        point: BindPoint,
        name: &'static str,
    ) -> bool {
        // SAFETY: the program's command buffer.
        unsafe { self.try_record(commands, |recording| recording.launch(self, commands, point, name)) }
    }

    fn reset(&self, commands: vk::CommandBuffer) {
        self.report(|found| self.command_buffers.with(commands, |commands| commands.reset(self, found)));
    }

    fn forget(&self, commands: vk::CommandBuffer) {
        self.reset(commands);
        self.command_buffers.remove(commands);
        self.command_buffer_names.remove(commands);
    }

    pub(super) unsafe fn allocate_command_buffers(
        &self,
        next: vk::PFN_vkAllocateCommandBuffers,
        device: vk::Device,
        info: *const vk::CommandBufferAllocateInfo<'_>,
        out: *mut vk::CommandBuffer,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        let (result, info, handles) =
            unsafe { (next(device, info, out), &*info, array(out, (*info).command_buffer_count)) };
        if result == vk::Result::SUCCESS {
            self.command_pools.get_or_default(info.command_pool).lock().extend(handles);
            for &handle in handles {
                let commands = CommandBuffer::new(handle, info.level == vk::CommandBufferLevel::PRIMARY);
                self.command_buffers.insert(handle, Arc::new(commands));
            }
        }
        result
    }

    pub(super) unsafe fn free_command_buffers(
        &self,
        next: vk::PFN_vkFreeCommandBuffers,
        device: vk::Device,
        pool: vk::CommandPool,
        count: u32,
        buffers: *const vk::CommandBuffer,
    ) {
        let members = self.command_pools.get_or_default(pool);
        // SAFETY: the program's arguments.
        unsafe {
            array(buffers, count).iter().filter(|it| members.lock().remove(it)).for_each(|&it| self.forget(it));
            next(device, pool, count, buffers);
        }
    }

    pub(super) unsafe fn reset_command_pool(
        &self,
        next: vk::PFN_vkResetCommandPool,
        device: vk::Device,
        pool: vk::CommandPool,
        flags: vk::CommandPoolResetFlags,
    ) -> vk::Result {
        let members = self.command_pools.with(pool, |members| Vec::from_iter(members.lock().iter().copied()));
        members.into_iter().flatten().for_each(|commands| self.reset(commands));
        // SAFETY: the program's arguments.
        unsafe { next(device, pool, flags) }
    }

    pub(super) unsafe fn destroy_command_pool(
        &self,
        next: vk::PFN_vkDestroyCommandPool,
        device: vk::Device,
        pool: vk::CommandPool,
        callbacks: Callbacks<'_>,
    ) {
        if let Some(members) = self.command_pools.remove(pool) {
            let members = std::mem::take(&mut *members.lock());
            members.into_iter().for_each(|commands| self.forget(commands));
        }
        // SAFETY: the program's arguments.
        unsafe { next(device, pool, callbacks) }
    }

    pub(super) unsafe fn reset_command_buffer(
        &self,
        next: vk::PFN_vkResetCommandBuffer,
        commands: vk::CommandBuffer,
        flags: vk::CommandBufferResetFlags,
    ) -> vk::Result {
        self.reset(commands);
        // SAFETY: the program's arguments.
        unsafe { next(commands, flags) }
    }

    pub(super) unsafe fn begin_command_buffer(
        &self,
        next: vk::PFN_vkBeginCommandBuffer,
        commands: vk::CommandBuffer,
        info: *const vk::CommandBufferBeginInfo<'_>,
    ) -> vk::Result {
        self.reset(commands);
        // SAFETY: the program's arguments. Only a secondary command buffer has inheritance.
        unsafe {
            if self.command_buffers.borrow(commands).is_some_and(|it| !it.is_primary)
                && let Some(inheritance) = (*info).p_inheritance_info.as_ref()
                && let Some(heaps) = find::<InheritanceDescriptorHeapInfo>(inheritance.p_next)
            {
                let heaps =
                    [heaps.resource_heap, heaps.sampler_heap].map(|it| it.as_ref().map(|it| (it.address, it.size)));
                self.record(commands, |recording| recording.opaque.heaps = heaps);
            }
            next(commands, info)
        }
    }

    pub(super) unsafe fn end_command_buffer(
        &self,
        next: vk::PFN_vkEndCommandBuffer,
        commands: vk::CommandBuffer,
    ) -> vk::Result {
        // SAFETY: the program's command buffer, which is still recording.
        let state = self.command_buffers.with(commands, |commands| unsafe {
            commands.record(|recording| (commands.is_primary && recording.needs_barrier(), recording.failure))
        });
        let (needs_barrier, failure) = state.unwrap_or_default();
        // SAFETY: the program's command buffer, outside any render pass.
        let result = unsafe {
            // A fence alone does not make what shaders wrote visible to the host. No later work waits for this.
            if needs_barrier {
                let (from, to) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::PipelineStageFlags::HOST);
                let barrier = vk::MemoryBarrier::default()
                    .src_access_mask(vk::AccessFlags::SHADER_WRITE)
                    .dst_access_mask(vk::AccessFlags::HOST_READ | vk::AccessFlags::HOST_WRITE);
                self.device.cmd_pipeline_barrier(
                    commands,
                    from,
                    to,
                    vk::DependencyFlags::empty(),
                    &[barrier],
                    &[],
                    &[],
                );
            }
            next(commands)
        };
        failure.unwrap_or(result)
    }

    pub(super) unsafe fn execute_commands(
        &self,
        next: vk::PFN_vkCmdExecuteCommands,
        commands: vk::CommandBuffer,
        count: u32,
        secondaries: *const vk::CommandBuffer,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            let known = array(secondaries, count).iter().filter_map(|&secondary| self.command_buffers.get(secondary));
            self.record(commands, |recording| known.for_each(|secondary| recording.execute(secondary)));
            next(commands, count, secondaries);
        }
    }

    pub(super) unsafe fn begin_rendering(
        &self,
        next: vk::PFN_vkCmdBeginRendering,
        commands: vk::CommandBuffer,
        info: *const vk::RenderingInfo<'_>,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            self.record(commands, |recording| recording.begin_rendering((*info).flags));
            next(commands, info);
        }
    }

    pub(super) unsafe fn begin_label(
        &self,
        next: vk::PFN_vkCmdBeginDebugUtilsLabelEXT,
        commands: vk::CommandBuffer,
        label: *const vk::DebugUtilsLabelEXT<'_>,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            let text = (*label).label_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
            self.record(commands, |recording| recording.begin_label(text));
            next(commands, label);
        }
    }

    pub(super) unsafe fn end_label(&self, next: vk::PFN_vkCmdEndDebugUtilsLabelEXT, commands: vk::CommandBuffer) {
        // SAFETY: the program's argument.
        unsafe {
            self.record(commands, Recording::end_label);
            next(commands);
        }
    }
}
