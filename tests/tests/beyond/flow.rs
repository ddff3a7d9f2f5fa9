//! `nonuniform` and `runaway-loop`.

use shadersan_tests::{Binding, Gpu, Needs, Run, Shader, vk};

use crate::{check, past};

#[test]
fn a_subgroup_agrees_on_an_unmarked_index() {
    check("nonuniform", || {
        let features =
            vk::PhysicalDeviceVulkan12Features::default().shader_storage_buffer_array_non_uniform_indexing(true);
        let gpu =
            Needs::vulkan(2).core(|it| it.shader_storage_buffer_array_dynamic_indexing(true)).features(features).gpu();
        let buffers = [gpu.buffer(&[1_u32; 4]), gpu.buffer(&[1_u32; 4])];
        let array = Binding::array(buffers.each_ref().map(|buffer| buffer.storage()));
        gpu.compute(&Shader::file("nonuniform/buffers.comp"), &[array], [1; 3]);
    });
}

#[test]
fn a_loop_that_runs_away_is_left() {
    let file = || Shader::file("runaway-loop/exits.comp");
    for shader in [file as fn() -> Shader, || Shader::file("runaway-loop/exits.comp").define("BARRIER")] {
        let program = || {
            let gpu = Gpu::new();
            let seen = gpu.buffer(&[0_u32; 2]);
            gpu.compute_program(&shader(), &[seen.storage()]).dispatch(&past(), [1; 3]);
            assert_eq!(seen.read::<u32>(), [7, 7]);
        };
        let run = Run::new().arg("--checks=runaway-loop").env("SHADERSAN_LOOP_LIMIT", "1000");
        run.check(program);
        run.audit().fixed().check(program);
    }
}
