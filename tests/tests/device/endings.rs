//! The ways for a program to end, and to start other processes.

use shadersan_tests::{Gpu, Run, is_further_process, run_further_process, vk};

use crate::fixtures::{OVERRUN_FACTS, Poke, finds, signal};

/// Submits a fault, and learns from its own buffer that the work is done. It never asks Vulkan.
fn fault_unseen<'g>(gpu: &'g Gpu, poke: &Poke<'g>, fence: vk::Fence) -> shadersan_tests::Commands<'g> {
    let commands = gpu.record(|commands| poke.record(commands, &[4, 3]));
    gpu.submit(&[commands.handle], fence);
    while poke.data.read::<u32>()[3] == 0 {
        std::thread::yield_now();
    }
    commands
}

#[test]
fn an_exit_with_no_wait_and_no_clean_up() {
    let report = Run::new().unvalidated().report(|| {
        let gpu = Gpu::new();
        let poke = Poke::new(&gpu);
        let _commands = fault_unseen(&gpu, &poke, vk::Fence::null());
        std::process::exit(0);
    });
    report.inspect(|report| report.assert_as_expected());
}

#[test]
fn a_signal_to_the_launcher_reaches_the_program() {
    let report = Run::new().report(|| {
        let gpu = Gpu::new();
        Poke::new(&gpu).overrun();
        signal(std::os::unix::process::parent_id().cast_signed(), libc::SIGTERM);
    });
    let Some(report) = report else { return };
    report.finding(OVERRUN_FACTS);
    assert_eq!(report.status, Some(128 + libc::SIGTERM), "{report}");
}

/// The run starts itself twice more.
#[test]
fn the_findings_of_child_processes_are_gathered() {
    let report = finds("index=4 count=3", || {
        Poke::new(&Gpu::new()).overrun();
        if !is_further_process() {
            (0..2).for_each(|_| run_further_process());
        }
    });
    report.inspect(|report| assert_eq!(report.stats.len(), 3));
}

#[test]
fn a_fork_that_exits_leaves_the_records_to_its_parent() {
    extern "C" fn quit() {
        unsafe { libc::_exit(0) }
    }
    let report = Run::new().bare().unvalidated().report(|| unsafe {
        // This handler runs after shadersan's, and keeps the fork from the driver's, which wait for its threads.
        let _plain = Gpu::new();
        libc::atexit(quit);
        let gpu = shadersan_tests::wrapped().gpu();
        let (poke, fence) = (Poke::new(&gpu), gpu.fence());
        let _commands = fault_unseen(&gpu, &poke, *fence);
        match libc::fork() {
            0 => libc::exit(0),
            child => libc::waitpid(child, std::ptr::null_mut(), 0),
        };
        gpu.wait(*fence);
    });
    let Some(report) = report else { return };
    report.assert_finished();
    assert_eq!(report.stderr.matches("error[buffer-bounds]").count(), 1, "{report}");
}
