//! The ways in, and what comes out: `shadersan run`, the layer alone, and the wrapped entry.

use shadersan_test::host::Code;
use shadersan_tests::{Gpu, Run, Shader, wrapped};

use crate::fixtures::{OVERRUN_FACTS, Poke, finds};

fn overrun() {
    Poke::new(&Gpu::new()).overrun();
}

fn stay_in_range() {
    Poke::of(&Gpu::new(), &Poke::shader().define("CLEAN")).run(&[3]);
}

#[test]
fn the_text_report_shows_the_line_and_the_stats_count_the_sites() {
    let Some(report) = finds(OVERRUN_FACTS, overrun) else { return };
    for part in ["error[buffer-bounds]", "poke.comp:10", "data[index] = index + 1;", "`data[4]`", "vkCmdDispatch #2"] {
        assert!(report.stderr.contains(part), "{part}\n{report}");
    }
    assert_eq!(["modules", "checked", "unchecked"].map(|key| report.stat(key)), [1, 1, 0], "{report}");
}

#[test]
fn a_clean_run_exits_0_even_when_strict() {
    Run::new().arg("--strict").check(stay_in_range);
}

#[test]
fn a_program_with_no_device_exits_2() {
    let report = Run::new().report(|| ()).unwrap();
    assert!(report.status == Some(2) && report.stderr.contains("nothing was checked"), "{report}");
}

#[test]
fn the_programs_own_failure_is_passed_on() {
    let report = Run::new().report(|| {
        overrun();
        std::process::exit(7);
    });
    report.inspect(|report| assert_eq!((report.status, report.findings.len()), (Some(7), 1), "{report}"));
}

#[test]
fn only_the_chosen_kinds_are_checked() {
    let text = "layout(push_constant) uniform Push { uint past; };
        layout(binding = 0) buffer Seen { uint seen[]; };
        layout(binding = 1) buffer Data { uint pair[2]; uint after; };
        void main() { seen[0] = pair[1 + past];
            seen[past] = 1; // error buffer-bounds
        }";
    Run::new().arg("--checks=buffer-bounds").check(|| {
        let gpu = Gpu::new();
        crate::fixtures::seen::<1>(&gpu, &Shader::inline("kinds.comp", text), &[gpu.buffer(&[0_u32; 3]).storage()]);
    });
}

/// Drivers ignore the version in a module's header, and shadersan cannot know what a later one means.
#[test]
fn a_module_that_cannot_be_read_goes_to_the_driver_with_a_notice() {
    let program = || {
        let gpu = Gpu::new();
        let mut code: Code = Poke::shader().define("CLEAN").as_ref().clone();
        code.words[1] = 0x0002_0000;
        let poke = Poke::made_by(&gpu, |layout| gpu.compute_pipeline(layout, &code));
        poke.run(&[3]);
        assert_eq!(poke.data.read::<u32>()[3], 4);
    };
    let Some(report) = Run::new().unvalidated().report(program) else { return };
    report.assert_finished();
    assert!(report.finding("severity=notice")["message"].as_str().unwrap().contains("not checked"), "{report}");
    assert_eq!(report.status, Some(0));
    assert_eq!(Run::new().unvalidated().arg("--strict").report(program).unwrap().status, Some(1));
}

#[test]
fn the_wrapper_needs_no_layer() {
    let report = Run::new().bare().report(|| {
        let gpu = wrapped().gpu();
        assert!(shadersan::findings().is_empty());
        Poke::new(&gpu).overrun();
        let [finding] = &shadersan::findings()[..] else { panic!("one finding") };
        assert_eq!((finding.fault.index, finding.fault.count, finding.place.line), (Some(4), Some(1), Some(10)));
    });
    let Some(report) = report else { return };
    report.assert_finished();
    assert_eq!(report.stderr.matches("error[buffer-bounds]").count(), 1, "{report}");
}

#[test]
fn with_both_doors_a_shader_is_checked_once() {
    let Some(report) = finds(OVERRUN_FACTS, || Poke::new(&wrapped().gpu()).overrun()) else { return };
    assert_eq!((report.stat("modules"), report.stderr.matches("error[buffer-bounds]").count()), (1, 1), "{report}");
}
