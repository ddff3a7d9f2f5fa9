//! The graphics stages.

use shadersan_tests::ash::ext;
use shadersan_tests::{Gpu, Graphics, Needs, Run, Shader, Shape, check, pick, vk};

use crate::fixtures::past;

fn chain<const N: usize>(stages: [&str; N]) -> [Shader; N] {
    stages.map(|stage| Shader::file(&format!("stages/chain.{stage}")))
}

/// The program asks for no stores in these stages, so shadersan must.
#[test]
fn vertex_and_fragment_on_vulkan_1_0() {
    check(|| {
        let gpu = Needs::vulkan(0).gpu();
        let (data, shaders) = (gpu.buffer(&[past(), 10]), chain(["vert", "frag"]).map(|it| it.target("vulkan1.0")));
        assert_eq!(gpu.draw(&shaders.each_ref(), &[data.storage()], 3), [pick(1, 21); 4]);
    });
}

#[test]
fn all_five_stages_of_one_pipeline() {
    check(|| {
        let gpu = Needs::vulkan(2).core(|it| it.tessellation_shader(true).geometry_shader(true)).gpu();
        let (data, shaders) = (gpu.buffer(&[past(), 10]), chain(["vert", "tesc", "tese", "geom", "frag"]));
        assert_eq!(gpu.draw(&shaders.each_ref(), &[data.storage()], 3), [pick(1, 51); 4]);
    });
}

#[test]
fn task_and_mesh() {
    let report = check(|| {
        let features = vk::PhysicalDeviceMeshShaderFeaturesEXT::default().task_shader(true).mesh_shader(true);
        let gpu = Needs::vulkan(2).extension(ext::mesh_shader::NAME).features(features).gpu();
        let (data, target, shaders) =
            (gpu.buffer(&[past(), 10]), gpu.target(Shape::flat(2, 2)), chain(["task", "mesh", "frag"]));
        let program = target.program(&Graphics::new(&shaders.each_ref()), &[data.storage()]);
        target.render(|commands| {
            program.bind(commands);
            unsafe { ext::mesh_shader::Device::new(&gpu.instance, &gpu).cmd_draw_mesh_tasks(commands, 1, 1, 1) };
        });
        assert_eq!(target.color.read::<u32>(0), [pick(1, 31); 4]);
    });
    report.inspect(|report| _ = report.finding("kind=buffer-bounds stage=mesh command=vkCmdDrawMeshTasksEXT"));
}

#[test]
fn a_fault_is_reported_before_every_exit() {
    check(|| {
        let features = vk::PhysicalDeviceVulkan13Features::default();
        let features = features.shader_demote_to_helper_invocation(true).shader_terminate_invocation(true);
        let gpu = Needs::vulkan(3).features(features).gpu();
        let (data, shaders) = (gpu.buffer(&[past(), 10]), ["stages/cover.vert", "stages/exits.frag"].map(Shader::file));
        assert_eq!(gpu.draw(&shaders.each_ref(), &[data.storage()], 3), [0, 0, 0, pick(1, 11)]);
    });
}

/// The target has one pixel, so the other three lanes of its quad are helpers, with indices out of range.
#[test]
fn helper_invocations_are_not_reported() {
    let text = "layout(binding = 0) readonly buffer Data { uint data[]; };
        layout(location = 0) out uint color;
        void main() {
            uint value = data[uint(gl_FragCoord.x) + uint(gl_FragCoord.y)];
            color = value + uint(dFdx(gl_FragCoord.x));
        }";
    check(|| {
        let gpu = Gpu::new();
        let (data, target) = (gpu.buffer(&[5_u32]), gpu.target(Shape::flat(1, 1)));
        let shaders = [&Shader::file("stages/cover.vert"), &Shader::inline("helper.frag", text)];
        let program = target.program(&Graphics::new(&shaders), &[data.storage()]);
        target.render(|commands| {
            program.bind(commands);
            unsafe { gpu.cmd_draw(commands, 3, 1, 0, 0) };
        });
        assert_eq!(target.color.read::<u32>(0), [6]);
    });
}

/// Draws the near instance and then the far one, and gives the red of the pixel.
fn near_then_far(gpu: &Gpu, fragment: &Shader, data: &[u32], alpha_to_coverage: bool) -> u8 {
    let (data, target) =
        (gpu.buffer(data), gpu.target(Shape { format: vk::Format::R8G8B8A8_UNORM, ..Shape::flat(1, 1) }));
    let shaders = [&Shader::file("stages/depth.vert"), fragment];
    let graphics = Graphics { depth_test: true, alpha_to_coverage, ..Graphics::new(&shaders) };
    let program = target.program(&graphics, &[data.storage()]);
    target.render(|commands| {
        program.bind(commands);
        unsafe { gpu.cmd_draw(commands, 3, 2, 0, 0) };
    });
    target.color.read::<[u8; 4]>(0)[0][0]
}

/// The far instance would load out of range, if it ran.
#[test]
fn hidden_fragments_do_not_run() {
    Run::new().check(|| assert_eq!(near_then_far(&Gpu::new(), &Shader::file("stages/depth.frag"), &[10], false), 10));
}

#[test]
fn tests_stay_late_where_the_shader_decides_coverage_or_depth() {
    Run::new().check(|| {
        let gpu = Gpu::new();
        for name in ["DISCARD", "MASK", "ALPHA", "DEPTH"] {
            let fragment = Shader::file("stages/depth.frag").define(name);
            assert_eq!(near_then_far(&gpu, &fragment, &[10, 20], name == "ALPHA"), 20, "{name}");
        }
    });
}

#[test]
fn hidden_fragments_keep_their_own_side_effects() {
    let text = "layout(binding = 0) buffer Counts { uint counts[]; };
        layout(location = 0) flat in uint instance;
        layout(location = 0) out uint color;
        void main() { color = atomicAdd(counts[instance], 1); }";
    Run::new().check(|| {
        let gpu = Needs::vulkan(2).core(|it| it.fragment_stores_and_atomics(true)).gpu();
        let (counts, target) = (gpu.buffer(&[0_u32; 2]), gpu.target(Shape::flat(1, 1)));
        let shaders = [&Shader::file("stages/depth.vert"), &Shader::inline("count.frag", text)];
        let program = target.program(&Graphics { depth_test: true, ..Graphics::new(&shaders) }, &[counts.storage()]);
        target.render(|commands| {
            program.bind(commands);
            unsafe { gpu.cmd_draw(commands, 3, 2, 0, 0) };
        });
        assert_eq!(counts.read::<u32>(), [1, 1]);
    });
}

#[test]
fn tests_stay_late_where_alpha_to_coverage_is_dynamic() {
    Run::new().check(|| {
        let features = vk::PhysicalDeviceExtendedDynamicState3FeaturesEXT::default();
        let features = features.extended_dynamic_state3_alpha_to_coverage_enable(true);
        let gpu = Needs::vulkan(2).extension(ext::extended_dynamic_state3::NAME).features(features).gpu();
        let (data, target) =
            (gpu.buffer(&[10_u32, 20]), gpu.target(Shape { format: vk::Format::R8G8B8A8_UNORM, ..Shape::flat(1, 1) }));
        let shaders = [&Shader::file("stages/depth.vert"), &Shader::file("stages/depth.frag").define("ALPHA")];
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::ALPHA_TO_COVERAGE_ENABLE_EXT]);
        let program = gpu.program(crate::fixtures::GRAPHICS, &[data.storage()], |layout| {
            let graphics = Graphics { depth_test: true, ..Graphics::new(&shaders) };
            graphics.with_info(&target, layout, |info| gpu.graphics_pipeline_from(info.dynamic_state(&dynamic)))
        });
        target.render(|commands| unsafe {
            program.bind(commands);
            ext::extended_dynamic_state3::Device::new(&gpu.instance, &gpu)
                .cmd_set_alpha_to_coverage_enable(commands, true);
            gpu.cmd_draw(commands, 3, 2, 0, 0);
        });
        assert_eq!(target.color.read::<[u8; 4]>(0)[0][0], 20);
    });
}
