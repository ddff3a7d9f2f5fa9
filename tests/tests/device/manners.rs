//! How the layer gets on with the program, the loader and other layers.

use std::ffi::{CStr, c_void};
use std::sync::Mutex;

use shadersan_tests::ash::ext;
use shadersan_tests::{Gpu, Needs, Owned, Run, vk};

use crate::fixtures::{OVERRUN_FACTS, Poke, finds};

const LAYER: &CStr = c"VK_LAYER_SHADERSAN_sanitizer";

/// Changes the environment that the launcher made, before the loader reads it.
fn set(name: &str, value: &str) {
    // SAFETY: the run's one other thread only waits for this one.
    unsafe { std::env::set_var(name, value) };
}

fn with_debug_utils() -> (Gpu, ext::debug_utils::Device) {
    let gpu = Needs::vulkan(2).instance_extension(ext::debug_utils::NAME).gpu();
    let utils = ext::debug_utils::Device::new(&gpu.instance, &gpu);
    (gpu, utils)
}

/// The fault is under the labels `Frame` and `Simulate`, and its objects have names.
fn overrun_with_names(gpu: &Gpu, utils: &ext::debug_utils::Device) {
    let poke = Poke::new(gpu);
    let commands = gpu.record(|commands| unsafe {
        let begin =
            |name| utils.cmd_begin_debug_utils_label(commands, &vk::DebugUtilsLabelEXT::default().label_name(name));
        begin(c"Frame");
        begin(c"Prepare");
        poke.record(commands, &[3]);
        utils.cmd_end_debug_utils_label(commands);
        begin(c"Simulate");
        poke.record(commands, &[4]);
        (0..2).for_each(|_| utils.cmd_end_debug_utils_label(commands));
    });
    let named = |name| vk::DebugUtilsObjectNameInfoEXT::default().object_name(name);
    for info in [
        named(c"Advect").object_handle(*poke.program.pipeline),
        named(c"Particles").object_handle(*poke.data.handle),
        named(c"Main").object_handle(commands.handle),
    ] {
        unsafe { utils.set_debug_utils_object_name(&info) }.unwrap();
    }
    commands.run();
}

#[test]
fn findings_carry_the_programs_names_and_labels() {
    finds(r#"pipeline=Advect buffer=Particles command_buffer=Main labels=["Frame","Simulate"]"#, || {
        let (gpu, utils) = with_debug_utils();
        overrun_with_names(&gpu, &utils);
    });
}

#[test]
fn findings_reach_the_programs_messenger() {
    type Data<'a> = vk::DebugUtilsMessengerCallbackDataEXT<'a>;
    static HEARD: Mutex<Vec<Vec<String>>> = Mutex::new(Vec::new());
    unsafe extern "system" fn hear(
        _: vk::DebugUtilsMessageSeverityFlagsEXT,
        _: vk::DebugUtilsMessageTypeFlagsEXT,
        data: *const Data<'_>,
        _: *mut c_void,
    ) -> vk::Bool32 {
        let texts = unsafe {
            let data = &*data;
            let labels = (0..data.cmd_buf_label_count as usize).map(|at| (*data.p_cmd_buf_labels.add(at)).p_label_name);
            let objects = (0..data.object_count as usize).map(|at| (*data.p_objects.add(at)).p_object_name);
            let texts = [data.p_message].into_iter().chain(labels).chain(objects).filter(|text| !text.is_null());
            texts.map(|text| CStr::from_ptr(text).to_string_lossy().into_owned()).collect()
        };
        HEARD.lock().unwrap().push(texts);
        vk::FALSE
    }
    finds(OVERRUN_FACTS, || {
        let (gpu, utils) = with_debug_utils();
        let messengers = ext::debug_utils::Instance::new(&gpu.entry, &gpu.instance);
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(hear));
        let messenger = unsafe { messengers.create_debug_utils_messenger(&info, None) }.unwrap();
        let _messenger = Owned::new(messenger, |it| unsafe { messengers.destroy_debug_utils_messenger(it, None) });
        overrun_with_names(&gpu, &utils);
        let [heard] = &HEARD.lock().unwrap().clone()[..] else { panic!("{HEARD:?}") };
        assert!(heard[0].contains("error[buffer-bounds]"), "{heard:?}");
        assert!(
            ["Frame", "Simulate", "Advect", "Main"].iter().all(|name| heard.iter().any(|it| it == name)),
            "{heard:?}"
        );
    });
}

#[test]
fn with_no_launcher_to_tell_the_layer_prints_findings_itself() {
    let report = Run::new().report(|| {
        set("SHADERSAN_JOURNAL", "");
        Poke::new(&Gpu::new()).overrun();
    });
    let Some(report) = report else { return };
    report.assert_finished();
    assert!(report.findings.is_empty() && report.stderr.contains("error[buffer-bounds]"), "{report}");
}

#[test]
fn beneath_the_validation_layer() {
    finds(OVERRUN_FACTS, || {
        set("VK_INSTANCE_LAYERS", "");
        Poke::new(&Needs::vulkan(2).layer(c"VK_LAYER_KHRONOS_validation").layer(LAYER).gpu()).overrun();
    });
}

#[test]
fn a_wrapped_program_that_names_the_layer_is_checked_once() {
    let report = finds(OVERRUN_FACTS, || {
        set("VK_INSTANCE_LAYERS", "");
        Poke::new(&shadersan_tests::wrapped().layer(LAYER).gpu()).overrun();
    });
    report.inspect(|report| assert_eq!(report.stat("modules"), 1, "{report}"));
}

#[test]
fn commands_that_the_device_lacks_stay_null() {
    Run::new().check(|| {
        let gpu = Gpu::new();
        for name in [c"vkCmdDrawMeshTasksEXT", c"vkCmdPushDescriptorSetKHR", c"vkCmdPushDataEXT", c"vkNoSuchCommand"] {
            assert!(unsafe { gpu.instance.get_device_proc_addr(gpu.handle(), name.as_ptr()) }.is_none(), "{name:?}");
        }
    });
}

#[test]
fn the_programs_chain_of_features_is_not_written_to() {
    let report = Run::new().check(|| {
        let gpu = Gpu::new();
        let (mut core, mut newer) =
            (vk::PhysicalDeviceFeatures2::default(), vk::PhysicalDeviceVulkan12Features::default());
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info =
            vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut core).push_next(&mut newer);
        unsafe { gpu.instance.create_device(gpu.physical, &info, None).unwrap().destroy_device(None) };
        assert_eq!(
            [
                core.features.robust_buffer_access,
                core.features.fragment_stores_and_atomics,
                newer.buffer_device_address
            ],
            [0; 3]
        );
        assert!(core.p_next.is_null() && newer.p_next == (&raw mut core).cast());
    });
    report.inspect(|report| assert_eq!(report.stat("devices"), 2));
}

/// Each frame is known to be done only through its swapchain image, and the program is killed while it still draws.
#[test]
#[cfg(unix)]
fn a_program_that_only_presents() {
    use shadersan_tests::{Swapchain, ash};
    let report = Run::new().report(|| unsafe {
        let gpu = Swapchain::needs(Needs::vulkan(2)).gpu();
        let swapchain = Swapchain::new(&gpu, [4, 4], vk::ImageUsageFlags::COLOR_ATTACHMENT);
        let (poke, mut frames) = (Poke::new(&gpu), Vec::new());
        for _ in 0..3 * swapchain.images.len() {
            let [acquired, drawn] = [0; 2].map(|_| {
                gpu.own(gpu.create_semaphore(&Default::default(), None).unwrap(), ash::Device::destroy_semaphore)
            });
            let image = swapchain.acquire(*acquired, vk::Fence::null());
            let all = vk::PipelineStageFlags::ALL_COMMANDS;
            let commands = gpu.record(|commands| {
                poke.record(commands, &[3, 4]);
                swapchain.transition(commands, image, vk::ImageLayout::PRESENT_SRC_KHR);
            });
            let (before, after, stages, buffers) = ([*acquired], [*drawn], [all], [commands.handle]);
            let submit = vk::SubmitInfo::default().wait_semaphores(&before).wait_dst_stage_mask(&stages);
            gpu.queue_submit(
                *gpu.queue(),
                &[submit.command_buffers(&buffers).signal_semaphores(&after)],
                Default::default(),
            )
            .unwrap();
            swapchain.present(image, *drawn);
            frames.push((commands, acquired, drawn));
        }
        crate::fixtures::signal(std::process::id().cast_signed(), libc::SIGKILL);
    });
    report.inspect(|report| _ = report.finding("index=4 bound=4 command_number=2"));
}

/// Nothing is bound between the commands. Each round has its fault in the second, and in a shader of its own.
#[test]
fn commands_in_a_row_keep_their_own_names_and_labels() {
    let report = Run::new().check(|| {
        let (gpu, utils) = with_debug_utils();
        let (groups, label) = (gpu.buffer(&[1_u32; 3]), vk::DebugUtilsLabelEXT::default().label_name(c"Late"));
        for round in 0..3 {
            let poke = Poke::of(&gpu, &Poke::shader().define(&format!("ROUND={round}")));
            gpu.execute(|commands| unsafe {
                (round == 0).then(|| utils.cmd_begin_debug_utils_label(commands, &label));
                poke.record(commands, &[3]);
                poke.program.push(commands, &[4 + round]);
                (round == 0).then(|| utils.cmd_end_debug_utils_label(commands));
                (round == 1).then(|| utils.cmd_begin_debug_utils_label(commands, &label));
                match round {
                    2 => gpu.cmd_dispatch_indirect(commands, *groups.handle, 0),
                    _ => gpu.cmd_dispatch(commands, 1, 1, 1),
                }
                (round == 1).then(|| utils.cmd_end_debug_utils_label(commands));
            });
        }
    });
    let Some(report) = report else { return };
    report.finding("index=4 command_number=2 command=vkCmdDispatch labels=null");
    report.finding(r#"index=5 command_number=2 command=vkCmdDispatch labels=["Late"]"#);
    report.finding("index=6 command_number=2 command=vkCmdDispatchIndirect labels=null");
}
