//! The `shadersan` command.

mod analyze;
mod check;
mod control;
mod doctor;
mod explain;
mod input;
mod instrument;
mod launch;
mod layer;
mod manual;
mod output;
mod reflect;
mod report;
mod run;
mod specialize;
mod test;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use shadersan_report::printable;

/// `reflect` and `check` make many small allocations on several threads, which glibc's allocator is slower at. The layer
/// is a library of its own, and keeps the program's allocator.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The status for bad usage and bad input. It is clap's too.
const BAD_INPUT: u8 = 2;

/// AddressSanitizer for Vulkan shaders
#[derive(Parser)]
#[command(name = "shadersan", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a program and its child processes with their shaders checked
    Run(run::Arguments),
    /// Write checked modules and their site tables
    Instrument(instrument::Arguments),
    /// Say which accesses are proven and which need a check
    Analyze(analyze::Arguments),
    /// Describe a module's entry points, resources and layouts
    Reflect(reflect::Arguments),
    /// Find faults in modules without running them
    Check(check::Arguments),
    /// Run shader tests from description files
    Test(test::Arguments),
    /// Merge findings files and write them as text, HTML, SARIF or JUnit
    Report(report::Arguments),
    /// Say what a kind of finding means, and how it is usually fixed
    Explain(explain::Arguments),
    /// Show what can be checked on each device, and prove it
    Doctor(doctor::Arguments),
    /// Install or remove the Vulkan layer, for programs that are started without `run`
    Layer(layer::Arguments),
    /// Write the man pages and the completions for bash, zsh, fish and PowerShell
    Manual(manual::Arguments),
}

fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Instrument(arguments) => instrument::run(&arguments),
        Command::Analyze(arguments) => analyze::run(&arguments),
        Command::Reflect(arguments) => reflect::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Test(arguments) => test::run(&arguments),
        Command::Report(arguments) => report::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Doctor(arguments) => doctor::run(&arguments),
        Command::Layer(arguments) => layer::run(&arguments),
        Command::Manual(arguments) => manual::run(&arguments),
    };
    result.unwrap_or_else(|error| {
        complain(&error);
        BAD_INPUT.into()
    })
}

/// Prints an error and its causes as one line.
fn complain(error: &anyhow::Error) {
    _ = writeln!(std::io::stderr(), "shadersan: {}", printable(&format!("{error:#}")));
}
