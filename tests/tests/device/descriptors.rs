//! `descriptor-index`.

use shadersan_tests::{Binding, Gpu, Needs, Shader, Shape, check, pick, vk};

use crate::fixtures::seen;

/// A device with every kind of descriptor indexing that these tests use.
pub(crate) fn indexing() -> Gpu {
    let features = vk::PhysicalDeviceVulkan12Features::default()
        .runtime_descriptor_array(true)
        .descriptor_binding_partially_bound(true)
        .descriptor_binding_variable_descriptor_count(true)
        .descriptor_binding_storage_buffer_update_after_bind(true)
        .descriptor_binding_update_unused_while_pending(true)
        .shader_storage_buffer_array_non_uniform_indexing(true)
        .shader_sampled_image_array_non_uniform_indexing(true)
        .shader_uniform_texel_buffer_array_dynamic_indexing(true);
    let core = |it: vk::PhysicalDeviceFeatures| {
        it.shader_storage_buffer_array_dynamic_indexing(true)
            .shader_uniform_buffer_array_dynamic_indexing(true)
            .shader_sampled_image_array_dynamic_indexing(true)
            .shader_storage_image_array_dynamic_indexing(true)
    };
    Needs::vulkan(2).core(core).features(features).gpu()
}

/// The unsized array has two descriptors: all of its layout's, or two of a variable count.
#[test]
fn arrays_of_buffers() {
    for (count, flags) in [(2, Default::default()), (8, vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT)] {
        check(|| {
            let gpu = indexing();
            let (long, short) = (gpu.buffer(&[1_u32, 2]), gpu.buffer(&[3_u32]));
            let both = Binding::array([long.storage(), short.storage()]);
            let bindings =
                [both.clone(), Binding::array([long.uniform(), short.uniform()]), both.count(count).flags(flags)];
            let seen = seen(&gpu, &Shader::file("descriptor-index/buffers.comp"), &bindings);
            assert_eq!(seen, pick([0; 7], [3, 3, 3, 1, 2, 1, 3]));
            assert_eq!([long.read::<u32>(), short.read()].concat(), pick([1, 2, 3], [9, 2, 13]));
        });
    }
}

#[test]
fn arrays_of_images_samplers_and_texel_buffers() {
    check(|| {
        let gpu = indexing();
        let (images, sampler) = ([1, 2].map(|value| gpu.image(Shape::flat(1, 1)).filled(value)), gpu.sampler());
        let buffers = [1_u32, 2].map(|value| gpu.buffer(&[value]));
        let views = buffers.each_ref().map(|buffer| buffer.view(vk::Format::R32_UINT, 0, 4));
        let bindings = [
            Binding::array(images.iter().map(|image| image.combined(*sampler))),
            Binding::array(images.iter().map(|image| image.sampled())),
            Binding::array([*sampler; 2].map(Binding::sampler)),
            Binding::array(images.iter().map(|image| image.storage())),
            Binding::array(views.iter().map(|view| Binding::texels(vk::DescriptorType::UNIFORM_TEXEL_BUFFER, **view))),
        ];
        let seen = seen(&gpu, &Shader::file("descriptor-index/images.comp"), &bindings);
        assert_eq!(seen, pick([0; 8], [2, 2, 2, 1, 2, 2, 2, 2]));
        assert_eq!(images.each_ref().map(|image| image.read::<u32>(0)[0]), pick([1, 2], [9, 12]));
    });
}

#[test]
fn a_bad_index_leaves_the_derivatives_of_its_neighbours_alone() {
    check(|| {
        let gpu = indexing();
        let (image, sampler) = (gpu.image(Shape { mips: 2, ..Shape::flat(2, 2) }).filled(1), gpu.sampler());
        image.write(1, &[2_u32]);
        let shaders = ["stages/cover.vert", "descriptor-index/derivatives.frag"].map(Shader::file);
        let pixels = gpu.draw(&shaders.each_ref(), &[Binding::array(vec![image.combined(*sampler); 2])], 3);
        assert_eq!(pixels, pick([2, 0, 2, 0], [2; 4]));
    });
}

/// Nothing may stand in for the bad index that was not written itself.
#[test]
fn element_0_may_be_unwritten() {
    let text = "layout(push_constant) uniform Push { uint past; };
        layout(binding = 0) buffer Seen { uint seen[]; };
        layout(binding = 1) buffer Data { uint word; } buffers[2];
        layout(binding = 2) uniform usampler2D textures[2];
        void main() {
            seen[0] = buffers[1 + past].word; // error descriptor-index index=2 bound=2
            seen[1] = textureLod(textures[1 + past], vec2(0), 0).x; // error descriptor-index index=2 bound=2
        }";
    check(|| {
        let gpu = indexing();
        let (seen, word) = (gpu.buffer(&[9_u32; 2]), gpu.buffer(&[5_u32]));
        let (image, sampler) = (gpu.image(Shape::flat(1, 1)).filled(6), gpu.sampler());
        let [buffers, textures] = [vk::DescriptorType::STORAGE_BUFFER, vk::DescriptorType::COMBINED_IMAGE_SAMPLER]
            .map(|ty| Binding::unwritten(ty, 2).flags(vk::DescriptorBindingFlags::PARTIALLY_BOUND));
        let program = gpu.compute_program(&Shader::inline("sparse.comp", text), &[seen.storage(), buffers, textures]);
        program.set.write(1, 1, &word.storage());
        program.set.write(2, 1, &image.combined(*sampler));
        program.dispatch(&[crate::fixtures::past()], [1, 1, 1]);
        assert_eq!(seen.read::<u32>(), pick([0, 0], [5, 6]));
    });
}
