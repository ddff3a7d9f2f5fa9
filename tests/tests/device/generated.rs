//! Device-generated commands.

use std::ffi::CStr;

use shadersan_tests::{Gpu, Owned, Run, Shader, vk};

use crate::fixtures::{COMPUTE, OVERRUN, Poke, finds};
use crate::newer::structures;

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

/// Each sequence picks one of `shaders`, pushes an index and dispatches. One shader needs no execution set.
fn generate(shaders: &[Shader], sequences: &[(u32, u32)], way: Way) {
    let (is_preprocessed, is_chained) = (way == Way::Preprocessed, way == Way::ChainedLayout);
    let gpu = crate::pipelines::maintenance5()
        .extension(c"VK_EXT_device_generated_commands")
        .features(GeneratedFeatures { commands: vk::TRUE, dynamic_layout: is_chained.into(), ..Default::default() })
        .features(vk::PhysicalDeviceVulkan12Features::default().buffer_device_address(true))
        .gpu();
    let data = gpu.buffer(&[0_u32; 8]);
    let set = gpu.set(&[data.storage().range(0, 16)]);
    let range = [vk::PushConstantRange { stage_flags: STAGE, offset: 0, size: 4 }];
    let sets = [*set.layout];
    let described = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&range);
    let layout = gpu.layout_from(&described);
    let pipeline = |shader| {
        let mut flags = vk::PipelineCreateFlags2CreateInfoKHR::default()
            .flags(vk::PipelineCreateFlags2KHR::from_raw(INDIRECT_BINDABLE));
        let info = vk::ComputePipelineCreateInfo::default().layout(*layout).push_next(&mut flags);
        gpu.stages(&[shader]).with_infos(|stages| gpu.compute_pipeline_from(info.stage(stages[0])))
    };
    let pipelines: Vec<_> = shaders.iter().map(pipeline).collect();
    let members = (shaders.len() > 1).then(|| execution_set(&gpu, &pipelines));

    let of_pipelines = [0, STAGE.as_raw()];
    let tokens = [
        (EXECUTION_SET_TOKEN, of_pipelines.as_ptr(), 0),
        (PUSH_CONSTANT_TOKEN, range.as_ptr().cast(), 4),
        (DISPATCH_TOKEN, std::ptr::null(), 8),
    ];
    let tokens = tokens.map(|(ty, data, offset)| Token { ty, data, offset, ..Default::default() });
    let tokens = &tokens[usize::from(members.is_none())..];
    let info = CommandsLayoutInfo {
        flags: is_preprocessed.into(),
        stages: STAGE,
        stride: 20,
        next: if is_chained { std::ptr::from_ref(&described) as usize } else { 0 },
        layout: if is_chained { vk::PipelineLayout::null() } else { *layout },
        count: tokens.len() as u32,
        tokens: tokens.as_ptr(),
        ..Default::default()
    };
    let commands_layout =
        create(&gpu, c"vkCreateIndirectCommandsLayoutEXT", c"vkDestroyIndirectCommandsLayoutEXT", &info);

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
    let scratch = preprocess_buffer(&gpu, memory.memory_requirements.size.max(4));
    let stream =
        gpu.addressed_buffer(&sequences.iter().map(|&(shader, index)| [shader, index, 1, 1, 1]).collect::<Vec<_>>());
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
        unsafe { gpu.cmd_bind_descriptor_sets(commands, COMPUTE, *layout, 0, &[set.handle], &[]) };
        if is_preprocessed {
            preprocess(commands, &info, commands);
            gpu.barrier(commands);
        }
        execute(commands, is_preprocessed.into(), &info);
    });
    assert_eq!(data.read::<u32>(), OVERRUN);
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
