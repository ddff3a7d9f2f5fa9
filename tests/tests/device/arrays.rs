//! `array-bounds`.

use shadersan_tests::{Gpu, Needs, Run, Shader, check, pick, vk};

use crate::fixtures::{past, seen};

#[test]
fn every_storage_class() {
    check(|| {
        let gpu = Gpu::new();
        let (seen, members, uniforms) = (gpu.buffer(&[0_u32; 10]), gpu.buffer(&[11_u32; 3]), gpu.buffer(&[12_u32; 12]));
        let bindings = [seen.storage(), members.storage(), uniforms.uniform()];
        let program = gpu.compute_program(&Shader::file("array-bounds/storage-classes.comp"), &bindings);
        program.dispatch(&[past(), 13, 14, 15], [1, 1, 1]);
        assert_eq!(seen.read::<u32>(), pick([0, 0, 0, 0, 0, 0, 0, 0, 11, 15], [2, 4, 6, 8, 14, 11, 12, 8, 15, 38]));
        assert_eq!(members.read::<u32>(), [11, pick(11, 9), 11]);
    });
}

#[test]
fn vectors_matrices_and_nested_arrays() {
    for target in ["vulkan1.0", "vulkan1.2"] {
        check(|| {
            let gpu = Gpu::new();
            let nodes = gpu.buffer(&[1_u32, 2, 3, 4, 5, 6, 7, 8]);
            let seen = seen(&gpu, &Shader::file("array-bounds/composites.comp").target(target), &[nodes.storage()]);
            assert_eq!(seen, pick([0, 0, 0, 0, 0, 0, 0, 0, 0, 6], [3, 3, 4, 3, 3, 4, 6, 3, 7, 13]));
        });
    }
}

#[test]
fn what_only_looks_safe_is_not_proven() {
    check(|| {
        let gpu = Gpu::new();
        let data = gpu.buffer(&[0_u32; 4]);
        gpu.compute_program(&Shader::file("array-bounds/near-proofs.comp"), &[data.storage()])
            .dispatch(&[past()], [1, 1, 1]);
        assert_eq!(data.read::<u32>(), pick([1, 1, 1, 0], [6; 4]));
    });
}

/// Vulkan 1.3 has `LocalSizeId` where 1.2 has the `WorkgroupSize` built-in.
#[test]
fn specialization_sizes_arrays_and_workgroups() {
    for target in ["vulkan1.2", "vulkan1.3"] {
        check(|| {
            let features = vk::PhysicalDeviceVulkan13Features::default().maintenance4(true);
            let gpu = Needs::vulkan(3).features(features).gpu();
            let shader = Shader::file("array-bounds/specialized.comp").target(target);
            let seen = seen(&gpu, &shader.specialize(0, 5).specialize(1, pick(2, 3)), &[]);
            assert_eq!(seen, [1, 2, 3, 4, pick(1, 5)]);
        });
    }
}

#[test]
fn one_module_is_judged_afresh_for_each_specialization() {
    let report = Run::new().check(|| {
        let gpu = Gpu::new();
        let shader = Shader::file("array-bounds/specialized.comp");
        assert_eq!(seen(&gpu, &shader, &[]), [1, 2]);
        assert_eq!(seen(&gpu, &shader.specialize(0, 5).specialize(1, 2), &[]), [1, 2, 3, 4, 1]);
    });
    report.inspect(|report| assert!(report.stat("modules") == 2 && report.stat("proven") > 0, "{report}"));
}

#[test]
fn a_member_array_behind_a_device_address() {
    let text = "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference, buffer_reference_align = 4) buffer Node { uint pair[2]; uint after; };
        layout(push_constant) uniform Push { Node node; uint past; };
        void main() {
            node.pair[0] = node.pair[1 + past]; // error array-bounds access=load index=2 bound=2
            node.pair[1 + past] = 7; // error array-bounds access=store index=2 bound=2
        }";
    check(|| {
        let gpu =
            Needs::vulkan(2).features(vk::PhysicalDeviceVulkan12Features::default().buffer_device_address(true)).gpu();
        let node = gpu.addressed_buffer(&[1_u32, 2, 3]);
        let program = gpu.compute_program(&Shader::inline("node.comp", text), &[node.storage()]);
        program.dispatch(&[node.address(), past().into()], [1, 1, 1]);
        assert_eq!(node.read::<u32>(), pick([0, 2, 3], [2, 7, 3]));
    });
}

#[test]
fn arrays_whose_length_is_a_constant_expression() {
    let text = "layout(constant_id = 0) const uint LENGTH = 8;
        layout(push_constant) uniform Push { uint past; };
        layout(binding = 0) buffer Seen { uint seen[]; };
        layout(binding = 1) buffer Data { uint word; } buffers[LENGTH - 1];
        void main() {
            uint own[LENGTH > 4 ? 100 : LENGTH];
            own[2] = 5;
            seen[0] = own[2 + past]; // error array-bounds index=3 bound=3
            seen[1] = buffers[1 + past].word; // error descriptor-index index=2 bound=2
        }";
    check(|| {
        let gpu = crate::descriptors::indexing();
        let data = gpu.buffer(&[6_u32]);
        let more_than_declared = shadersan_tests::Binding::array(vec![data.storage(); 4]);
        let seen = seen(&gpu, &Shader::inline("lengths.comp", text).specialize(0, 3), &[more_than_declared]);
        assert_eq!(seen, pick([0, 0], [5, 6]));
    });
}
