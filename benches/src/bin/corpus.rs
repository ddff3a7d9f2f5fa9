//! `corpus FOLDER`: reads, analyses and instruments each module on one thread, and times `spirv-opt -O` on the same.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use shadersan_benches::{Time, corpus, options, time};
use shadersan_instrument::{Module, instrument_module};

/// The share of spirv-opt's time that shadersan may take.
const TARGET: f64 = 0.2;

fn main() -> Result<()> {
    let (files, options, output) = (corpus()?, options(), tempfile::NamedTempFile::new()?);
    let mut bytes = 0;
    let (done, ours) = time(|| {
        files.iter().try_for_each(|file| {
            let contents = std::fs::read(file)?;
            bytes += contents.len();
            let checked = instrument_module(&Module::from_bytes(&contents)?, &options);
            checked.map(drop).with_context(|| file.display().to_string())
        })
    });
    done?;
    let print = |name, Time { elapsed, processor }| {
        println!(
            "{name:12} {:6.2} s on the clock, {:6.2} s on a processor",
            elapsed.as_secs_f64(),
            processor.as_secs_f64()
        );
    };
    println!("{} modules, {:.1} MB", files.len(), bytes as f64 / 1e6);
    print("shadersan", ours);

    // Validation is left out, since shadersan does none. A module that it gives up on counts for it.
    let (statuses, theirs) = time(|| {
        let optimize = |file| {
            let mut command = Command::new("spirv-opt");
            command.args(["-O", "--skip-validation", "-o"]).arg(output.path()).arg(file).stderr(Stdio::null()).status()
        };
        files.iter().map(optimize).collect::<Result<Vec<_>, _>>()
    });
    let refused = statuses.context("cannot run spirv-opt")?.iter().filter(|status| !status.success()).count();
    print("spirv-opt -O", theirs);
    let share = ours.processor.div_duration_f64(theirs.processor);
    println!("shadersan takes {share:.3} of the processor time; spirv-opt gave up on {refused} modules");
    ensure!(share < TARGET, "that is above {TARGET}");
    Ok(())
}
