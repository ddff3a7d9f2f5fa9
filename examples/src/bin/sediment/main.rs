//! A simulation of sinking grains, whose shader has a planted fault. `--fixed` runs the corrected shader.
//!
//! The call of [`shadersan::wrap`] is all that it knows of shadersan.

mod gpu;

use anyhow::{Context, Result, bail};

const GRAINS: u32 = 256;
const WORKGROUP: u32 = 64;
const LAYERS: usize = 16;
const STEPS: u32 = 40;

fn main() -> Result<()> {
    let entry_point = match std::env::args().nth(1).as_deref() {
        None => c"settle",
        Some("--fixed") => c"settle_fixed",
        Some(_) => bail!("usage: sediment [--fixed]"),
    };
    // SAFETY: this is the system's Vulkan loader.
    let entry = unsafe { ash::Entry::load() }.context(gpu::NO_DEVICE)?;
    let entry = shadersan::wrap(entry);

    // A depth and a speed for each grain. The last is the fastest, and reaches the bed in step 32.
    let mut grains: Vec<_> = (1..=GRAINS).map(|grain| [0.0, grain as f32 / GRAINS as f32 / 32.0]).collect();
    let mut layers = [0_u32; LAYERS];
    let source = include_str!("../../../../shaders/examples/sediment.wgsl");
    let module = shadersan_compile::Options::default().text("shaders/examples/sediment.wgsl".as_ref(), source)?;
    let job = gpu::Job { code: module.words(), entry_point, workgroups: GRAINS / WORKGROUP, steps: STEPS };
    job.run(&entry, &mut [bytemuck::cast_slice_mut(&mut grains), bytemuck::cast_slice_mut(&mut layers)])?;

    println!("grains seen in each layer: {layers:?}");
    println!("counted {} of {}", layers.iter().sum::<u32>(), GRAINS * STEPS);
    Ok(())
}
