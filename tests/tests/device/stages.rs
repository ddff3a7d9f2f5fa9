//! The graphics stages.

use shadersan_tests::ash::ext;
use shadersan_tests::{Gpu, Graphics, Needs, Shader, Shape, check, pick, vk};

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
