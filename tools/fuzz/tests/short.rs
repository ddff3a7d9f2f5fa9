//! The short run. It needs `cargo build -p shadersan-cli` first, and a device.

use std::process::Command;

#[test]
fn no_proven_site_of_a_random_shader_is_hit() {
    let output = Command::new(env!("CARGO_BIN_EXE_shadersan-fuzz")).args(["--count", "50"]).output().unwrap();
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{stdout}{stderr}");
    let probes: u32 = stdout.split(' ').nth(2).unwrap().parse().unwrap();
    assert!(probes > 100, "too few probes were proven for the run to mean much: {stdout}");
}
