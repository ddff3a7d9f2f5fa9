//! Stopping at the first failure.

use shadersan_tests::{Gpu, Run, wrapped};

use crate::{Folder, both, printed};

#[test]
fn it_stops_at_the_first_error_and_says_where_the_command_was_recorded() {
    let Some(report) = Run::new().arg("--stop").report(|| both(&Gpu::new())) else { return };
    assert_eq!((report.status, printed(&report), report.findings.len()), (Some(1), vec!["first.comp"], 1), "{report}");
    assert!(report.stderr.contains("control::dispatch") && report.stderr.contains("stopped"), "{report}");
}

#[test]
fn the_wrapper_stops_too_but_not_for_what_is_suppressed() {
    let folder = Folder::new();
    let config = folder.write("shadersan.toml", "stop = true\n[[suppress]]\nfile = 'first.*'\nreason = 'known'");
    let Some(report) = Run::new().bare().env("SHADERSAN_CONFIG", config).report(|| both(&wrapped().gpu())) else {
        return;
    };
    assert_eq!((report.status, printed(&report)), (Some(1), vec!["second.comp"]), "{report}");
}
