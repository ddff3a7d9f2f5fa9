//! wgpu under the layer.

const SHADER: &str = include_str!("../shaders/examples/windrose.wgsl");

/// The status, stdout and stderr.
fn run(flags: &[&str], arguments: &[&str]) -> (Option<i32>, String, String) {
    let mut command = shadersan_tests::shadersan();
    command.arg("run").args(flags).arg("--").arg(env!("CARGO_BIN_EXE_windrose")).args(arguments);
    let output = command.env("WGPU_DEBUG", "1").env("NO_COLOR", "1").output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code(), stdout, stderr)
}

#[test]
fn hidden_faults_are_warnings_with_lines_and_keep_their_results() {
    if shadersan_test::should_skip() {
        return;
    }
    let (status, stdout, report) = run(&["--strict"], &[]);
    let faults = [
        ("warning[buffer-bounds]", "`degrees[360]`", "let point = nearest_point(degrees[id.x]);"),
        ("warning[clamped-index]", "`share[8]`", "atomicAdd(&share[point], 1u);"),
    ];
    for (kind, witness, code) in faults {
        let line = SHADER.lines().position(|line| line.contains(code)).unwrap() + 1;
        let facts = [kind, witness, code, &format!("windrose.wgsl:{line}:")];
        let is_reported = report.split("\n\n").any(|finding| facts.iter().all(|fact| finding.contains(fact)));
        assert!(is_reported, "no finding has {facts:?} in:\n{report}");
    }
    assert_eq!(status, Some(1));
    // North has the 24 spare invocations in place of the 22 winds that went to north-west.
    assert!(stdout.contains(" N  47 ") && stdout.contains("NW  67 "), "{stdout}");
    assert_eq!(run(&[], &[]).0, Some(0), "only --strict fails on a warning");
}

#[test]
fn the_fixed_shader_passes_a_strict_run() {
    if shadersan_test::should_skip() {
        return;
    }
    let (status, stdout, report) = run(&["--strict"], &["--fixed"]);
    assert_eq!(status, Some(0), "{report}");
    assert_eq!(stdout.matches(" 45 ").count(), 8, "{stdout}");
}
