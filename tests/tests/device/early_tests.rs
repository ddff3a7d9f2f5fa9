//! Early depth tests. A near instance is drawn and then a far one, which loads out of range if it runs on short data.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use shadersan_instrument::{Module, alpha_may_cut_coverage};
use shadersan_tests::ash::{self, ext};
use shadersan_tests::{Gpu, Graphics, Needs, Owned, Run, Shader, Shape, Target, vk};

use crate::fixtures::GRAPHICS;
use crate::generated::{self, Runs, with_generated_commands};
use crate::pipelines::{libraries, link, maintenance5};
use crate::shader_objects::{self, PUSH, STAGES, create_both, own, set_all_state};
use crate::stand_in;

fn target(gpu: &Gpu) -> Target<'_> {
    gpu.target(Shape { format: vk::Format::R8G8B8A8_UNORM, ..Shape::flat(1, 1) })
}

fn red(target: &Target<'_>) -> u8 {
    target.color.read::<[u8; 4]>(0)[0][0]
}

/// Its near instance has an alpha of 0.
fn transparent() -> Shader {
    Shader::file("stages/depth.frag").define("ALPHA")
}

/// Draws with the pipeline that `make` builds, once `prepare` has followed its binding, and gives the pixel.
fn near_then_far<'g>(
    gpu: &'g Gpu,
    (fragment, data): (&Shader, &[u32]),
    make: impl FnOnce(vk::GraphicsPipelineCreateInfo<'_>) -> Owned<'g, vk::Pipeline>,
    prepare: impl FnOnce(vk::CommandBuffer),
) -> u8 {
    let (data, target, shaders) = (gpu.buffer(data), target(gpu), [&Shader::file("stages/depth.vert"), fragment]);
    let graphics = Graphics { depth_test: true, ..Graphics::new(&shaders) };
    let program = gpu.program(GRAPHICS, &[data.storage()], |layout| graphics.with_info(&target, layout, make));
    target.render(|commands| {
        program.bind(commands);
        prepare(commands);
        unsafe { gpu.cmd_draw(commands, 3, 2, 0, 0) };
    });
    red(&target)
}

fn multisample(alpha_to_coverage: bool) -> vk::PipelineMultisampleStateCreateInfo<'static> {
    let state = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    state.alpha_to_coverage_enable(alpha_to_coverage)
}

/// With a pipeline that has no dynamic state.
fn fixed(gpu: &Gpu, fragment: &Shader, data: &[u32], alpha_to_coverage: bool) -> u8 {
    let state = multisample(alpha_to_coverage);
    near_then_far(gpu, (fragment, data), |info| gpu.graphics_pipeline_from(info.multisample_state(&state)), |_| ())
}

/// The far instance would load out of range, if it ran.
#[test]
fn hidden_fragments_do_not_run() {
    Run::new().check(|| assert_eq!(fixed(&Gpu::new(), &Shader::file("stages/depth.frag"), &[10], false), 10));
}

#[test]
fn tests_stay_late_where_the_shader_decides_coverage_or_depth() {
    Run::new().check(|| {
        let gpu = Gpu::new();
        for name in ["DISCARD", "MASK", "ALPHA", "DEPTH"] {
            let fragment = Shader::file("stages/depth.frag").define(name);
            assert_eq!(fixed(&gpu, &fragment, &[10, 20], name == "ALPHA"), 20, "{name}");
        }
    });
}

#[test]
fn hidden_fragments_keep_their_own_side_effects() {
    let text = "layout(binding = 0) buffer Counts { uint counts[]; };
        layout(location = 0) flat in uint instance;
        layout(location = 0) out uint color;
        void main() { color = atomicAdd(counts[instance], 1); }";
    Run::new().check(|| {
        let gpu = Needs::vulkan(2).core(|it| it.fragment_stores_and_atomics(true)).gpu();
        let (counts, target) = (gpu.buffer(&[0_u32; 2]), gpu.target(Shape::flat(1, 1)));
        let shaders = [&Shader::file("stages/depth.vert"), &Shader::inline("count.frag", text)];
        let program = target.program(&Graphics { depth_test: true, ..Graphics::new(&shaders) }, &[counts.storage()]);
        target.render(|commands| {
            program.bind(commands);
            unsafe { gpu.cmd_draw(commands, 3, 2, 0, 0) };
        });
        assert_eq!(counts.read::<u32>(), [1, 1]);
    });
}

fn dynamic_coverage() -> vk::PipelineDynamicStateCreateInfo<'static> {
    vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&[vk::DynamicState::ALPHA_TO_COVERAGE_ENABLE_EXT])
}

fn with_dynamic_coverage(needs: Needs) -> Gpu {
    let features = vk::PhysicalDeviceExtendedDynamicState3FeaturesEXT::default();
    let features = features.extended_dynamic_state3_alpha_to_coverage_enable(true);
    needs.extension(ext::extended_dynamic_state3::NAME).features(features).gpu()
}

/// Asserts that hidden fragments run just when alpha to coverage is on, in the pipeline that `make` builds.
fn follows_dynamic_coverage<'g>(
    gpu: &'g Gpu,
    make: impl Fn(vk::GraphicsPipelineCreateInfo<'_>) -> Owned<'g, vk::Pipeline>,
) {
    let states = ext::extended_dynamic_state3::Device::new(&gpu.instance, gpu);
    let dynamic = dynamic_coverage();
    let draw = |data, settings: &[bool]| {
        let set = |commands| {
            for (at, &is_on) in settings.iter().enumerate() {
                // A draw of nothing makes the earlier setting count.
                (0..at).for_each(|_| unsafe { gpu.cmd_draw(commands, 3, 0, 0, 0) });
                unsafe { states.cmd_set_alpha_to_coverage_enable(commands, is_on) };
            }
        };
        near_then_far(gpu, (&transparent(), data), |info| make(info.dynamic_state(&dynamic)), set)
    };
    assert_eq!([draw(&[10], &[false]), draw(&[10], &[true, false]), draw(&[10, 20], &[false, true])], [10, 10, 20]);
}

#[test]
fn a_pipeline_follows_dynamic_alpha_to_coverage() {
    Run::new().check(|| {
        let gpu = with_dynamic_coverage(Needs::vulkan(2));
        follows_dynamic_coverage(&gpu, |info| gpu.graphics_pipeline_from(info));
    });
}

#[test]
fn so_does_one_that_names_its_base_by_an_index() {
    Run::new().check(|| {
        let gpu = with_dynamic_coverage(Needs::vulkan(2));
        follows_dynamic_coverage(&gpu, |info| {
            let derived = info.flags(vk::PipelineCreateFlags::DERIVATIVE).base_pipeline_index(0);
            let infos = [info.flags(vk::PipelineCreateFlags::ALLOW_DERIVATIVES), derived];
            let made = unsafe { gpu.create_graphics_pipelines(vk::PipelineCache::null(), &infos, None) }.unwrap();
            let [base, derived] = [0, 1].map(|at| gpu.own(made[at], ash::Device::destroy_pipeline));
            derived.keeping(base)
        });
    });
}

#[test]
fn a_fragment_library_follows_the_output_that_it_is_linked_with() {
    Run::new().check(|| {
        let gpu = with_dynamic_coverage(libraries());
        let linked = |info: vk::GraphicsPipelineCreateInfo<'_>| link(&gpu, info, [info.layout; 3], Default::default());
        follows_dynamic_coverage(&gpu, linked);
        for (is_on, data) in [(false, &[10][..]), (true, &[10, 20])] {
            let state = multisample(is_on);
            let pixel = near_then_far(&gpu, (&transparent(), data), |it| linked(it.multisample_state(&state)), |_| ());
            assert_eq!(pixel, if is_on { 20 } else { 10 });
        }
    });
}

/// No pipeline may be bound while it is active, which the validation layer would say.
#[test]
fn a_pipeline_with_transform_feedback_is_never_swapped() {
    let text = "layout(location = 0, xfb_buffer = 0, xfb_offset = 0) flat out uint instance;
        void main() { gl_Position = vec4(0); instance = gl_InstanceIndex; }";
    Run::new().check(|| {
        let features = vk::PhysicalDeviceTransformFeedbackFeaturesEXT::default().transform_feedback(true);
        let gpu = with_dynamic_coverage(Needs::vulkan(2).extension(ext::transform_feedback::NAME).features(features));
        let states = ext::extended_dynamic_state3::Device::new(&gpu.instance, &gpu);
        let feedback = ext::transform_feedback::Device::new(&gpu.instance, &gpu).fp().clone();
        let captured = gpu.buffer_with(&[0_u32; 3], vk::BufferUsageFlags::TRANSFORM_FEEDBACK_BUFFER_EXT);
        let data = gpu.buffer(&[0_u32; 3]);
        let (target, shaders) = (target(&gpu), [&Shader::inline("capture.vert", text), &transparent()]);
        let program = gpu.program(GRAPHICS, &[data.storage()], |layout| {
            let make = |info: vk::GraphicsPipelineCreateInfo<'_>| {
                gpu.graphics_pipeline_from(info.dynamic_state(&dynamic_coverage()))
            };
            Graphics::new(&shaders).with_info(&target, layout, make)
        });
        target.render(|commands| unsafe {
            program.bind(commands);
            (feedback.cmd_bind_transform_feedback_buffers_ext)(commands, 0, 1, &*captured.handle, &0, &captured.size);
            (feedback.cmd_begin_transform_feedback_ext)(commands, 0, 0, std::ptr::null(), std::ptr::null());
            states.cmd_set_alpha_to_coverage_enable(commands, true);
            gpu.cmd_draw(commands, 3, 1, 0, 2);
            (feedback.cmd_end_transform_feedback_ext)(commands, 0, 0, std::ptr::null(), std::ptr::null());
        });
        assert_eq!(captured.read::<u32>(), [2; 3]);
    });
}

#[test]
fn a_twin_is_compiled_only_where_it_can_matter() {
    static COMPILED: AtomicU32 = AtomicU32::new(0);
    extern "system" fn count(device: u64, cache: u64, count: u32, infos: u64, callbacks: u64, out: u64) -> vk::Result {
        COMPILED.fetch_add(count, Relaxed);
        let create: extern "system" fn(u64, u64, u32, u64, u64, u64) -> vk::Result =
            stand_in::real(c"vkCreateGraphicsPipelines");
        create(device, cache, count, infos, callbacks, out)
    }
    stand_in::run(&[(c"vkCreateGraphicsPipelines", count as _)], || {
        let rendering = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true);
        let gpu = with_dynamic_coverage(stand_in::needs().features(rendering));
        let (data, target, vertex) = (gpu.buffer(&[0_u32]), target(&gpu), Shader::file("stages/depth.vert"));
        let compiles = |fragment: Shader, depth| {
            let (colors, dynamic) = ([target.color.shape.format], dynamic_coverage());
            let mut formats = vk::PipelineRenderingCreateInfo::default()
                .color_attachment_formats(&colors)
                .depth_attachment_format(depth);
            gpu.program(GRAPHICS, &[data.storage()], |layout| {
                Graphics::new(&[&vertex, &fragment]).with_info(&target, layout, |info| {
                    gpu.graphics_pipeline_from(
                        info.render_pass(vk::RenderPass::null()).dynamic_state(&dynamic).push_next(&mut formats),
                    )
                })
            });
            COMPILED.swap(0, Relaxed)
        };
        assert_eq!(compiles(transparent(), vk::Format::D32_SFLOAT), 2);
        assert_eq!(compiles(transparent(), vk::Format::UNDEFINED), 1);
        assert_eq!(compiles(Shader::file("stages/depth.frag"), vk::Format::D32_SFLOAT), 1);
        assert_eq!(compiles(transparent().define("DISCARD"), vk::Format::D32_SFLOAT), 1);
    });
}

#[test]
fn an_opaque_shader_tests_early_under_alpha_to_coverage() {
    Run::new().check(|| assert_eq!(fixed(&Gpu::new(), &Shader::file("stages/depth.frag"), &[10], true), 10));
}

#[test]
fn only_an_alpha_that_is_always_one_is_harmless() {
    let may_cut = |body| {
        let text = format!(
            "layout(location = 0) in vec4 given;
            layout(location = 0) out vec4 color;
            layout(location = 1) out vec4 second;
            void fade(out vec4 result) {{ result = given; }}
            void main() {{ {body} }}"
        );
        alpha_may_cut_coverage(&Module::from_words(Shader::inline("a.frag", &text).words().to_vec()).unwrap())
    };
    for body in ["color = vec4(given.rgb, 1); second = given;", "color = vec4(1); second = color;"] {
        assert!(!may_cut(body), "{body}");
    }
    for body in ["color = given;", "color = vec4(1, 1, 1, 0.5);", "color = vec4(1); color.a = 0;", "fade(color);"] {
        assert!(may_cut(body), "{body}");
    }
}

/// Draws with shader objects, linked and apart. Alpha to coverage is set before their binding and after it.
fn with_objects(
    gpu: &Gpu,
    data: &[u32],
    alpha_to_coverage: [bool; 2],
    prepare: impl Fn(vk::CommandBuffer, &[vk::ShaderEXT]),
) -> [u8; 2] {
    let objects = ext::shader_object::Device::new(&gpu.instance, gpu);
    let (shaders, data, target) = ([&Shader::file("stages/depth.vert"), &transparent()], gpu.buffer(data), target(gpu));
    let set = gpu.set(&[data.storage()]);
    let layout = gpu.layout(&[*set.layout], PUSH.size);
    [vk::ShaderCreateFlagsEXT::LINK_STAGE, Default::default()].map(|flags| {
        let handles = create_both(&objects, shaders, &set.layout, flags);
        let _shaders: Vec<_> = handles.iter().map(|&shader| own(&objects, shader)).collect();
        gpu.execute(|commands| unsafe {
            crate::recording::begin_rendering(gpu, commands, &target, Default::default(), true);
            set_all_state(&objects, commands, target.viewport(), target.area);
            objects.cmd_set_primitive_topology(commands, vk::PrimitiveTopology::TRIANGLE_LIST);
            objects.cmd_set_depth_test_enable(commands, true);
            objects.cmd_set_depth_write_enable(commands, true);
            objects.cmd_set_depth_compare_op(commands, vk::CompareOp::LESS);
            objects.cmd_set_alpha_to_coverage_enable(commands, alpha_to_coverage[0]);
            objects.cmd_bind_shaders(commands, &STAGES, &handles);
            objects.cmd_set_alpha_to_coverage_enable(commands, alpha_to_coverage[1]);
            gpu.cmd_bind_descriptor_sets(commands, GRAPHICS, *layout, 0, &[set.handle], &[]);
            prepare(commands, &handles);
            gpu.cmd_draw(commands, 3, 2, 0, 0);
            gpu.cmd_end_rendering(commands);
        });
        red(&target)
    })
}

#[test]
fn shader_objects_follow_alpha_to_coverage() {
    Run::new().check(|| {
        let gpu = shader_objects::needs().gpu();
        for at_binding in [false, true] {
            assert_eq!(with_objects(&gpu, &[10], [at_binding, false], |_, _| ()), [10; 2]);
            assert_eq!(with_objects(&gpu, &[10, 20], [at_binding, true], |_, _| ()), [20; 2]);
        }
    });
}

#[test]
fn a_shader_with_a_twin_is_counted_once() {
    let program = || _ = with_objects(&shader_objects::needs().gpu(), &[10, 20], [false; 2], |_, _| ());
    let report = Run::new().arg("--skip=stage:vertex").check(program);
    report.inspect(|report| assert_eq!((report.stat("modules"), report.stat("skipped")), (2, 2), "{report}"));
}

#[test]
fn shader_objects_test_early_beside_generated_commands_and_ordered_depth() {
    Run::new().check(|| {
        let ordered = vk::PhysicalDeviceRasterizationOrderAttachmentAccessFeaturesEXT::default()
            .rasterization_order_depth_attachment_access(true);
        let needs = shader_objects::needs().extension(ext::rasterization_order_attachment_access::NAME);
        let gpu = with_generated_commands(needs.features(ordered), false).gpu();
        assert_eq!(with_objects(&gpu, &[10], [false; 2], |_, _| ()), [10; 2]);
    });
}

#[test]
fn shader_objects_test_late_only_in_a_feedback_loop_of_depth() {
    let draw = |aspects| {
        let gpu = shader_objects::needs()
            .extension(ext::attachment_feedback_loop_layout::NAME)
            .extension(ext::attachment_feedback_loop_dynamic_state::NAME)
            .features(
                vk::PhysicalDeviceAttachmentFeedbackLoopLayoutFeaturesEXT::default()
                    .attachment_feedback_loop_layout(true),
            )
            .features(
                vk::PhysicalDeviceAttachmentFeedbackLoopDynamicStateFeaturesEXT::default()
                    .attachment_feedback_loop_dynamic_state(true),
            )
            .gpu();
        let set: vk::PFN_vkCmdSetAttachmentFeedbackLoopEnableEXT =
            unsafe { gpu.function(c"vkCmdSetAttachmentFeedbackLoopEnableEXT") };
        assert_eq!(with_objects(&gpu, &[10], [false; 2], |commands, _| unsafe { set(commands, aspects) }), [10; 2]);
    };
    Run::new().check(|| draw(vk::ImageAspectFlags::COLOR));
    let report = Run::new().report(|| draw(vk::ImageAspectFlags::DEPTH));
    report.inspect(|report| _ = report.finding("kind=buffer-bounds index=1 count=2"));
}

/// Asserts that the far instance ran in just this many draws, which were generated.
#[track_caller]
fn runs_late_if_generated(draws: u32, program: impl FnOnce()) {
    let Some(report) = generated::report_of_draws(program) else { return };
    report.finding(&format!("kind=buffer-bounds index=1 count={draws} command=vkCmdExecuteGeneratedCommandsEXT"));
}

/// Generated commands name the program's handle, so that must be bound for them. The draws around them test early.
#[test]
fn a_generated_draw_has_the_pipeline_that_it_names() {
    runs_late_if_generated(1, || {
        let gpu = with_dynamic_coverage(with_generated_commands(maintenance5(), false));
        let (named, mut kept) = (Cell::default(), None);
        let make = |info: vk::GraphicsPipelineCreateInfo<'_>| {
            let pipeline = gpu.graphics_pipeline_from(info.dynamic_state(&dynamic_coverage()));
            named.set(*pipeline);
            pipeline
        };
        let draw_twice = |commands| unsafe {
            ext::extended_dynamic_state3::Device::new(&gpu.instance, &gpu)
                .cmd_set_alpha_to_coverage_enable(commands, false);
            gpu.cmd_draw(commands, 3, 2, 0, 0);
            kept = Some(generated::draw(&gpu, commands, Runs::Pipeline(named.get()), [3, 2]));
        };
        assert_eq!(near_then_far(&gpu, (&transparent(), &[10]), make, draw_twice), 10);
    });
}

#[test]
fn a_generated_draw_has_the_shader_objects_that_it_names() {
    runs_late_if_generated(2, || {
        let gpu = with_generated_commands(shader_objects::needs(), false).gpu();
        let kept = RefCell::new(Vec::new());
        let draw_twice = |commands, shaders: &[vk::ShaderEXT]| {
            unsafe { gpu.cmd_draw(commands, 3, 2, 0, 0) };
            kept.borrow_mut().push(generated::draw(&gpu, commands, Runs::Objects(shaders), [3, 2]));
        };
        assert_eq!(with_objects(&gpu, &[10], [false; 2], draw_twice), [10; 2]);
    });
}

/// The validation layer names the bound pipeline when it complains, here of a set that is not bound.
#[test]
fn a_twin_has_the_name_of_its_original() {
    let report = Run::new().tolerating_validation().report(|| {
        let gpu = with_dynamic_coverage(Needs::vulkan(2).instance_extension(ext::debug_utils::NAME));
        let (data, target, vertex) = (gpu.buffer(&[0_u32]), target(&gpu), Shader::file("stages/depth.vert"));
        let program = gpu.program(GRAPHICS, &[data.storage()], |layout| {
            Graphics::new(&[&vertex, &transparent()])
                .with_info(&target, layout, |info| gpu.graphics_pipeline_from(info.dynamic_state(&dynamic_coverage())))
        });
        let name = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(*program.pipeline).object_name(c"Foliage");
        unsafe { ext::debug_utils::Device::new(&gpu.instance, &gpu).set_debug_utils_object_name(&name) }.unwrap();
        gpu.record(|commands| unsafe {
            gpu.cmd_bind_pipeline(commands, GRAPHICS, *program.pipeline);
            target.record_pass(commands, vk::SubpassContents::INLINE, || gpu.cmd_draw(commands, 3, 1, 0, 0));
        });
    });
    report.inspect(|report| assert!(report.stdout.contains("[Foliage]"), "{report}"));
}
