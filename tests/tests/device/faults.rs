//! Faults beneath us: no memory, a refused submission, a lost device and a count that wraps.

use std::ffi::{CStr, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering::Relaxed};

use shadersan::abi::{COUNT_LIMIT, Record, record_offset};
use shadersan_test::Scope;
use shadersan_tests::vk::Handle;
use shadersan_tests::{Gpu, Shader, vk};

use crate::fixtures::{Poke, submit_behind, timeline};
use crate::stand_in::{create, creator, found, needs, real, run, runs_unchecked, with};

const FULL: vk::Result = vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;

/// How many calls of [`fallible`] commands succeed before one fails. Below 0, all do.
static COUNTDOWN: AtomicI32 = AtomicI32::new(-1);

/// A stand-in that obeys [`COUNTDOWN`].
macro_rules! fallible {
    ($name:literal $(, $word:ident)+) => {{
        extern "system" fn command($($word: u64),+) -> vk::Result {
            let real: extern "system" fn($($word: u64),+) -> vk::Result = real($name);
            if COUNTDOWN.fetch_sub(1, Relaxed) == 0 { FULL } else { real($($word),+) }
        }
        ($name, command as *const ())
    }};
}

fn addressed() -> Gpu {
    needs().features(vk::PhysicalDeviceVulkan12Features::default().buffer_device_address(true)).gpu()
}

/// Copies the word at an address to an element of binding 0.
fn copier() -> Shader {
    let text = "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference, buffer_reference_align = 4) buffer Node { uint word; };
        layout(push_constant) uniform Push { Node node; uint index; };
        layout(binding = 0) buffer Data { uint data[]; };
        void main() { data[index] = node.word; }";
    Shader::inline("copier.comp", text)
}

/// Waits where shadersan does not see it.
fn wait_unseen(gpu: &Gpu) {
    unsafe { real::<vk::PFN_vkDeviceWaitIdle>(c"vkDeviceWaitIdle")(gpu.handle()) }.result().unwrap();
}

#[test]
fn each_allocation_may_fail_and_the_program_may_try_again() {
    let stand_ins = [
        fallible!(c"vkCreateBuffer", device, info, callbacks, out),
        fallible!(c"vkAllocateMemory", device, info, callbacks, out),
        fallible!(c"vkMapMemory", device, memory, offset, size, flags, out),
        fallible!(c"vkBindBufferMemory", device, buffer, memory, offset),
    ];
    run(&stand_ins, || {
        let (shader, mut refusers) = (copier(), Vec::new());
        for failing in 0.. {
            let gpu = addressed();
            let (source, data, scope) = (gpu.addressed_buffer(&[7_u32]), gpu.buffer(&[0_u32; 2]), Scope::enter());
            let attempt = || {
                let program = gpu.compute_program(&shader, &[data.storage().range(0, 4)]);
                [0, 1].map(|index| program.dispatch(&[source.address(), index], [1, 1, 1]))
            };
            COUNTDOWN.store(failing, Relaxed);
            let refusal = catch_unwind(AssertUnwindSafe(attempt)).err().map(|it| *it.downcast::<String>().unwrap());
            let has_failed = COUNTDOWN.swap(-1, Relaxed) < 0;
            if let Some(refusal) = &refusal {
                refusers.push(refusal.strip_suffix(&format!(": {FULL:?}")).expect(refusal).to_owned());
                attempt();
            }
            let report = scope.report();
            let notices = report.findings().iter().filter(|it| it.message.contains("memory of its own")).count();
            assert_eq!((notices, report.findings().len()), (refusal.iter().len(), 1 + notices), "{report:?}");
            assert_eq!(data.read::<u32>(), [7, 0]);
            if !has_failed {
                break;
            }
        }
        refusers.dedup();
        assert_eq!(refusers, ["vkAllocateDescriptorSets", "vkEndCommandBuffer"]);
    });
}

#[test]
fn with_no_memory_for_its_layout_the_device_is_unchecked() {
    run(&[fallible!(c"vkCreatePipelineLayout", device, info, callbacks, out)], || {
        COUNTDOWN.store(0, Relaxed);
        runs_unchecked(&needs().gpu(), "a device is not checked");
    });
}

#[test]
fn with_no_memory_for_the_checked_module_the_original_runs() {
    with(&[fallible!(c"vkCreateShaderModule", device, info, callbacks, out)], |gpu| {
        COUNTDOWN.store(1, Relaxed);
        runs_unchecked(gpu, "a shader is not checked");
    });
}

#[test]
fn a_map_of_addresses_that_cannot_grow_accuses_no_shader() {
    static IS_FULL: AtomicBool = AtomicBool::new(false);
    let small_only = creator!(c"vkCreateBuffer", |device, info: vk::BufferCreateInfo<'_>, out| {
        if IS_FULL.load(Relaxed) && info.size > 1024 { FULL } else { create(c"vkCreateBuffer", device, info, out) }
    });
    run(&[small_only], || {
        let gpu = addressed();
        let (data, mut sources) = (gpu.buffer(&[0_u32; 2]), vec![gpu.addressed_buffer(&[7_u32])]);
        let program = gpu.compute_program(&copier(), &[data.storage()]);
        program.dispatch(&[sources[0].address(), 0], [1, 1, 1]);
        IS_FULL.store(true, Relaxed);
        while shadersan::findings().is_empty() && sources.len() < 4000 {
            sources.push(gpu.addressed_buffer(&[8_u32]));
        }
        IS_FULL.store(false, Relaxed);
        program.dispatch(&[sources.last().unwrap().address(), 1], [1, 1, 1]);
        assert_eq!(data.read::<u32>(), [7, 8]);
        found(&["memory of its own", "device addresses are no longer checked"]);
    });
}

#[test]
fn a_refused_submission_says_nothing_about_earlier_work() {
    run(&[fallible!(c"vkQueueSubmit", queue, count, infos, fence)], || unsafe {
        let gpu = needs().features(vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true)).gpu();
        let (poke, fence, gate) = (Poke::new(&gpu), gpu.fence(), timeline(&gpu));
        let commands = gpu.record(|commands| poke.record(commands, &[4]));
        submit_behind(&gpu, *gate, commands.handle, vk::Fence::null());
        let submit = || gpu.queue_submit(*gpu.queue(), &[], *fence);
        COUNTDOWN.store(0, Relaxed);
        assert_eq!([submit(), submit()], [Err(FULL), Ok(())]);
        gpu.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(*gate).value(1)).unwrap();
        gpu.wait(*fence);
        found(&["`data[4]`"]);
    });
}

#[test]
fn findings_are_read_by_whichever_command_reports_the_loss_of_the_device() {
    const COMMANDS: [&CStr; 11] = [
        c"vkWaitForFences",
        c"vkGetFenceStatus",
        c"vkGetEventStatus",
        c"vkGetQueryPoolResults",
        c"vkGetSemaphoreCounterValue",
        c"vkQueueSubmit2",
        c"vkQueueBindSparse",
        c"vkQueuePresentKHR",
        c"vkAcquireNextImageKHR",
        c"vkAcquireNextImage2KHR",
        c"vkWaitForPresentKHR",
    ];
    extern "system" fn lose() -> vk::Result {
        vk::Result::ERROR_DEVICE_LOST
    }
    with(&COMMANDS.map(|name| (name, lose as _)), |gpu| {
        let poke = Poke::new(gpu);
        let commands = gpu.record(|commands| poke.record(commands, &[4]));
        for (count, name) in (1..).zip(COMMANDS) {
            gpu.submit(&[commands.handle], vk::Fence::null());
            wait_unseen(gpu);
            let first =
                if name.to_bytes().starts_with(b"vkQueue") { gpu.queue().as_raw() } else { gpu.handle().as_raw() };
            let command: extern "system" fn(u64, u64, u64, u64, u64, u64, u64, u64) -> vk::Result =
                unsafe { gpu.function(name) };
            assert_eq!(command(first, 0, 0, 0, 0, 0, 0, 0), vk::Result::ERROR_DEVICE_LOST);
            assert_eq!(shadersan::findings().first().and_then(|it| it.fault.count), Some(count), "{name:?}");
        }
    });
}

/// No software driver faults 2^32 times in a test's while, so the records are made to look as they then would.
#[test]
fn a_count_that_wraps_round_to_zero_is_still_reported() {
    const INDEX: u32 = 0x0123_4567;
    static SIZE: AtomicU64 = AtomicU64::new(0);
    static MAPPED: Mutex<Vec<(usize, usize)>> = Mutex::new(Vec::new());
    let allocate = creator!(c"vkAllocateMemory", |device, info: vk::MemoryAllocateInfo<'_>, out| {
        SIZE.store(info.allocation_size, Relaxed);
        create(c"vkAllocateMemory", device, info, out)
    });
    extern "system" fn map(
        device: vk::Device,
        memory: vk::DeviceMemory,
        _: u64,
        size: u64,
        _: u32,
        out: &mut *mut c_void,
    ) -> vk::Result {
        let result =
            unsafe { real::<vk::PFN_vkMapMemory>(c"vkMapMemory")(device, memory, 0, size, Default::default(), out) };
        // The program's own allocations are small, and do not stay mapped.
        MAPPED.lock().unwrap().extend(Some((*out as usize, SIZE.load(Relaxed) as usize)).filter(|it| it.1 >= 1 << 20));
        result
    }
    with(&[allocate, (c"vkMapMemory", map as _)], |gpu| {
        let (poke, fence) = (Poke::new(gpu), gpu.fence());
        let commands = gpu.record(|commands| poke.record(commands, &[INDEX]));
        gpu.submit(&[commands.handle], *fence);
        wait_unseen(gpu);
        for &(start, size) in MAPPED.lock().unwrap().iter() {
            let words = unsafe { std::slice::from_raw_parts_mut(start as *mut u32, size / 4) };
            if let Some(at) = words.windows(3).position(|it| it == [INDEX, 4, 1]) {
                words[at - record_offset(1, 0) / 4] = 0;
                words.copy_within(at..at + size_of::<Record>() / 4, at + size_of::<Record>() / 4);
            }
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
        gpu.wait(*fence);
        assert_eq!(shadersan::findings().first().and_then(|it| it.fault.count), Some(COUNT_LIMIT.into()));
    });
}
