//! Variable and untyped pointers.

use std::ffi::c_void;

use shadersan_tests::{Gpu, Needs, Shader, check, pick, vk};

use crate::over;

#[test]
fn a_variable_pointer_keeps_the_limit_of_where_it_came_from() {
    check(|| {
        let features = vk::PhysicalDeviceVulkan11Features::default().variable_pointers_storage_buffer(true);
        let gpu = Needs::vulkan(2).features(features.variable_pointers(true)).gpu();
        let (long, short) = (gpu.buffer(&[7_u32; 5]), gpu.buffer(&[7_u32; 3]));
        let bindings = [long.storage().range(0, 16), short.storage()];
        gpu.compute_program(&Shader::file("pointers/variable.comp.spvasm"), &bindings).dispatch(&over(), [1; 3]);
        assert_eq!(long.read::<u32>(), [1, 2, 3, 4, 7]);
        assert_eq!(short.read::<u32>(), pick([0; 3], [4, 4, 18]));
    });
}

/// `VkPhysicalDeviceShaderUntypedPointersFeaturesKHR`, which ash lacks.
#[repr(C)]
struct UntypedPointers(vk::StructureType, *mut c_void, vk::Bool32);

unsafe impl vk::ExtendsDeviceCreateInfo for UntypedPointers {}

#[test]
fn an_untyped_pointer_is_checked_as_it_is_used() {
    check(|| {
        let features = UntypedPointers(vk::StructureType::from_raw(1_000_387_000), std::ptr::null_mut(), vk::TRUE);
        let gpu = Needs::vulkan(2).extension(c"VK_KHR_shader_untyped_pointers").features(features).gpu();
        let data = gpu.buffer(&[1_u32, 2, 3, 4, 5, 6]);
        let shader = Shader::file("pointers/untyped.comp.spvasm").define("COPY");
        gpu.compute_program(&shader, &[data.storage()]).dispatch(&over(), [1; 3]);
        assert_eq!(data.read::<u32>()[..3], pick([0, 0, 3], [6, 5, 5]));
    });
}

#[test]
fn a_second_result_is_a_store() {
    check(|| {
        let gpu = Gpu::new();
        let data = gpu.buffer(&[9.0_f32; 3]);
        gpu.compute(&Shader::file("pointers/parts.comp.spvasm"), &[data.storage().range(0, 8)], [1; 3]);
        assert_eq!(data.read::<f32>(), [0.25, pick(9.0, 3.0), 9.0]);
    });
}
