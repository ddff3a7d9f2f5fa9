//! `undefined-op`, `non-finite`, `mesh-output` and `ray-argument`.

use shadersan_tests::ash::{ext, khr};
use shadersan_tests::{Gpu, Graphics, Needs, Run, Shader, Shape, pick, vk};

use crate::{check, past};

fn operations() {
    let gpu = Needs::vulkan(2).core(|it| it.shader_int64(true).shader_int16(true).shader_float64(true)).gpu();
    let seen = gpu.buffer(&[0_f32]);
    gpu.compute_program(&Shader::file("undefined-op/operations.comp"), &[seen.storage()]).dispatch(&past(), [1; 3]);
}

#[test]
fn each_operation_is_held_to_its_domain() {
    check("undefined-op", operations);
}

#[test]
fn undefined_operations_are_not_checked_by_default() {
    let Some(report) = Run::new().report(operations) else { return };
    report.assert_finished();
    assert!(report.findings.is_empty(), "{report}");
}

#[test]
fn infinities_are_reported_and_still_written() {
    check("non-finite", || {
        let gpu = Gpu::new();
        let seen = gpu.buffer(&[0_f32; 8]);
        gpu.compute_program(&Shader::file("non-finite/stores.comp"), &[seen.storage()]).dispatch(&past(), [1; 3]);
        assert_eq!(seen.read::<f32>()[..2], [pick(f32::INFINITY, 1.0), 1.0]);
    });
}

#[test]
fn a_mesh_keeps_to_what_it_declares() {
    check("default", || {
        let features = vk::PhysicalDeviceMeshShaderFeaturesEXT::default().mesh_shader(true);
        let gpu = Needs::vulkan(2).extension(ext::mesh_shader::NAME).features(features).gpu();
        let (data, target) = (gpu.buffer(&past()), gpu.target(Shape::flat(1, 1)));
        let fragment = Shader::inline("one.frag", "layout(location = 0) out uint colour; void main() { colour = 1; }");
        let mesh = Shader::file("mesh-output/triangle.mesh");
        let program = target.program(&Graphics::new(&[&mesh, &fragment]), &[data.storage()]);
        target.render(|commands| {
            program.bind(commands);
            unsafe { ext::mesh_shader::Device::new(&gpu.instance, &gpu).cmd_draw_mesh_tasks(commands, 1, 1, 1) };
        });
        assert_eq!(target.color.read::<u32>(0), [1]);
    });
}

#[test]
fn a_forbidden_ray_hits_nothing() {
    check("default", || {
        let features = vk::PhysicalDeviceRayQueryFeaturesKHR::default().ray_query(true);
        let gpu = Needs::vulkan(2).scenes().extension(khr::ray_query::NAME).features(features).gpu();
        let (hits, scene) = (gpu.buffer(&[0_u32]), gpu.scene());
        let shader = Shader::file("ray-argument/queries.comp");
        gpu.compute_program(&shader, &[hits.storage(), scene.binding()]).dispatch(&past(), [1; 3]);
        assert_eq!(hits.read::<u32>(), [pick(1, 7)]);
    });
}

#[test]
fn halves_that_may_only_be_stored_are_judged_too() {
    let text = "
        #extension GL_EXT_shader_16bit_storage : require
        layout(push_constant) uniform Push { uint past; };
        layout(binding = 0) buffer Seen { f16vec2 halves; };
        void main() {
            halves = f16vec2(vec2(0, 1 / float(1 - past))); // warning non-finite
        }";
    check("non-finite", || {
        let gpu = Needs::vulkan(2)
            .features(vk::PhysicalDeviceVulkan11Features::default().storage_buffer16_bit_access(true))
            .gpu();
        let seen = gpu.buffer(&[0_u32]);
        gpu.compute_program(&Shader::inline("halves.comp", text), &[seen.storage()]).dispatch(&past(), [1; 3]);
    });
}
