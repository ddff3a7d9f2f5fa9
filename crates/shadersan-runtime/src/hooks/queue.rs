//! Submissions, and the waits and queries from which the program learns that work has finished.

use std::ffi::c_void;

use ash::vk;
use smallvec::SmallVec;

use crate::chain::{array, find};
use crate::checker::Checker;
use crate::submissions::{Point, Submission};

impl Checker {
    fn batch(
        &self,
        queue: vk::Queue,
        command_buffers: impl Iterator<Item = vk::CommandBuffer>,
        waits: impl Iterator<Item = Point>,
        signals: impl Iterator<Item = Point>,
    ) -> Submission {
        let known = command_buffers.filter_map(|handle| self.command_buffers.get(handle));
        let command_buffers =
            self.report(|found| known.filter_map(|it| it.submitted(self, found).map(|at| (it, at))).collect());
        Submission {
            queue,
            fence: vk::Fence::null(),
            waits: waits.collect(),
            signals: signals.collect(),
            command_buffers,
            kept: Vec::new(),
        }
    }

    fn submit(
        &self,
        queue: vk::Queue,
        batches: impl Iterator<Item = Submission>,
        fence: vk::Fence,
        next: impl FnOnce() -> vk::Result,
    ) -> vk::Result {
        let mut batches: SmallVec<[_; 2]> = batches.collect();
        if fence != vk::Fence::null() {
            // A fence may be submitted again only when its earlier work has finished.
            self.submissions.finish(self, |earlier| earlier.fence == fence);
            batches.push(Submission { queue, fence, ..Submission::default() });
        }
        let count = batches.len();
        self.submissions.add(self, batches);
        let result = next();
        if !matches!(result, vk::Result::SUCCESS | vk::Result::ERROR_DEVICE_LOST) {
            self.submissions.withdraw(self, queue, count);
        }
        self.after_any(result)
    }

    /// Reads all records if the device is lost, since the program may end at once.
    fn after_any(&self, result: vk::Result) -> vk::Result {
        if result == vk::Result::ERROR_DEVICE_LOST {
            self.submissions.finish_all(self);
        }
        result
    }

    /// Reads the records that a result makes final.
    fn after(&self, result: vk::Result, has_finished: impl Fn(&Submission) -> bool) -> vk::Result {
        if result == vk::Result::SUCCESS {
            self.submissions.finish(self, has_finished);
        }
        self.after_any(result)
    }

    /// Reads the records so far, after a result that shows progress but not which submissions have finished.
    fn after_progress(&self, result: vk::Result) -> vk::Result {
        if matches!(result, vk::Result::SUCCESS | vk::Result::SUBOPTIMAL_KHR | vk::Result::EVENT_SET) {
            self.submissions.peek(self);
        }
        self.after_any(result)
    }

    pub(super) unsafe fn acquire_image(
        &self,
        next: vk::PFN_vkAcquireNextImageKHR,
        device: vk::Device,
        swapchain: vk::SwapchainKHR,
        timeout: u64,
        semaphore: vk::Semaphore,
        fence: vk::Fence,
        out: *mut u32,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        self.after_any(unsafe { next(device, swapchain, timeout, semaphore, fence, out) })
    }

    pub(super) unsafe fn acquire_image2(
        &self,
        next: vk::PFN_vkAcquireNextImage2KHR,
        device: vk::Device,
        info: *const vk::AcquireNextImageInfoKHR<'_>,
        out: *mut u32,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        self.after_any(unsafe { next(device, info, out) })
    }

    pub(super) unsafe fn wait_for_present(
        &self,
        next: vk::PFN_vkWaitForPresentKHR,
        device: vk::Device,
        swapchain: vk::SwapchainKHR,
        id: u64,
        timeout: u64,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        self.after_any(unsafe { next(device, swapchain, id, timeout) })
    }

    pub(super) unsafe fn bind_sparse(
        &self,
        next: vk::PFN_vkQueueBindSparse,
        queue: vk::Queue,
        count: u32,
        infos: *const vk::BindSparseInfo<'_>,
        fence: vk::Fence,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        self.after_any(unsafe { next(queue, count, infos, fence) })
    }

    pub(super) unsafe fn queue_present(
        &self,
        next: vk::PFN_vkQueuePresentKHR,
        queue: vk::Queue,
        info: *const vk::PresentInfoKHR<'_>,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        self.after_progress(unsafe { next(queue, info) })
    }

    pub(super) unsafe fn get_event_status(
        &self,
        next: vk::PFN_vkGetEventStatus,
        device: vk::Device,
        event: vk::Event,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        self.after_progress(unsafe { next(device, event) })
    }

    pub(super) unsafe fn get_query_results(
        &self,
        next: vk::PFN_vkGetQueryPoolResults,
        device: vk::Device,
        pool: vk::QueryPool,
        first: u32,
        count: u32,
        size: usize,
        data: *mut c_void,
        stride: u64,
        flags: vk::QueryResultFlags,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        self.after_progress(unsafe { next(device, pool, first, count, size, data, stride, flags) })
    }

    pub(super) unsafe fn queue_submit(
        &self,
        next: vk::PFN_vkQueueSubmit,
        queue: vk::Queue,
        count: u32,
        submits: *const vk::SubmitInfo<'_>,
        fence: vk::Fence,
    ) -> vk::Result {
        fn points<'a>(semaphores: &'a [vk::Semaphore], values: &'a [u64]) -> impl Iterator<Item = Point> {
            semaphores.iter().copied().zip(values.iter().copied().chain(std::iter::repeat(0)))
        }
        // SAFETY: the program's arguments.
        unsafe {
            let batches = array(submits, count).iter().map(|it| {
                let values = find::<vk::TimelineSemaphoreSubmitInfo>(it.p_next).copied().unwrap_or_default();
                let wait_values = array(values.p_wait_semaphore_values, values.wait_semaphore_value_count);
                let signal_values = array(values.p_signal_semaphore_values, values.signal_semaphore_value_count);
                self.batch(
                    queue,
                    array(it.p_command_buffers, it.command_buffer_count).iter().copied(),
                    points(array(it.p_wait_semaphores, it.wait_semaphore_count), wait_values),
                    points(array(it.p_signal_semaphores, it.signal_semaphore_count), signal_values),
                )
            });
            self.submit(queue, batches, fence, || next(queue, count, submits, fence))
        }
    }

    pub(super) unsafe fn queue_submit2(
        &self,
        next: vk::PFN_vkQueueSubmit2,
        queue: vk::Queue,
        count: u32,
        submits: *const vk::SubmitInfo2<'_>,
        fence: vk::Fence,
    ) -> vk::Result {
        let point = |it: &vk::SemaphoreSubmitInfo<'_>| (it.semaphore, it.value);
        let last = vk::PipelineStageFlags2::ALL_COMMANDS | vk::PipelineStageFlags2::BOTTOM_OF_PIPE;
        // SAFETY: the program's arguments.
        unsafe {
            let batches = array(submits, count).iter().map(|it| {
                let signals = array(it.p_signal_semaphore_infos, it.signal_semaphore_info_count).iter();
                self.batch(
                    queue,
                    array(it.p_command_buffer_infos, it.command_buffer_info_count).iter().map(|it| it.command_buffer),
                    array(it.p_wait_semaphore_infos, it.wait_semaphore_info_count).iter().map(point),
                    signals.filter(|signal| signal.stage_mask.intersects(last)).map(point),
                )
            });
            self.submit(queue, batches, fence, || next(queue, count, submits, fence))
        }
    }

    pub(super) unsafe fn queue_wait_idle(&self, next: vk::PFN_vkQueueWaitIdle, queue: vk::Queue) -> vk::Result {
        // SAFETY: the program's argument.
        self.after(unsafe { next(queue) }, |submission| submission.queue == queue)
    }

    pub(super) unsafe fn device_wait_idle(&self, next: vk::PFN_vkDeviceWaitIdle, device: vk::Device) -> vk::Result {
        // SAFETY: the program's argument.
        self.after(unsafe { next(device) }, |_| true)
    }

    pub(super) unsafe fn wait_for_fences(
        &self,
        next: vk::PFN_vkWaitForFences,
        device: vk::Device,
        count: u32,
        fences: *const vk::Fence,
        all: vk::Bool32,
        timeout: u64,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            let result = next(device, count, fences, all, timeout);
            let is_signalled = |fence: &&vk::Fence| all != 0 || self.device.get_fence_status(**fence) == Ok(true);
            let signalled: SmallVec<[_; 4]> = array(fences, count).iter().filter(is_signalled).collect();
            self.after(result, |submission| signalled.contains(&&submission.fence))
        }
    }

    pub(super) unsafe fn get_fence_status(
        &self,
        next: vk::PFN_vkGetFenceStatus,
        device: vk::Device,
        fence: vk::Fence,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        self.after(unsafe { next(device, fence) }, |submission| submission.fence == fence)
    }

    pub(super) unsafe fn wait_semaphores(
        &self,
        next: vk::PFN_vkWaitSemaphores,
        device: vk::Device,
        info: *const vk::SemaphoreWaitInfo<'_>,
        timeout: u64,
    ) -> vk::Result {
        // SAFETY: the program's arguments, and parts of them.
        unsafe {
            let (result, info) = (next(device, info, timeout), &*info);
            let is_any = info.flags.contains(vk::SemaphoreWaitFlags::ANY);
            let is_reached = |&(semaphore, value): &Point| {
                !is_any
                    || next(device, &vk::SemaphoreWaitInfo::default().semaphores(&[semaphore]).values(&[value]), 0)
                        == vk::Result::SUCCESS
            };
            let (semaphores, values) =
                (array(info.p_semaphores, info.semaphore_count), array(info.p_values, info.semaphore_count));
            let reached: SmallVec<[_; 4]> =
                semaphores.iter().copied().zip(values.iter().copied()).filter(is_reached).collect();
            self.after(result, |submission| reached.iter().any(|&point| submission.is_before(point)))
        }
    }

    pub(super) unsafe fn get_semaphore_value(
        &self,
        next: vk::PFN_vkGetSemaphoreCounterValue,
        device: vk::Device,
        semaphore: vk::Semaphore,
        value: *mut u64,
    ) -> vk::Result {
        // SAFETY: the program's arguments. The value is read only after success.
        unsafe { self.after(next(device, semaphore, value), |submission| submission.is_before((semaphore, *value))) }
    }
}
