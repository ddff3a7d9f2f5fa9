//! `shadersan check` beside spirv-val, and `shadersan reflect` beside spirv-cross, on a folder of modules.
//!
//! ```text
//! cargo bench -p shadersan-reflect -- SHADERSAN FOLDER
//! ```
//!
//! Both paths must be absolute. Each row gives both tools the same files in the same number of processes. Each time is
//! the least of several runs.

mod cross;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

const RUNS: usize = 3;

/// The processor time of all children that have ended.
#[cfg(unix)]
fn processor_time() -> Duration {
    // SAFETY: `rusage` is plain numbers, and the call only writes to it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    time(usage.ru_utime) + time(usage.ru_stime)
}

#[cfg(not(unix))]
fn processor_time() -> Duration {
    Duration::ZERO
}

fn run(command: &[&str], paths: &[PathBuf]) -> bool {
    let mut process = Command::new(command[0]);
    process.args(&command[1..]).args(paths).stdout(Stdio::null()).stderr(Stdio::null());
    process.status().unwrap_or_else(|error| panic!("cannot run {}: {error}", command[0])).success()
}

/// The seconds on the clock and of the processors, with one process for each group of paths.
fn time(command: &[&str], paths: &[PathBuf], group: usize) -> [f64; 2] {
    let once = |_| {
        let (clock, processor) = (Instant::now(), processor_time());
        paths.chunks(group).for_each(|paths| _ = run(command, paths));
        [clock.elapsed(), processor_time() - processor]
    };
    let runs: Vec<_> = (0..RUNS).map(once).collect();
    [0, 1].map(|kind| runs.iter().map(|run| run[kind]).min().unwrap_or_default().as_secs_f64())
}

fn row(name: &str, ours: [f64; 2], peer: [f64; 2]) {
    let [clock, processor] = [0, 1].map(|at| format!("{:7.3} {:7.3} {:5.1}x", ours[at], peer[at], peer[at] / ours[at]));
    println!("{name:44} {clock}   {processor}");
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    if let Some(("cross", files)) = arguments.split_first().map(|(first, rest)| (first.as_str(), rest)) {
        return cross::reflect(files).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let [shadersan, folder] = &arguments[..] else {
        eprintln!("skipped: give the paths of a release build of shadersan and of a folder of modules");
        return ExitCode::SUCCESS;
    };
    let entries = std::fs::read_dir(folder).unwrap_or_else(|error| panic!("{folder}: {error}"));
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|ending| ending == "spv"));
    files.sort();
    println!("{:44} {:24} processor seconds", "", "seconds on the clock");
    println!("{:44} {1:>7} {2:>7} {0:6}   {1:>7} {2:>7}", "", "ours", "peer");

    let flags = ["--target-env", "vulkan1.3", "--scalar-block-layout", "--workgroup-scalar-block-layout"];
    let validate = [&["spirv-val"][..], &flags].concat();
    let (together, apart) = (time(&validate, &[Path::new(folder).into()], 1), time(&validate, &files, 1));
    for extra in [&[][..], &["--skip-bounds"]] {
        let check = [&[shadersan, "check", "--separate"][..], &flags, extra].concat();
        let name = [&["check"][..], extra].concat().join(" ");
        row(&format!("{name}, one process"), time(&check, &files, files.len()), together);
        row(&format!("{name}, a process a file"), time(&check, &files, 1), apart);
    }

    let (reflect, cross) = ([shadersan, "reflect", "--json"], ["spirv-cross", "--reflect", "json"]);
    files.retain(|file| run(&cross, std::slice::from_ref(file)));
    let apart = time(&cross, &files, 1);
    row("reflect, a process a file", time(&reflect, &files, 1), apart);
    let this = std::env::current_exe().expect("the benchmark's own path");
    let library = [&*this.to_string_lossy(), "cross"].map(str::to_owned);
    let library = library.each_ref().map(String::as_str);
    assert!(run(&library, &files), "spirv-cross's shared C library is missing, or refuses what its command takes");
    row("reflect, one process", time(&reflect, &files, files.len()), time(&library, &files, files.len()));
    ExitCode::SUCCESS
}
