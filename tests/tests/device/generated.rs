//! Device-generated commands.

use std::ffi::CStr;

use shadersan_tests::ash::ext;
use shadersan_tests::{Binding, Gpu, Graphics, Needs, Owned, Report, Run, Shader, Shape, vk};

use crate::fixtures::{COMPUTE, GRAPHICS, OVERRUN, Points, Poke, finds};
use crate::newer::structures;
use crate::opaque::{PIPELINE_OF_HEAPS, addresses, push_data, with_heaps};
use crate::pipelines::maintenance5;
use crate::shader_objects::STAGES;

structures! {
    GeneratedFeatures = 1_000_572_000 { commands: vk::Bool32, dynamic_layout: vk::Bool32 }
    GeneratedNeeds = 1_000_572_002 { set: u64, layout: u64, sequences: u32, draws: u32 }
    ExecutionSetInfo = 1_000_572_003 { ty: u32, pipelines: *const ExecutionSetPipelines }
    Generated = 1_000_572_004 {
        stages: vk::ShaderStageFlags, set: u64, layout: u64, stream: [u64; 2], preprocess: [u64; 2], sequences: u32,
        count_address: u64, draws: u32,
    }
    CommandsLayoutInfo = 1_000_572_006 {
        flags: u32, stages: vk::ShaderStageFlags, stride: u32, layout: vk::PipelineLayout, count: u32,
        tokens: *const Token,
    }
    Token = 1_000_572_007 { ty: u32, data: *const u32, offset: u32 }
    ExecutionSetWrite = 1_000_572_008 { index: u32, pipeline: vk::Pipeline }
    ExecutionSetPipelines = 1_000_572_010 { first: vk::Pipeline, capacity: u32 }
    GeneratedPipeline = 1_000_572_013 { pipeline: vk::Pipeline }
    GeneratedObjects = 1_000_572_014 { count: u32, shaders: *const vk::ShaderEXT }
}

unsafe impl vk::ExtendsDeviceCreateInfo for GeneratedFeatures {}

const STAGE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;
const INDIRECT_BINDABLE: u64 = 1 << 38;
const PREPROCESS_BUFFER: u64 = 1 << 31;
const EXECUTION_SET_TOKEN: u32 = 0;
const PUSH_CONSTANT_TOKEN: u32 = 1;
const PUSH_DATA_TOKEN: u32 = 1_000_135_000;
const DRAW_TOKEN: u32 = 6;
const DISPATCH_TOKEN: u32 = 9;

/// A token that pushes the first word.
const INDEX: (u32, vk::PushConstantRange) =
    (PUSH_CONSTANT_TOKEN, vk::PushConstantRange { stage_flags: STAGE, offset: 0, size: 4 });

fn create<'g, T>(gpu: &'g Gpu, create: &CStr, destroy: &CStr, info: &T) -> Owned<'g, u64> {
    let create: extern "system" fn(vk::Device, &T, usize, &mut u64) -> vk::Result = unsafe { gpu.function(create) };
    let destroy: extern "system" fn(vk::Device, u64, usize) = unsafe { gpu.function(destroy) };
    let mut handle = 0;
    create(gpu.handle(), info, 0, &mut handle).result().unwrap();
    Owned::new(handle, move |handle| destroy(gpu.handle(), handle, 0))
}

fn execution_set<'g>(gpu: &'g Gpu, pipelines: &[Owned<'_, vk::Pipeline>]) -> Owned<'g, u64> {
    let first = ExecutionSetPipelines { first: *pipelines[0], capacity: pipelines.len() as u32, ..Default::default() };
    let info = ExecutionSetInfo { pipelines: &first, ..Default::default() };
    let set = create(gpu, c"vkCreateIndirectExecutionSetEXT", c"vkDestroyIndirectExecutionSetEXT", &info);
    let update: extern "system" fn(vk::Device, u64, u32, &ExecutionSetWrite) =
        unsafe { gpu.function(c"vkUpdateIndirectExecutionSetPipelineEXT") };
    for (index, pipeline) in (0..).zip(pipelines).skip(1) {
        update(gpu.handle(), *set, 1, &ExecutionSetWrite { index, pipeline: **pipeline, ..Default::default() });
    }
    set
}

fn preprocess_buffer(gpu: &Gpu, size: u64) -> shadersan_tests::Buffer<'_> {
    let usage = vk::BufferUsageFlags2KHR::from_raw(PREPROCESS_BUFFER) | vk::BufferUsageFlags2KHR::SHADER_DEVICE_ADDRESS;
    let mut usage = vk::BufferUsageFlags2CreateInfoKHR::default().usage(usage);
    gpu.buffer_from(
        &vk::BufferCreateInfo::default()
            .size(size)
            .usage(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS)
            .push_next(&mut usage),
    )
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Plain,
    Preprocessed,
    /// The layout of the commands describes the pipeline layout in its chain.
    ChainedLayout,
}

pub(crate) fn with_generated_commands(needs: Needs, has_chained_layouts: bool) -> Needs {
    with_extension(needs, has_chained_layouts).features(addresses())
}

/// Leaves device addresses to the caller.
pub(crate) fn with_extension(needs: Needs, has_chained_layouts: bool) -> Needs {
    let features =
        GeneratedFeatures { commands: vk::TRUE, dynamic_layout: has_chained_layouts.into(), ..Default::default() };
    needs.extension(vk::KHR_MAINTENANCE5_NAME).extension(c"VK_EXT_device_generated_commands").features(features)
}

fn flags(bits: u64) -> vk::PipelineCreateFlags2CreateInfoKHR<'static> {
    vk::PipelineCreateFlags2CreateInfoKHR::default().flags(vk::PipelineCreateFlags2KHR::from_raw(bits))
}

fn pipeline<'g>(gpu: &'g Gpu, shader: &Shader, layout: vk::PipelineLayout, bits: u64) -> Owned<'g, vk::Pipeline> {
    let mut flags = flags(bits);
    let info = vk::ComputePipelineCreateInfo::default().layout(layout).push_next(&mut flags);
    gpu.stages(&[shader]).with_infos(|stages| gpu.compute_pipeline_from(info.stage(stages[0])))
}

/// Each sequence picks one of `shaders`, pushes an index and dispatches.
fn generate(shaders: &[Shader], sequences: &[(u32, u32)], way: Way) {
    let is_chained = way == Way::ChainedLayout;
    let gpu = with_generated_commands(maintenance5(), is_chained).gpu();
    let data = gpu.buffer(&[0_u32; 8]);
    let set = gpu.set(&[data.storage().range(0, 16)]);
    let (range, sets) = ([INDEX.1], [*set.layout]);
    let described = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&range);
    let layout = gpu.layout_from(&described);
    let pipelines: Vec<_> = shaders.iter().map(|shader| pipeline(&gpu, shader, *layout, INDIRECT_BINDABLE)).collect();
    let info = CommandsLayoutInfo {
        flags: (way == Way::Preprocessed).into(),
        next: if is_chained { std::ptr::from_ref(&described) as usize } else { 0 },
        layout: if is_chained { vk::PipelineLayout::null() } else { *layout },
        ..Default::default()
    };
    let sequences: Vec<_> = sequences.iter().map(|&(shader, index)| (shader, vec![index])).collect();
    execute(
        &gpu,
        &pipelines,
        info,
        INDEX,
        &sequences,
        |commands| unsafe {
            gpu.cmd_bind_descriptor_sets(commands, COMPUTE, *layout, 0, &[set.handle], &[]);
        },
        |_| (),
    );
    assert_eq!(data.read::<u32>(), OVERRUN);
}

/// Each sequence picks one of `pipelines`, gives its words to the token that pushes, and dispatches. One pipeline
/// needs no execution set. `info` has the flags and the pipeline layout. The closures record what comes before and after.
fn execute(
    gpu: &Gpu,
    pipelines: &[Owned<'_, vk::Pipeline>],
    info: CommandsLayoutInfo,
    (push, range): (u32, vk::PushConstantRange),
    sequences: &[(u32, Vec<u32>)],
    prepare: impl Fn(vk::CommandBuffer),
    finish: impl Fn(vk::CommandBuffer),
) {
    let members = (pipelines.len() > 1).then(|| execution_set(gpu, pipelines));
    let of_pipelines = [0, STAGE.as_raw()];
    let tokens = [
        (EXECUTION_SET_TOKEN, of_pipelines.as_ptr(), 0),
        (push, std::ptr::from_ref(&range).cast(), 4),
        (DISPATCH_TOKEN, std::ptr::null(), 4 + range.size),
    ];
    let tokens = tokens.map(|(ty, data, offset)| Token { ty, data, offset, ..Default::default() });
    let tokens = &tokens[usize::from(members.is_none())..];
    let (stride, count) = (16 + range.size, tokens.len() as u32);
    let info = CommandsLayoutInfo { stages: STAGE, stride, count, tokens: tokens.as_ptr(), ..info };
    let runs = members.as_ref().map_or(Runs::Pipeline(*pipelines[0]), |members| Runs::Members(**members));
    let stream = sequences.iter().flat_map(|(pipeline, words)| [&[*pipeline], &words[..], &[1, 1, 1]].concat());
    let mut kept = None;
    gpu.execute(|commands| {
        unsafe { gpu.cmd_bind_pipeline(commands, COMPUTE, *pipelines[0]) };
        prepare(commands);
        kept = Some(record(gpu, commands, info, runs, &Vec::from_iter(stream)));
        finish(commands);
    });
}

/// What generated commands name.
#[derive(Clone, Copy)]
pub(crate) enum Runs<'a> {
    Pipeline(vk::Pipeline),
    Objects(&'a [vk::ShaderEXT]),
    Members(u64),
}

/// Records generated commands. The result must outlive their execution.
fn record<'g>(
    gpu: &'g Gpu,
    commands: vk::CommandBuffer,
    info: CommandsLayoutInfo,
    runs: Runs<'_>,
    stream: &[u32],
) -> Owned<'g, u64> {
    let layout = create(gpu, c"vkCreateIndirectCommandsLayoutEXT", c"vkDestroyIndirectCommandsLayoutEXT", &info);
    let (pipeline, objects);
    let (next, set) = match runs {
        Runs::Pipeline(only) => {
            pipeline = GeneratedPipeline { pipeline: only, ..Default::default() };
            (std::ptr::from_ref(&pipeline) as usize, 0)
        }
        Runs::Objects(all) => {
            objects = GeneratedObjects { count: all.len() as u32, shaders: all.as_ptr(), ..Default::default() };
            (std::ptr::from_ref(&objects) as usize, 0)
        }
        Runs::Members(set) => (0, set),
    };
    let sequences = size_of_val(stream) as u32 / info.stride;
    let measure: extern "system" fn(vk::Device, &GeneratedNeeds, &mut vk::MemoryRequirements2<'_>) =
        unsafe { gpu.function(c"vkGetGeneratedCommandsMemoryRequirementsEXT") };
    let mut memory = Default::default();
    measure(gpu.handle(), &GeneratedNeeds { next, set, layout: *layout, sequences, ..Default::default() }, &mut memory);
    let (scratch, stream) =
        (preprocess_buffer(gpu, memory.memory_requirements.size.max(4)), gpu.addressed_buffer(stream));
    let generated = Generated {
        next,
        stages: info.stages,
        set,
        layout: *layout,
        stream: [stream.address(), stream.size],
        preprocess: [scratch.address(), scratch.size],
        sequences,
        ..Default::default()
    };

    let preprocess: extern "system" fn(vk::CommandBuffer, &Generated, vk::CommandBuffer) =
        unsafe { gpu.function(c"vkCmdPreprocessGeneratedCommandsEXT") };
    let execute: extern "system" fn(vk::CommandBuffer, vk::Bool32, &Generated) =
        unsafe { gpu.function(c"vkCmdExecuteGeneratedCommandsEXT") };
    let is_preprocessed = info.flags != 0;
    if is_preprocessed {
        preprocess(commands, &generated, commands);
        gpu.barrier(commands);
    }
    execute(commands, is_preprocessed.into(), &generated);
    layout.keeping((scratch, stream))
}

/// Records one generated draw, which picks the second member if there are any. The result must outlive its execution.
pub(crate) fn draw<'g>(
    gpu: &'g Gpu,
    commands: vk::CommandBuffer,
    runs: Runs<'_>,
    [vertices, instances]: [u32; 2],
) -> Owned<'g, u64> {
    let stages = STAGES[0] | STAGES[1];
    let of_pipelines = [0, stages.as_raw()];
    let choice = Token { ty: EXECUTION_SET_TOKEN, data: of_pipelines.as_ptr(), ..Default::default() };
    let tokens = [choice, Token { ty: DRAW_TOKEN, offset: 4, ..Default::default() }];
    let tokens = &tokens[usize::from(!matches!(runs, Runs::Members(_)))..];
    let info = CommandsLayoutInfo {
        stages,
        stride: 20,
        count: tokens.len() as u32,
        tokens: tokens.as_ptr(),
        ..Default::default()
    };
    record(gpu, commands, info, runs, &[1, vertices, instances, 0, 0])
}

/// Runs a program that may [`draw`] with shader objects. The validation layer takes that for a mesh draw, bare too.
#[track_caller]
pub(crate) fn report_of_draws(program: impl FnOnce()) -> Option<Report> {
    let report = Run::new().tolerating_validation().report(program)?;
    report.assert_finished();
    let count = |text| report.stdout.matches(text).count();
    let mistaken = count("vkCmdExecuteGeneratedCommandsEXT(): Calling a mesh draw call");
    assert_eq!(count("Validation Error") + count("Validation Warning"), mistaken, "{report}");
    Some(report)
}

#[test]
fn one_pipeline_in_each_way() {
    for way in [Way::Plain, Way::Preprocessed, Way::ChainedLayout] {
        finds("index=4 count=2 command=vkCmdExecuteGeneratedCommandsEXT", || {
            generate(&[Poke::shader()], &[(0, 4), (0, 3), (0, 4)], way);
        });
    }
}

#[test]
fn each_pipeline_of_an_execution_set_reports_for_itself() {
    let text = "layout(push_constant) uniform Push { uint index; };
        layout(binding = 0) buffer Data { uint data[]; };
        void main() {
            data[index] = 1; // error buffer-bounds index=7 count=2
            data[index + 1] = 1; // error buffer-bounds index=8 count=2
        }";
    let report = Run::new().check(|| {
        generate(&[Poke::shader(), Shader::inline("other.comp", text)], &[(1, 7), (0, 3), (0, 4), (1, 7)], Way::Plain);
    });
    report.inspect(|report| _ = report.finding("file=poke.comp index=4 count=1"));
}

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    Unwritten,
    Destroyed,
    Unbound,
}

/// Runs one of two members. Only the second uses set 1, whose one descriptor has a flaw.
fn choose(member: u32, flaw: Flaw) {
    let gpu = with_generated_commands(maintenance5(), false).instance_extension(ext::debug_utils::NAME).gpu();
    let (data, unwritten) = (gpu.buffer(&[0_u32; 4]), Binding::unwritten(vk::DescriptorType::STORAGE_BUFFER, 1));
    let doomed = gpu.buffer(&[0_u32; 4]);
    let sets =
        [data.storage(), if flaw == Flaw::Unwritten { unwritten } else { doomed.storage() }].map(|it| gpu.set(&[it]));
    let _spared = (flaw != Flaw::Destroyed).then_some(doomed);
    let layout = gpu.layout(&sets.each_ref().map(|set| *set.layout), 4);
    let pipelines = [Poke::shader(), Poke::shader().define("SET=1")];
    let pipelines = pipelines.map(|shader| pipeline(&gpu, &shader, *layout, INDIRECT_BINDABLE));
    for (pipeline, name) in pipelines.iter().zip([c"First", c"Second"]) {
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(**pipeline).object_name(name);
        unsafe { ext::debug_utils::Device::new(&gpu.instance, &gpu).set_debug_utils_object_name(&info) }.unwrap();
    }
    let (info, handles) =
        (CommandsLayoutInfo { layout: *layout, ..Default::default() }, sets.each_ref().map(|it| it.handle));
    let bound = &handles[..if flaw == Flaw::Unbound { 1 } else { 2 }];
    let bind = |commands| unsafe { gpu.cmd_bind_descriptor_sets(commands, COMPUTE, *layout, 0, bound, &[]) };
    execute(&gpu, &pipelines, info, INDEX, &[(member, vec![0])], bind, |_| ());
}

#[test]
fn a_member_judges_its_descriptors_if_it_runs() {
    for (flaw, kind) in [(Flaw::Unwritten, "unset"), (Flaw::Destroyed, "stale"), (Flaw::Unbound, "unset")] {
        let Some(report) = Run::new().unvalidated().report(|| choose(1, flaw)) else { return };
        report.assert_finished();
        report.finding(&format!("severity=error kind=descriptor-{kind} set=1 pipeline=Second"));
    }
    let report = Run::new().unvalidated().report(|| choose(0, Flaw::Unwritten));
    report.inspect(|report| assert!(report.status == Some(0) && report.findings.is_empty(), "{report}"));
}

#[test]
fn the_vertex_fetches_of_any_member_get_a_notice() {
    let text = "layout(location = 0) in uint given;
        layout(location = 0) flat out uint value;
        void main() { gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 1; value = VALUE; }";
    let report = Run::new().arg("--checks=vertex-fetch").report(|| {
        let gpu = with_generated_commands(maintenance5(), false).gpu();
        let (data, target, layout) = (gpu.buffer(&[7_u32]), gpu.target(Shape::flat(1, 1)), gpu.layout(&[], 0));
        let bindings = [vk::VertexInputBindingDescription::default().stride(4)];
        let attributes = [vk::VertexInputAttributeDescription::default().format(vk::Format::R32_UINT)];
        let input = vk::PipelineVertexInputStateCreateInfo::default();
        let input = input.vertex_binding_descriptions(&bindings).vertex_attribute_descriptions(&attributes);
        let pipelines = ["VALUE=0", "VALUE=given"].map(|value| {
            let shaders = [&Shader::inline("given.vert", text).define(value), &Shader::file("stages/value.frag")];
            Points::graphics(&shaders).with_info(&target, *layout, |info| {
                gpu.graphics_pipeline_from(info.vertex_input_state(&input).push_next(&mut flags(INDIRECT_BINDABLE)))
            })
        });
        let (members, mut kept) = (execution_set(&gpu, &pipelines), None);
        target.render(|commands| unsafe {
            gpu.cmd_bind_pipeline(commands, GRAPHICS, *pipelines[0]);
            gpu.cmd_bind_vertex_buffers(commands, 0, &[*data.handle], &[0]);
            kept = Some(draw(&gpu, commands, Runs::Members(*members), [1, 1]));
        });
        assert_eq!(target.color.read::<u32>(0), [7]);
    });
    let Some(report) = report else { return };
    report.assert_finished();
    report.finding("severity=notice kind=vertex-fetch");
}

#[test]
fn a_token_for_compute_leaves_the_push_constants_of_graphics() {
    let text = "layout(push_constant) uniform Push { uint value; };
        layout(location = 0) out uint color;
        void main() { color = value; }";
    Run::new().check(|| {
        let gpu = with_generated_commands(maintenance5(), false).gpu();
        let (target, shaders) =
            (gpu.target(Shape::flat(1, 1)), [&Shader::file("stages/cover.vert"), &Shader::inline("value.frag", text)]);
        let [compute, graphics] = [STAGE, STAGES[1]].map(|stages| {
            gpu.layout_from(
                &vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&[INDEX.1.stage_flags(stages)]),
            )
        });
        let drawn = target.pipeline(&Graphics::new(&shaders), *graphics);
        let pipelines = [pipeline(&gpu, &Shader::inline("empty.comp", "void main() {}"), *compute, 0)];
        let push =
            |commands| unsafe { gpu.cmd_push_constants(commands, *graphics, STAGES[1], 0, &77_u32.to_ne_bytes()) };
        let draw = |commands| unsafe {
            gpu.cmd_bind_pipeline(commands, GRAPHICS, *drawn);
            target.record_pass(commands, vk::SubpassContents::INLINE, || gpu.cmd_draw(commands, 3, 1, 0, 0));
        };
        let info = CommandsLayoutInfo { layout: *compute, ..Default::default() };
        execute(&gpu, &pipelines, info, INDEX, &[(0, vec![5])], push, draw);
        assert_eq!(target.color.read::<u32>(0), [77]);
    });
}

/// Stores an element of a table, or with `LAST` the last word of the push constants, at an address that they hold.
fn storer(last: Option<u32>) -> Shader {
    let text = "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint word; };
        layout(push_constant) uniform Push {
            Word result;
            uint index;
        #ifdef LAST
            layout(offset = LAST) uint last;
        #endif
        };
        void main() {
            uint table[2] = { 100, 200 };
            result.word = table[index];
        #ifdef LAST
            result.word += last;
        #endif
        }";
    last.into_iter().fold(Shader::inline("storer.comp", text), |it, last| it.define(&format!("LAST={}", 4 * last)))
}

/// Every word of the push constants, for [`storer`]. Those that it does not name are 7.
fn all_words(gpu: &Gpu, result: u64, index: u32) -> Vec<u32> {
    let mut words = vec![7; gpu.limits.max_push_constants_size as usize / 4];
    words[..3].copy_from_slice(&[result as u32, (result >> 32) as u32, index]);
    words
}

#[track_caller]
fn goes_unchecked(program: impl FnOnce()) {
    let Some(report) = Run::new().report(program) else { return };
    report.assert_finished();
    let notice = report.finding("severity=notice stage=compute");
    assert!(notice["message"].as_str().unwrap().contains("generated commands"), "{report}");
}

#[test]
fn the_last_push_constants_reach_an_unchecked_shader() {
    goes_unchecked(|| {
        let gpu = with_generated_commands(maintenance5(), false).gpu();
        let (result, layout) = (gpu.addressed_buffer(&[0_u32]), gpu.layout(&[], gpu.limits.max_push_constants_size));
        let words = all_words(&gpu, result.address(), 0);
        let pipelines = [pipeline(&gpu, &storer(Some(words.len() as u32 - 1)), *layout, 0)];
        let (info, all) = (CommandsLayoutInfo { layout: *layout, ..Default::default() }, vk::ShaderStageFlags::ALL);
        let index = vk::PushConstantRange { stage_flags: all, offset: 8, size: 4 };
        execute(
            &gpu,
            &pipelines,
            info,
            (PUSH_CONSTANT_TOKEN, index),
            &[(0, vec![1])],
            |commands| unsafe {
                gpu.cmd_push_constants(commands, *layout, all, 0, bytemuck::cast_slice(&words));
            },
            |_| (),
        );
        assert_eq!(result.read::<u32>(), [207]);
    });
}

/// A token writes all the push data, once with each index. Gives the result of the last.
fn with_all_push_data(reads_last: bool, way: Way, indices: &[u32]) -> u32 {
    let gpu = with_generated_commands(with_heaps(maintenance5()), false).gpu();
    let (result, size) = (gpu.addressed_buffer(&[0_u32]), gpu.limits.max_push_constants_size);
    let shader = storer(reads_last.then_some(size / 4 - 1));
    let pipelines = [pipeline(&gpu, &shader, vk::PipelineLayout::null(), PIPELINE_OF_HEAPS)];
    let info = CommandsLayoutInfo { flags: (way == Way::Preprocessed).into(), ..Default::default() };
    let range = vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size };
    for &index in indices {
        let sequences = [(0, all_words(&gpu, result.address(), index))];
        let stale = vec![0; size as usize / 4];
        execute(&gpu, &pipelines, info, (PUSH_DATA_TOKEN, range), &sequences, |it| push_data(&gpu, it, &stale), |_| ());
    }
    result.read()[0]
}

#[test]
fn a_token_that_writes_all_push_data_spares_the_context() {
    for way in [Way::Plain, Way::Preprocessed] {
        let Some(report) = Run::new().report(|| assert_eq!(with_all_push_data(false, way, &[2, 1]), 200)) else {
            return;
        };
        report.assert_finished();
        report.finding("kind=array-bounds index=2 count=1 command=vkCmdExecuteGeneratedCommandsEXT");
    }
}

#[test]
fn a_shader_that_reads_all_push_data_gets_what_the_token_wrote() {
    goes_unchecked(|| assert_eq!(with_all_push_data(true, Way::Plain, &[1]), 207));
}
