//! Turns on what a device offers to shaders, and notes what it does not.

use std::ptr;

use ash::vk;
use shadersan_spirv::spirv::Capability;

use crate::host::{Adapter, Instance, Needs};

/// What a test may count on.
pub(crate) struct Offer {
    pub name: String,
    pub api: u32,
    pub can_draw: bool,
    pub partial_binding: bool,
    /// Capabilities that a module must not declare. The driver is left to judge those that are not known here.
    pub lacking: Vec<Capability>,
}

impl Offer {
    pub(crate) fn of(instance: &Instance, adapter: &Adapter) -> (Self, Needs) {
        let minor = vk::api_version_minor(adapter.properties.api_version).clamp(2, 3);
        let core = instance.core_features(adapter).robust_buffer_access(false);
        let v11: vk::PhysicalDeviceVulkan11Features<'_> = instance.features(adapter);
        let v12: vk::PhysicalDeviceVulkan12Features<'_> = instance.features(adapter);
        let v13: vk::PhysicalDeviceVulkan13Features<'_> = instance.features(adapter);
        let mut needs = Needs::vulkan(minor).core(|_| core).features(v11.protected_memory(false));
        needs =
            needs.features(v12.buffer_device_address_capture_replay(false).buffer_device_address_multi_device(false));
        if minor == 3 {
            needs = needs.features(v13.robust_image_access(false));
        }
        macro_rules! extension {
            ($name:ident, $features:ident) => {
                if adapter.has(vk::$name) {
                    let features = vk::$features { p_next: ptr::null_mut(), ..instance.features(adapter) };
                    needs = needs.extension(vk::$name).features(features);
                    features
                } else {
                    vk::$features::default()
                }
            };
        }
        let floats = extension!(EXT_SHADER_ATOMIC_FLOAT_NAME, PhysicalDeviceShaderAtomicFloatFeaturesEXT);
        let floats2 = extension!(EXT_SHADER_ATOMIC_FLOAT2_NAME, PhysicalDeviceShaderAtomicFloat2FeaturesEXT);
        let images = extension!(EXT_SHADER_IMAGE_ATOMIC_INT64_NAME, PhysicalDeviceShaderImageAtomicInt64FeaturesEXT);
        let matrices = extension!(KHR_COOPERATIVE_MATRIX_NAME, PhysicalDeviceCooperativeMatrixFeaturesKHR);
        let clock = extension!(KHR_SHADER_CLOCK_NAME, PhysicalDeviceShaderClockFeaturesKHR);
        let shared = extension!(
            KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_NAME,
            PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR
        );

        let capabilities = [
            (Capability::Geometry, core.geometry_shader),
            (Capability::Tessellation, core.tessellation_shader),
            (Capability::ImageCubeArray, core.image_cube_array),
            (Capability::SampledCubeArray, core.image_cube_array),
            (Capability::Float64, core.shader_float64),
            (Capability::Int64, core.shader_int64),
            (Capability::Int16, core.shader_int16),
            (Capability::StorageBuffer16BitAccess, v11.storage_buffer16_bit_access),
            (Capability::UniformAndStorageBuffer16BitAccess, v11.uniform_and_storage_buffer16_bit_access),
            (Capability::StoragePushConstant16, v11.storage_push_constant16),
            (Capability::StorageInputOutput16, v11.storage_input_output16),
            (Capability::VariablePointers, v11.variable_pointers),
            (Capability::VariablePointersStorageBuffer, v11.variable_pointers_storage_buffer),
            (Capability::DrawParameters, v11.shader_draw_parameters),
            (Capability::PhysicalStorageBufferAddresses, v12.buffer_device_address),
            (Capability::Float16, v12.shader_float16),
            (Capability::Int8, v12.shader_int8),
            (Capability::Int64Atomics, v12.shader_buffer_int64_atomics | v12.shader_shared_int64_atomics),
            (Capability::StorageBuffer8BitAccess, v12.storage_buffer8_bit_access),
            (Capability::UniformAndStorageBuffer8BitAccess, v12.uniform_and_storage_buffer8_bit_access),
            (Capability::StoragePushConstant8, v12.storage_push_constant8),
            (Capability::RuntimeDescriptorArray, v12.runtime_descriptor_array),
            (Capability::UniformBufferArrayNonUniformIndexing, v12.shader_uniform_buffer_array_non_uniform_indexing),
            (Capability::StorageBufferArrayNonUniformIndexing, v12.shader_storage_buffer_array_non_uniform_indexing),
            (Capability::SampledImageArrayNonUniformIndexing, v12.shader_sampled_image_array_non_uniform_indexing),
            (Capability::StorageImageArrayNonUniformIndexing, v12.shader_storage_image_array_non_uniform_indexing),
            (Capability::VulkanMemoryModel, v12.vulkan_memory_model),
            (Capability::DemoteToHelperInvocation, v13.shader_demote_to_helper_invocation),
            (Capability::DotProduct, v13.shader_integer_dot_product),
            (Capability::AtomicFloat32AddEXT, floats.shader_buffer_float32_atomic_add),
            (Capability::AtomicFloat64AddEXT, floats.shader_buffer_float64_atomic_add),
            (Capability::AtomicFloat32MinMaxEXT, floats2.shader_buffer_float32_atomic_min_max),
            (Capability::Int64ImageEXT, images.shader_image_int64_atomics),
            (Capability::CooperativeMatrixKHR, matrices.cooperative_matrix),
            (Capability::ShaderClockKHR, clock.shader_subgroup_clock),
            (Capability::WorkgroupMemoryExplicitLayoutKHR, shared.workgroup_memory_explicit_layout),
        ];
        let offer = Self {
            name: adapter.name.clone(),
            api: vk::make_api_version(0, 1, minor, 0),
            can_draw: adapter.can_draw,
            partial_binding: v12.descriptor_binding_partially_bound == vk::TRUE,
            lacking: capabilities.into_iter().filter(|it| it.1 == vk::FALSE).map(|it| it.0).collect(),
        };
        (offer, needs)
    }
}
