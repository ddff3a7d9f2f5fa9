//! `shadersan analyze`.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use shadersan_analysis::{Describer, Kind, Options, Place, Tally, Verdict, analyze};
use shadersan_report::{location, printable};
use shadersan_spirv::{Module, Specialization};

use crate::output::{self, Printer};
use crate::specialize;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Print one JSON line for each site
    #[arg(long)]
    json: bool,
    /// Give specialization constants their defaults, or these values and the rest their defaults
    #[arg(long, value_name = "defaults|ID=VALUE,...")]
    specialize: Option<Specialization>,
    /// SPIR-V, WGSL or GLSL
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Line<'a> {
    kind: Kind,
    verdict: Verdict,
    reason: String,
    always_fails: bool,
    input: &'a str,
    module: &'a str,
    #[serde(flatten)]
    place: Place,
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let options = Options { specialization: arguments.specialize.clone().unwrap_or_default(), ..Options::default() };
    let describe = |file: &Path, module: &Module| {
        let plan = analyze(module, &options)?;
        let (describer, input, hash) =
            (Describer::new(&plan), file.to_string_lossy(), format!("{:016x}", module.hash()));
        let lines = plan.verdicts().into_iter().map(|site| Line {
            kind: site.check.kind,
            verdict: site.check.reason.verdict(),
            reason: site.check.explain(&plan.module),
            always_fails: site.check.reason.always_fails(),
            input: &input,
            module: &hash,
            place: describer.place(site),
        });
        let lines: Vec<_> = lines.collect();
        if arguments.json { output::json_lines(&lines) } else { text(file, lines).map(String::into_bytes) }
    };
    let mut printer = Printer::default();
    specialize::for_each(&arguments.files, &options.specialization, describe, |text| printer.print(text))?;
    printer.finish()
}

/// Each line of source that has sites, followed by their verdicts.
fn text(file: &Path, mut lines: Vec<Line<'_>>) -> Result<String> {
    let position = |line: &Line<'_>| {
        (line.place.file.clone(), line.place.line, line.place.line.is_none().then_some(line.place.word))
    };
    lines.sort_by_cached_key(position);
    let mut text = String::new();
    for sites in lines.chunk_by(|a, b| position(a) == position(b)) {
        let place = Place { column: None, ..sites[0].place.clone() };
        let source = place.source.as_ref().map(|source| format!(" {}", printable(source.trim()))).unwrap_or_default();
        writeln!(text, "{}:{source}", location(&place).unwrap_or_default())?;
        for Line { kind, verdict, reason, always_fails, place, .. } in sites {
            let path = place.path.as_ref().map(|path| format!(" `{}`", printable(path))).unwrap_or_default();
            let warning = if *always_fails { "; it fails whenever it runs" } else { "" };
            writeln!(text, "    {verdict} {kind}{path}: {}{warning}", printable(reason))?;
        }
    }
    let Tally { proven, checked, unchecked } = lines.iter().map(|line| line.verdict).collect();
    writeln!(
        text,
        "{}: {proven} proven, {checked} checked, {unchecked} unchecked",
        printable(&file.to_string_lossy())
    )?;
    Ok(text)
}
