//! `address-bounds`, `address-stale` and `address-alignment`.

use shadersan_spirv::spirv::StorageClass;
use shadersan_spirv::{Module, Type};
use shadersan_tests::{Gpu, Needs, Owned, Run, Shader, check, pick, vk};

use crate::state::name;

fn gpu() -> Gpu {
    let features = vk::PhysicalDeviceVulkan12Features::default().buffer_device_address(true).timeline_semaphore(true);
    let needs = Needs::vulkan(2).core(|it| it.shader_int64(true)).features(features);
    needs.instance_extension(vk::EXT_DEBUG_UTILS_NAME).gpu()
}

fn words(address: u64) -> [u32; 2] {
    [address as u32, (address >> 32) as u32]
}

/// Memory in which word `n` holds `n`, and on which buffers can be laid anywhere.
struct Arena<'g> {
    gpu: &'g Gpu,
    memory: Owned<'g, vk::DeviceMemory>,
}

impl<'g> Arena<'g> {
    fn new(gpu: &'g Gpu, bytes: u64) -> Self {
        let types = unsafe { gpu.instance.get_physical_device_memory_properties(gpu.physical) };
        let wanted = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let ty = types.memory_types_as_slice().iter().position(|it| it.property_flags.contains(wanted)).unwrap();
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default().allocation_size(bytes).memory_type_index(ty as u32);
        unsafe {
            let memory = gpu.allocate_memory(&info.push_next(&mut flags), None).unwrap();
            let host = gpu.map_memory(memory, 0, bytes, Default::default()).unwrap().cast::<u32>();
            (0..bytes as u32 / 4).for_each(|word| host.add(word as usize).write(word));
            Self { gpu, memory: gpu.own(memory, shadersan_tests::ash::Device::free_memory) }
        }
    }

    fn buffer(&self, offset: u64, bytes: u64) -> (Owned<'g, vk::Buffer>, u64) {
        let (gpu, usage) = (self.gpu, vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS);
        unsafe {
            let buffer = gpu.create_buffer(&vk::BufferCreateInfo::default().size(bytes).usage(usage), None).unwrap();
            gpu.bind_buffer_memory(buffer, *self.memory, offset).unwrap();
            let address = gpu.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer));
            (gpu.own(buffer, shadersan_tests::ash::Device::destroy_buffer), address)
        }
    }
}

#[test]
fn every_shape_of_access() {
    for optimized in [false, true] {
        let report = check(|| {
            let gpu = gpu();
            let (seen, data) = (gpu.buffer(&[9_u32; 9]), gpu.addressed_buffer(&[1_u32, 2, 3, 4]));
            name(&gpu, *data.handle, c"Data");
            let shader = Shader::file("address-bounds/pointers.comp");
            let shader = if optimized { shader.optimized() } else { shader };
            let push = [words(data.address()), [1, pick(1, 0)]].concat();
            gpu.compute_program(&shader, &[seen.storage()]).dispatch(&push, [1, 1, 1]);
            assert_eq!(seen.read::<u32>(), pick([0, 0, 4, 0, 0, 0, 3, 0, 0], [4, 1, 3, 4, 4, 1, 2, 1, 4]));
            assert_eq!(data.read::<u32>(), [1, 2, 3, 4]);
        });
        let Some(report) = report else { return };
        let past = "the access is at byte 16 of buffer \"Data\", which has 16, and ends 4 bytes past it";
        assert_eq!(report.finding("line=17")["notes"][0], past);
        assert_eq!(report.finding("line=18")["notes"][0], "the access starts 4 bytes before buffer \"Data\"");
    }
}

#[test]
fn a_sum_that_leaves_the_buffer_of_its_base_is_judged_where_it_lands() {
    let text = "#extension GL_EXT_buffer_reference : require
        #extension GL_ARB_gpu_shader_int64 : require
        layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
        layout(push_constant) uniform Push { Words base; uint64_t distance; uint last; };
        layout(binding = 0) buffer Seen { uint seen[2]; };
        void main() {
            for (uint i = 0; i < 2; i++) {
                Words words = Words(uint64_t(base) + i * distance);
                seen[i] = words.at[last]; // error address-bounds count=1 buffer=Short
            }
        }";
    check(|| {
        let gpu = gpu();
        let (long, short) = (gpu.addressed_buffer(&[1_u32, 2, 3]), gpu.addressed_buffer(&[4_u32, 5]));
        name(&gpu, *short.handle, c"Short");
        let (seen, distance) = (gpu.buffer(&[9_u32; 2]), short.address().wrapping_sub(long.address()));
        let push = [&words(long.address())[..], &words(distance), &[pick(2, 1)]].concat();
        gpu.compute_program(&Shader::inline("sum.comp", text), &[seen.storage()]).dispatch(&push, [1; 3]);
        assert_eq!(seen.read::<u32>(), pick([3, 0], [2, 5]));
    });
}

#[test]
fn values_that_can_only_be_loaded_and_stored() {
    let text = "#extension GL_EXT_buffer_reference : require
        #extension GL_EXT_shader_16bit_storage : require
        #extension GL_ARB_gpu_shader_int64 : enable
        layout(buffer_reference, buffer_reference_align = 2) buffer Shorts { uint16_t head; uint16_t at[]; };
        layout(binding = 0) buffer Job { Shorts shorts; int index; uint seen; WIDE rest; };
        void main() { seen = uint(shorts.at[index]); } // error address-bounds count=1";
    for wide in ["WIDE=uvec2", "WIDE=uint64_t"] {
        let report = check(|| {
            let gpu = Needs::vulkan(2)
                .core(|it| it.shader_int64(true))
                .features(vk::PhysicalDeviceVulkan11Features::default().storage_buffer16_bit_access(true))
                .features(vk::PhysicalDeviceVulkan12Features::default().buffer_device_address(true))
                .gpu();
            let data = gpu.addressed_buffer(&[1_u16, 2, 3, 4]);
            let job = gpu.buffer(&[words(data.address()), [pick(3, 2), 9], [0, 0]]);
            gpu.compute_program(&Shader::inline("a.comp", text).define(wide), &[job.storage()])
                .dispatch::<u32>(&[], [1, 1, 1]);
            assert_eq!(job.read::<u32>()[3], pick(0, 4));
        });
        let Some(report) = report else { return };
        let note = report.finding("count=1")["notes"][0].to_string();
        assert!(note.contains("at byte 8 of") && note.contains("ends 2 bytes past"), "{note}");
    }
}

#[test]
fn a_hundred_thousand_neighbours_each_keep_their_own_pointers() {
    const COUNT: u64 = 102_400;
    let program = || {
        let gpu = gpu();
        let arena = Arena::new(&gpu, 256 * COUNT);
        let lengths = (0..COUNT).map(|number| (number, 64 - number % 3 * 31));
        let buffers: Vec<_> = lengths.map(|(number, count)| (arena.buffer(256 * number, 4 * count), count)).collect();
        let entries: Vec<_> = buffers.iter().map(|&((_, address), count)| [address, count]).collect();
        let entries = gpu.addressed_buffer(&entries);
        let push = [&words(entries.address())[..], &[pick(1, 0)]].concat();
        gpu.compute_program(&Shader::file("address-bounds/walk.comp"), &[]).dispatch(&push, [COUNT as u32 / 64, 1, 1]);
        for (number, [_, _, count, value]) in (0..).zip(entries.read::<[u32; 4]>()) {
            assert_eq!(value, (64 * number + count - 1) * pick(1, 2));
        }
    };
    Run::new().unvalidated().check(program);
    Run::new().unvalidated().fixed().check(program);
}

const READ: &str = "
#extension GL_EXT_buffer_reference : require
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(binding = 0) buffer Job { Words words; uint index; uint seen; };
void main() { seen = words.at[index]; } // error address-stale count=1 buffer=Whole";

#[test]
fn overlapping_buffers_come_and_go_while_work_is_pending() {
    Run::new().check(|| {
        let gpu = gpu();
        let (arena, job) = (Arena::new(&gpu, 4096), gpu.buffer(&[0_u32; 4]));
        let program = gpu.compute_program(&Shader::inline("read.comp", READ), &[job.storage()]);
        let commands = gpu.record(|commands| {
            program.bind(commands);
            unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
        });
        let mut ty = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let gate = unsafe { gpu.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut ty), None) };
        let (gate, fence) = (gpu.own(gate.unwrap(), shadersan_tests::ash::Device::destroy_semaphore), gpu.fence());
        let (gates, stages, handles) = ([*gate], [vk::PipelineStageFlags::ALL_COMMANDS], [commands.handle]);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[1]);
        let submit = vk::SubmitInfo::default().wait_semaphores(&gates).wait_dst_stage_mask(&stages);
        unsafe { gpu.queue_submit(*gpu.queue(), &[submit.command_buffers(&handles).push_next(&mut values)], *fence) }
            .unwrap();

        // A pointer into the part may reach as far as the whole does.
        let ((part, address), (whole, _)) = (arena.buffer(256, 16), arena.buffer(0, 4096));
        name(&gpu, *whole, c"Whole");
        job.write(&[words(address), [100, 9]]);
        unsafe { gpu.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(*gate).value(1)) }.unwrap();
        gpu.wait(*fence);
        assert_eq!(job.read::<u32>()[3], 164);
        drop(part);
        commands.run();
        assert_eq!(job.read::<u32>()[3], 164);
        drop(whole);
        commands.run();
        assert_eq!(job.read::<u32>()[3], 0);
    });
}

/// Pointers that take turns at one window would each be looked up anew.
#[test]
fn pointers_from_different_places_have_windows_of_their_own() {
    let windows = |body: &str| {
        let text = format!(
            "#extension GL_EXT_buffer_reference : require
            #extension GL_ARB_gpu_shader_int64 : require
            layout(buffer_reference) buffer Node;
            layout(buffer_reference) buffer Node {{ Node left, right; uint value; }};
            layout(binding = 0) buffer Scene {{ Node first, second; uint sum; }};
            layout(push_constant) uniform Push {{ Node near, far; uint64_t step; }};
            void main() {{ sum = {body}; }}"
        );
        let checked = crate::offline::instrument(&Shader::inline("windows.comp", &text), &Default::default());
        let module = Module::from_words(checked.words).unwrap();
        let is_window = |variable| match module.value_type(variable) {
            Type::Pointer { class: StorageClass::Private, pointee: Some(ty) } => module.components(ty).1 == 3,
            _ => false,
        };
        module.globals().filter(|inst| inst.is_variable() && is_window(inst.id(2))).count()
    };
    assert_eq!(windows("first.value + second.value"), 2);
    assert_eq!(windows("near.left.value + near.right.value"), 1);
    assert_eq!(windows("Node(step + uint64_t(near)).value + Node(step + uint64_t(far)).value"), 2);
    assert_eq!(windows("Node(step + uint64_t(near)).value + Node(uint64_t(near) + 32).value"), 1);
}
