//! `shadersan reflect`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use shadersan_reflect::{Reflection, reflect};
use shadersan_report::{printable, printable_lines};
use shadersan_spirv::{Disassembler, Module, Specialization};

use crate::output::{self, Printer};
use crate::specialize;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Print one JSON line for each module
    #[arg(long)]
    json: bool,
    /// Show the instructions too, with names and source lines
    #[arg(long)]
    disassemble: bool,
    /// Give specialization constants these values, and the rest their defaults
    #[arg(long, value_name = "ID=VALUE,...", default_value = "defaults", hide_default_value = true)]
    specialize: Specialization,
    /// SPIR-V, WGSL or GLSL
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Line<'a> {
    input: &'a str,
    module: String,
    #[serde(flatten)]
    reflection: Reflection,
    #[serde(skip_serializing_if = "Option::is_none")]
    disassembly: Option<String>,
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let describe = |file: &Path, module: &Module| {
        let (input, hash) = (file.to_string_lossy(), format!("{:016x}", module.hash()));
        let reflection = reflect(module, &arguments.specialize);
        let disassembly = arguments.disassemble.then(|| Disassembler::new(module).to_string());
        if arguments.json {
            return output::json_lines(&[Line { input: &input, module: hash, reflection, disassembly }]);
        }
        let gap = if std::ptr::eq(file, arguments.files[0].as_path()) { "" } else { "\n" };
        let disassembly = disassembly.map(|text| format!("\n{}\n", printable_lines(&text))).unwrap_or_default();
        Ok(format!("{gap}{}: module {hash}\n{reflection}{disassembly}", printable(&input)).into_bytes())
    };
    let mut printer = Printer::default();
    specialize::for_each(&arguments.files, &arguments.specialize, describe, |text| printer.print(text))?;
    printer.finish()
}
