//! Drivers that are weaker or less kind than the one at hand.

use std::ffi::c_char;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use shadersan_tests::vk::Handle;
use shadersan_tests::{Shader, ash, vk};

use crate::fixtures::{Points, Poke, hand_over, handed_over};
use crate::stand_in::{create, creator, found, real, runs_unchecked, with};

/// A stand-in for `vkCreateComputePipelines` that makes one pipeline, or gives the result that `refuse` has for it.
macro_rules! compiler {
    ($refuse:expr) => {{
        type Info<'a> = vk::ComputePipelineCreateInfo<'a>;
        extern "system" fn command(
            device: u64,
            _: u64,
            _: u32,
            info: &Info<'_>,
            _: usize,
            out: &mut u64,
        ) -> vk::Result {
            let create: extern "system" fn(u64, u64, u32, &Info<'_>, usize, &mut u64) -> vk::Result =
                real(c"vkCreateComputePipelines");
            let refuse: fn(&Info<'_>) -> Option<vk::Result> = $refuse;
            *out = 0;
            refuse(info).unwrap_or_else(|| create(device, 0, 1, info, 0, out))
        }
        (c"vkCreateComputePipelines", command as *const ())
    }};
}

#[test]
fn a_driver_that_refuses_the_checked_code_gets_the_original() {
    static HAS_REFUSED: AtomicBool = AtomicBool::new(false);
    let refuse_once = compiler!(|_| (!HAS_REFUSED.swap(true, Relaxed)).then_some(vk::Result::ERROR_UNKNOWN));
    with(&[refuse_once], |gpu| runs_unchecked(gpu, "not checked: the driver refused"));
}

#[test]
fn a_module_identifier_finds_no_unchecked_pipeline() {
    const CACHED: &[u8] = b"a module that a bare run cached";
    let look_up = compiler!(|info| {
        let named = unsafe { &*info.stage.p_next.cast::<vk::PipelineShaderStageModuleIdentifierCreateInfoEXT<'_>>() };
        let identifier = unsafe { std::slice::from_raw_parts(named.p_identifier, named.identifier_size as usize) };
        Some(if identifier == CACHED { vk::Result::SUCCESS } else { vk::Result::PIPELINE_COMPILE_REQUIRED })
    });
    with(&[look_up], |gpu| {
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
    let watch = creator!(c"vkCreateShaderModule", |device, info: vk::ShaderModuleCreateInfo<'_>, out| {
        *LAST.lock().unwrap() = unsafe { std::slice::from_raw_parts(info.p_code.cast(), info.code_size) }.to_vec();
        create(c"vkCreateShaderModule", device, info, out)
    });
    let [first, second] = [1, 2].map(|pipelines| {
        let report = with(&[watch], |gpu| {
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
        let points = Points::of(gpu, &shaders);
        points.target.render(|commands| points.record(gpu, commands, &[3]));
        assert_eq!(points.pixel(), 4);
        found(&["vertexPipelineStoresAndAtomics", "`data[4]`"]);
    });
}

#[test]
fn without_device_addresses_the_program_runs_unchecked() {
    extern "system" fn no_features(_: vk::PhysicalDevice, _: &mut vk::PhysicalDeviceFeatures2<'_>) {}
    with(&[(c"vkGetPhysicalDeviceFeatures2", no_features as _)], |gpu| runs_unchecked(gpu, "bufferDeviceAddress"));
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

#[test]
fn our_buffers_are_shared_by_all_queue_families() {
    static FAMILIES: Mutex<Vec<u32>> = Mutex::new(Vec::new());
    let one_family = creator!(c"vkCreateDevice", |physical, info: vk::DeviceCreateInfo<'_>, out| {
        create(c"vkCreateDevice", physical, &vk::DeviceCreateInfo { queue_create_info_count: 1, ..*info }, out)
    });
    let watch = creator!(c"vkCreateBuffer", |_, info: vk::BufferCreateInfo<'_>, _| {
        if info.sharing_mode == vk::SharingMode::CONCURRENT {
            let families = unsafe {
                std::slice::from_raw_parts(info.p_queue_family_indices, info.queue_family_index_count as usize)
            };
            *FAMILIES.lock().unwrap() = families.to_vec();
        }
        vk::Result::ERROR_OUT_OF_HOST_MEMORY
    });
    with(&[one_family, watch], |gpu| unsafe {
        let queues = [0, 2]
            .map(|family| vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0]));
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let device = gpu.instance.create_device(gpu.physical, &info, None).unwrap();
        let layouts = [device.create_descriptor_set_layout(&Default::default(), None).unwrap()];
        // The set's table is allocated first, so the driver never sees that there is no pool.
        let sets = device.allocate_descriptor_sets(&vk::DescriptorSetAllocateInfo::default().set_layouts(&layouts));
        assert_eq!(sets, Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY));
        assert_eq!(*FAMILIES.lock().unwrap(), [0, 2]);
        device.destroy_descriptor_set_layout(layouts[0], None);
        device.destroy_device(None);
    });
}

#[test]
fn a_library_that_names_no_part_has_no_state() {
    extern "system" fn decline() -> vk::Result {
        vk::Result::PIPELINE_COMPILE_REQUIRED
    }
    with(&[(c"vkCreateGraphicsPipelines", decline as _)], |gpu| {
        let info =
            vk::GraphicsPipelineCreateInfo { stage_count: 1, p_stages: std::ptr::dangling(), ..Default::default() };
        let (info, mut out) = (info.flags(vk::PipelineCreateFlags::LIBRARY_KHR), vk::Pipeline::null());
        let create = gpu.fp_v1_0().create_graphics_pipelines;
        let result = unsafe { create(gpu.handle(), vk::PipelineCache::null(), 1, &info, std::ptr::null(), &mut out) };
        assert_eq!(result, vk::Result::PIPELINE_COMPILE_REQUIRED);
    });
}

/// Each lets a shader run that no hooked command of its command buffer has bound, or takes push constants its own way.
#[test]
fn a_device_whose_shaders_could_run_with_no_context_is_unchecked() {
    let without_extensions = creator!(c"vkCreateDevice", |physical, info: vk::DeviceCreateInfo<'_>, out| {
        create(c"vkCreateDevice", physical, &vk::DeviceCreateInfo { enabled_extension_count: 0, ..*info }, out)
    });
    with(&[without_extensions], |gpu| {
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let names = [c"VK_NV_command_buffer_inheritance", c"VK_AMDX_shader_enqueue", c"VK_HUAWEI_subpass_shading"];
        for name in names.map(|name| [name.as_ptr()]) {
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&name);
            unsafe { gpu.instance.create_device(gpu.physical, &info, None).unwrap().destroy_device(None) };
        }
        found(&["a device is not checked: it enables"; 3]);
    });
}
