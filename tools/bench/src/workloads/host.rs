//! Workloads that time the host's calls.

use std::slice::from_ref;
use std::thread;

use anyhow::Result;
use shadersan_test::host::{Buffer, Gpu, Graphics, Needs, Owned, Shape, ash, vk};

use super::scattered;
use crate::job::{Job, Timed, time_warm};

/// The bytes from one block of uniforms to the next, which suit any device's alignment.
const STRIDE: u32 = 256;

fn uniform_blocks(gpu: &Gpu, count: u32, block: impl Fn(u32) -> [u32; 3]) -> Buffer<'_> {
    let padded = |number| block(number).into_iter().chain([0; STRIDE as usize / 4 - 3]);
    gpu.buffer(&Vec::from_iter((0..count).flat_map(padded)))
}

/// Times the recording of four command buffers, shared among the threads. They are run afterwards, for the checksum.
pub(super) fn record(job: &Job, threads: usize) -> Result<Timed> {
    const LISTS: u32 = 4;
    const MATERIALS: u32 = 64;
    const WIDTH: u32 = 100;
    let point = vk::PipelineBindPoint::GRAPHICS;
    let gpu = job.gpu(Needs::vulkan(2))?;
    let rows = job.scaled(20);
    let (draws, height) = (rows * WIDTH, rows * LISTS);
    let shape = Shape { usage: vk::ImageUsageFlags::COLOR_ATTACHMENT, ..Shape::flat(WIDTH, height) };
    let target = gpu.target_round(gpu.image(shape).filled(0), vk::AttachmentLoadOp::LOAD);
    let materials = uniform_blocks(&gpu, MATERIALS, |material| [material, WIDTH, height]);
    let (palette, indices) = (gpu.buffer(&scattered(MATERIALS + 3, u32::MAX)), gpu.buffer(&[2_u32, 0, 1]));
    let material = materials.storage().of_type(vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC).range(0, 16);
    let set = gpu.set(&[material, palette.storage()]);
    let layout = gpu.layout(&[*set.layout], 0);
    let pipeline = |variant| -> Result<_> {
        let shaders = [&job.shader("sprite.vert", 0)?, &job.shader("sprite.frag", variant)?];
        Ok(target
            .pipeline(&Graphics { topology: vk::PrimitiveTopology::POINT_LIST, ..Graphics::new(&shaders) }, *layout))
    };
    let pipelines = [pipeline(0)?, pipeline(1)?];

    let draw_list = |commands, list: u32| unsafe {
        gpu.cmd_bind_index_buffer(commands, *indices.handle, 0, vk::IndexType::UINT32);
        for draw in 0..draws {
            if draw % 50 == 0 {
                gpu.cmd_bind_pipeline(commands, point, *pipelines[draw as usize / 50 % 2]);
            }
            if draw % 5 == 0 {
                gpu.cmd_bind_descriptor_sets(commands, point, *layout, 0, &[set.handle], &[draw % MATERIALS * STRIDE]);
            }
            gpu.cmd_draw_indexed(commands, 1, 1, draw % 3, 0, list * draws + draw);
        }
    };
    let lists: Vec<_> = (0..LISTS).map(|list| (list, gpu.commands(vk::CommandBufferLevel::PRIMARY))).collect();
    let milliseconds = time_warm(|| {
        thread::scope(|scope| {
            for share in lists.chunks(lists.len() / threads) {
                scope.spawn(|| {
                    for (list, commands) in share.iter() {
                        commands.record(&Default::default(), |commands| {
                            target.record_pass(commands, vk::SubpassContents::INLINE, || draw_list(commands, *list));
                            gpu.barrier(commands);
                        });
                    }
                });
            }
        });
    });
    lists.iter().for_each(|(_, commands)| commands.run());
    Ok(Timed { milliseconds, output: target.color.read(0) })
}

/// A frame of tiny dispatches, each with three descriptors of its own.
struct Frame<'g> {
    gpu: &'g Gpu,
    dispatches: u32,
    buffers: [Buffer<'g>; 3],
    pipeline: Owned<'g, vk::Pipeline>,
    layout: Owned<'g, vk::PipelineLayout>,
    set_layout: Owned<'g, vk::DescriptorSetLayout>,
}

impl<'g> Frame<'g> {
    const POINT: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
    const TYPES: [vk::DescriptorType; 3] =
        [vk::DescriptorType::UNIFORM_BUFFER, vk::DescriptorType::STORAGE_BUFFER, vk::DescriptorType::STORAGE_BUFFER];

    fn new(job: &Job, gpu: &'g Gpu, flags: vk::DescriptorSetLayoutCreateFlags) -> Result<Self> {
        let dispatches = job.scaled(500);
        let orders = uniform_blocks(gpu, dispatches, |number| [number % 4, number % 3, 0]);
        let [amounts, totals] = [u32::MAX, 1].map(|limit| gpu.buffer(&scattered(dispatches * STRIDE / 4, limit)));
        let set_layout = gpu.set_layout(&[orders.uniform(), amounts.storage(), totals.storage()], flags);
        let layout = gpu.layout(&[*set_layout], 0);
        let pipeline = gpu.compute_pipeline(*layout, &job.shader("tally.comp", 0)?);
        Ok(Self { gpu, dispatches, buffers: [orders, amounts, totals], pipeline, layout, set_layout })
    }

    /// Times `begin`, then the recording with `bind` before each dispatch, then the submission and the wait.
    fn time(&self, begin: impl Fn(), bind: impl Fn(vk::CommandBuffer, [vk::WriteDescriptorSet<'_>; 3])) -> Timed {
        let commands = self.gpu.commands(vk::CommandBufferLevel::PRIMARY);
        let milliseconds = time_warm(|| {
            begin();
            commands.record(&Default::default(), |commands| {
                unsafe { self.gpu.cmd_bind_pipeline(commands, Self::POINT, *self.pipeline) };
                for offset in (0..self.dispatches).map(|number| u64::from(number * STRIDE)) {
                    let part = |it: &Buffer<'_>| vk::DescriptorBufferInfo { buffer: *it.handle, offset, range: 16 };
                    let parts = self.buffers.each_ref().map(part);
                    let write = |binding: usize| {
                        let write = vk::WriteDescriptorSet::default().dst_binding(binding as u32);
                        write.descriptor_type(Self::TYPES[binding]).buffer_info(from_ref(&parts[binding]))
                    };
                    bind(commands, std::array::from_fn(write));
                    unsafe { self.gpu.cmd_dispatch(commands, 1, 1, 1) };
                }
                self.gpu.barrier(commands);
            });
            commands.run();
        });
        Timed { milliseconds, output: self.buffers[2].read() }
    }
}

pub(super) fn frame_sets(job: &Job) -> Result<Timed> {
    let gpu = job.gpu(Needs::vulkan(2))?;
    let frame = Frame::new(job, &gpu, Default::default())?;
    let sizes = Frame::TYPES.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: frame.dispatches });
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(frame.dispatches).pool_sizes(&sizes);
    let pool = gpu.own(unsafe { gpu.create_descriptor_pool(&info, None) }?, ash::Device::destroy_descriptor_pool);
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(*pool).set_layouts(from_ref(&frame.set_layout));
    Ok(frame.time(
        || unsafe { gpu.reset_descriptor_pool(*pool, Default::default()) }.expect("vkResetDescriptorPool"),
        |commands, writes| unsafe {
            let sets = gpu.allocate_descriptor_sets(&info).expect("vkAllocateDescriptorSets");
            gpu.update_descriptor_sets(&writes.map(|write| write.dst_set(sets[0])), &[]);
            gpu.cmd_bind_descriptor_sets(commands, Frame::POINT, *frame.layout, 0, &sets, &[]);
        },
    ))
}

pub(super) fn push_descriptors(job: &Job) -> Result<Timed> {
    let gpu = job.gpu(Needs::vulkan(2).extension(vk::KHR_PUSH_DESCRIPTOR_NAME))?;
    let frame = Frame::new(job, &gpu, vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR)?;
    let extension = ash::khr::push_descriptor::Device::new(&gpu.instance, &gpu);
    Ok(frame.time(
        || (),
        |commands, writes| unsafe {
            extension.cmd_push_descriptor_set(commands, Frame::POINT, *frame.layout, 0, &writes)
        },
    ))
}
