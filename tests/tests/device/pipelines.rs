//! The ways to make a pipeline.

use shadersan_tests::ash::{self, ext, khr};
use shadersan_tests::{Gpu, Needs, Owned, Run, Shader, check, pick, vk};

use crate::fixtures::{COMPUTE, GRAPHICS, OVERRUN, OVERRUN_FACTS, Points, Poke, finds, hand_over, handed_over, poke};

pub(crate) fn maintenance5() -> Needs {
    let features = vk::PhysicalDeviceMaintenance5FeaturesKHR::default().maintenance5(true);
    Needs::vulkan(3).extension(khr::maintenance5::NAME).features(features)
}

#[test]
fn an_inline_module() {
    finds(OVERRUN_FACTS, || {
        let (gpu, shader) = (maintenance5().gpu(), Poke::shader());
        let mut module = vk::ShaderModuleCreateInfo::default().code(shader.words());
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).name(c"main");
        let info = vk::ComputePipelineCreateInfo::default().stage(stage.push_next(&mut module));
        Poke::made_by(&gpu, |layout| gpu.compute_pipeline_from(info.layout(layout))).overrun();
    });
}

#[test]
fn two_entry_points_of_one_module_in_one_call() {
    check(|| {
        let gpu = Gpu::new();
        let data = gpu.buffer(&[0_u32; 4]);
        let set = gpu.set(&[data.storage()]);
        let layout = gpu.layout(&[*set.layout], 0);
        let shader = Shader::file("host/entry-points.comp.spvasm");
        let pipelines = gpu.stages(&[&shader]).with_infos(|stages| {
            let info = |name| vk::ComputePipelineCreateInfo::default().layout(*layout).stage(stages[0].name(name));
            unsafe { gpu.create_compute_pipelines(vk::PipelineCache::null(), &[info(c"good"), info(c"bad")], None) }
        });
        for pipeline in pipelines.unwrap().into_iter().map(|it| gpu.own(it, ash::Device::destroy_pipeline)) {
            gpu.execute(|commands| unsafe {
                gpu.cmd_bind_pipeline(commands, COMPUTE, *pipeline);
                gpu.cmd_bind_descriptor_sets(commands, COMPUTE, *layout, 0, &[set.handle], &[]);
                gpu.cmd_dispatch(commands, 1, 1, 1);
            });
        }
        assert_eq!(data.read::<u32>(), [1, pick(0, 1), 0, 0]);
    });
}

#[test]
fn a_pipeline_outlives_its_layouts() {
    finds(OVERRUN_FACTS, || {
        let gpu = Needs::vulkan(3).features(vk::PhysicalDeviceVulkan13Features::default().maintenance4(true)).gpu();
        let poke = Poke::made_by(&gpu, |_| {
            let binding = shadersan_tests::Binding::unwritten(vk::DescriptorType::STORAGE_BUFFER, 1);
            let set_layout = gpu.set_layout(&[binding], Default::default());
            gpu.compute_pipeline(*gpu.layout(&[*set_layout], shadersan_tests::Program::PUSH_BYTES), &Poke::shader())
        });
        poke.overrun();
    });
}

#[test]
fn pipelines_made_on_eight_threads_at_once() {
    finds("index=4 count=8", || {
        let (gpu, shader) = (Gpu::new(), Poke::shader());
        std::thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(|| Poke::of(&gpu, &shader).overrun())));
    });
}

/// Runs `poke.comp` from a cache that starts with `contents`, and hands the cache over.
fn through_cache(contents: &[u8], indices: &[u32]) {
    let gpu = Gpu::new();
    let cache =
        unsafe { gpu.create_pipeline_cache(&vk::PipelineCacheCreateInfo::default().initial_data(contents), None) };
    let cache = gpu.own(cache.unwrap(), ash::Device::destroy_pipeline_cache);
    let poke = Poke::made_by(&gpu, |layout| {
        gpu.stages(&[&Poke::shader()]).with_infos(|stages| {
            let info = vk::ComputePipelineCreateInfo::default().layout(layout).stage(stages[0]);
            gpu.own(
                unsafe { gpu.create_compute_pipelines(*cache, &[info], None) }.unwrap()[0],
                ash::Device::destroy_pipeline,
            )
        })
    });
    poke.run(indices);
    assert_eq!(poke.data.read::<u32>(), OVERRUN);
    hand_over(&unsafe { gpu.get_pipeline_cache_data(*cache) }.unwrap());
}

#[test]
fn a_cache_carries_no_shader_between_bare_and_checked_runs() {
    let Some(bare) = Run::new().bare().report(|| through_cache(&[], &[3])) else { return };
    let checked = finds(OVERRUN_FACTS, || through_cache(&handed_over(&bare), &[3, 4])).unwrap();
    Run::new().bare().report(|| through_cache(&handed_over(&checked), &[3])).unwrap().assert_finished();
}

pub(crate) fn libraries() -> Needs {
    let features = vk::PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT::default().graphics_pipeline_library(true);
    let needs = Needs::vulkan(2).extension(khr::pipeline_library::NAME).extension(ext::graphics_pipeline_library::NAME);
    needs.features(features)
}

/// Makes each of the four parts of a pipeline as a library, and links them. The layouts are those of the
/// vertex shader, the fragment shader and the whole.
pub(crate) fn link<'g>(
    gpu: &'g Gpu,
    whole: vk::GraphicsPipelineCreateInfo<'_>,
    layouts: [vk::PipelineLayout; 3],
    flags: vk::PipelineCreateFlags,
) -> Owned<'g, vk::Pipeline> {
    use vk::{GraphicsPipelineLibraryFlagsEXT as Part, PipelineCreateFlags as Flags};
    let stages = unsafe { std::slice::from_raw_parts(whole.p_stages, 2) };
    let parts = [
        (Part::VERTEX_INPUT_INTERFACE, &stages[..0], vk::PipelineLayout::null()),
        (Part::PRE_RASTERIZATION_SHADERS, &stages[..1], layouts[0]),
        (Part::FRAGMENT_SHADER, &stages[1..], layouts[1]),
        (Part::FRAGMENT_OUTPUT_INTERFACE, &stages[..0], vk::PipelineLayout::null()),
    ];
    let libraries = parts.map(|(part, stages, layout)| {
        let mut part = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(part);
        let info = whole.flags(Flags::LIBRARY_KHR | Flags::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT);
        gpu.graphics_pipeline_from(info.stages(stages).layout(layout).push_next(&mut part))
    });
    let handles = libraries.each_ref().map(|library| **library);
    let mut linked = vk::PipelineLibraryCreateInfoKHR::default().libraries(&handles);
    gpu.graphics_pipeline_from(
        vk::GraphicsPipelineCreateInfo::default().flags(flags).layout(layouts[2]).push_next(&mut linked),
    )
    .keeping(libraries)
}

#[test]
fn graphics_libraries_with_and_without_optimization() {
    finds("index=4 count=2", || {
        let gpu = libraries().gpu();
        for flags in [Default::default(), vk::PipelineCreateFlags::LINK_TIME_OPTIMIZATION_EXT] {
            let points = Points::made_by(&gpu, |graphics, target, layout| {
                graphics.with_info(target, layout, |info| link(&gpu, info, [layout; 3], flags))
            });
            points.overrun(&gpu);
        }
    });
}

/// Each shader's library knows only its own set.
#[test]
fn graphics_libraries_with_independent_sets() {
    let text = "layout(set = 1, binding = 0) readonly buffer More { uint more[]; };
        layout(location = 0) flat in uint value;
        layout(location = 0) out uint color;
        void main() {
            color = 1 + more[value]; // error buffer-bounds set=1 index=4 bound=2
        }";
    Run::new().check(|| {
        let gpu = libraries().gpu();
        let (data, more) = (gpu.buffer(&[1_u32, 2, 3, 4]), gpu.buffer(&[10_u32, 20]));
        let sets = [(&data, vk::ShaderStageFlags::VERTEX), (&more, vk::ShaderStageFlags::FRAGMENT)]
            .map(|(buffer, stage)| gpu.set(&[buffer.storage().stages(stage)]));
        let ([first, second], none) = (sets.each_ref().map(|set| *set.layout), vk::DescriptorSetLayout::null());
        let layouts = [[first, none], [none, second], [first, second]].map(|sets| {
            let info =
                vk::PipelineLayoutCreateInfo::default().flags(vk::PipelineLayoutCreateFlags::INDEPENDENT_SETS_EXT);
            gpu.layout_from(&info.set_layouts(&sets))
        });
        let target = gpu.target(shadersan_tests::Shape::flat(1, 1));
        let shaders = [&Shader::file("host/poke.vert"), &Shader::inline("more.frag", text)];
        let pipeline = Points::graphics(&shaders).with_info(&target, *layouts[2], |info| {
            link(&gpu, info, layouts.each_ref().map(|layout| **layout), Default::default())
        });
        target.render(|commands| unsafe {
            gpu.cmd_bind_pipeline(commands, GRAPHICS, *pipeline);
            gpu.cmd_bind_descriptor_sets(
                commands,
                GRAPHICS,
                *layouts[2],
                0,
                &sets.each_ref().map(|set| set.handle),
                &[],
            );
            gpu.cmd_draw(commands, 1, 2, 0, 3);
        });
        assert_eq!(target.color.read::<u32>(0), [11]);
    });
}

#[test]
fn binding_a_pipeline_with_no_checks_between_two_that_have_them() {
    finds("index=4 count=2", || {
        let gpu = Gpu::new();
        let checked = Poke::new(&gpu);
        let empty = gpu.compute_pipeline(*checked.program.layout, &Shader::inline("empty.comp", "void main() {}"));
        gpu.execute(|commands| {
            for pipeline in [*checked.program.pipeline, *empty, *checked.program.pipeline] {
                checked.program.bind(commands);
                unsafe { gpu.cmd_bind_pipeline(commands, COMPUTE, pipeline) };
                poke(&gpu, commands, *checked.program.layout, &[4]);
            }
        });
    });
}

/// With rasterization off, the pointers to the later stages' state may be anything.
#[test]
fn state_that_a_pipeline_ignores_is_not_read() {
    Run::new().unvalidated().check(|| {
        let gpu = Gpu::new();
        let points = Points::made_by(&gpu, |graphics, target, layout| {
            let discarding =
                vk::PipelineRasterizationStateCreateInfo::default().rasterizer_discard_enable(true).line_width(1.0);
            graphics.with_info(target, layout, |info| {
                let info = vk::GraphicsPipelineCreateInfo {
                    stage_count: 1,
                    p_multisample_state: std::ptr::dangling(),
                    p_depth_stencil_state: std::ptr::dangling(),
                    p_color_blend_state: std::ptr::dangling(),
                    ..info.rasterization_state(&discarding)
                };
                gpu.graphics_pipeline_from(info)
            })
        });
        points.target.render(|commands| points.record(&gpu, commands, &[4]));
    });
}
