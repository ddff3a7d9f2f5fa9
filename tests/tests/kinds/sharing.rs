//! Accesses that share a test.

use shadersan_instrument::{Module, Options, Robustness};
use shadersan_spirv::Function;
use shadersan_spirv::spirv::Op;
use shadersan_tests::{Gpu, Shader, check, pick};

use crate::offline::instrument;
use crate::over;

#[test]
fn each_site_is_reported_and_a_changed_index_is_tested_again() {
    check(|| {
        let gpu = Gpu::new();
        let data = gpu.buffer(&[7_u32; 6]);
        let text = "
            struct Pair { uint a, b; };
            layout(binding = 0) buffer Data { Pair pairs[]; };
            layout(push_constant) uniform Push { uint over; };
            void bump(inout uint i) { i += over; }
            void main() {
                uint i = 0;
                pairs[i].a = 1;
                bump(i);
                pairs[i].a += 2;
                pairs[i].b += 3; // error buffer-bounds access=load index=1 bound=1 // error buffer-bounds access=store
                i += over;
                pairs[i].a += 4; // error buffer-bounds access=load index=2 bound=2 // error buffer-bounds access=store
            }";
        gpu.compute_program(&Shader::inline("pairs.comp", text), &[data.storage().range(0, 12)])
            .dispatch(&over(), [1; 3]);
        assert_eq!(data.read::<u32>(), pick([1, 7, 9, 7, 7, 7], [7, 10, 7, 7, 7, 7]));
    });
}

#[test]
fn one_index_into_one_array_is_compared_once() {
    let text = "
        layout(binding = 0) buffer Data { uint data[]; };
        void main() { uint i = gl_WorkGroupID.x; data[i] += 1; data[i] *= data[i]; }";
    let options = Options { storage_buffers: Robustness::Added, ..Options::default() };
    let checked = instrument(&Shader::inline("once.comp", text), &options);
    let module = Module::from_words(checked.words).unwrap();
    assert_eq!(checked.table.sites.len(), 5);
    assert_eq!(module.instructions().filter(|inst| inst.is(Op::UGreaterThanEqual)).count(), 1);
}

const TAPS: &str = "
    layout(binding = 0) buffer Data { uint data[]; };
    layout(push_constant) uniform Push { uint over; };
    uint tap(uint i) {
        return data[i]; // error buffer-bounds function=tap index=4|5 count=3
    }
    uint pair(uint i) { return tap(i) + tap(i + over); }
    void main() {
        uint sum = pair(3) + tap(0);
        for (uint i = 0; i < over; i++) sum += pair(4);
        data[0] = sum;
    }";

#[test]
fn a_caller_reports_for_a_small_function() {
    check(|| {
        let gpu = Gpu::new();
        let data = gpu.buffer(&[1_u32, 2, 3, 4]);
        gpu.compute_program(&Shader::inline("taps.comp", TAPS), &[data.storage()]).dispatch(&over(), [1; 3]);
        assert_eq!(data.read::<u32>()[0], pick(5, 9));
    });
    let module = Module::from_words(instrument(&Shader::inline("taps.comp", TAPS), &Options::default()).words).unwrap();
    let main = module.function(module.entry_points()[0].function).unwrap();
    let has_loop = |function: &&Function| module.span(&function.span).any(|inst| inst.is(Op::LoopMerge));
    assert_eq!(Vec::from_iter(module.functions().iter().filter(has_loop).map(|function| function.id)), [main.id]);
}

/// Every combination of three accesses fails in some invocation, and the second access has two ways to fail.
const COMBINED: &str = "
    layout(local_size_x = 24) in;
    layout(binding = 0) buffer Data { uint rows[][2]; };
    layout(push_constant) uniform Push { uint over; };
    shared uint three[3], five[5];
    void main() {
        uint i = gl_LocalInvocationIndex * over;
        three[i % 2 * 7] = 1; // error array-bounds index=7 bound=3 count=24
        rows[i / 2 % 3 / 2 * 9][i / 2 % 3 % 2 * 4] = 1; // error buffer-bounds index=9 bound=2 count=16 // error array-bounds index=4 bound=2 count=16
        five[i / 18 * 6] = 1; // error array-bounds index=6 bound=5 count=12 command_number=1
    }";

#[test]
fn sites_that_fail_together_keep_their_own_counts_and_witnesses() {
    check(|| {
        let gpu = Gpu::new();
        let data = gpu.buffer(&[0_u32; 4]);
        gpu.compute_program(&Shader::inline("combined.comp", COMBINED), &[data.storage()]).dispatch(&over(), [2, 1, 1]);
    });
    let options = Options { joint_records: true, ..Options::default() };
    let checked = instrument(&Shader::inline("combined.comp", COMBINED), &options);
    assert_eq!((checked.table.sites.len(), checked.table.records()), (4, 4 + 2 * 3 * 2 - 1));
    assert!(!Module::from_words(checked.words).unwrap().instructions().any(|inst| inst.is(Op::LoopMerge)));
}

#[test]
fn a_loop_that_asks_to_be_unrolled_has_no_joint_records() {
    for (control, joint) in [("dont_unroll", 6), ("unroll", 3)] {
        let text = format!(
            "#extension GL_EXT_control_flow_attributes : require
            layout(binding = 0) buffer Data {{ uint data[]; }};
            void main() {{
                [[{control}]] for (uint i = 0; i < 8; i++) data[i] = data[2 * i];
                data[8] = data[9];
            }}"
        );
        let options = Options { joint_records: true, ..Options::default() };
        let table = instrument(&Shader::inline("unroll.comp", &text), &options).table;
        assert_eq!(table.records() - table.sites.len(), joint, "{control}");
    }
}

#[test]
fn an_access_whose_checks_straddle_two_masks_is_reported_once() {
    let before: String = (0..28).map(|line| format!("data[over + {line}] = 1;\n")).collect();
    let text = format!(
        "layout(binding = 0) buffer Data {{ uint data[]; }};
        layout(push_constant) uniform Push {{ uint over; }};
        shared uint deep[2][2][2][2][2][2];
        void main() {{
            uint i = 2 * over;
            {before}
            deep[i][i + 1][i][i + 1][i][i + 1] = 1; // error array-bounds index=2 count=1
        }}"
    );
    check(|| {
        let gpu = Gpu::new();
        let data = gpu.buffer(&[0_u32; 32]);
        gpu.compute_program(&Shader::inline("deep.comp", &text), &[data.storage()]).dispatch(&over(), [1; 3]);
    });
}
