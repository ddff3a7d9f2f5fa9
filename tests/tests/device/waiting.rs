//! The ways to submit and to wait.

use shadersan_tests::ash::khr;
use shadersan_tests::{Gpu, Needs, Run, vk};

use crate::fixtures::{OVERRUN_FACTS, Poke, aliases, finds, signal, submit_behind, timeline};

/// The process is killed as soon as `wait` returns, so the fault must have been read within it.
fn is_read_by(wait: impl Fn(&Gpu, vk::CommandBuffer)) {
    let report = Run::new().report(|| {
        let gpu = Needs::vulkan(3)
            .extension(khr::timeline_semaphore::NAME)
            .extension(khr::synchronization2::NAME)
            .features(vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true))
            .features(vk::PhysicalDeviceVulkan13Features::default().synchronization2(true))
            .gpu();
        let poke = Poke::new(&gpu);
        let commands = gpu.record(|commands| poke.record(commands, &[3, 4]));
        wait(&gpu, commands.handle);
        signal(std::process::id().cast_signed(), libc::SIGKILL);
    });
    let Some(report) = report else { return };
    report.finding(OVERRUN_FACTS);
    assert_eq!(report.status, Some(128 + libc::SIGKILL), "{report}");
}

/// Submits work that waits for the value 1 and signals 2. Only afterwards does the host signal 1.
fn submit_on_timeline(gpu: &Gpu, commands: vk::CommandBuffer, submit: vk::PFN_vkQueueSubmit2) -> vk::Semaphore {
    let semaphore = **std::mem::ManuallyDrop::new(timeline(gpu));
    let at = |value| {
        [vk::SemaphoreSubmitInfo::default()
            .semaphore(semaphore)
            .value(value)
            .stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)]
    };
    let (before, after, buffers) = (at(1), at(2), [vk::CommandBufferSubmitInfo::default().command_buffer(commands)]);
    let info = vk::SubmitInfo2::default().wait_semaphore_infos(&before).signal_semaphore_infos(&after);
    unsafe { submit(*gpu.queue(), 1, &info.command_buffer_infos(&buffers), vk::Fence::null()) }.result().unwrap();
    assert_eq!(unsafe { gpu.get_semaphore_counter_value(semaphore) }, Ok(0));
    unsafe { gpu.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(semaphore).value(1)) }.unwrap();
    semaphore
}

#[test]
fn waiting_for_either_of_two_fences() {
    is_read_by(|gpu, commands| {
        let fences = [gpu.fence(), gpu.fence()];
        gpu.submit(&[commands], *fences[1]);
        unsafe { gpu.wait_for_fences(&[*fences[0], *fences[1]], false, u64::MAX) }.unwrap();
    });
}

#[test]
fn polling_a_fence() {
    is_read_by(|gpu, commands| {
        let fence = gpu.fence();
        gpu.submit(&[commands], *fence);
        while !unsafe { gpu.get_fence_status(*fence) }.unwrap() {
            std::thread::yield_now();
        }
    });
}

#[test]
fn the_fence_of_a_later_empty_submission() {
    is_read_by(|gpu, commands| {
        let fence = gpu.fence();
        gpu.submit(&[commands], vk::Fence::null());
        unsafe { gpu.queue_submit(*gpu.queue(), &[], *fence) }.unwrap();
        gpu.wait(*fence);
    });
}

#[test]
fn an_idle_queue_and_an_idle_device() {
    is_read_by(|gpu, commands| {
        gpu.submit(&[commands], vk::Fence::null());
        unsafe { gpu.queue_wait_idle(*gpu.queue()) }.unwrap();
    });
    is_read_by(|gpu, commands| {
        gpu.submit(&[commands], vk::Fence::null());
        unsafe { gpu.device_wait_idle() }.unwrap();
    });
}

#[test]
fn waiting_for_a_timeline_by_both_names() {
    for name in 0..2 {
        is_read_by(|gpu, commands| {
            let semaphores = [submit_on_timeline(gpu, commands, aliases(gpu, "vkQueueSubmit2")[name])];
            let wait: vk::PFN_vkWaitSemaphores = aliases(gpu, "vkWaitSemaphores")[name];
            let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&[2]);
            unsafe { wait(gpu.handle(), &info, u64::MAX) }.result().unwrap();
        });
    }
}

#[test]
fn polling_a_timeline_by_both_names() {
    for name in 0..2 {
        is_read_by(|gpu, commands| {
            let (semaphore, mut value) = (submit_on_timeline(gpu, commands, gpu.fp_v1_3().queue_submit2), 0);
            let poll: vk::PFN_vkGetSemaphoreCounterValue = aliases(gpu, "vkGetSemaphoreCounterValue")[name];
            while value < 2 {
                unsafe { poll(gpu.handle(), semaphore, &mut value) }.result().unwrap();
                std::thread::yield_now();
            }
        });
    }
}

/// The second submission cannot run until the host signals, so a wait of ours for it would never end.
#[test]
fn a_wait_for_earlier_work_does_not_wait_for_later_work() {
    finds("index=4 count=2", || {
        let gpu =
            Needs::vulkan(2).features(vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true)).gpu();
        let (poke, gate, fences) = (Poke::new(&gpu), timeline(&gpu), [gpu.fence(), gpu.fence()]);
        let [first, second] = [0; 2].map(|_| gpu.record(|commands| poke.record(commands, &[4])));
        gpu.submit(&[first.handle], *fences[0]);
        submit_behind(&gpu, *gate, second.handle, *fences[1]);
        gpu.wait(*fences[0]);
        assert_eq!(unsafe { gpu.wait_for_fences(&[*fences[1]], true, 0) }, Err(vk::Result::TIMEOUT));
        unsafe { gpu.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(*gate).value(1)) }.unwrap();
        gpu.wait(*fences[1]);
    });
}

#[test]
fn two_instances_with_a_device_each() {
    let report = finds("index=4 count=3", || {
        let (first, second) = (Gpu::new(), Gpu::new());
        let survivor = Poke::new(&second);
        Poke::new(&first).overrun();
        survivor.overrun();
        drop(first);
        survivor.overrun();
    });
    report.inspect(|report| assert_eq!(report.stat("devices"), 2));
}

/// Three frames are in flight, and each fence and command buffer is used again as soon as it is free.
#[test]
fn frames_in_flight_are_each_counted_once() {
    finds("index=4 count=100", || {
        let gpu = Gpu::new();
        let poke = Poke::new(&gpu);
        let slots = [0; 3].map(|_| (gpu.commands(vk::CommandBufferLevel::PRIMARY), gpu.fence()));
        for (frame, (commands, fence)) in (0..200).zip(slots.iter().cycle()) {
            if frame >= 3 {
                gpu.wait(**fence);
                unsafe { gpu.reset_fences(&[**fence]) }.unwrap();
            }
            commands.record(&Default::default(), |commands| poke.record(commands, &[3 + frame % 2]));
            gpu.submit(&[commands.handle], **fence);
        }
        unsafe { gpu.device_wait_idle() }.unwrap();
    });
}

#[test]
fn a_wait_that_another_thread_has_covered_returns_with_all_findings() {
    static STEPS: std::sync::Barrier = std::sync::Barrier::new(2);
    let report = Run::new().bare().report(|| {
        let (gpu, scope) = (shadersan_tests::wrapped().gpu(), shadersan_test::Scope::enter());
        let (pokes, fence) = ([Poke::new(&gpu), Poke::of(&gpu, &Poke::shader().define("CLEAN"))], gpu.fence());
        let commands = gpu.record(|commands| pokes.iter().for_each(|poke| poke.record(commands, &[4])));
        let first = std::sync::Once::new();
        shadersan::on_finding(move |_| first.call_once(|| _ = [STEPS.wait(), STEPS.wait()]));
        gpu.submit(&[commands.handle], *fence);
        let faults: Option<u64> = std::thread::scope(|threads| {
            threads.spawn(|| gpu.wait(*fence));
            STEPS.wait();
            gpu.wait(*fence);
            let report = scope.report();
            STEPS.wait();
            report.findings().iter().map(|finding| finding.fault.count).sum()
        });
        assert_eq!(faults, Some(2));
    });
    report.inspect(|report| report.assert_finished());
}

#[test]
fn a_listener_that_panics_does_not_fail_the_wait() {
    let report = Run::new().bare().report(|| {
        shadersan::on_finding(|_| panic!("a careless listener"));
        Poke::new(&shadersan_tests::wrapped().gpu()).overrun();
        assert_eq!(shadersan::findings().len(), 1);
    });
    let Some(report) = report else { return };
    report.assert_finished();
    assert!(report.stderr.contains("a careless listener"), "{report}");
}
