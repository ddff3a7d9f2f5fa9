//! `shadersan report`.

mod html;
mod junit;
mod read;
mod sarif;

use std::io::stdout;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use shadersan_report::{Finding, Findings, Overrides, Sources, Summary, Triage, drop_used_suppressions, render};

use crate::control::Control;
use crate::output::{json_lines, print};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// What to write to stdout
    #[arg(long, default_value = "text")]
    format: Format,
    /// The folder in which shaders' relative paths start, and to which SARIF's paths are relative
    #[arg(long, value_name = "DIR", default_value = ".")]
    source_root: PathBuf,
    /// Exit with 0 whatever the findings are
    #[arg(long)]
    exit_zero: bool,
    /// Findings files, or folders that hold some whose names end in .jsonl
    #[arg(value_name = "JSONL", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    control: Control,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// As a compiler would print them
    Text,
    /// One page that needs no other file, with annotated source and filters
    Html,
    /// SARIF 2.1.0, for code scanning and editors
    Sarif,
    /// JUnit XML, with a test case for each finding
    Junit,
    /// One findings file
    Json,
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let root = &arguments.source_root;
    ensure!(root.is_dir(), "{} is not a folder", root.display());
    let settings = arguments.control.settings(Overrides::default())?;
    let files = read::expand(&arguments.files)?;
    arguments.control.spare(&files, &settings)?;

    let (mut sources, mut triage, mut merged) = (Sources::in_folder(root), Triage::new(&settings), Findings::default());
    for file in &files {
        for mut finding in read::findings(file)? {
            [&mut finding.place].into_iter().chain(&mut finding.related).for_each(|place| sources.fill(place));
            triage.judge(&mut finding);
            merged.add(finding);
        }
    }
    let mut findings = merged.all().to_vec();
    drop_used_suppressions(&mut findings);
    arguments.control.accept(&mut findings)?;
    findings.sort_by_cached_key(|Finding { severity, place, module, kind, message, .. }| {
        (*severity, place.file.clone(), place.line, place.column, module.clone(), place.word, *kind, message.clone())
    });

    match arguments.format {
        Format::Text => print(anstream::stdout(), &text(&findings)),
        Format::Html => print(stdout(), &html::page(&findings, &mut sources)),
        Format::Sarif => print(stdout(), &format!("{:#}\n", sarif::log(&findings, root)?)),
        Format::Junit => print(stdout(), &junit::document(&findings, settings.strict)?),
        Format::Json => print(stdout(), &json_lines(&findings)?),
    }?;
    Ok(u8::from(!arguments.exit_zero && findings.iter().any(|finding| finding.fails(settings.strict))).into())
}

fn text(findings: &[Finding]) -> String {
    let summary = Summary::of(findings);
    let shown: String = findings.iter().filter(|it| !it.is_silenced()).map(|it| render(it) + "\n\n").collect();
    format!("{shown}{summary}{}\n", summary.silenced())
}
