//! Counts wind directions with wgpu. The shader has two planted faults, and `--fixed` runs the corrected one.
//!
//! It knows nothing of shadersan: run it under `shadersan run --strict`.

use anyhow::{Context, Result, bail};
use wgpu::BufferUsages as Usages;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

const POINTS: [&str; 8] = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"];
const WORKGROUP: usize = 64;

fn main() -> Result<()> {
    let entry_point = match std::env::args().nth(1).as_deref() {
        None => "count",
        Some("--fixed") => "count_fixed",
        Some(_) => bail!("usage: windrose [--fixed]"),
    };
    // The wind goes once round the compass.
    let degrees: Vec<_> = (0..360_u16).map(f32::from).collect();
    for (point, count) in POINTS.iter().zip(pollster::block_on(count(entry_point, &degrees))?) {
        println!("{point:>2} {count:>3} {}", "#".repeat(count as usize));
    }
    Ok(())
}

async fn count(entry_point: &str, degrees: &[f32]) -> Result<Vec<u32>> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = instance.request_adapter(&Default::default()).await.context("there is no Vulkan device")?;
    let (device, queue) = adapter.request_device(&Default::default()).await?;
    let module = device.create_shader_module(wgpu::include_wgsl!("../shaders/examples/windrose.wgsl"));
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some("Wind rose"),
        layout: None,
        module: &module,
        entry_point: Some(entry_point),
        compilation_options: Default::default(),
        cache: None,
    });

    let buffer = |label, contents, usage| {
        device.create_buffer_init(&BufferInitDescriptor { label: Some(label), contents, usage })
    };
    let zeros = [0; size_of::<u32>() * POINTS.len()];
    let readings = buffer("Readings", bytemuck::cast_slice(degrees), Usages::STORAGE);
    let rose = buffer("Rose", &zeros, Usages::STORAGE | Usages::COPY_SRC);
    let download = buffer("Download", &zeros, Usages::MAP_READ | Usages::COPY_DST);
    let entries = [(0, &readings), (1, &rose)]
        .map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() });
    let layout = pipeline.get_bind_group_layout(0);
    let group =
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &layout, entries: &entries });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(degrees.len().div_ceil(WORKGROUP).try_into()?, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&rose, 0, &download, 0, None);
    queue.submit([encoder.finish()]);

    download.map_async(wgpu::MapMode::Read, .., |mapped| mapped.expect("the download can be mapped"));
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(bytemuck::pod_collect_to_vec(&download.get_mapped_range(..)?))
}
