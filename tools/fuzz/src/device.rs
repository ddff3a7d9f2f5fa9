//! Runs shaders on the first device.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::ops::Range;

use anyhow::Result;
use ash::vk;
use fastrand::Rng;
use shadersan_test::host::{Gpu, Needs, Owned, Shape};

use crate::aim::aim;
use crate::compile::compile;
use crate::expression::number;
use crate::generate::{Source, entry_name};
use crate::{BATCH, batch_of};

const GROUPS: u32 = 4;
const INVOCATIONS: usize = 64 * GROUPS as usize;

/// The loop iterations that an invocation may run.
const FUEL: u32 = 100;

/// The lengths of the probed buffer. A shader runs once with each.
const LENGTHS: [u64; 4] = [0, 1, 7, 16];

/// Calls `finished` after each shader, with the number of its probes that were proven.
pub(crate) fn run(seeds: Range<u64>, finished: impl Fn(u64)) -> Result<()> {
    let needs = Needs::vulkan(2).core(|it| it.shader_int64(true).shader_int16(true));
    let gpu = needs.features(vk::PhysicalDeviceShaderFloat16Int8Features::default().shader_int8(true)).gpu();
    let (cases, data) = (gpu.buffer(&[0_u32; 4 * INVOCATIONS]), gpu.buffer(&[0_u32; 32]));
    let picture = gpu.image(Shape::flat(5, 9)).filled(0);
    let bindings = [cases.storage(), data.storage(), data.storage(), picture.storage()];

    for batch in seeds.start / BATCH..seeds.end.div_ceil(BATCH) {
        let all = batch_of(batch * BATCH);
        let source = Source::new(all.clone());
        let module = compile(&source.text, all, batch % 2 == 1)?;
        let info = vk::ShaderModuleCreateInfo::default().code(module.words());
        // SAFETY: the compilers have accepted the code.
        let handle = gpu.own(unsafe { gpu.create_shader_module(&info, None) }?, ash::Device::destroy_shader_module);
        for probes in source.probes.chunk_by(|a, b| a.seed == b.seed).filter(|it| seeds.contains(&it[0].seed)) {
            let seed = probes[0].seed;
            let (constants, count) = aim(&module, seed, probes)?;
            let name = CString::new(entry_name(seed))?;
            let stage = vk::PipelineShaderStageCreateInfo::default().module(*handle).name(&name);
            let program = gpu
                .program(vk::PipelineBindPoint::COMPUTE, &bindings, |layout| pipeline(&gpu, layout, stage, &constants));
            let mut rng = Rng::with_seed(!seed);
            for length in LENGTHS {
                cases.write(&[(); 4 * INVOCATIONS].map(|()| number(&mut rng)));
                program.set.write(1, 0, &data.storage().range(0, 4 + 4 * length));
                program.dispatch(&[number(&mut rng), number(&mut rng), FUEL], [GROUPS, 1, 1]);
            }
            finished(count);
        }
    }
    Ok(())
}

fn pipeline<'g>(
    gpu: &'g Gpu,
    layout: vk::PipelineLayout,
    stage: vk::PipelineShaderStageCreateInfo<'_>,
    constants: &BTreeMap<u32, u32>,
) -> Owned<'g, vk::Pipeline> {
    let entry = |(&constant_id, at): (&u32, u32)| vk::SpecializationMapEntry { constant_id, offset: 4 * at, size: 4 };
    let entries: Vec<_> = constants.keys().zip(0..).map(entry).collect();
    let values: Vec<_> = constants.values().copied().collect();
    let constants = vk::SpecializationInfo::default().map_entries(&entries).data(bytemuck::cast_slice(&values));
    let stage = stage.stage(vk::ShaderStageFlags::COMPUTE).specialization_info(&constants);
    gpu.compute_pipeline_from(vk::ComputePipelineCreateInfo::default().layout(layout).stage(stage))
}
