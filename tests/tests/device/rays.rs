//! Ray-tracing pipelines.

use std::ops::Range;

use shadersan_tests::ash::{self, khr};
use shadersan_tests::{Buffer, Gpu, Needs, Owned, Run, Shader, check, pick, vk};

use crate::fixtures::past;

type Stage<'a> = vk::PipelineShaderStageCreateInfo<'a>;
type Group = vk::RayTracingShaderGroupCreateInfoKHR<'static>;
type Info<'a> = vk::RayTracingPipelineCreateInfoKHR<'a>;

/// A multiple of every device's alignment of groups, and no less than its handles.
const STRIDE: usize = 64;

/// The stages, in the order of their groups: four general ones, and then two hit groups. A `2` defines `SECOND`.
const STAGES: [&str; 9] = ["rgen", "rmiss", "rmiss2", "rcall", "rchit", "rint", "rahit", "rint", "rahit2"];

fn group(ty: vk::RayTracingShaderGroupTypeKHR) -> Group {
    let none = vk::SHADER_UNUSED_KHR;
    Group::default().ty(ty).general_shader(none).intersection_shader(none).any_hit_shader(none).closest_hit_shader(none)
}

pub(crate) fn general(stage: u32) -> Group {
    group(vk::RayTracingShaderGroupTypeKHR::GENERAL).general_shader(stage)
}

/// The two hit groups, which share their closest-hit shader. Lavapipe confuses groups
/// that share an intersection stage.
fn hits(first: u32) -> [Group; 2] {
    let group = group(vk::RayTracingShaderGroupTypeKHR::PROCEDURAL_HIT_GROUP);
    [first + 1, first + 3].map(|at| group.closest_hit_shader(first).intersection_shader(at).any_hit_shader(at + 1))
}

pub(crate) fn create<'g>(gpu: &'g Gpu, info: Info<'_>) -> Owned<'g, vk::Pipeline> {
    let rays = khr::ray_tracing_pipeline::Device::new(&gpu.instance, gpu);
    let made = unsafe { rays.create_ray_tracing_pipelines(Default::default(), Default::default(), &[info], None) };
    gpu.own(made.unwrap()[0], ash::Device::destroy_pipeline)
}

pub(crate) fn needs(is_indirect: bool) -> Needs {
    let features = vk::PhysicalDeviceRayTracingPipelineFeaturesKHR::default().ray_tracing_pipeline(true);
    let needs =
        Needs::vulkan(2).scenes().extension(khr::ray_tracing_pipeline::NAME).extension(khr::pipeline_library::NAME);
    needs.features(features.ray_tracing_pipeline_trace_rays_indirect(is_indirect))
}

/// The binding table of some of a pipeline's groups, and its region.
pub(crate) fn table(
    gpu: &Gpu,
    pipeline: vk::Pipeline,
    groups: Range<u32>,
) -> (Buffer<'_>, vk::StridedDeviceAddressRegionKHR) {
    let rays = khr::ray_tracing_pipeline::Device::new(&gpu.instance, gpu);
    let handle = |group| unsafe { rays.get_ray_tracing_shader_group_handles(pipeline, group, 1, STRIDE) }.unwrap();
    let usage = vk::BufferUsageFlags::SHADER_BINDING_TABLE_KHR | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
    let table = gpu.buffer_with(&groups.flat_map(handle).collect::<Vec<_>>(), usage);
    let region =
        vk::StridedDeviceAddressRegionKHR { device_address: table.address(), stride: STRIDE as u64, size: table.size };
    (table, region)
}

/// Traces one launch through the pipeline that `make` builds from the stages.
fn trace(is_indirect: bool, make: impl for<'g> Fn(&'g Gpu, Info<'_>, &[Stage<'_>]) -> Owned<'g, vk::Pipeline>) {
    let gpu = needs(is_indirect).gpu();
    let rays = khr::ray_tracing_pipeline::Device::new(&gpu.instance, &gpu);
    let (data, marks, scene) = (gpu.buffer(&[past(), 64]), gpu.buffer(&[0_u32]), gpu.scene());
    let shaders = STAGES.map(|stage| {
        let shader = Shader::file(&format!("stages/rays.{}", stage.trim_end_matches('2')));
        if stage.ends_with('2') { shader.define("SECOND") } else { shader }
    });
    let bindings = [data.storage(), marks.storage(), scene.binding()];
    let program = gpu.program(vk::PipelineBindPoint::RAY_TRACING_KHR, &bindings, |layout| {
        let info = Info::default().layout(layout).max_pipeline_ray_recursion_depth(1);
        gpu.stages(&shaders.each_ref()).with_infos(|stages| make(&gpu, info, stages))
    });

    let tables = [0..1, 1..3, 3..4, 4..6].map(|groups| table(&gpu, *program.pipeline, groups));
    let [generation, miss, callable, hit] = tables.each_ref().map(|&(_, region)| region);
    let size = gpu.addressed_buffer(&[1_u32; 3]);
    gpu.execute(|commands| {
        program.bind(commands);
        if is_indirect {
            unsafe {
                (rays.fp().cmd_trace_rays_indirect_khr)(commands, &generation, &miss, &hit, &callable, size.address())
            };
        } else {
            unsafe { rays.cmd_trace_rays(commands, &generation, &miss, &hit, &callable, 1, 1, 1) };
        }
    });
    assert_eq!(marks.read::<u32>(), [pick(63, 63 + 7 * 64)]);
}

fn all_groups() -> Vec<Group> {
    (0..4).map(general).chain(hits(4)).collect()
}

#[test]
fn all_six_stages_and_two_shaders_of_one_stage() {
    let report = check(|| trace(false, |gpu, info, stages| create(gpu, info.stages(stages).groups(&all_groups()))));
    report.inspect(|report| _ = report.finding("stage=callable command=vkCmdTraceRaysKHR"));
}

#[test]
fn two_libraries_traced_indirectly() {
    Run::new().check(|| {
        trace(true, |gpu, info, stages| {
            let interface = vk::RayTracingPipelineInterfaceCreateInfoKHR::default().max_pipeline_ray_payload_size(8);
            let info = info.library_interface(&interface);
            let library = info.flags(vk::PipelineCreateFlags::LIBRARY_KHR);
            let parts = [
                create(gpu, library.stages(&stages[1..4]).groups(&[0, 1, 2].map(general))),
                create(gpu, library.stages(&stages[4..]).groups(&hits(0))),
            ];
            let handles = parts.each_ref().map(|part| **part);
            let libraries = vk::PipelineLibraryCreateInfoKHR::default().libraries(&handles);
            create(gpu, info.stages(&stages[..1]).groups(&[general(0)]).library_info(&libraries)).keeping(parts)
        });
    });
}

#[test]
fn deferred_creation() {
    Run::new().check(|| {
        trace(false, |gpu, info, stages| unsafe {
            let deferring = khr::deferred_host_operations::Device::new(&gpu.instance, gpu);
            let create =
                khr::ray_tracing_pipeline::Device::new(&gpu.instance, gpu).fp().create_ray_tracing_pipelines_khr;
            let (operation, groups) = (deferring.create_deferred_operation(None).unwrap(), all_groups());
            let (info, mut pipeline) = (info.stages(stages).groups(&groups), vk::Pipeline::null());
            let result = create(gpu.handle(), operation, Default::default(), 1, &info, std::ptr::null(), &mut pipeline);
            if result == vk::Result::OPERATION_DEFERRED_KHR {
                while deferring.deferred_operation_join(operation) == Err(vk::Result::THREAD_IDLE_KHR) {}
                deferring.get_deferred_operation_result(operation).unwrap();
            } else {
                assert!([vk::Result::SUCCESS, vk::Result::OPERATION_NOT_DEFERRED_KHR].contains(&result), "{result}");
            }
            deferring.destroy_deferred_operation(operation, None);
            gpu.own(pipeline, ash::Device::destroy_pipeline)
        });
    });
}
