//! `nonuniform` and `runaway-loop`.

use shadersan_instrument::{AnalysisOptions, Options, instrument};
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
    for variant in ["PLAIN", "BARRIER"] {
        let program = || {
            let gpu = Gpu::new();
            let (seen, shader) = (gpu.buffer(&[0_u32; 2]), Shader::file("runaway-loop/exits.comp").define(variant));
            gpu.compute_program(&shader, &[seen.storage()]).dispatch(&past(), [1; 3]);
            assert_eq!(seen.read::<u32>(), [7, 7]);
        };
        let run = Run::new().arg("--checks=runaway-loop").env("SHADERSAN_LOOP_LIMIT", "1000");
        run.check(program);
        run.audit().fixed().check(program);
    }
}

#[test]
fn an_endless_loop_is_never_passed_over_in_silence() {
    let text = "layout(binding = 0) buffer Links { uint links[]; };
        void main() { uint at = 0; while (at != 9) at = links[at]; links[1] = at; }";
    let report = Run::new().arg("--checks=runaway-loop").report(|| {
        let gpu = Gpu::new();
        gpu.compute(&Shader::inline("endless.comp", text), &[gpu.buffer(&[0_u32; 2]).storage()], [1; 3]);
    });
    report.inspect(|report| _ = report.finding("kind=runaway-loop severity=error|notice"));
}

#[test]
fn the_prover_removes_what_it_can() {
    let text = "
        layout(local_size_x = 8) in;
        layout(push_constant) uniform Push { uint n; };
        layout(binding = 0) buffer Data { uint values[]; } data[4];
        shared uint tile[8];
        void main() {
            uint i = gl_LocalInvocationIndex, sum = 0;
            tile[i] = n;                                            // shared-race
            barrier();
            for (uint k = 0; k < 8; k++) sum += tile[k] << k;
            for (uint k = 4; k > 0; k /= 2) sum += data[k + n].values[0];
            if (n != 0) sum /= n;
            sum /= n;                                               // undefined-op
            uint k = 0;
            while (k != i) k += 2;                                  // runaway-loop
            data[k].values[0] = sum;                                // nonuniform
        }";
    let checks = "shared-race,undefined-op,runaway-loop,nonuniform".parse().unwrap();
    let options = Options { analysis: AnalysisOptions { checks, ..Default::default() }, ..Default::default() };
    let table = instrument(Shader::inline("proofs.comp", text).words(), &options).unwrap().table;
    let mut found: Vec<_> = table.sites.iter().map(|site| (site.place.line.unwrap(), site.kind.name())).collect();
    found.sort_unstable();
    let marked = (2..).zip(text.lines()).filter_map(|(line, text)| Some((line, text.split_once("// ")?.1)));
    assert_eq!(found, marked.collect::<Vec<_>>());
}
