//! Reports that cannot be written. The program goes on, and its findings are at least printed.

use shadersan_test::host::Instance;
use shadersan_tests::{Gpu, Run, Shader, is_further_process, run_further_process, vk, wrapped};

use crate::{FIRST, Folder, both, printed};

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
    let Some(report) = run.report(|| fault_with_no_room(&wrapped().gpu())) else { return };
    assert_eq!((report.status, printed(&report)), (Some(0), vec!["first.comp"]), "{report}");
    assert!(report.stderr.contains("cannot write"), "{report}");
}

#[test]
fn a_findings_file_on_a_full_disk() {
    let folder = Folder::new();
    std::os::unix::fs::symlink("/dev/full", folder.path("found.jsonl")).unwrap();
    let run = Run::new().bare().env("SHADERSAN_JSON", folder.path("found.jsonl"));
    let Some(report) = run.report(|| both(&wrapped().gpu())) else { return };
    assert_eq!((report.status, printed(&report).len()), (Some(0), 2), "{report}");
    assert!(report.stderr.contains("cannot write"), "{report}");
}

fn set_journal_mode(mode: u32) {
    let folder = std::env::var_os("SHADERSAN_JOURNAL").unwrap();
    std::fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
}

/// Makes a device in a process that may no longer create files, after `restrict`. An earlier process was checked well.
fn fails_for_want_of_a_journal(restrict: impl FnOnce()) {
    let report = uncached().unvalidated().report(|| {
        if !is_further_process() {
            drop(Gpu::new());
            run_further_process();
            // The launcher must be able to remove it.
            return set_journal_mode(0o755);
        }
        let instance = Instance::plain().unwrap();
        let physical = unsafe { instance.enumerate_physical_devices() }.unwrap()[0];
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        restrict();
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        unsafe { instance.create_device(physical, &info, None).unwrap().destroy_device(None) };
        std::process::exit(0);
    });
    let Some(report) = report else { return };
    report.assert_finished();
    assert!(report.status == Some(2) && report.stderr.contains("findings may be missing"), "{report}");
}

#[test]
fn a_process_that_is_out_of_file_descriptors_fails_the_run() {
    let none = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    fails_for_want_of_a_journal(|| assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &none) }, 0));
}

fn lose_permission() {
    const NOBODY: libc::uid_t = 65534;
    set_journal_mode(0o555);
    // Root is not bound by permissions. For anyone else this does nothing.
    unsafe { libc::setfsuid(NOBODY) };
}

#[test]
fn a_process_that_may_not_write_to_the_folder_fails_the_run() {
    fails_for_want_of_a_journal(lose_permission);
}

/// Sends the run's own socket what anyone could, until it is full.
fn send_strays() {
    let alarm = std::path::PathBuf::from(std::env::var_os("SHADERSAN_JOURNAL").unwrap()).join("alarm");
    let socket = std::os::unix::net::UnixDatagram::unbound().unwrap();
    socket.set_nonblocking(true).unwrap();
    let strays = [&b"\0"[..], b"", b"0123456789abcdef"].into_iter().cycle();
    assert!(strays.take(1000).take_while(|stray| socket.send_to(stray, &alarm).is_ok()).count() >= 3);
}

#[test]
fn a_message_without_the_secret_neither_raises_the_alarm_nor_keeps_it_quiet() {
    Run::new().unvalidated().check(|| {
        drop(Gpu::new());
        send_strays();
    });
    fails_for_want_of_a_journal(|| {
        lose_permission();
        send_strays();
    });
}
