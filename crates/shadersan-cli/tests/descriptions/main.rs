//! `shadersan test` and `shadersan doctor`.

#[path = "../common/mod.rs"]
mod common;
mod mistakes;
mod runner;
mod verdicts;

use std::path::Path;

use shadersan_test::should_skip;

use crate::common::Folder;

const SHADER: &str = "@group(0) @binding(0) var<storage, read_write> data: array<f32>;
@compute @workgroup_size(2) fn main(@builtin(local_invocation_index) i: u32) { data[i] /= 3.0; }
";

/// It passes.
const TEST: &str = "format = 1

[buffers.data]
values = [3, 6]
expect = [1, 2]
tolerance = 1e-6

[[steps]]
shader = \"third.wgsl\"
dispatch = [1]
";

struct Run {
    status: Option<i32>,
    /// Stdout, and then stderr.
    text: String,
}

impl Folder {
    /// A folder that has `third.wgsl`, or none if there is no device.
    fn new() -> Option<Self> {
        let folder = Self::empty();
        folder.write("third.wgsl", SHADER);
        (!should_skip()).then_some(folder)
    }

    fn run(&self, arguments: &[&str], variables: &[(&str, &str)]) -> Run {
        let output = self.command(arguments).envs(variables.iter().copied()).output().unwrap();
        Run { status: output.status.code(), text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap() }
    }

    fn test(&self, arguments: &[&str]) -> Run {
        self.run(&[&["test"], arguments].concat(), &[])
    }
}

impl Run {
    #[track_caller]
    fn assert(&self, status: i32, parts: &[&str]) -> &Self {
        parts.iter().for_each(|part| assert!(self.text.contains(part), "no `{part}` in:\n{}", self.text));
        assert_eq!(self.status, Some(status), "{}", self.text);
        self
    }
}

/// The files in `format-1` use every key of that format. They must pass in every release, so they are never edited.
#[test]
fn the_first_format_and_the_example_suite_pass_and_use_vulkan_rightly() {
    let Some(folder) = Folder::new() else { return };
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let suites =
        ["tests/descriptions/format-1", "../../examples/suite"].map(|it| package.join(it).display().to_string());
    let run = folder.run(&["test", &suites[0], &suites[1]], &[("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")]);
    let is_lenient = std::env::var_os("CI").is_none();
    if is_lenient && run.text.contains("needs glslang") {
        return;
    }
    run.assert(0, &[if is_lenient { "12 tests" } else { "12 passed" }]);
    assert!(!run.text.contains("Validation"), "{}", run.text);
}

#[test]
fn the_doctor_catches_its_faults_whatever_the_settings_hide() {
    let Some(folder) = Folder::new() else { return };
    folder.write("shadersan.toml", "checks = [\"array-bounds\"]\n");
    let caught = [
        "compute         caught buffer-bounds",
        "caught image-bounds",
        "vertex          caught",
        "fragment        caught",
    ];
    folder.run(&["doctor", "--device", "0"], &[("SHADERSAN_SKIP", "stage:compute")]).assert(0, &caught);
    folder.run(&["doctor", "--device", "abacus"], &[]).assert(2, &["no device matches `abacus`; choose from 0: "]);
    folder.run(&["doctor"], &[("VK_LOADER_LAYERS_DISABLE", "*")]).assert(1, &["FAILED", "nothing was checked"]);
}

#[test]
fn without_a_driver_both_commands_say_so() {
    let Some(folder) = Folder::new() else { return };
    folder.write("a.test.toml", TEST);
    for arguments in [&["doctor"][..], &["test", "."]] {
        folder.run(arguments, &[("VK_DRIVER_FILES", "missing.json")]).assert(2, &["there is no Vulkan device"]);
    }
}
