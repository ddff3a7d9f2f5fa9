//! `shadersan instrument`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use shadersan_instrument::{AnalysisOptions, Checks, Options, SiteTable, instrument_module};
use shadersan_report::{Finding, announce, parse_checks};

use crate::output::{Staged, refuse_clashes};
use crate::{BAD_INPUT, complain, input};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("destination").required(true))]
pub(crate) struct Arguments {
    /// The kinds to check, `default` or `all`, with commas
    #[arg(long, value_name = "LIST", default_value = "default", value_parser = parse_checks)]
    checks: Checks,
    /// Write the site tables here, one JSON line for each module
    #[arg(long, value_name = "OUT")]
    sites: Option<PathBuf>,
    /// Write the one checked module here
    #[arg(short, value_name = "OUT", group = "destination")]
    output: Option<PathBuf>,
    /// Write each checked module into this folder under its own name, with `.spv` added for source files
    #[arg(long, value_name = "DIR", group = "destination")]
    out_dir: Option<PathBuf>,
    /// The push-constant byte at which the context's address starts [default: 120, or after the shader's own block]
    #[arg(long, value_name = "BYTE")]
    context_offset: Option<u32>,
    /// SPIR-V, WGSL or GLSL
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

/// A line of the `--sites` file.
#[derive(Serialize)]
struct Described {
    input: String,
    #[serde(flatten)]
    table: SiteTable,
}

impl Arguments {
    fn destination(&self, file: &Path) -> PathBuf {
        let mut name = file.file_name().unwrap_or_default().to_owned();
        name.push(if shadersan_compile::is_source(file) { ".spv" } else { "" });
        self.output.clone().unwrap_or_else(|| self.out_dir.clone().unwrap_or_default().join(name))
    }
}

/// A bad file stops none of the others, but then no site tables are written.
pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    ensure!(arguments.output.is_none() || arguments.files.len() == 1, "-o takes one file; use --out-dir for several");
    let modules = arguments.files.iter().map(|file| (arguments.destination(file), file.display().to_string()));
    let sites = arguments.sites.iter().map(|path| (path.clone(), "the site tables".to_owned()));
    refuse_clashes(&arguments.files, modules.chain(sites))?;
    if let Some(folder) = &arguments.out_dir {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    }

    let analysis = AnalysisOptions { checks: arguments.checks, ..AnalysisOptions::default() };
    let options = Options { analysis, context_offset: arguments.context_offset, ..Options::default() };
    let results = input::map(&arguments.files, |file, module| {
        let mut checked = instrument_module(module, &options)?;
        if arguments.sites.is_none() {
            checked.table.sites = Vec::new();
        }
        let staged = Staged::new(&arguments.destination(file), module.byte_order().bytes(&checked.words))?;
        Ok((staged, Described { input: file.to_string_lossy().into_owned(), table: checked.table }))
    });
    let (mut staged, tables): (Vec<_>, Vec<_>) =
        results.into_iter().filter_map(|it| it.inspect_err(complain).ok()).unzip();
    let is_whole = staged.len() == arguments.files.len();
    if let Some(path) = arguments.sites.as_ref().filter(|_| is_whole) {
        staged.push(Staged::json_lines(path, &tables)?);
    }
    staged.into_iter().try_for_each(Staged::commit)?;
    for Described { input, table } in &tables {
        for mut notice in Finding::notices_of(table) {
            notice.message = format!("{input}: {}", notice.message);
            announce(&notice);
        }
    }
    Ok(if is_whole { ExitCode::SUCCESS } else { BAD_INPUT.into() })
}
