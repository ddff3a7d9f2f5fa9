//! The wrapper reports the example's fault in a debug build, with no layer.

#![cfg(debug_assertions)]

use std::io::Write;
use std::process::Command;

/// The example's stdout and stderr, if there is a device.
fn run(arguments: &[&str]) -> Option<(String, String)> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sediment"));
    let output = command.args(arguments).env_remove("VK_INSTANCE_LAYERS").env("NO_COLOR", "1").output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if stderr.contains("there is no Vulkan device") && std::env::var_os("CI").is_none() {
        // The test runner hides what `eprintln!` prints.
        _ = writeln!(std::io::stderr(), "skipped: there is no Vulkan device; use tools/test");
        return None;
    }
    assert!(output.status.success(), "{stderr}");
    Some((stdout, stderr))
}

#[test]
fn the_fault_is_reported_with_its_line_index_and_dispatch() {
    let Some((stdout, report)) = run(&[]) else { return };
    let source = include_str!("../../shaders/examples/sediment.wgsl");
    let line = source.lines().position(|line| line.contains("atomicAdd")).unwrap() + 1;
    // Grain `n`, from 1, lies on the bed in each step `s` with `n * s >= 256 * 32`.
    let faults: usize = (1..=40).map(|step| (1..=256).filter(|grain| grain * step >= 256 * 32).count()).sum();
    for fact in [
        "error[buffer-bounds]",
        "`layers[16]`",
        "16 elements",
        &format!("shaders/examples/sediment.wgsl:{line}:"),
        "atomicAdd(&layers[layer], 1u);",
        &format!("{faults} times"),
        "(255, 0, 0) of vkCmdDispatch #32",
    ] {
        assert!(report.contains(fact), "no `{fact}` in:\n{report}");
    }
    assert!(stdout.ends_with(&format!("counted {} of 10240\n", 10240 - faults)), "{stdout}");
}

#[test]
fn the_fixed_shader_is_clean() {
    let Some((stdout, report)) = run(&["--fixed"]) else { return };
    assert!(["error", "warning[", "notice"].iter().all(|word| !report.contains(word)), "{report}");
    assert!(stdout.ends_with("counted 10240 of 10240\n"), "{stdout}");
}
