//! The prover's independent judge: random shaders, run on a device with their proven sites checked too.
//!
//! `generate` writes GLSL with probes in it, and `compile` makes that SPIR-V. `aim` asks the analysis what it claims at
//! each probe, and specializes the probe to fail if the claim is off by one. `device` runs it on hostile inputs.

mod aim;
mod compile;
mod device;
mod expression;
mod generate;

use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use serde_json::Value;

/// How many shaders share a run of the compilers, and how many a process.
const BATCH: u64 = 10;
const CHUNK: u64 = 250;

/// How long one shader may take. A driver's compiler can stall on a loop whose constants are hostile.
const PATIENCE: Duration = Duration::from_secs(60);

/// Runs random shaders under `shadersan run --audit`, and fails if a proven site is hit.
#[derive(Parser)]
struct Arguments {
    /// The seed of the first shader. A seed always gives the same shader
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many shaders to run
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// Print the GLSL that holds the shader of the seed, and run nothing
    #[arg(long)]
    print: bool,
    /// The command to test [default: the one beside this program]
    #[arg(long, value_name = "PATH")]
    shadersan: Option<PathBuf>,
    /// Run the shaders in this process
    #[arg(long, hide = true)]
    worker: bool,
}

/// The seeds that are compiled together with one, in any run.
fn batch_of(seed: u64) -> Range<u64> {
    seed / BATCH * BATCH..(seed / BATCH + 1) * BATCH
}

fn main() -> Result<ExitCode> {
    let Arguments { seed, count, print, shadersan, worker } = Arguments::parse();
    let seeds = seed..seed.checked_add(count).context("the seeds do not fit in 64 bits")?;
    if print {
        print!("{}", generate::Source::new(batch_of(seed)).text);
    } else if worker {
        work(seeds)?;
    } else {
        return supervise(seeds, shadersan);
    }
    Ok(ExitCode::SUCCESS)
}

/// Runs shaders in this process, and prints how many proven probes each had. A stall ends the process.
fn work(seeds: Range<u64>) -> Result<()> {
    let (progress, watched) = mpsc::channel();
    std::thread::spawn(move || {
        let end = std::iter::repeat_with(|| watched.recv_timeout(PATIENCE)).find_map(Result::err);
        if end == Some(RecvTimeoutError::Timeout) {
            std::process::abort();
        }
    });
    device::run(seeds, |probes| {
        println!("{probes}");
        _ = progress.send(());
    })
}

/// Runs workers under shadersan and judges their findings. After a crash, the next one starts with the next seed.
fn supervise(seeds: Range<u64>, shadersan: Option<PathBuf>) -> Result<ExitCode> {
    let this = std::env::current_exe()?;
    let shadersan = shadersan.unwrap_or_else(|| this.with_file_name("shadersan"));
    let findings = tempfile::NamedTempFile::new()?;
    let (mut next, mut shaders, mut probes, mut hits, mut crashes) = (seeds.start, 0, 0, 0, 0);
    while next < seeds.end {
        let count = CHUNK.min(seeds.end - next);
        let mut command = Command::new(&shadersan);
        command.args(["run", "--audit", "--json"]).arg(findings.path()).arg("--").arg(&this).arg("--worker");
        command.args([format!("--seed={next}"), format!("--count={count}")]);
        let output = command.output().with_context(|| format!("cannot run {}", shadersan.display()))?;
        let finished: Vec<u64> = String::from_utf8(output.stdout)?.lines().map(str::parse).collect::<Result<_, _>>()?;

        let mut reporting = HashSet::new();
        for line in std::fs::read_to_string(findings.path())?.lines() {
            let finding: Value = serde_json::from_str(line)?;
            ensure!(finding["severity"] != "notice", "something went unchecked: {line}");
            reporting.insert(finding["entry_point"].to_string());
            if finding["audit"] == true {
                println!("hit at a proven site: {line}");
                hits += 1;
            }
        }
        // Silence counts only from shaders that are seen to run and to report.
        ensure!(reporting.len() >= finished.len(), "a shader from seed {next} on did not report its planted fault");
        probes += finished.iter().sum::<u64>();
        shaders += finished.len();
        next += finished.len() as u64;
        if finished.len() as u64 != count {
            let (status, log) = (output.status, String::from_utf8_lossy(&output.stderr));
            ensure!(status.code().is_none_or(|code| code > 128), "seed {next} ended with {status}:\n{log}");
            println!("seed {next} crashed or stalled, with {status}");
            (next, crashes) = (next + 1, crashes + 1);
        }
        println!("{shaders} shaders, {probes} proven probes, {hits} hits, {crashes} crashes");
    }
    Ok(if hits + crashes == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
