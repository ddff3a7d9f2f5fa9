//! Device-generated commands.

use std::ffi::CStr;

use shadersan_tests::{Gpu, Needs, Owned, Run, Shader, vk};

use crate::fixtures::{COMPUTE, OVERRUN, Poke, finds};
use crate::newer::structures;
use crate::opaque::{PIPELINE_OF_HEAPS, push_data, with_heaps};
use crate::pipelines::maintenance5;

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
}

unsafe impl vk::ExtendsDeviceCreateInfo for GeneratedFeatures {}

const STAGE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;
const INDIRECT_BINDABLE: u64 = 1 << 38;
const PREPROCESS_BUFFER: u64 = 1 << 31;
const EXECUTION_SET_TOKEN: u32 = 0;
const PUSH_CONSTANT_TOKEN: u32 = 1;
const PUSH_DATA_TOKEN: u32 = 1_000_135_000;
const DISPATCH_TOKEN: u32 = 9;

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
    let features =
        GeneratedFeatures { commands: vk::TRUE, dynamic_layout: has_chained_layouts.into(), ..Default::default() };
    needs
        .extension(vk::KHR_MAINTENANCE5_NAME)
        .extension(c"VK_EXT_device_generated_commands")
        .features(features)
        .features(vk::PhysicalDeviceVulkan12Features::default().buffer_device_address(true))
}

fn pipeline<'g>(gpu: &'g Gpu, shader: &Shader, layout: vk::PipelineLayout, flags: u64) -> Owned<'g, vk::Pipeline> {
    let mut flags =
        vk::PipelineCreateFlags2CreateInfoKHR::default().flags(vk::PipelineCreateFlags2KHR::from_raw(flags));
    let info = vk::ComputePipelineCreateInfo::default().layout(layout).push_next(&mut flags);
    gpu.stages(&[shader]).with_infos(|stages| gpu.compute_pipeline_from(info.stage(stages[0])))
}

/// Each sequence picks one of `shaders`, pushes an index and dispatches.
fn generate(shaders: &[Shader], sequences: &[(u32, u32)], way: Way) {
    let is_chained = way == Way::ChainedLayout;
    let gpu = with_generated_commands(maintenance5(), is_chained).gpu();
    let data = gpu.buffer(&[0_u32; 8]);
    let set = gpu.set(&[data.storage().range(0, 16)]);
    let (range, sets) = ([vk::PushConstantRange { stage_flags: STAGE, offset: 0, size: 4 }], [*set.layout]);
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
    execute(&gpu, &pipelines, info, (PUSH_CONSTANT_TOKEN, range[0]), &sequences, |commands| unsafe {
        gpu.cmd_bind_descriptor_sets(commands, COMPUTE, *layout, 0, &[set.handle], &[]);
    });
    assert_eq!(data.read::<u32>(), OVERRUN);
}

/// Each sequence picks one of `pipelines`, gives its words to the token that pushes, and dispatches. One pipeline
/// needs no execution set. `info` has the flags and the pipeline layout.
fn execute(
    gpu: &Gpu,
    pipelines: &[Owned<'_, vk::Pipeline>],
    info: CommandsLayoutInfo,
    (push, range): (u32, vk::PushConstantRange),
    sequences: &[(u32, Vec<u32>)],
    prepare: impl Fn(vk::CommandBuffer),
) {
    let (is_preprocessed, members) = (info.flags != 0, (pipelines.len() > 1).then(|| execution_set(gpu, pipelines)));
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
    let commands_layout =
        create(gpu, c"vkCreateIndirectCommandsLayoutEXT", c"vkDestroyIndirectCommandsLayoutEXT", &info);

    let only = GeneratedPipeline { pipeline: *pipelines[0], ..Default::default() };
    let (next, members) = members.as_ref().map_or((std::ptr::from_ref(&only) as usize, 0), |members| (0, **members));
    let needs = GeneratedNeeds {
        next,
        set: members,
        layout: *commands_layout,
        sequences: sequences.len() as u32,
        ..Default::default()
    };
    let measure: extern "system" fn(vk::Device, &GeneratedNeeds, &mut vk::MemoryRequirements2<'_>) =
        unsafe { gpu.function(c"vkGetGeneratedCommandsMemoryRequirementsEXT") };
    let mut memory = Default::default();
    measure(gpu.handle(), &needs, &mut memory);
    let scratch = preprocess_buffer(gpu, memory.memory_requirements.size.max(4));
    let stream = sequences.iter().flat_map(|(pipeline, words)| [&[*pipeline], &words[..], &[1, 1, 1]].concat());
    let stream = gpu.addressed_buffer(&Vec::from_iter(stream));
    let info = Generated {
        next,
        stages: STAGE,
        set: members,
        layout: *commands_layout,
        stream: [stream.address(), stream.size],
        preprocess: [scratch.address(), scratch.size],
        sequences: needs.sequences,
        ..Default::default()
    };

    let preprocess: extern "system" fn(vk::CommandBuffer, &Generated, vk::CommandBuffer) =
        unsafe { gpu.function(c"vkCmdPreprocessGeneratedCommandsEXT") };
    let execute: extern "system" fn(vk::CommandBuffer, vk::Bool32, &Generated) =
        unsafe { gpu.function(c"vkCmdExecuteGeneratedCommandsEXT") };
    gpu.execute(|commands| {
        unsafe { gpu.cmd_bind_pipeline(commands, COMPUTE, *pipelines[0]) };
        prepare(commands);
        if is_preprocessed {
            preprocess(commands, &info, commands);
            gpu.barrier(commands);
        }
        execute(commands, is_preprocessed.into(), &info);
    });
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
        execute(&gpu, &pipelines, info, (PUSH_CONSTANT_TOKEN, index), &[(0, vec![1])], |commands| unsafe {
            gpu.cmd_push_constants(commands, *layout, all, 0, bytemuck::cast_slice(&words));
        });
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
        execute(&gpu, &pipelines, info, (PUSH_DATA_TOKEN, range), &sequences, |it| push_data(&gpu, it, &stale));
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
