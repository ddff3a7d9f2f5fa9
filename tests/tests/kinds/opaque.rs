//! Storage buffers in a descriptor buffer, whose ranges only the shader can learn.

use shadersan_tests::{Binding, Needs, Shader, ash, check, pick, vk};

const SHADER: &str = "
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_shader_16bit_storage : require
layout(binding = 0) buffer Found { uint count; uvec3 found[]; };
layout(binding = 1) readonly buffer Halves { uint16_t halves[]; } sources[2];
void main() {
    uint over = PICK(1, 0) + gl_WorkGroupID.x;
    found[0].x = uint(sources[nonuniformEXT(over)].halves[3]); // error buffer-bounds index=3 bound=2
    found[0].y = uint(sources[nonuniformEXT(1 + over)].halves[1]); // error descriptor-index index=2 bound=2
    found[over].z = 5; // error buffer-bounds access=store index=1 bound=1
    count = 1;
}";

#[test]
fn a_range_is_measured_through_an_alias() {
    check(|| {
        let features = vk::PhysicalDeviceVulkan12Features::default()
            .buffer_device_address(true)
            .shader_storage_buffer_array_non_uniform_indexing(true);
        let gpu = Needs::vulkan(3)
            .extension(vk::EXT_DESCRIPTOR_BUFFER_NAME)
            .features(vk::PhysicalDeviceDescriptorBufferFeaturesEXT::default().descriptor_buffer(true))
            .features(vk::PhysicalDeviceVulkan11Features::default().storage_buffer16_bit_access(true))
            .features(features)
            .gpu();
        let extension = ash::ext::descriptor_buffer::Device::new(&gpu.instance, &gpu);
        let mut sizes = vk::PhysicalDeviceDescriptorBufferPropertiesEXT::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut sizes);
        unsafe { gpu.instance.get_physical_device_properties2(gpu.physical, &mut properties) };

        let ty = vk::DescriptorType::STORAGE_BUFFER;
        let set = gpu.set_layout(
            &[Binding::unwritten(ty, 1), Binding::unwritten(ty, 2)],
            vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT,
        );
        let usage = vk::BufferUsageFlags::RESOURCE_DESCRIPTOR_BUFFER_EXT | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        let descriptors = gpu.buffer_with(&[0_u8; 4096], usage);
        let (found, halves) = (gpu.addressed_buffer(&[9_u32; 12]), gpu.addressed_buffer(&[7_u16; 4]));
        // The first range ends with the last word of a `uvec3`, short of its stride.
        for (binding, element, buffer, range) in [(0, 0, &found, 28), (1, 0, &halves, 8), (1, 1, &halves, 4)] {
            let address = vk::DescriptorAddressInfoEXT::default().address(buffer.address()).range(range);
            let info =
                vk::DescriptorGetInfoEXT::default().ty(ty).data(vk::DescriptorDataEXT { p_storage_buffer: &address });
            let size = sizes.storage_buffer_descriptor_size;
            let at =
                unsafe { extension.get_descriptor_set_layout_binding_offset(*set, binding) } as usize + element * size;
            descriptors.map(|bytes| unsafe { extension.get_descriptor(&info, &mut bytes[at..][..size]) });
        }

        let layout = gpu.layout(&[*set], 0);
        let pipeline = gpu.stages(&[&Shader::inline("opaque.comp", SHADER)]).with_infos(|stages| {
            let info = vk::ComputePipelineCreateInfo::default().layout(*layout).stage(stages[0]);
            gpu.compute_pipeline_from(info.flags(vk::PipelineCreateFlags::DESCRIPTOR_BUFFER_EXT))
        });
        gpu.execute(|commands| unsafe {
            let point = vk::PipelineBindPoint::COMPUTE;
            let bound = vk::DescriptorBufferBindingInfoEXT::default().address(descriptors.address()).usage(usage);
            extension.cmd_bind_descriptor_buffers(commands, &[bound]);
            extension.cmd_set_descriptor_buffer_offsets(commands, point, *layout, 0, &[0], &[0]);
            gpu.cmd_bind_pipeline(commands, point, *pipeline);
            gpu.cmd_dispatch(commands, 1, 1, 1);
        });
        let [x, y, z] = pick([0, 0, 9], [7, 7, 5]);
        assert_eq!(found.read::<u32>(), [1, 9, 9, 9, x, y, z, 9, 9, 9, 9, 9]);
    });
}
