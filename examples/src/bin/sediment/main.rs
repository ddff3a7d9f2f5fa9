//! A simulation of sinking grains, whose shader has a planted fault. `--fixed` runs the corrected shader.
//!
//! It is plain `ash`. The call of `shadersan::wrap` in [`entry`] is all that it knows of shadersan.

mod gpu;

use anyhow::Result;
use shadersan_examples::{entry, is_fixed, source};

const GRAINS: u32 = 256;
const WORKGROUP: u32 = 64;
const LAYERS: usize = 16;
const STEPS: u32 = 40;

fn main() -> Result<()> {
    let entry_point = if is_fixed()? { c"settle_fixed" } else { c"settle" };
    let entry = entry()?;

    // A depth and a speed for each grain. The last is the fastest, and reaches the bed in step 32.
    let mut grains: Vec<_> = (1..=GRAINS).map(|grain| [0.0, grain as f32 / GRAINS as f32 / 32.0]).collect();
    let mut layers = [0_u32; LAYERS];
    let (name, text) = source!("sediment.wgsl");
    let module = shadersan_compile::Options::default().text(name.as_ref(), text)?;
    let job = gpu::Job { code: module.words(), entry_point, workgroups: GRAINS / WORKGROUP, steps: STEPS };
    job.run(&entry, &mut [bytemuck::cast_slice_mut(&mut grains), bytemuck::cast_slice_mut(&mut layers)])?;

    println!("grains seen in each layer: {layers:?}");
    println!("counted {} of {}", layers.iter().sum::<u32>(), GRAINS * STEPS);
    Ok(())
}
