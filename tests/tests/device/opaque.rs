//! Descriptors that the program keeps in memory of its own: descriptor buffers and heaps.

use shadersan_tests::ash::ext;
use shadersan_tests::{Gpu, Needs, Run, Shader, vk};

use crate::fixtures::{COMPUTE, OVERRUN, OVERRUN_FACTS, Poke, finds, poke};
use crate::generated;
use crate::newer::structures;
use crate::pipelines::maintenance5;

structures! {
    ResourceInfo = 1_000_135_002 { ty: vk::DescriptorType, range: *const [u64; 2] }
    HeapInfo = 1_000_135_003 { range: [u64; 2], reserved: [u64; 2] }
    PushData = 1_000_135_004 { offset: u32, data: *const u32, size: usize }
    Mapping = 1_000_135_005 { set: u32, binding: u32, count: u32, resources: u32, source: u32, data: [u64; 8] }
    Mappings = 1_000_135_006 { count: u32, mappings: *const Mapping }
    HeapProperties = 1_000_135_008 {
        before: [u64; 6], reserved_bytes: u64, sampler_bytes: u64, image_bytes: u64, buffer_bytes: u64,
        alignments: [u64; 3], push_bytes: u64, after: [u64; 3],
    }
    HeapFeatures = 1_000_135_009 { heaps: vk::Bool32, replay: vk::Bool32 }
}

unsafe impl vk::ExtendsDeviceCreateInfo for HeapFeatures {}
unsafe impl vk::ExtendsPhysicalDeviceProperties2 for HeapProperties {}
unsafe impl vk::ExtendsPipelineShaderStageCreateInfo for Mappings {}

pub(crate) const PIPELINE_OF_HEAPS: u64 = 1 << 36;
pub(crate) const SHADER_OF_HEAPS: vk::ShaderCreateFlagsEXT = vk::ShaderCreateFlagsEXT::from_raw(0x400);
const HEAP_USAGE: vk::BufferUsageFlags = vk::BufferUsageFlags::from_raw(1 << 28);
const ADDRESSED: vk::BufferUsageFlags = vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;

pub(crate) fn addresses() -> vk::PhysicalDeviceVulkan12Features<'static> {
    vk::PhysicalDeviceVulkan12Features::default().buffer_device_address(true)
}

pub(crate) fn with_heaps(needs: Needs) -> Needs {
    needs.extension(c"VK_EXT_descriptor_heap").features(HeapFeatures { heaps: vk::TRUE, ..Default::default() })
}

/// Pushes from byte 0.
pub(crate) fn push_data(gpu: &Gpu, commands: vk::CommandBuffer, words: &[u32]) {
    let push: extern "system" fn(vk::CommandBuffer, &PushData) = unsafe { gpu.function(c"vkCmdPushDataEXT") };
    push(commands, &PushData { data: words.as_ptr(), size: size_of_val(words), ..Default::default() });
}

fn properties<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(gpu: &Gpu) -> T {
    let mut properties = T::default();
    let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut properties);
    unsafe { gpu.instance.get_physical_device_properties2(gpu.physical, &mut all) };
    properties
}

/// Dispatches a shader whose one buffer lies in a descriptor buffer of this usage, with each index pushed. The
/// descriptor is of 16 bytes, and is written only after the commands have been recorded.
fn through_buffer(ty: vk::DescriptorType, shader: &Shader, usage: vk::BufferUsageFlags, indices: &[u32]) -> Vec<u32> {
    const START: u64 = 1024;
    let features = vk::PhysicalDeviceDescriptorBufferFeaturesEXT::default().descriptor_buffer(true);
    let gpu = Needs::vulkan(3).extension(ext::descriptor_buffer::NAME).features(features).features(addresses()).gpu();
    let (extension, data) =
        (ext::descriptor_buffer::Device::new(&gpu.instance, &gpu), gpu.addressed_buffer(&[0_u32; 8]));
    let set = gpu.set_layout(&[data.storage().of_type(ty)], vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT);
    let layout = gpu.layout(&[*set], 4);
    let info =
        vk::ComputePipelineCreateInfo::default().flags(vk::PipelineCreateFlags::DESCRIPTOR_BUFFER_EXT).layout(*layout);
    let pipeline = gpu.stages(&[shader]).with_infos(|stages| gpu.compute_pipeline_from(info.stage(stages[0])));
    let usage = usage | vk::BufferUsageFlags::RESOURCE_DESCRIPTOR_BUFFER_EXT | ADDRESSED;
    let descriptors = gpu.buffer_from(&vk::BufferCreateInfo::default().size(4096).usage(usage));
    let commands = gpu.record(|commands| unsafe {
        let binding = vk::DescriptorBufferBindingInfoEXT::default().address(descriptors.address()).usage(usage);
        extension.cmd_bind_descriptor_buffers(commands, &[binding]);
        extension.cmd_set_descriptor_buffer_offsets(commands, COMPUTE, *layout, 0, &[0], &[START]);
        gpu.cmd_bind_pipeline(commands, COMPUTE, *pipeline);
        poke(&gpu, commands, *layout, indices);
    });
    let range = vk::DescriptorAddressInfoEXT::default().address(data.address()).range(16);
    // The two kinds of buffer are described alike.
    let info = vk::DescriptorGetInfoEXT::default().ty(ty).data(vk::DescriptorDataEXT { p_uniform_buffer: &range });
    let sizes: vk::PhysicalDeviceDescriptorBufferPropertiesEXT = properties(&gpu);
    let size = if ty == UNIFORM { sizes.uniform_buffer_descriptor_size } else { sizes.storage_buffer_descriptor_size };
    descriptors.map(|bytes| {
        let start = START + unsafe { extension.get_descriptor_set_layout_binding_offset(*set, 0) };
        unsafe { extension.get_descriptor(&info, &mut bytes[start as usize..][..size]) };
        commands.run();
    });
    data.read()
}

#[test]
fn a_descriptor_buffer() {
    finds(OVERRUN_FACTS, || assert_eq!(through_buffer(STORAGE, &Poke::shader(), Default::default(), &[3, 4]), OVERRUN));
}

const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;
const UNIFORM: vk::DescriptorType = vk::DescriptorType::UNIFORM_BUFFER;

const SHORT_UNIFORM: &str = "
layout(binding = 0) uniform Words { uvec4 first, second; };
shared uint sum;
void main() {
    sum = first.x;
    sum += second.x; // error buffer-bounds needed_bytes=20 range_bytes=16
}";

#[test]
fn a_uniform_buffer_in_a_descriptor_buffer() {
    let program = |usage| _ = through_buffer(UNIFORM, &Shader::inline("uniform.comp", SHORT_UNIFORM), usage, &[0]);
    Run::new().check(|| program(vk::BufferUsageFlags::empty()));
    let unseen = Run::new().report(|| program(vk::BufferUsageFlags::TRANSFER_DST));
    unseen.inspect(|report| assert_eq!(report.finding("kind=buffer-bounds")["severity"], "notice"));
}

#[test]
fn a_uniform_buffer_in_a_heap() {
    let program = || _ = through_heap(UNIFORM, 16, |_| (Shader::inline("uniform.comp", SHORT_UNIFORM), vec![vec![0]]));
    Run::new().check(program);
}

const UNSIZED: &str = "
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) buffer Word { uint word; } buffers[];
layout(push_constant) uniform Push { uint index; };
void main() { buffers[index].word = 5; } // error descriptor-index index=100000000 count=1";

#[test]
fn an_unsized_array_ends_with_its_heap() {
    Run::new().check(|| {
        let pushes = vec![vec![0], vec![100_000_000]];
        assert_eq!(through_heap(STORAGE, 4, |_| (Shader::inline("unsized.comp", UNSIZED), pushes))[..2], [5, 0]);
    });
}

/// Generated commands could push an index that the host never sees.
#[test]
fn a_pushed_heap_index_is_followed_unless_the_device_generates_commands() {
    for (ty, text, index, facts) in
        [(STORAGE, UNSIZED, 100_000_000, "kind=descriptor-index"), (UNIFORM, SHORT_UNIFORM, 0, "kind=buffer-bounds")]
    {
        let program = |needs, index| {
            _ = through_mapping((needs, true), ty, 16, |_| (Shader::inline("pushed.comp", text), vec![vec![index, 0]]));
        };
        Run::new().check(|| program(maintenance5(), index));
        let Some(report) = Run::new().report(|| program(generated::with_extension(maintenance5(), false), 0)) else {
            return;
        };
        report.assert_finished();
        assert_eq!(report.finding(facts)["severity"], "notice", "{report}");
    }
}

/// Maps binding 0 to the first `bytes` of a buffer in a heap, and dispatches once for each push. `prepare` is told
/// how many words of push data the device has.
fn through_heap(ty: vk::DescriptorType, bytes: u64, prepare: impl FnOnce(u32) -> (Shader, Vec<Vec<u32>>)) -> Vec<u32> {
    through_mapping((maintenance5(), false), ty, bytes, prepare)
}

/// If `is_pushed`, the second word of the push data is the binding's index in the heap.
fn through_mapping(
    (needs, is_pushed): (Needs, bool),
    ty: vk::DescriptorType,
    bytes: u64,
    prepare: impl FnOnce(u32) -> (Shader, Vec<Vec<u32>>),
) -> Vec<u32> {
    let gpu = with_heaps(needs)
        .features(addresses().runtime_descriptor_array(true))
        .core(|it| it.shader_storage_buffer_array_dynamic_indexing(true))
        .gpu();
    let limits: HeapProperties = properties(&gpu);
    let (shader, pushes) = prepare(limits.push_bytes as u32 / 4);
    let (data, used) = (gpu.addressed_buffer(&[0_u32; 8]), 1024);
    let heap = gpu
        .buffer_from(&vk::BufferCreateInfo::default().size(used + limits.reserved_bytes).usage(HEAP_USAGE | ADDRESSED));
    let write: extern "system" fn(vk::Device, u32, &ResourceInfo, &[usize; 2]) -> vk::Result =
        unsafe { gpu.function(c"vkWriteResourceDescriptorsEXT") };
    let range = [data.address(), bytes];
    let resource = ResourceInfo { ty, range: &range, ..Default::default() };
    heap.map(|it| write(gpu.handle(), 1, &resource, &[it.as_mut_ptr() as usize, limits.buffer_bytes as usize]))
        .result()
        .unwrap();

    // The heap offset is 0. The array stride follows it, or the index's place and stride do.
    let stride = limits.buffer_bytes;
    let [first, second] = if is_pushed { [4 << 32, stride | stride << 32] } else { [stride << 32, 0] };
    let at_heap_offset_0 = Mapping {
        count: 1,
        resources: 0x7fff_ffff,
        source: is_pushed.into(),
        data: [first, second, 0, 0, 0, 0, 0, 0],
        ..Default::default()
    };
    let mut mappings = Mappings { count: 1, mappings: &at_heap_offset_0, ..Default::default() };
    let mut flags = vk::PipelineCreateFlags2CreateInfoKHR::default()
        .flags(vk::PipelineCreateFlags2KHR::from_raw(PIPELINE_OF_HEAPS));
    let pipeline = gpu.stages(&[&shader]).with_infos(|stages| {
        let info = vk::ComputePipelineCreateInfo::default().stage(stages[0].push_next(&mut mappings));
        gpu.compute_pipeline_from(info.push_next(&mut flags))
    });
    let bind: extern "system" fn(vk::CommandBuffer, &HeapInfo) = unsafe { gpu.function(c"vkCmdBindResourceHeapEXT") };
    let commands = gpu.record(|commands| {
        bind(
            commands,
            &HeapInfo {
                range: [heap.address(), heap.size],
                reserved: [used, limits.reserved_bytes],
                ..Default::default()
            },
        );
        unsafe { gpu.cmd_bind_pipeline(commands, COMPUTE, *pipeline) };
        for words in &pushes {
            push_data(&gpu, commands, words);
            unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
            gpu.barrier(commands);
        }
    });
    // Programs keep their heaps mapped.
    heap.map(|_| commands.run());
    data.read()
}

#[test]
fn a_descriptor_heap() {
    finds(OVERRUN_FACTS, || {
        assert_eq!(through_heap(STORAGE, 16, |_| (Poke::shader(), vec![vec![3], vec![4]])), OVERRUN)
    });
}

#[test]
fn a_descriptor_heap_with_all_push_data_in_use() {
    finds("index=2 bound=2", || {
        let data = through_heap(STORAGE, 8, |words| {
            let shader = Shader::file("host/full-push.comp").define(&format!("WORDS={words}"));
            (shader, vec![[vec![1, words - 2], vec![50; words as usize - 2]].concat(), vec![2]])
        });
        assert_eq!(data[..3], [0, 100, 0]);
    });
}
