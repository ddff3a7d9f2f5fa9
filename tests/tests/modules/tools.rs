//! SPIRV-Tools and glslang.

use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::Command;

use shadersan_spirv::Module;

pub(crate) fn say_aloud(message: &str) {
    // The test runner hides what `eprintln!` prints.
    _ = writeln!(std::io::stderr(), "{message}");
}

/// Says that a test is skipped if a tool is missing, or in CI fails it.
pub(crate) fn are_missing() -> bool {
    let is_missing = |tool: &&str| Command::new(tool).arg("--version").output().is_err();
    let Some(tool) = ["glslang", "spirv-as", "spirv-opt", "spirv-val"].into_iter().find(is_missing) else {
        return false;
    };
    assert!(std::env::var_os("CI").is_none(), "{tool} is not on PATH");
    say_aloud(&format!("skipped: {tool} is not on PATH; use tools/test"));
    true
}

/// Runs a tool on one file. Gives what it wrote to the file `out`, or its complaint.
pub(crate) fn run(tool: &str, flags: &[&str], name: &str, input: &[u8]) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), input).unwrap();
    let output = Command::new(tool).args(flags).arg(name).current_dir(&folder).output().unwrap();
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned());
    }
    Ok(std::fs::read(folder.path().join("out")).unwrap_or_default())
}

pub(crate) fn validate(bytes: &[u8], flags: &[&str]) -> Result<(), String> {
    run("spirv-val", flags, "in.spv", bytes).map(drop)
}

/// The flags of spirv-val for the oldest Vulkan that takes a module's version.
pub(crate) fn environment(module: &Module) -> [&'static str; 2] {
    let name = match module.version().1 {
        0 => "vulkan1.0",
        1..=3 => "vulkan1.1",
        4 => "vulkan1.1spv1.4",
        5 => "vulkan1.2",
        _ => "vulkan1.3",
    };
    ["--target-env", name]
}

/// Assembles a file of `assembly/`, for the version that its first line names.
pub(crate) fn assemble(name: &str) -> Vec<u8> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/modules/assembly/{name}.spvasm"));
    let text = std::fs::read_to_string(path).unwrap();
    let (version, _) = text.trim_start_matches("; ").split_once(':').unwrap();
    run("spirv-as", &["--target-env", version, "-o", "out"], "in", text.as_bytes()).unwrap()
}

/// The files in a folder and in those below it, in order.
pub(crate) fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let paths = entries.map(|entry| entry.unwrap().path());
    let mut all: Vec<_> = paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    all.sort();
    all
}

/// Maps on all cores, since most of the time goes to waiting for tools.
pub(crate) fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    std::thread::scope(|scope| {
        let chunks = items.chunks(items.len().div_ceil(cores).max(1));
        let workers: Vec<_> = chunks.map(|chunk| scope.spawn(|| chunk.iter().map(&work).collect::<Vec<_>>())).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}
