//! Workloads that time the shaders: from the submission of a recorded command buffer to its fence.

use anyhow::Result;
use shadersan_test::host::{Binding, Buffer, Gpu, Graphics, Needs, Program, Shape, vk};

use super::{scattered, step};
use crate::job::{Job, Timed, time_warm};

const GROUP_SIZE: u32 = 64;

fn time_commands(gpu: &Gpu, record: impl FnOnce(vk::CommandBuffer)) -> f64 {
    let commands = gpu.record(record);
    time_warm(|| commands.run())
}

fn variants<'g>(job: &Job, gpu: &'g Gpu, file: &str, count: u32, bindings: &[Binding]) -> Result<Vec<Program<'g>>> {
    (0..count).map(|variant| Ok(gpu.compute_program(&job.shader(file, variant)?, bindings))).collect()
}

fn zeros(gpu: &Gpu, words: u32) -> Buffer<'_> {
    gpu.buffer(&vec![0_u32; words as usize])
}

fn fill(gpu: &Gpu, commands: vk::CommandBuffer, buffer: &Buffer<'_>, word: u32) {
    unsafe { gpu.cmd_fill_buffer(commands, *buffer.handle, 0, vk::WHOLE_SIZE, word) };
    gpu.barrier(commands);
}

pub(super) fn radix_sort(job: &Job) -> Result<Timed> {
    const RUN_LENGTH: u32 = 256;
    const DIGITS: u32 = 16;
    let gpu = job.gpu(Needs::vulkan(2))?;
    let groups = job.scaled(96);
    let runs = groups * GROUP_SIZE;
    let keys = gpu.buffer(&scattered(runs * RUN_LENGTH, u32::MAX));
    let (places, sorted) = (zeros(&gpu, runs * DIGITS), zeros(&gpu, runs * RUN_LENGTH));
    let phases = variants(job, &gpu, "radix-sort.comp", 3, &[keys.storage(), places.storage(), sorted.storage()])?;
    let milliseconds = time_commands(&gpu, |commands| {
        for (phase, groups) in phases.iter().zip([groups, 1, groups]) {
            step(&gpu, commands, phase, &[runs, RUN_LENGTH, 8], [groups, 1]);
        }
    });
    Ok(Timed { milliseconds, output: sorted.read() })
}

pub(super) fn hash_table(job: &Job) -> Result<Timed> {
    let gpu = job.gpu(Needs::vulkan(2))?;
    let groups = job.scaled(4096);
    // Some keys are equal, so about two thirds of the slots are taken.
    let capacity = groups * GROUP_SIZE;
    let keys = gpu.buffer(&scattered(capacity, capacity));
    let (table, counts) = (zeros(&gpu, 2 * capacity), zeros(&gpu, capacity));
    let phases = variants(job, &gpu, "hash-table.comp", 2, &[keys.storage(), table.storage(), counts.storage()])?;
    let milliseconds = time_commands(&gpu, |commands| {
        fill(&gpu, commands, &table, 0);
        phases.iter().for_each(|phase| step(&gpu, commands, phase, &[capacity], [groups, 1]));
    });
    Ok(Timed { milliseconds, output: counts.read() })
}

pub(super) fn particle_grid(job: &Job) -> Result<Timed> {
    const CELL: u32 = 256;
    let addresses = vk::PhysicalDeviceVulkan12Features::default().buffer_device_address(true);
    let gpu = job.gpu(Needs::vulkan(2).features(addresses))?;
    let side = job.scaled_side(128);
    let particles = 3 * side * side;
    let positions = gpu.addressed_buffer(&scattered(2 * particles, side * CELL));
    let [heads, links, densities] =
        [side * side, particles, particles].map(|words| gpu.addressed_buffer(&vec![0_u32; words as usize]));
    let grid = gpu.buffer(&[heads.address(), links.address(), side.into(), 0]);
    let pushed = [positions.address(), densities.address()];
    let phases = variants(job, &gpu, "particle-grid.comp", 2, &[grid.uniform()])?;
    let milliseconds = time_commands(&gpu, |commands| {
        fill(&gpu, commands, &heads, u32::MAX);
        for phase in &phases {
            step(&gpu, commands, phase, bytemuck::cast_slice(&pushed), [particles / GROUP_SIZE, 1]);
        }
    });
    Ok(Timed { milliseconds, output: densities.read() })
}

pub(super) fn depth_pyramid(job: &Job) -> Result<Timed> {
    const LEVELS: u32 = 6;
    let gpu = job.gpu(Needs::vulkan(2).core(|it| it.shader_storage_image_array_dynamic_indexing(true)))?;
    let side = job.scaled_side(768);
    let shape = Shape { mips: LEVELS, ..Shape::flat(side, side) };
    let (pyramid, behind) = (gpu.image(shape), gpu.image(Shape::flat(side, side)));
    pyramid.write(0, &scattered(side * side, u32::MAX));
    let view = |level| pyramid.part(shape.view, shape.whole().base_mip_level(level).level_count(1));
    let views: Vec<_> = (0..LEVELS).map(view).collect();
    let levels = views.iter().map(|it| Binding::image(vk::DescriptorType::STORAGE_IMAGE, **it, vk::Sampler::null()));
    let bindings = [pyramid.sampled(), Binding::array(levels), behind.storage()];
    let phases = variants(job, &gpu, "depth-pyramid.comp", 2, &bindings)?;
    let milliseconds = time_commands(&gpu, |commands| {
        for level in 1..LEVELS {
            step(&gpu, commands, &phases[0], &[level, side], [(side >> level).div_ceil(8); 2]);
        }
        step(&gpu, commands, &phases[1], &[0, side], [side / 8; 2]);
    });
    Ok(Timed { milliseconds, output: behind.read(0) })
}

pub(super) fn light_list(job: &Job) -> Result<Timed> {
    const QUAD: u32 = 8;
    const TILE: u32 = 16;
    const LIGHTS: u32 = 256;
    let gpu = job.gpu(Needs::vulkan(2))?;
    let side = job.scaled_side(512);
    let (quads, row) = (side / QUAD, side / QUAD + 1);
    let vertices: Vec<_> = (0..row * row).map(|it| [it % row * QUAD, it / row * QUAD, 1 + it % 255]).collect();
    let corners = |quad| [0, 1, row, 1, row + 1, row].map(|corner| quad / quads * row + quad % quads + corner);
    let indices: Vec<_> = (0..quads * quads).flat_map(corners).collect();
    let mut starts = vec![0];
    for length in scattered((side / TILE).pow(2), 24) {
        starts.push(starts[starts.len() - 1] + length);
    }
    let listed = gpu.buffer(&scattered(starts[starts.len() - 1], LIGHTS));
    let (pulled, vertices, starts) = (gpu.buffer(&indices), gpu.buffer(&vertices), gpu.buffer(&starts));
    let lights = gpu.buffer(&scattered(4 * LIGHTS, side));

    let target = gpu.target(Shape::flat(side, side));
    let shaders = [&job.shader("light-list.vert", 0)?, &job.shader("light-list.frag", 0)?];
    let bindings = [pulled.storage(), vertices.storage(), starts.storage(), listed.storage(), lights.uniform()];
    let program = target.program(&Graphics::new(&shaders), &bindings);
    let milliseconds = time_commands(&gpu, |commands| {
        target.record_pass(commands, vk::SubpassContents::INLINE, || {
            program.bind(commands);
            program.push(commands, &[side]);
            unsafe { gpu.cmd_draw(commands, indices.len() as u32, 1, 0, 0) };
        });
    });
    Ok(Timed { milliseconds, output: target.color.read(0) })
}

pub(super) fn flood(job: &Job) -> Result<Timed> {
    const TABLE: u32 = 1024;
    const TAPS: u32 = 16;
    let gpu = job.gpu(Needs::vulkan(2).core(|it| it.robust_buffer_access(true)))?;
    let groups = job.scaled(4096);
    let (table, results) = (zeros(&gpu, TABLE), zeros(&gpu, groups * GROUP_SIZE));
    let program = gpu.compute_program(&job.shader("flood.comp", 0)?, &[table.storage(), results.storage()]);
    let milliseconds = time_commands(&gpu, |commands| step(&gpu, commands, &program, &[TABLE, TAPS], [groups, 1]));
    Ok(Timed { milliseconds, output: results.read() })
}
