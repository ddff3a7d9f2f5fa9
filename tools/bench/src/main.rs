//! Times workloads bare and under each tool, and prints the ratios. `docs/performance.md` has the method.
//!
//! Each run is a process of its own: [`tool`] starts this program again with a [`job`], which runs one of the
//! [`workloads`]. [`compare`] decides what to run and judges it, and [`table`] prints the result.

mod compare;
mod job;
mod table;
mod tool;
mod workloads;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;

use crate::tool::{Launcher, Tool};
use crate::workloads::{WORKLOADS, Workload};

/// Times Vulkan workloads bare, under shadersan and under Khronos GPU-AV. SHADERSAN_DEVICE chooses the device.
#[derive(Parser)]
struct Arguments {
    /// Times only the workloads whose name or group has one of these in it
    #[arg(value_name = "NAME")]
    filters: Vec<String>,
    /// The tools to compare with bare
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "shadersan,wrap,gpuav,gpuav-safe")]
    tools: Vec<Tool>,
    /// Timed runs of each workload under each tool
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// The amount of work, as a percentage of the default
    #[arg(long, value_name = "PERCENT", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=1000))]
    size: u32,
    /// Prints JSON in place of the tables
    #[arg(long)]
    json: bool,
    /// The shadersan command [default: the one beside this program]
    #[arg(long, value_name = "PATH")]
    shadersan: Option<PathBuf>,
    /// Further arguments for `shadersan run`
    #[arg(last = true, value_name = "ARGUMENT")]
    run_arguments: Vec<OsString>,
    /// Runs one workload in this process
    #[arg(long, hide = true)]
    job: Option<String>,
}

fn main() -> ExitCode {
    run(Arguments::parse()).unwrap_or_else(|error| {
        eprintln!("shadersan-bench: {error:#}");
        ExitCode::from(2)
    })
}

fn run(arguments: Arguments) -> Result<ExitCode> {
    if let Some(job) = arguments.job {
        serde_json::from_str::<job::Job>(&job)?.run()?;
        return Ok(ExitCode::SUCCESS);
    }
    let workloads = choose(&arguments.filters)?;
    let this = env::current_exe()?;
    let beside = this.with_file_name(format!("shadersan{}", env::consts::EXE_SUFFIX));
    let launcher = Launcher {
        this,
        shadersan: arguments.shadersan.unwrap_or(beside),
        run_arguments: arguments.run_arguments,
        size: arguments.size,
        folder: tempfile::tempdir()?,
    };
    let comparison = compare::compare(&launcher, &workloads, &arguments.tools, arguments.runs)?;
    if arguments.json {
        println!("{}", serde_json::to_string_pretty(&comparison)?);
    } else {
        print!("{}", table::markdown(&comparison));
    }
    Ok(if comparison.is_sound() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn choose(filters: &[String]) -> Result<Vec<&'static Workload>> {
    let matches =
        |workload: &Workload, filter: &str| workload.name.contains(filter) || workload.group.name().contains(filter);
    let names = WORKLOADS.map(|workload| workload.name).join(", ");
    for filter in filters {
        ensure!(WORKLOADS.iter().any(|it| matches(it, filter)), "no workload matches `{filter}`; choose from {names}");
    }
    let is_chosen = |it: &&Workload| filters.is_empty() || filters.iter().any(|filter| matches(it, filter));
    Ok(WORKLOADS.iter().filter(is_chosen).collect())
}
