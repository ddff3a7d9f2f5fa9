//! Plain `ash` code that dispatches one compute shader several times.

use std::ffi::CStr;

use anyhow::{Context, Result};
use ash::{Device, Entry, vk};

const NO_DEVICE: &str = "there is no Vulkan device";

pub(crate) struct Job<'a> {
    pub code: &'a [u32],
    pub entry_point: &'a CStr,
    pub workgroups: u32,
    pub steps: u32,
}

/// A storage buffer that stays mapped.
struct Buffer {
    handle: vk::Buffer,
    memory: vk::DeviceMemory,
    bytes: *mut u8,
}

impl Job<'_> {
    /// Binds `data` to set 0 in order, and leaves the results in it. After an error, the process is expected to end.
    pub(crate) fn run(&self, entry: &Entry, data: &mut [&mut [u8]]) -> Result<()> {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
        // SAFETY: objects are destroyed once the queue is idle, and each mapping is as long as its data.
        unsafe {
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&info, None).context(NO_DEVICE)?;
            let physical = *instance.enumerate_physical_devices().context(NO_DEVICE)?.first().context(NO_DEVICE)?;
            let families = instance.get_physical_device_queue_family_properties(physical);
            let family = families.iter().position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE));
            let family = family.context("the device has no compute queue")? as u32;
            let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
            let device = instance.create_device(physical, &info, None)?;

            let memory = instance.get_physical_device_memory_properties(physical);
            let buffers: Vec<_> = data.iter().map(|data| upload(&device, &memory, data)).collect::<Result<_>>()?;
            self.compute(&device, family, &buffers)?;
            for (buffer, data) in buffers.iter().zip(data) {
                buffer.bytes.copy_to(data.as_mut_ptr(), data.len());
                device.destroy_buffer(buffer.handle, None);
                device.free_memory(buffer.memory, None);
            }
            device.destroy_device(None);
            instance.destroy_instance(None);
        }
        Ok(())
    }

    fn compute(&self, device: &Device, family: u32, buffers: &[Buffer]) -> Result<()> {
        let (kind, stage) = (vk::DescriptorType::STORAGE_BUFFER, vk::ShaderStageFlags::COMPUTE);
        let count = buffers.len() as u32;
        let binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(kind).descriptor_count(1);
        let bindings: Vec<_> = (0..count).map(|number| binding.binding(number).stage_flags(stage)).collect();
        let whole = vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE);
        let ranges: Vec<_> = buffers.iter().map(|buffer| whole.buffer(buffer.handle)).collect();
        // SAFETY: all handles are this device's, and are destroyed once its queue is idle.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let set_layouts = [device.create_descriptor_set_layout(&info, None)?];
            let sizes = [vk::DescriptorPoolSize { ty: kind, descriptor_count: count }];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let descriptors = device.create_descriptor_pool(&info, None)?;
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(descriptors).set_layouts(&set_layouts);
            let sets = device.allocate_descriptor_sets(&info)?;
            let write = vk::WriteDescriptorSet::default().dst_set(sets[0]).descriptor_type(kind).buffer_info(&ranges);
            device.update_descriptor_sets(&[write], &[]);

            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
            let layout = device.create_pipeline_layout(&info, None)?;
            let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(self.code), None)?;
            let shader = vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module);
            let info = vk::ComputePipelineCreateInfo::default().stage(shader.name(self.entry_point)).layout(layout);
            let pipeline = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            let pipeline = pipeline.map_err(|(_, error)| error)?[0];

            submit(device, family, |commands| {
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
                device.cmd_bind_descriptor_sets(commands, vk::PipelineBindPoint::COMPUTE, layout, 0, &sets, &[]);
                let reads = vk::AccessFlags::SHADER_READ | vk::AccessFlags::HOST_READ;
                let barrier = vk::MemoryBarrier::default()
                    .src_access_mask(vk::AccessFlags::SHADER_WRITE)
                    .dst_access_mask(reads | vk::AccessFlags::SHADER_WRITE);
                let from = vk::PipelineStageFlags::COMPUTE_SHADER;
                let to = from | vk::PipelineStageFlags::HOST;
                for _ in 0..self.steps {
                    device.cmd_dispatch(commands, self.workgroups, 1, 1);
                    device.cmd_pipeline_barrier(commands, from, to, Default::default(), &[barrier], &[], &[]);
                }
            })?;

            device.destroy_pipeline(pipeline, None);
            device.destroy_shader_module(module, None);
            device.destroy_pipeline_layout(layout, None);
            device.destroy_descriptor_pool(descriptors, None);
            device.destroy_descriptor_set_layout(set_layouts[0], None);
        }
        Ok(())
    }
}

fn upload(device: &Device, properties: &vk::PhysicalDeviceMemoryProperties, data: &[u8]) -> Result<Buffer> {
    let info = vk::BufferCreateInfo::default().size(data.len() as u64).usage(vk::BufferUsageFlags::STORAGE_BUFFER);
    let wanted = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
    // SAFETY: the memory is host-visible, and at least as long as the data.
    unsafe {
        let handle = device.create_buffer(&info, None)?;
        let needs = device.get_buffer_memory_requirements(handle);
        let (index, _) = (0..)
            .zip(properties.memory_types_as_slice())
            .find(|(index, kind)| needs.memory_type_bits & 1 << index != 0 && kind.property_flags.contains(wanted))
            .context("the device has no host-visible memory")?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        let memory = device.allocate_memory(&info, None)?;
        device.bind_buffer_memory(handle, memory, 0)?;
        let bytes = device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?.cast::<u8>();
        bytes.copy_from(data.as_ptr(), data.len());
        Ok(Buffer { handle, memory, bytes })
    }
}

/// Records one command buffer, runs it and waits for it.
fn submit(device: &Device, family: u32, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
    // SAFETY: the pool is destroyed once the queue is idle.
    unsafe {
        let pool =
            device.create_command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(family), None)?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands = device.allocate_command_buffers(&info)?;
        device.begin_command_buffer(commands[0], &vk::CommandBufferBeginInfo::default())?;
        record(commands[0]);
        device.end_command_buffer(commands[0])?;
        let queue = device.get_device_queue(family, 0);
        device.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&commands)], vk::Fence::null())?;
        device.queue_wait_idle(queue)?;
        device.destroy_command_pool(pool, None);
    }
    Ok(())
}
