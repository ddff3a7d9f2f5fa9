//! Recording and submitting.

use ash::vk;

use super::{Gpu, Owned};

/// A command buffer in a pool of its own.
pub struct Commands<'g> {
    /// The command buffer, which may be reset.
    pub handle: vk::CommandBuffer,
    /// Its pool.
    pub pool: Owned<'g, vk::CommandPool>,
    gpu: &'g Gpu,
}

impl Gpu {
    /// An empty command buffer.
    pub fn commands(&self, level: vk::CommandBufferLevel) -> Commands<'_> {
        let info = vk::CommandPoolCreateInfo::default().flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
        let info = info.queue_family_index(self.family);
        let pool = self.own(
            unsafe { self.create_command_pool(&info, None) }.expect("vkCreateCommandPool"),
            ash::Device::destroy_command_pool,
        );
        let info = vk::CommandBufferAllocateInfo::default().command_pool(*pool).level(level).command_buffer_count(1);
        Commands {
            handle: unsafe { self.allocate_command_buffers(&info) }.expect("vkAllocateCommandBuffers")[0],
            pool,
            gpu: self,
        }
    }

    /// A primary command buffer that ends with a [`barrier`](Self::barrier).
    pub fn record(&self, record: impl FnOnce(vk::CommandBuffer)) -> Commands<'_> {
        let commands = self.commands(vk::CommandBufferLevel::PRIMARY);
        commands.record(&vk::CommandBufferBeginInfo::default(), |commands| {
            record(commands);
            self.barrier(commands);
        });
        commands
    }

    /// Records, submits and waits.
    pub fn execute(&self, record: impl FnOnce(vk::CommandBuffer)) {
        self.record(record).run();
    }

    /// Makes all earlier writes visible to all later commands, and to the host.
    pub fn barrier(&self, commands: vk::CommandBuffer) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ);
        let (from, to) = (Stage::ALL_COMMANDS, Stage::ALL_COMMANDS | Stage::HOST);
        unsafe { self.cmd_pipeline_barrier(commands, from, to, Default::default(), &[barrier], &[], &[]) };
    }

    /// An unsignalled fence.
    pub fn fence(&self) -> Owned<'_, vk::Fence> {
        self.own(
            unsafe { self.create_fence(&Default::default(), None) }.expect("vkCreateFence"),
            ash::Device::destroy_fence,
        )
    }

    /// Submits one batch, and does not wait.
    pub fn submit(&self, commands: &[vk::CommandBuffer], fence: vk::Fence) {
        unsafe { self.queue_submit(*self.queue(), &[vk::SubmitInfo::default().command_buffers(commands)], fence) }
            .expect("vkQueueSubmit");
    }

    /// Waits for a fence.
    pub fn wait(&self, fence: vk::Fence) {
        unsafe { self.wait_for_fences(&[fence], true, u64::MAX) }.expect("vkWaitForFences");
    }
}

impl Commands<'_> {
    /// Records afresh, and adds nothing.
    pub fn record(&self, begin: &vk::CommandBufferBeginInfo<'_>, record: impl FnOnce(vk::CommandBuffer)) {
        unsafe { self.gpu.begin_command_buffer(self.handle, begin) }.expect("vkBeginCommandBuffer");
        record(self.handle);
        unsafe { self.gpu.end_command_buffer(self.handle) }.expect("vkEndCommandBuffer");
    }

    /// Submits and waits.
    pub fn run(&self) {
        let fence = self.gpu.fence();
        self.gpu.submit(&[self.handle], *fence);
        self.gpu.wait(*fence);
    }
}
