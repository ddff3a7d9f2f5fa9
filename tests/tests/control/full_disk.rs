//! Reports that cannot be written. The program goes on, and its findings are at least printed.

use shadersan_tests::{Gpu, Run, Shader};

use crate::{FIRST, Folder, both, printed, wrapped};

/// Finds one fault while no file may grow past the first line of a journal.
fn fault_with_no_room(gpu: &Gpu) {
    let (data, fence) = (gpu.buffer(&[0_u32; 4]), gpu.fence());
    let program = gpu.compute_program(&Shader::inline("first.comp", FIRST), &[data.storage()]);
    let commands = gpu.record(|commands| {
        program.bind(commands);
        unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
    });
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    unsafe {
        libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit);
        libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 300, ..limit });
        gpu.submit(&[commands.handle], *fence);
        gpu.wait(*fence);
        libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
    }
}

/// The driver must write no file of its own meanwhile.
fn uncached() -> Run {
    Run::new().env("MESA_SHADER_CACHE_DISABLE", "true")
}

#[test]
fn a_run_whose_findings_did_not_all_reach_the_launcher_fails() {
    let Some(report) = uncached().report(|| fault_with_no_room(&Gpu::new())) else { return };
    report.assert_finished();
    assert_eq!((report.status, printed(&report)), (Some(2), vec!["first.comp"]), "{report}");
    assert!(report.stderr.contains("findings may be missing"), "{report}");
}

#[test]
fn a_findings_file_that_may_not_grow_does_not_end_the_program() {
    let folder = Folder::new();
    let run = uncached().bare().env("SHADERSAN_JSON", folder.path("found.jsonl"));
    let Some(report) = run.report(|| fault_with_no_room(&wrapped())) else { return };
    assert_eq!((report.status, printed(&report)), (Some(0), vec!["first.comp"]), "{report}");
    assert!(report.stderr.contains("cannot write"), "{report}");
}

#[test]
fn a_findings_file_on_a_full_disk() {
    let folder = Folder::new();
    std::os::unix::fs::symlink("/dev/full", folder.path("found.jsonl")).unwrap();
    let run = Run::new().bare().env("SHADERSAN_JSON", folder.path("found.jsonl"));
    let Some(report) = run.report(|| both(&wrapped())) else { return };
    assert_eq!((report.status, printed(&report).len()), (Some(0), 2), "{report}");
    assert!(report.stderr.contains("cannot write"), "{report}");
}
