//! `shadersan check` beside spirv-val, and `shadersan reflect` beside spirv-cross: `statics FOLDER`.
//!
//! The `shadersan` command must lie beside this program. Each row gives both tools the same files in the same number of
//! processes, and each time is the least of several runs.

mod cross;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use shadersan_benches::{corpus, time};

/// A command is run this often, and again until this much time has passed.
const LEAST_RUNS: usize = 3;
const LEAST_TIME: Duration = Duration::from_secs(3);

fn run(command: &[&OsStr], paths: &[PathBuf]) -> Result<ExitStatus> {
    let mut process = Command::new(command[0]);
    process.args(&command[1..]).args(paths).stdout(Stdio::null()).stderr(Stdio::null());
    process.status().with_context(|| format!("cannot run {}", command[0].display()))
}

/// The seconds on the clock and of the processors, with one process for each group of paths.
fn seconds(command: &[&OsStr], paths: &[PathBuf], group: usize) -> Result<[f64; 2]> {
    let run_group = |paths| {
        // A tool that gave up would seem quick. With status 1, it found a fault.
        let status = run(command, paths)?;
        ensure!(matches!(status.code(), Some(0 | 1)), "{command:?} ended with {status}");
        Ok(())
    };
    let (mut least, start) = ([f64::MAX; 2], Instant::now());
    for _ in (0..).take_while(|&runs| runs < LEAST_RUNS || start.elapsed() < LEAST_TIME) {
        let (result, taken) = time(|| paths.chunks(group).try_for_each(run_group));
        result?;
        least = [least[0].min(taken.elapsed.as_secs_f64()), least[1].min(taken.processor.as_secs_f64())];
    }
    Ok(least)
}

fn row(name: &str, ours: [f64; 2], peer: [f64; 2]) {
    let [clock, processor] = [0, 1].map(|at| format!("{:7.3} {:7.3} {:5.1}x", ours[at], peer[at], peer[at] / ours[at]));
    println!("{name:40} {clock}   {processor}");
}

fn line<'a>(program: &'a (impl AsRef<OsStr> + ?Sized), arguments: &'a str) -> Vec<&'a OsStr> {
    [program.as_ref()].into_iter().chain(arguments.split_whitespace().map(OsStr::new)).collect()
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    if arguments.first().is_some_and(|first| first == "--cross") {
        return cross::reflect(&arguments[1..]).context("spirv-cross failed");
    }
    let (mut files, this) = (corpus()?, std::env::current_exe()?);
    let shadersan = this.with_file_name("shadersan");
    println!("{:40} {:24} processor seconds", "", "seconds on the clock");
    println!("{:40} {1:>7} {2:>7} {0:6}   {1:>7} {2:>7}", "", "ours", "peer");

    let flags = "--target-env vulkan1.3 --scalar-block-layout --workgroup-scalar-block-layout";
    let validate = line("spirv-val", flags);
    let (together, apart) = (seconds(&validate, &arguments[..1], 1)?, seconds(&validate, &files, 1)?);
    for name in ["check", "check --skip-bounds"] {
        let arguments = format!("{name} --separate {flags}");
        let check = line(&shadersan, &arguments);
        row(&format!("{name}, one process"), seconds(&check, &files, files.len())?, together);
        row(&format!("{name}, a process a file"), seconds(&check, &files, 1)?, apart);
    }

    let (reflect, command) = (line(&shadersan, "reflect --json"), line("spirv-cross", "--reflect json"));
    files.retain(|file| run(&command, std::slice::from_ref(file)).is_ok_and(|status| status.success()));
    let (library, all) = (line(&this, "--cross"), files.len());
    ensure!(all > 0 && run(&library, &files)?.success(), "spirv-cross or its shared C library is missing");
    row("reflect, one process", seconds(&reflect, &files, all)?, seconds(&library, &files, all)?);
    row("reflect, a process a file", seconds(&reflect, &files, 1)?, seconds(&command, &files, 1)?);
    Ok(())
}
