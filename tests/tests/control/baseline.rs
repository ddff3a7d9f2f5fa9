//! Baselines: findings that are known, and fail no run.

use shadersan_tests::{Gpu, Run, Shader, wrapped};

use crate::{FIRST, Folder, both, dispatch, printed};

/// As format 1 is written. Every later release must read it.
const BASELINE: &str = r#"format = 1

[[finding]]
file = "first.comp"
source = "data[gl_NumWorkGroups.x + 3] = 1;"
severity = "error"
kind = "buffer-bounds"
access = "store"
resource = "data"
"#;

fn first(text: &str) {
    dispatch(&Gpu::new(), &Shader::inline("first.comp", text));
}

#[test]
fn writing_a_baseline_accepts_the_findings() {
    let folder = Folder::new();
    let Some(report) = Run::new().arg(&folder.option("write-baseline", "old")).report(|| first(FIRST)) else { return };
    assert_eq!(report.status, Some(0), "{report}");
    let written = std::fs::read_to_string(folder.path("write-baseline.toml")).unwrap();
    assert_eq!(written.split_once('\n').unwrap().1, BASELINE);
}

#[test]
fn a_run_that_fails_keeps_the_old_baseline() {
    let folder = Folder::new();
    let report = Run::new().arg(&folder.option("write-baseline", BASELINE)).report(|| {
        drop(Gpu::new());
        std::process::exit(3);
    });
    report.inspect(|report| assert!(report.stderr.contains("the baseline is not written"), "{report}"));
    assert_eq!(std::fs::read_to_string(folder.path("write-baseline.toml")).unwrap(), BASELINE);
}

#[test]
fn it_survives_edits_elsewhere_but_not_a_copy_of_its_line() {
    let folder = Folder::new();
    let run = Run::new().arg(&folder.option("baseline", BASELINE));
    let moved =
        FIRST.replace("void main() {", "// New.\nvoid moved() {\ndata[0] = 7;\n\t") + "\nvoid main() { moved(); }";
    let Some(report) = run.report(|| first(&moved.replace("= 1;", "= 1; // why"))) else { return };
    assert_eq!((report.status, &report.finding("line=7")["baseline"]), (Some(0), &true.into()), "{report}");
    assert!(printed(&report).is_empty() && report.stderr.contains("1 in the baseline"), "{report}");

    let line = "    data[gl_NumWorkGroups.x + 3] = 1;\n";
    let report = run.report(|| first(&FIRST.replace(line, &line.repeat(2)))).unwrap();
    assert_eq!((report.status, printed(&report).len(), report.findings.len()), (Some(1), 1, 2), "{report}");
}

#[test]
fn the_wrapper_reads_the_baseline_that_the_configuration_names() {
    let folder = Folder::new();
    folder.write("ci/known.toml", BASELINE);
    let run = Run::new().bare().env("SHADERSAN_CONFIG", folder.write("shadersan.toml", "baseline = 'ci/known.toml'"));
    let Some(report) = run.report(|| both(&wrapped().gpu())) else { return };
    assert_eq!(printed(&report), ["second.comp"], "{report}");
}
