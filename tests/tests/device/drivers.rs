//! Drivers that are weaker or less kind than the one at hand. Functions of ours stand in for some of its commands,
//! beneath the wrapper.

use std::ffi::{CStr, c_char};
use std::mem::transmute_copy;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use shadersan_tests::vk::Handle;
use shadersan_tests::{Gpu, Needs, Run, Shader, ash, skip, vk};

use crate::fixtures::{OVERRUN, Poke, hand_over, handed_over};

static LOADER: OnceLock<ash::Entry> = OnceLock::new();
static INSTANCE: AtomicU64 = AtomicU64::new(0);
static STAND_INS: OnceLock<Vec<(&CStr, usize)>> = OnceLock::new();

fn real<F>(name: &CStr) -> F {
    let instance = vk::Instance::from_raw(INSTANCE.load(Relaxed));
    unsafe { transmute_copy(&LOADER.get().unwrap().get_instance_proc_addr(instance, name.as_ptr())) }
}

fn stand_in(name: *const c_char) -> vk::PFN_vkVoidFunction {
    let (_, function) = STAND_INS.get()?.iter().find(|it| it.0 == unsafe { CStr::from_ptr(name) })?;
    unsafe { transmute_copy(function) }
}

extern "system" fn instance_proc_addr(instance: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
    INSTANCE.store(instance.as_raw(), Relaxed);
    stand_in(name).or_else(|| real(unsafe { CStr::from_ptr(name) }))
}

extern "system" fn device_proc_addr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    stand_in(name).or_else(|| unsafe { real::<vk::PFN_vkGetDeviceProcAddr>(c"vkGetDeviceProcAddr")(device, name) })
}

/// Runs `program` on a device that has these stand-ins. It sees its own findings through [`found`].
fn with(stand_ins: &[(&'static CStr, *const ())], program: impl FnOnce(&Gpu)) -> Option<shadersan_tests::Report> {
    let report = Run::new().bare().report(|| {
        LOADER.get_or_init(|| unsafe { ash::Entry::load() }.unwrap_or_else(|_| skip("there is no Vulkan loader")));
        let own = [(c"vkGetDeviceProcAddr", device_proc_addr as *const ())];
        STAND_INS.get_or_init(|| stand_ins.iter().chain(&own).map(|&(name, it)| (name, it as usize)).collect());
        let entry = unsafe { ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr: instance_proc_addr }) };
        program(&Needs::vulkan(3).entry(shadersan::wrap(entry)).gpu());
    });
    report.inspect(|report| report.assert_finished())
}

/// Asserts that the messages of the findings hold these parts, in order.
#[track_caller]
fn found(parts: &[&str]) {
    let messages: Vec<_> = shadersan::findings().into_iter().map(|finding| finding.message).collect();
    let is_same = messages.len() == parts.len() && messages.iter().zip(parts).all(|(it, part)| it.contains(part));
    assert!(is_same, "{messages:#?}");
}

fn create_real_pipelines(
    device: vk::Device,
    info: &vk::ComputePipelineCreateInfo<'_>,
    out: &mut vk::Pipeline,
) -> vk::Result {
    let create: vk::PFN_vkCreateComputePipelines = real(c"vkCreateComputePipelines");
    unsafe { create(device, vk::PipelineCache::null(), 1, info, std::ptr::null(), out) }
}

#[test]
fn findings_survive_the_loss_of_the_device() {
    extern "system" fn lose(
        device: vk::Device,
        count: u32,
        fences: &vk::Fence,
        all: vk::Bool32,
        timeout: u64,
    ) -> vk::Result {
        unsafe { real::<vk::PFN_vkWaitForFences>(c"vkWaitForFences")(device, count, fences, all, timeout) }
            .result()
            .unwrap();
        vk::Result::ERROR_DEVICE_LOST
    }
    with(&[(c"vkWaitForFences", lose as _)], |gpu| {
        let (poke, fence) = (Poke::new(gpu), gpu.fence());
        let commands = gpu.record(|commands| poke.record(commands, &[4]));
        gpu.submit(&[commands.handle], *fence);
        assert_eq!(unsafe { gpu.wait_for_fences(&[*fence], true, u64::MAX) }, Err(vk::Result::ERROR_DEVICE_LOST));
        found(&["`data[4]`"]);
    });
}

#[test]
fn a_driver_that_refuses_the_checked_code_gets_the_original() {
    extern "system" fn refuse_once(
        device: vk::Device,
        _: vk::PipelineCache,
        _: u32,
        info: &vk::ComputePipelineCreateInfo<'_>,
        _: usize,
        out: &mut vk::Pipeline,
    ) -> vk::Result {
        static HAS_REFUSED: AtomicBool = AtomicBool::new(false);
        *out = vk::Pipeline::null();
        if HAS_REFUSED.swap(true, Relaxed) {
            create_real_pipelines(device, info, out)
        } else {
            vk::Result::ERROR_UNKNOWN
        }
    }
    with(&[(c"vkCreateComputePipelines", refuse_once as _)], |gpu| {
        let poke = Poke::new(gpu);
        poke.run(&[3]);
        assert_eq!(poke.data.read::<u32>(), OVERRUN);
        found(&["not checked: the driver refused"]);
    });
}

#[test]
fn a_module_identifier_finds_no_unchecked_pipeline() {
    const CACHED: &[u8] = b"a module that a bare run cached";
    extern "system" fn look_up(
        _: vk::Device,
        _: vk::PipelineCache,
        _: u32,
        info: &vk::ComputePipelineCreateInfo<'_>,
        _: usize,
        out: &mut vk::Pipeline,
    ) -> vk::Result {
        let named = unsafe { &*info.stage.p_next.cast::<vk::PipelineShaderStageModuleIdentifierCreateInfoEXT<'_>>() };
        *out = vk::Pipeline::null();
        let is_cached =
            unsafe { std::slice::from_raw_parts(named.p_identifier, named.identifier_size as usize) } == CACHED;
        if is_cached { vk::Result::SUCCESS } else { vk::Result::PIPELINE_COMPILE_REQUIRED }
    }
    with(&[(c"vkCreateComputePipelines", look_up as _)], |gpu| {
        let (layout, mut named) =
            (gpu.layout(&[], 0), vk::PipelineShaderStageModuleIdentifierCreateInfoEXT::default().identifier(CACHED));
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).name(c"main");
        let info =
            vk::ComputePipelineCreateInfo::default().flags(vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
        let infos = [info.layout(*layout).stage(stage.push_next(&mut named))];
        let result = unsafe { gpu.create_compute_pipelines(vk::PipelineCache::null(), &infos, None) };
        assert_eq!(result, Err((vec![vk::Pipeline::null()], vk::Result::PIPELINE_COMPILE_REQUIRED)));
        found(&[]);
    });
}

#[test]
fn pipeline_binaries_are_hidden() {
    static IS_OFFERING: AtomicBool = AtomicBool::new(false);
    extern "system" fn offer(
        physical: vk::PhysicalDevice,
        layer: *const c_char,
        count: &mut u32,
        out: *mut vk::ExtensionProperties,
    ) -> vk::Result {
        let enumerate: vk::PFN_vkEnumerateDeviceExtensionProperties = real(c"vkEnumerateDeviceExtensionProperties");
        let result = unsafe { enumerate(physical, layer, count, out) };
        if let Some(first) = unsafe { out.as_mut() }.filter(|_| IS_OFFERING.load(Relaxed)) {
            *first = vk::ExtensionProperties::default().extension_name(c"VK_KHR_pipeline_binary").unwrap();
        }
        result
    }
    with(&[(c"vkEnumerateDeviceExtensionProperties", offer as _)], |gpu| {
        let count = || unsafe { gpu.instance.enumerate_device_extension_properties(gpu.physical) }.unwrap().len();
        let before = count();
        IS_OFFERING.store(true, Relaxed);
        assert_eq!(count(), before - 1);
    });
}

#[test]
fn every_run_gives_the_driver_the_same_words() {
    static LAST: Mutex<Vec<u8>> = Mutex::new(Vec::new());
    extern "system" fn watch(
        device: vk::Device,
        info: &vk::ShaderModuleCreateInfo<'_>,
        _: usize,
        out: &mut vk::ShaderModule,
    ) -> vk::Result {
        *LAST.lock().unwrap() = unsafe { std::slice::from_raw_parts(info.p_code.cast(), info.code_size) }.to_vec();
        unsafe { real::<vk::PFN_vkCreateShaderModule>(c"vkCreateShaderModule")(device, info, std::ptr::null(), out) }
    }
    let [first, second] = [1, 2].map(|pipelines| {
        let report = with(&[(c"vkCreateShaderModule", watch as _)], |gpu| {
            (0..pipelines).for_each(|_| Poke::new(gpu).overrun());
            assert!(LAST.lock().unwrap().len() > size_of_val(Poke::shader().words()));
            hand_over(&LAST.lock().unwrap());
        });
        report.as_ref().map(handed_over)
    });
    assert_eq!(first, second);
}

#[test]
fn without_vertex_stores_the_fragment_stage_is_still_checked() {
    extern "system" fn features(physical: vk::PhysicalDevice, out: &mut vk::PhysicalDeviceFeatures) {
        unsafe { real::<vk::PFN_vkGetPhysicalDeviceFeatures>(c"vkGetPhysicalDeviceFeatures")(physical, out) };
        out.vertex_pipeline_stores_and_atomics = vk::FALSE;
    }
    let text = "layout(binding = 0) readonly buffer Data { uint data[]; };
        layout(location = 0) flat in uint value;
        layout(location = 0) out uint color;
        void main() { color = value + data[value]; }";
    with(&[(c"vkGetPhysicalDeviceFeatures", features as _)], |gpu| {
        let shaders = [&Shader::file("host/poke.vert"), &Shader::inline("a.frag", text)];
        let points = crate::fixtures::Points::made_by(gpu, |graphics, target, layout| {
            target.pipeline(&shadersan_tests::Graphics { shaders: &shaders, ..*graphics }, layout)
        });
        points.target.render(|commands| points.record(gpu, commands, &[3]));
        assert_eq!(points.pixel(), 4);
        found(&["vertexPipelineStoresAndAtomics", "`data[4]`"]);
    });
}

#[test]
fn without_device_addresses_the_program_runs_unchecked() {
    extern "system" fn no_features(_: vk::PhysicalDevice, _: &mut vk::PhysicalDeviceFeatures2<'_>) {}
    with(&[(c"vkGetPhysicalDeviceFeatures2", no_features as _)], |gpu| {
        let poke = Poke::new(gpu);
        poke.run(&[3]);
        assert_eq!(poke.data.read::<u32>(), OVERRUN);
        found(&["bufferDeviceAddress"]);
    });
}

#[test]
fn a_device_with_the_fewest_push_constant_bytes() {
    extern "system" fn properties(physical: vk::PhysicalDevice, out: &mut vk::PhysicalDeviceProperties) {
        unsafe { real::<vk::PFN_vkGetPhysicalDeviceProperties>(c"vkGetPhysicalDeviceProperties")(physical, out) };
        out.limits.max_push_constants_size = 128;
    }
    with(&[(c"vkGetPhysicalDeviceProperties", properties as _)], |gpu| {
        crate::push_constants::use_every_byte(gpu);
        found(&["`data[2]`"]);
    });
}

/// A second queue, which holds its one submission back until the first queue is given work that waits for a semaphore.
#[test]
fn work_on_another_queue_is_read_once_a_semaphore_says_that_it_is_done() {
    static SECOND: AtomicU64 = AtomicU64::new(0);
    static HELD: Mutex<Option<(vk::CommandBuffer, vk::Semaphore)>> = Mutex::new(None);
    extern "system" fn get_queue(device: vk::Device, family: u32, index: u32, out: &mut vk::Queue) {
        unsafe { real::<vk::PFN_vkGetDeviceQueue>(c"vkGetDeviceQueue")(device, family, 0, out) };
        if index == 1 {
            // A queue's handle points at its device's dispatch table.
            SECOND.store(Box::into_raw(Box::new(unsafe { *(out.as_raw() as *const usize) })) as u64, Relaxed);
            *out = vk::Queue::from_raw(SECOND.load(Relaxed));
        }
    }
    extern "system" fn submit(queue: vk::Queue, count: u32, info: &vk::SubmitInfo<'_>, fence: vk::Fence) -> vk::Result {
        let submit: vk::PFN_vkQueueSubmit = real(c"vkQueueSubmit");
        let mut held = HELD.lock().unwrap();
        if queue.as_raw() == SECOND.load(Relaxed) {
            *held = Some(unsafe { (*info.p_command_buffers, *info.p_signal_semaphores) });
            return vk::Result::SUCCESS;
        }
        if let Some((commands, semaphore)) = held.take_if(|_| info.wait_semaphore_count > 0) {
            let (buffers, signals) = ([commands], [semaphore]);
            let late = vk::SubmitInfo::default().command_buffers(&buffers).signal_semaphores(&signals);
            unsafe { submit(queue, 1, &late, vk::Fence::null()) }.result().unwrap();
        }
        unsafe { submit(queue, count, info, fence) }
    }
    with(&[(c"vkGetDeviceQueue", get_queue as _), (c"vkQueueSubmit", submit as _)], |gpu| unsafe {
        let (poke, fence) = (Poke::new(gpu), gpu.fence());
        let done = gpu.own(gpu.create_semaphore(&Default::default(), None).unwrap(), ash::Device::destroy_semaphore);
        let (faulty, semaphores) = (gpu.record(|commands| poke.record(commands, &[4])), [*done]);
        let signalling = vk::SubmitInfo::default().signal_semaphores(&semaphores);
        gpu.queue_submit(
            gpu.get_device_queue(0, 1),
            &[signalling.command_buffers(&[faulty.handle])],
            vk::Fence::null(),
        )
        .unwrap();
        poke.run(&[3]);
        found(&[]);
        let waiting = vk::SubmitInfo::default().wait_semaphores(&semaphores);
        gpu.queue_submit(*gpu.queue(), &[waiting.wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS])], *fence)
            .unwrap();
        gpu.wait(*fence);
        found(&["`data[4]`"]);
    });
}
