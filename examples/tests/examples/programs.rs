//! Each example reports its fault with no layer of ours, and is clean and right once it is fixed.

use std::fs::File;
use std::io::BufReader;
use std::process::Command;

use shadersan_test::should_skip;
use tempfile::TempDir;

struct Run {
    stdout: String,
    stderr: String,
    status: Option<i32>,
    folder: TempDir,
}

/// Runs a program with its fault and without, above the validation layer.
fn run(program: &str) -> Option<[Run; 2]> {
    let once = |arguments: &[&str]| {
        let (mut command, folder) = (Command::new(program), tempfile::tempdir().unwrap());
        command.args(arguments).env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation").current_dir(&folder);
        let output = command.env("NO_COLOR", "1").output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!stdout.contains("Validation"), "{stdout}");
        Run { stdout, stderr, status: output.status.code(), folder }
    };
    if should_skip() {
        return None;
    }
    let fixed = once(&["--fixed"]);
    if fixed.stderr.contains("ERROR_FEATURE_NOT_PRESENT") || fixed.stderr.contains("needs glslang") {
        assert!(std::env::var_os("CI").is_none(), "{}", fixed.stderr);
        return None;
    }
    assert!(["error[", "warning[", "notice"].iter().all(|word| !fixed.stderr.contains(word)), "{}", fixed.stderr);
    assert_eq!(fixed.status, Some(0), "{}", fixed.stderr);
    Some([once(&[]), fixed])
}

/// The report must hold these facts, and name the first line of the shader that has `code`.
#[track_caller]
fn assert_reports(run: &Run, (name, text): (&str, &str), code: &str, facts: &[&str]) {
    let line = text.lines().position(|line| line.contains(code)).unwrap() + 1;
    for fact in facts.iter().chain([&code, &format!("{name}:{line}:").as_str()]) {
        assert!(run.stderr.contains(fact), "no `{fact}` in:\n{}", run.stderr);
    }
}

#[test]
fn sediment() {
    let Some([faulty, fixed]) = run(env!("CARGO_BIN_EXE_sediment")) else { return };
    // Grain `n`, from 1, lies on the bed in each step `s` with `n * s >= 256 * 32`.
    let faults: usize = (1..=40).map(|step| (1..=256).filter(|grain| grain * step >= 256 * 32).count()).sum();
    let count = format!("{faults} times");
    let facts = ["error[buffer-bounds]", "`layers[16]`", "16 elements", &count, "(255, 0, 0) of vkCmdDispatch #32"];
    assert_reports(&faulty, shadersan_examples::source!("sediment.wgsl"), "atomicAdd(&layers[layer], 1u);", &facts);
    assert!(faulty.stdout.ends_with(&format!("counted {} of 10240\n", 10240 - faults)), "{}", faulty.stdout);
    assert!(fixed.stdout.ends_with("counted 10240 of 10240\n"), "{}", fixed.stdout);
}

#[test]
fn mosaic() {
    let Some([faulty, fixed]) = run(env!("CARGO_BIN_EXE_mosaic")) else { return };
    let facts = ["error[descriptor-index]", "`glazes[4]`", "fragment shader `paint`"];
    assert_reports(&faulty, shadersan_examples::source!("mosaic.wgsl"), "textureSample(", &facts);
    // Near the corner of the tile in column 3 of row 2, which has the last glaze.
    let pixel = |run: &Run| {
        let file = BufReader::new(File::open(run.folder.path().join("mosaic.png")).unwrap());
        let mut pixels = vec![0; 256 * 256 * 3];
        png::Decoder::new(file).read_info().unwrap().next_frame(&mut pixels).unwrap();
        pixels.as_chunks::<3>().0[(2 * 32 + 3) * 256 + 3 * 32 + 3]
    };
    assert_eq!([pixel(&faulty), pixel(&fixed)], [[0, 0, 0], [220, 130, 40]]);
}

#[test]
fn lookup() {
    let Some([faulty, fixed]) = run(env!("CARGO_BIN_EXE_lookup")) else { return };
    let facts = ["error[address-stale]", "was destroyed"];
    assert_reports(&faulty, shadersan_examples::source!("lookup.comp"), "uint here = node.key;", &facts);
    assert!(fixed.stdout == "found 100 of 100 keys\n" && faulty.stdout != fixed.stdout, "{}", fixed.stdout);
}

#[test]
fn regression() {
    let Some([faulty, fixed]) = run(env!("CARGO_BIN_EXE_regression")) else { return };
    assert_reports(&faulty, shadersan_examples::source!("smooth.wgsl"), "signal[id.x + 1u]", &["error[buffer-bounds]"]);
    assert!(faulty.stdout.contains("right values; load from `signal[200]`"), "{}", faulty.stdout);
    assert!(faulty.status == Some(1) && faulty.stdout.contains("0 of 4 passed"), "{}", faulty.stdout);
    assert!(fixed.stdout.contains("4 of 4 passed"), "{}", fixed.stdout);
}
