//! The `shadersan` command.

mod analyze;
mod input;
mod instrument;
mod launch;
mod output;
mod run;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use shadersan_runtime::report::printable;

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
}

fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Instrument(arguments) => instrument::run(&arguments),
        Command::Analyze(arguments) => analyze::run(&arguments),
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
