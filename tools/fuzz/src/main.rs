//! The prover's independent judge: random shaders, run on a device with their proven sites checked too.
//!
//! `generate` writes GLSL with probes in it, and `compile` makes that SPIR-V. `aim` asks the analysis what it claims at
//! each probe, and specializes the probe to fail if the claim is off by one. `device` runs it on hostile inputs.

mod aim;
mod compile;
mod device;
mod expression;
mod generate;

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use serde_json::Value;

/// How many shaders share a run of the compilers, and how many a process.
const BATCH: u64 = 10;
const CHUNK: u64 = 250;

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
fn batch_of(seed: u64) -> std::ops::Range<u64> {
    seed / BATCH * BATCH..(seed / BATCH + 1) * BATCH
}

fn main() -> Result<ExitCode> {
    let Arguments { seed, count, print, shadersan, worker } = Arguments::parse();
    let seeds = seed..seed.checked_add(count).context("the seeds do not fit in 64 bits")?;
    if print {
        print!("{}", generate::Source::new(batch_of(seed)).text);
        return Ok(ExitCode::SUCCESS);
    }
    if worker {
        println!("{}", device::run(seeds)?);
        return Ok(ExitCode::SUCCESS);
    }

    let this = std::env::current_exe()?;
    let shadersan = shadersan.unwrap_or_else(|| this.with_file_name("shadersan"));
    let findings = tempfile::NamedTempFile::new()?;
    let (mut probes, mut faults, mut hits) = (0, 0, 0);
    for first in seeds.clone().step_by(CHUNK as usize) {
        let count = CHUNK.min(seeds.end - first);
        let mut command = Command::new(&shadersan);
        command.args(["run", "--audit", "--json"]).arg(findings.path()).arg("--").arg(&this).arg("--worker");
        command.args([format!("--seed={first}"), format!("--count={count}")]);
        let output = command.output().with_context(|| format!("cannot run {}", shadersan.display()))?;
        let log = String::from_utf8_lossy(&output.stderr);
        let aimed = String::from_utf8_lossy(&output.stdout).trim().parse::<u64>();
        probes += aimed.with_context(|| format!("the run from seed {first} ended with {}:\n{log}", output.status))?;

        let earlier = faults;
        for line in std::fs::read_to_string(findings.path())?.lines() {
            let finding: Value = serde_json::from_str(line)?;
            ensure!(finding["severity"] != "notice", "something went unchecked: {line}");
            if finding["audit"] == true {
                println!("hit at a proven site: {line}");
                hits += 1;
            } else {
                faults += 1;
            }
        }
        // Silence counts only from shaders that are seen to run and to report.
        ensure!(
            faults - earlier == count,
            "{} of the {count} shaders from seed {first} reported their planted fault",
            faults - earlier
        );
        println!("{} shaders, {probes} proven probes, {hits} hits", first + count - seed);
    }
    Ok(if hits == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
