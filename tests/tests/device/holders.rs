//! A shader that cannot be checked, and reads the push constants on which the context's address would lie. Those
//! beside it must do without a context, wherever they were made.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use shadersan_tests::ash::{ext, khr};
use shadersan_tests::{Gpu, Needs, Owned, Run, Shader, Shape, Target, vk};

use crate::fixtures::{GRAPHICS, Points};
use crate::generated::{self, Runs, with_generated_commands};
use crate::opaque::{PIPELINE_OF_HEAPS, SHADER_OF_HEAPS, push_data, with_heaps};
use crate::pipelines::{libraries, link, maintenance5};
use crate::rays;
use crate::shader_objects::{self, STAGES, own, set_all_state};
use crate::stand_in;

const ALL: vk::ShaderStageFlags = vk::ShaderStageFlags::ALL;

/// A block with a 16-bit member cannot be moved.
fn holder(gpu: &Gpu) -> Shader {
    vertex(gpu, "uint16_t")
}

fn vertex(gpu: &Gpu, ty: &str) -> Shader {
    let text = "#extension GL_EXT_shader_16bit_storage : require
        layout(push_constant) uniform Push { layout(offset = LAST) TYPE last; };
        layout(location = 0) flat out uint value;
        void main() { gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 1; value = uint(last); }";
    let last = gpu.limits.max_push_constants_size - 4;
    Shader::inline("last.vert", text).define(&format!("LAST={last}")).define(&format!("TYPE={ty}"))
}

fn fragment() -> Shader {
    let text = "layout(push_constant) uniform Push { uint index; };
        layout(location = 0) flat in uint value;
        layout(location = 0) out uint color;
        void main() { uint hundreds[2] = { 100, 200 }; color = value + hundreds[index]; }";
    Shader::inline("index.frag", text)
}

/// Every word: the index, and 7 in the last.
fn constants(gpu: &Gpu, index: u32) -> Vec<u32> {
    let mut words = vec![7; gpu.limits.max_push_constants_size as usize / 4];
    words[0] = index;
    words
}

fn device(needs: Needs) -> Gpu {
    needs.features(vk::PhysicalDeviceVulkan11Features::default().storage_push_constant16(true)).gpu()
}

/// Draws a point, with the index 1 pushed through `push`, and asserts what it comes to.
fn draw(gpu: &Gpu, target: &Target<'_>, pipeline: vk::Pipeline, push: impl Fn(vk::CommandBuffer, &[u32])) {
    target.render(|commands| unsafe {
        gpu.cmd_bind_pipeline(commands, GRAPHICS, pipeline);
        push(commands, &constants(gpu, 1));
        gpu.cmd_draw(commands, 1, 1, 0, 0);
    });
    assert_eq!(target.color.read::<u32>(0), [207]);
}

/// Asserts that a program ends well, with a notice that the holder's neighbour went unchecked, and this many errors.
/// No site may count as checked then.
#[track_caller]
fn gives_way(errors: usize, program: impl FnOnce()) {
    let Some(report) = generated::report_of_draws(program) else { return };
    let notice = report.finding("severity=notice stage=fragment|callable");
    assert!(notice["message"].as_str().unwrap().contains("beside an unchecked shader"), "{report}");
    assert_eq!(report.findings.iter().filter(|it| it["severity"] == "error").count(), errors, "{report}");
    assert!(report.stat("checked") == 0 && report.stat("unchecked") > 0, "{report}");
}

fn draw_linked(gpu: &Gpu, flags: vk::PipelineCreateFlags) {
    let (target, layout) = (gpu.target(Shape::flat(1, 1)), gpu.layout(&[], gpu.limits.max_push_constants_size));
    let pipeline = Points::graphics(&[&holder(gpu), &fragment()])
        .with_info(&target, *layout, |info| link(gpu, info, [*layout; 3], flags));
    draw(gpu, &target, *pipeline, |commands, words| unsafe {
        gpu.cmd_push_constants(commands, *layout, ALL, 0, bytemuck::cast_slice(words));
    });
}

#[test]
fn in_another_library() {
    gives_way(0, || {
        let gpu = device(libraries());
        draw_linked(&gpu, Default::default());
        draw_linked(&gpu, vk::PipelineCreateFlags::LINK_TIME_OPTIMIZATION_EXT);
    });
}

#[test]
fn a_library_whose_twin_is_refused_goes_unchecked() {
    static HAS_REFUSED: AtomicBool = AtomicBool::new(false);
    type Info<'a> = vk::GraphicsPipelineCreateInfo<'a>;
    extern "system" fn refuse_once(device: u64, _: u64, _: u32, info: &Info<'_>, _: u64, out: &mut u64) -> vk::Result {
        let create: extern "system" fn(u64, u64, u32, &Info<'_>, u64, &mut u64) -> vk::Result =
            stand_in::real(c"vkCreateGraphicsPipelines");
        let is_fragment = info.stage_count == 1 && unsafe { (*info.p_stages).stage } == STAGES[1];
        if is_fragment && !HAS_REFUSED.swap(true, Relaxed) {
            vk::Result::ERROR_UNKNOWN
        } else {
            create(device, 0, 1, info, 0, out)
        }
    }
    stand_in::run(&[(c"vkCreateGraphicsPipelines", refuse_once as _)], || {
        draw_linked(&device(libraries().entry(stand_in::entry())), Default::default());
        stand_in::found(&["16-bit", "its original cannot be kept"]);
    });
}

#[test]
fn in_a_pipeline_of_descriptor_heaps() {
    gives_way(0, || {
        let gpu = device(with_heaps(maintenance5()));
        let target = gpu.target(Shape::flat(1, 1));
        let pipeline = Points::graphics(&[&holder(&gpu), &fragment()]).with_info(&target, Default::default(), |info| {
            let flags = vk::PipelineCreateFlags2KHR::from_raw(PIPELINE_OF_HEAPS);
            gpu.graphics_pipeline_from(
                info.push_next(&mut vk::PipelineCreateFlags2CreateInfoKHR::default().flags(flags)),
            )
        });
        draw(&gpu, &target, *pipeline, |commands, words| push_data(&gpu, commands, words));
    });
}

/// Makes a shader, given with its place in `STAGES`.
fn object<'o>(
    objects: &'o ext::shader_object::Device,
    info: vk::ShaderCreateInfoEXT<'_>,
    (at, shader): (usize, Shader),
) -> Owned<'o, vk::ShaderEXT> {
    let info = info.stage(STAGES[at]).name(c"main").code_type(vk::ShaderCodeTypeEXT::SPIRV);
    let info = if at == 0 { info.next_stage(STAGES[1]) } else { info };
    own(
        objects,
        unsafe { objects.create_shaders(&[info.code(bytemuck::cast_slice(shader.words()))], None) }.unwrap()[0],
    )
}

#[test]
fn in_a_generated_draw() {
    gives_way(0, || {
        let gpu = device(with_generated_commands(with_heaps(shader_objects::needs()), false));
        let (objects, target) = (ext::shader_object::Device::new(&gpu.instance, &gpu), gpu.target(Shape::flat(1, 1)));
        let info = vk::ShaderCreateInfoEXT::default().flags(SHADER_OF_HEAPS);
        let shaders = [(0, holder(&gpu)), (1, fragment())].map(|it| object(&objects, info, it));
        let (handles, mut kept) = (shaders.each_ref().map(|shader| **shader), None);
        gpu.execute(|commands| unsafe {
            crate::recording::begin_rendering(&gpu, commands, &target, Default::default(), false);
            set_all_state(&objects, commands, target.viewport(), target.area);
            objects.cmd_bind_shaders(commands, &STAGES, &handles);
            push_data(&gpu, commands, &constants(&gpu, 1));
            kept = Some(generated::draw(&gpu, commands, Runs::Objects(&handles), [1, 1]));
            gpu.cmd_end_rendering(commands);
        });
        assert_eq!(target.color.read::<u32>(0), [207]);
    });
}

/// The fragment shader is bound once. It is checked whenever the vertex shader beside it allows that.
#[test]
fn in_another_shader_object() {
    gives_way(1, || {
        let gpu = device(shader_objects::needs());
        let objects = ext::shader_object::Device::new(&gpu.instance, &gpu);
        let (target, bytes) = (gpu.target(Shape::flat(1, 1)), gpu.limits.max_push_constants_size);
        let (layout, ranges) =
            (gpu.layout(&[], bytes), [vk::PushConstantRange::default().stage_flags(ALL).size(bytes)]);
        let info = vk::ShaderCreateInfoEXT::default().push_constant_ranges(&ranges);
        let [fragment, movable, holder] =
            [(1, fragment()), (0, vertex(&gpu, "uint")), (0, holder(&gpu))].map(|it| object(&objects, info, it));
        gpu.execute(|commands| unsafe {
            crate::recording::begin_rendering(&gpu, commands, &target, Default::default(), false);
            set_all_state(&objects, commands, target.viewport(), target.area);
            objects.cmd_bind_shaders(commands, &STAGES[1..], &[*fragment]);
            for (vertex, index) in [(&holder, Some(0)), (&movable, Some(2)), (&movable, Some(1)), (&holder, None)] {
                objects.cmd_bind_shaders(commands, &STAGES[..1], &[**vertex]);
                let words = index.map(|index| constants(&gpu, index));
                words.inspect(|words| gpu.cmd_push_constants(commands, *layout, ALL, 0, bytemuck::cast_slice(words)));
                gpu.cmd_draw(commands, 1, 1, 0, 0);
            }
            gpu.cmd_end_rendering(commands);
        });
        assert_eq!(target.color.read::<u32>(0), [207]);
    });
}

/// A holder calls a shader of a library.
fn call_library(needs: Needs) {
    let generation = "#extension GL_EXT_ray_tracing : require
        #extension GL_EXT_shader_16bit_storage : require
        layout(push_constant) uniform Push { layout(offset = LAST) uint16_t last; };
        layout(binding = 0) buffer Result { uint result; };
        layout(location = 0) callableDataEXT uint called;
        void main() { executeCallableEXT(0, 0); result = called + uint(last); }";
    let callable = "#extension GL_EXT_ray_tracing : require
        layout(push_constant) uniform Push { uint index; };
        layout(location = 0) callableDataInEXT uint called;
        void main() { uint hundreds[2] = { 100, 200 }; called = hundreds[index]; }";
    let (gpu, point) = (device(needs), vk::PipelineBindPoint::RAY_TRACING_KHR);
    let (result, bytes) = (gpu.buffer(&[0_u32]), gpu.limits.max_push_constants_size);
    let set = gpu.set(&[result.storage()]);
    let layout = gpu.layout(&[*set.layout], bytes);
    let generation = Shader::inline("last.rgen", generation).define(&format!("LAST={}", bytes - 4));
    let pipeline = gpu.stages(&[&generation, &Shader::inline("index.rcall", callable)]).with_infos(|stages| {
        let (interface, groups) = (Default::default(), [rays::general(0)]);
        let info = vk::RayTracingPipelineCreateInfoKHR::default().layout(*layout).groups(&groups);
        let info = info.library_interface(&interface).max_pipeline_ray_recursion_depth(1);
        let library = rays::create(&gpu, info.flags(vk::PipelineCreateFlags::LIBRARY_KHR).stages(&stages[1..]));
        let handles = [*library];
        let link = vk::PipelineLibraryCreateInfoKHR::default().libraries(&handles);
        rays::create(&gpu, info.stages(&stages[..1]).library_info(&link)).keeping(library)
    });
    let [generation, callable] = [0..1, 1..2].map(|groups| rays::table(&gpu, *pipeline, groups));
    gpu.execute(|commands| unsafe {
        gpu.cmd_bind_pipeline(commands, point, *pipeline);
        gpu.cmd_bind_descriptor_sets(commands, point, *layout, 0, &[set.handle], &[]);
        gpu.cmd_push_constants(commands, *layout, ALL, 0, bytemuck::cast_slice(&constants(&gpu, 1)));
        let (rays, none) = (khr::ray_tracing_pipeline::Device::new(&gpu.instance, &gpu), Default::default());
        rays.cmd_trace_rays(commands, &generation.1, &none, &none, &callable.1, 1, 1, 1);
    });
    assert_eq!(result.read::<u32>(), [207]);
}

#[test]
fn in_a_pipeline_that_links_a_ray_tracing_library() {
    gives_way(0, || call_library(rays::needs(false)));
}

/// The groups of a twin would have other handles than those that the program has asked the library for.
#[test]
fn a_library_whose_group_handles_must_hold_gets_no_twin() {
    let features =
        vk::PhysicalDevicePipelineLibraryGroupHandlesFeaturesEXT::default().pipeline_library_group_handles(true);
    let needs = rays::needs(false).extension(ext::pipeline_library_group_handles::NAME).features(features);
    let Some(report) = Run::new().report(|| call_library(needs)) else { return };
    report.assert_finished();
    let notice = report.finding("severity=notice stage=callable");
    assert!(notice["message"].as_str().unwrap().contains("its original cannot be kept"), "{report}");
}
