//! `image-bounds`.

use shadersan_tests::{Binding, Gpu, Image, Needs, Shader, Shape, Swapchain, check, pick, vk};

use crate::over;

fn chain(gpu: &Gpu) -> Image<'_> {
    gpu.image(Shape { mips: 3, ..Shape::flat(7, 2) }).filled(7)
}

fn robustness2(needs: Needs, features: vk::PhysicalDeviceRobustness2FeaturesEXT<'static>) -> Needs {
    needs.extension(vk::EXT_ROBUSTNESS2_NAME).features(features)
}

#[test]
fn a_fetch_needs_its_level_sample_layer_and_texel() {
    let report = check(|| {
        let gpu = Gpu::new();
        let (found, sampler, chain) = (gpu.buffer(&[9_u32; 10]), gpu.sampler(), chain(&gpu));
        let shapes = [
            Shape { view: vk::ImageViewType::TYPE_1D_ARRAY, layers: 2, ..Shape::flat(5, 1) },
            Shape { view: vk::ImageViewType::TYPE_3D, size: [2, 3, 4], ..Shape::flat(1, 1) },
            Shape { samples: 4, usage: vk::ImageUsageFlags::SAMPLED, ..Shape::flat(2, 2) },
        ];
        let [lines, volume, samples] = shapes.map(|shape| gpu.image(shape).filled(7));
        let bindings = [
            found.storage(),
            lines.combined(*sampler),
            chain.combined(*sampler),
            volume.sampled(),
            samples.combined(*sampler),
            Binding::sampler(*sampler),
        ];
        gpu.compute_program(&Shader::file("image-bounds/fetch.comp"), &bindings).dispatch(&over(), [1; 3]);
        assert_eq!(found.read::<u32>(), pick([0, 0, 0, 0, 0, 0, 0, 0, 7, 7], [7; 10]));
    });
    let Some(report) = report else { return };
    let message = |facts| report.finding(facts)["message"].as_str().unwrap();
    assert_eq!(message("level=1"), "load from `chain` at (2, 1), but level 1 has 3 x 1 texels");
    assert_eq!(message("index=3 bound=3"), "load from level 3 of `chain`, but the view has 3 levels");
    assert_eq!(message("resource=lines"), "load from `lines` at (4) in layer 2, but the view has 5 texels in 2 layers");
}

#[test]
fn storage_images_cubes_and_texel_buffers() {
    check(|| {
        let gpu = Needs::vulkan(2).core(|it| it.image_cube_array(true)).gpu();
        let (found, pool) = (gpu.buffer(&[9_u32; 5]), gpu.buffer(&[7_u32; 5]));
        let shapes = [
            Shape::flat(3, 2),
            Shape { view: vk::ImageViewType::CUBE, layers: 6, ..Shape::flat(2, 2) },
            Shape { view: vk::ImageViewType::CUBE_ARRAY, layers: 12, ..Shape::flat(2, 2) },
        ];
        let [plane, cube, cubes] = shapes.map(|shape| gpu.image(shape).filled(7));
        let view = pool.view(vk::Format::R32_UINT, 0, 16);
        let [texels, constants] = [vk::DescriptorType::STORAGE_TEXEL_BUFFER, vk::DescriptorType::UNIFORM_TEXEL_BUFFER]
            .map(|ty| Binding::texels(ty, *view));
        let bindings = [found.storage(), plane.storage(), cube.storage(), cubes.storage(), texels, constants];
        gpu.compute_program(&Shader::file("image-bounds/storage.comp"), &bindings).dispatch(&over(), [1; 3]);
        assert_eq!(found.read::<u32>(), [pick(0, 7); 5]);
        assert_eq!(pool.read::<u32>(), [7, 7, 7, pick(7, 1), 7]);
        assert_eq!(plane.read::<u32>(0), [7, 7, pick(7, 1), 7, 7, 7]);
        assert_eq!(cubes.read::<u32>(0).iter().sum::<u32>(), 48 * 7 + pick(0, 1));
    });
}

const STORE: &str = "
    layout(binding = 0) writeonly uniform FORMAT image;
    layout(push_constant) uniform Push { ivec2 at; };
    void main() { imageStore(image, at, TEXEL(1)); } // warning image-bounds count=2";

/// Stores to the last texel of a view, or else one past it along each axis.
fn store_to_corner(gpu: &Gpu, view: vk::ImageView, prefix: &str, [width, height]: [u32; 2]) {
    let shader = Shader::inline("corner.comp", &STORE.replace("FORMAT", &format!("{prefix}image2D")));
    let binding = Binding::image(vk::DescriptorType::STORAGE_IMAGE, view, vk::Sampler::null());
    let program = gpu.compute_program(&shader.define(&format!("TEXEL={prefix}vec4")), &[binding]);
    program.dispatch(&[width - pick(0, 1), height - 1], [1; 3]);
    program.dispatch(&[width - 1, height - pick(0, 1)], [1; 3]);
}

fn unformatted() -> Needs {
    Needs::vulkan(2).core(|it| it.shader_storage_image_write_without_format(true))
}

#[test]
fn a_view_has_the_extent_of_its_first_level() {
    let report = check(|| {
        let gpu = unformatted().gpu();
        let image = gpu.image(Shape { mips: 3, ..Shape::flat(21, 10) });
        let view = image.part(vk::ImageViewType::TYPE_2D, image.shape.whole().base_mip_level(2).level_count(1));
        store_to_corner(&gpu, *view, "u", [5, 2]);
    });
    let Some(report) = report else { return };
    assert_eq!(report.finding("count=2")["message"], "store to `image` at (5, 1), but the view has 5 x 2 texels");
}

#[test]
fn a_swapchain_gives_its_images_their_extent() {
    let report = check(|| {
        let gpu = Swapchain::needs(unformatted()).gpu();
        let (swapchain, fence) = (Swapchain::new(&gpu, [6, 3], vk::ImageUsageFlags::STORAGE), gpu.fence());
        let image = swapchain.acquire(vk::Semaphore::null(), *fence);
        gpu.wait(*fence);
        gpu.execute(|commands| swapchain.transition(commands, image, vk::ImageLayout::GENERAL));
        store_to_corner(&gpu, *swapchain.view(image), "", [6, 3]);
    });
    report.inspect(|report| _ = report.finding("index=6 bound=6"));
}

#[test]
fn what_robustness_defines_is_a_warning() {
    for second in [false, true] {
        check(|| {
            let mut shader = Shader::file("image-bounds/robust.comp");
            let mut needs =
                Needs::vulkan(3).features(vk::PhysicalDeviceVulkan13Features::default().robust_image_access(true));
            if second {
                let features = vk::PhysicalDeviceRobustness2FeaturesEXT::default().robust_image_access2(true);
                needs = robustness2(needs, features).core(|it| it.robust_buffer_access(true));
                shader = shader.define("SECOND");
            }
            let gpu = needs.gpu();
            let (found, pool, sampler, chain) =
                (gpu.buffer(&[9_u32; 3]), gpu.buffer(&[7_u32; 4]), gpu.sampler(), chain(&gpu));
            let view = pool.view(vk::Format::R32_UINT, 0, 16);
            let texels = Binding::texels(vk::DescriptorType::UNIFORM_TEXEL_BUFFER, *view);
            gpu.compute_program(&shader, &[found.storage(), chain.combined(*sampler), texels])
                .dispatch(&over(), [1; 3]);
            assert_eq!(found.read::<u32>()[..2], [pick(0, 7); 2]);
        });
    }
}

#[test]
fn only_a_descriptor_that_is_used_is_asked_for_its_extent() {
    check(|| {
        let features = vk::PhysicalDeviceVulkan12Features::default()
            .descriptor_binding_partially_bound(true)
            .shader_storage_image_array_non_uniform_indexing(true);
        let null = vk::PhysicalDeviceRobustness2FeaturesEXT::default().null_descriptor(true);
        let gpu = robustness2(Needs::vulkan(2).features(features), null).gpu();
        let found = gpu.buffer(&[9_u32; 4]);
        let [wide, narrow] = [3, 1].map(|width| gpu.image(Shape::flat(width, 1)).filled(7));
        let ty = vk::DescriptorType::STORAGE_IMAGE;
        let null = Binding::image(ty, vk::ImageView::null(), vk::Sampler::null());
        let bindings = [
            found.storage(),
            Binding::array([wide.storage(), narrow.storage(), null]),
            Binding::unwritten(ty, 1).flags(vk::DescriptorBindingFlags::PARTIALLY_BOUND),
        ];
        gpu.compute_program(&Shader::file("image-bounds/bindless.comp"), &bindings).dispatch(&over(), [1; 3]);
        assert_eq!(found.read::<u32>(), [7, pick(0, 7), 0, 0]);
    });
}

#[test]
fn an_index_that_is_uniform_but_not_provably_so_needs_no_mark() {
    let text = "
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer Found { uint found[]; };
        layout(binding = 1, r32ui) uniform uimage2D images[2];
        layout(binding = 2) uniform usampler2D textures[2];
        void main() {
            uint i = gl_LocalInvocationIndex, element = found[i];
            ivec2 at = ivec2(PICK(i, 0), 0);
            uint texel = imageLoad(images[element], at).x; // error image-bounds index=7 bound=7
            found[i] = texel + texelFetch(textures[element], at, 0).x; // error image-bounds index=7 bound=7
        }";
    check(|| {
        let needs = Needs::vulkan(2).core(|it| it.shader_storage_image_array_dynamic_indexing(true));
        let gpu = needs.core(|it| it.shader_sampled_image_array_dynamic_indexing(true)).gpu();
        let (found, sampler, image) = (gpu.buffer(&[1_u32; 8]), gpu.sampler(), gpu.image(Shape::flat(7, 1)).filled(7));
        let [images, textures] =
            [image.storage(), image.combined(*sampler)].map(|one| Binding::array([one.clone(), one]));
        let shader = Shader::inline("unmarked.comp", text).target("vulkan1.0");
        gpu.compute(&shader, &[found.storage(), images, textures], [1; 3]);
        assert_eq!(found.read::<u32>(), [14, 14, 14, 14, 14, 14, 14, pick(0, 14)]);
    });
}
