//! Shader objects and their binaries.

use std::slice::from_ref;

use shadersan_tests::ash::ext;
use shadersan_tests::{Gpu, Needs, Owned, Program, Run, Shader, Shape, vk};

use crate::fixtures::{COMPUTE, GRAPHICS, OVERRUN, OVERRUN_FACTS, Points, Poke, finds, hand_over, handed_over, poke};

pub(crate) const PUSH: vk::PushConstantRange =
    vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size: Program::PUSH_BYTES };

pub(crate) fn needs() -> Needs {
    Needs::vulkan(3)
        .extension(ext::shader_object::NAME)
        .features(vk::PhysicalDeviceShaderObjectFeaturesEXT::default().shader_object(true))
        .features(vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true))
}

fn device() -> (Gpu, ext::shader_object::Device) {
    let gpu = needs().gpu();
    let objects = ext::shader_object::Device::new(&gpu.instance, &gpu);
    (gpu, objects)
}

pub(crate) fn own(objects: &ext::shader_object::Device, shader: vk::ShaderEXT) -> Owned<'_, vk::ShaderEXT> {
    Owned::new(shader, |shader| unsafe { objects.destroy_shader(shader, None) })
}

pub(crate) fn describe<'a>(
    stage: vk::ShaderStageFlags,
    words: &'a [u32],
    set: &'a vk::DescriptorSetLayout,
) -> vk::ShaderCreateInfoEXT<'a> {
    let info = vk::ShaderCreateInfoEXT::default().stage(stage).name(c"main").code_type(vk::ShaderCodeTypeEXT::SPIRV);
    info.code(bytemuck::cast_slice(words)).set_layouts(from_ref(set)).push_constant_ranges(&[PUSH])
}

/// Runs `poke.comp` as a program would that keeps binaries: from one if it is accepted, and else from SPIR-V.
fn through_binary(binary: &[u8], indices: &[u32]) {
    let ((gpu, objects), source) = (device(), Poke::shader());
    let data = gpu.buffer(&[0_u32; 8]);
    let set = gpu.set(&[data.storage().range(0, 16)]);
    let layout = gpu.layout(&[*set.layout], PUSH.size);
    let info = describe(vk::ShaderStageFlags::COMPUTE, source.words(), &set.layout);

    let aligned: Vec<u128> = bytemuck::pod_collect_to_vec(binary);
    let saved = info.code_type(vk::ShaderCodeTypeEXT::BINARY).code(&bytemuck::cast_slice(&aligned)[..binary.len()]);
    let create = |info| unsafe { objects.create_shaders(&[info], None) }.ok();
    let restored = (!binary.is_empty()).then_some(saved).and_then(create);
    let shader = own(&objects, restored.or_else(|| create(info)).unwrap()[0]);
    gpu.execute(|commands| {
        unsafe { objects.cmd_bind_shaders(commands, &[vk::ShaderStageFlags::COMPUTE], &[*shader]) };
        unsafe { gpu.cmd_bind_descriptor_sets(commands, COMPUTE, *layout, 0, &[set.handle], &[]) };
        poke(&gpu, commands, *layout, indices);
    });
    assert_eq!(data.read::<u32>(), OVERRUN);
    hand_over(&unsafe { objects.get_shader_binary_data(*shader) }.unwrap());
}

#[test]
fn a_binary_carries_no_shader_between_bare_and_checked_runs() {
    let Some(bare) = Run::new().bare().report(|| through_binary(&[], &[3])) else { return };
    let checked = finds(OVERRUN_FACTS, || through_binary(&handed_over(&bare), &[3, 4])).unwrap();
    finds(OVERRUN_FACTS, || through_binary(&handed_over(&checked), &[3, 4]));
    Run::new().bare().report(|| through_binary(&handed_over(&checked), &[3])).unwrap().assert_finished();
}

pub(crate) const STAGES: [vk::ShaderStageFlags; 2] = [vk::ShaderStageFlags::VERTEX, vk::ShaderStageFlags::FRAGMENT];

pub(crate) fn create_both(
    objects: &ext::shader_object::Device,
    [vertex, fragment]: [&Shader; 2],
    set: &vk::DescriptorSetLayout,
    flags: vk::ShaderCreateFlagsEXT,
) -> Vec<vk::ShaderEXT> {
    let infos =
        [describe(STAGES[0], vertex.words(), set).next_stage(STAGES[1]), describe(STAGES[1], fragment.words(), set)];
    unsafe { objects.create_shaders(&infos.map(|info| info.flags(flags)), None) }.unwrap()
}

pub(crate) unsafe fn set_all_state(
    objects: &ext::shader_object::Device,
    commands: vk::CommandBuffer,
    viewport: vk::Viewport,
    area: vk::Rect2D,
) {
    unsafe {
        objects.cmd_set_viewport_with_count(commands, &[viewport]);
        objects.cmd_set_scissor_with_count(commands, &[area]);
        objects.cmd_set_vertex_input(commands, &[], &[]);
        objects.cmd_set_primitive_topology(commands, vk::PrimitiveTopology::POINT_LIST);
        objects.cmd_set_primitive_restart_enable(commands, false);
        objects.cmd_set_rasterizer_discard_enable(commands, false);
        objects.cmd_set_rasterization_samples(commands, vk::SampleCountFlags::TYPE_1);
        objects.cmd_set_sample_mask(commands, vk::SampleCountFlags::TYPE_1, &[1]);
        objects.cmd_set_alpha_to_coverage_enable(commands, false);
        objects.cmd_set_polygon_mode(commands, vk::PolygonMode::FILL);
        objects.cmd_set_cull_mode(commands, vk::CullModeFlags::NONE);
        objects.cmd_set_front_face(commands, vk::FrontFace::CLOCKWISE);
        objects.cmd_set_depth_test_enable(commands, false);
        objects.cmd_set_depth_write_enable(commands, false);
        objects.cmd_set_depth_bias_enable(commands, false);
        objects.cmd_set_stencil_test_enable(commands, false);
        objects.cmd_set_color_blend_enable(commands, 0, &[vk::FALSE]);
        objects.cmd_set_color_write_mask(commands, 0, &[vk::ColorComponentFlags::RGBA]);
    }
}

#[test]
fn graphics_stages_linked_and_apart() {
    finds("index=4 count=2 command=vkCmdDraw", || {
        let ((gpu, objects), [vertex, fragment]) = (device(), Points::shaders());
        let (data, target) = (gpu.buffer(&[1_u32, 2, 3, 4]), gpu.target(Shape::flat(1, 1)));
        let set = gpu.set(&[data.storage()]);
        let layout = gpu.layout(&[*set.layout], PUSH.size);
        for flags in [vk::ShaderCreateFlagsEXT::LINK_STAGE, Default::default()] {
            let handles = create_both(&objects, [&vertex, &fragment], &set.layout, flags);
            let _shaders: Vec<_> = handles.iter().map(|&shader| own(&objects, shader)).collect();
            gpu.execute(|commands| unsafe {
                crate::recording::begin_rendering(&gpu, commands, &target, Default::default(), false);
                set_all_state(&objects, commands, target.viewport(), target.area);
                objects.cmd_bind_shaders(commands, &STAGES, &handles);
                gpu.cmd_bind_descriptor_sets(commands, GRAPHICS, *layout, 0, &[set.handle], &[]);
                [4, 3].into_iter().for_each(|instance| gpu.cmd_draw(commands, 1, 1, 0, instance));
                gpu.cmd_end_rendering(commands);
            });
            assert_eq!(target.color.read::<u32>(0), [4]);
        }
    });
}

#[test]
fn the_first_null_handle_is_that_of_the_refused_binary() {
    Run::new().check(|| {
        let ((gpu, objects), source) = (device(), Poke::shader().define("CLEAN"));
        let data = gpu.buffer(&[0_u32]);
        let set = gpu.set(&[data.storage()]);
        let info = describe(vk::ShaderStageFlags::COMPUTE, source.words(), &set.layout);
        let (infos, mut out) = ([info, info.code_type(vk::ShaderCodeTypeEXT::BINARY)], [vk::ShaderEXT::null(); 2]);
        let create = objects.fp().create_shaders_ext;
        let result = unsafe { create(gpu.handle(), 2, infos.as_ptr(), std::ptr::null(), out.as_mut_ptr()) };
        let is_null = out.map(|shader| *own(&objects, shader) == vk::ShaderEXT::null());
        assert_eq!((result, is_null), (vk::Result::INCOMPATIBLE_SHADER_BINARY_EXT, [false, true]));
    });
}
