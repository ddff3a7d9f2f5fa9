//! `shadersan run`.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitCode, ExitStatus};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use shadersan_instrument::{Checks, Severity};
use shadersan_runtime::Settings;
use shadersan_runtime::report::journal::Reader;
use shadersan_runtime::report::{Finding, Findings, Stats, location, render};

use crate::output::Staged;
use crate::{BAD_INPUT, launch};

/// How often new findings are looked for.
const POLL: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The kinds to check, `default` or `all`, with commas
    #[arg(long, value_name = "LIST")]
    checks: Option<Checks>,
    /// Write the findings here, one JSON line for each
    #[arg(long, value_name = "OUT")]
    json: Option<PathBuf>,
    /// Write the numbers of modules and sites here, one JSON line for each process
    #[arg(long, value_name = "OUT")]
    stats: Option<PathBuf>,
    /// Fail on warnings and notices too
    #[arg(long)]
    strict: bool,
    /// Check proven sites too, to test the analysis
    #[arg(long)]
    audit: bool,
    /// The program and its arguments
    #[arg(value_name = "CMD", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    // A file that cannot be written is better known before the run than after it.
    for path in arguments.json.iter().chain(&arguments.stats) {
        Staged::new(path, Vec::new())?.commit()?;
    }
    let folder = tempfile::Builder::new().prefix("shadersan-").tempdir().context("cannot create a temporary folder")?;
    let journal = std::path::absolute(folder.path())?.join("journal");
    std::fs::create_dir(&journal)?;
    let inherited = Settings::from_environment().map_err(anyhow::Error::msg)?;
    let settings = Settings {
        checks: arguments.checks.unwrap_or(inherited.checks),
        audit: arguments.audit || inherited.audit,
        journal: Some(journal.clone()),
        ..inherited
    };
    let child = launch::spawn(&arguments.command[0], &arguments.command[1..], &settings, folder.path())?;
    let (status, printed) = watch(child, &journal)?;

    // Counts have grown in place since they were first read.
    let mut last = Reader::new(&journal).poll()?;
    let mut findings = Findings::default();
    for finding in printed.iter().cloned().map(without_count).chain(last.findings) {
        findings.add(finding);
    }
    let findings = findings.all();
    last.stats.sort_by_key(|stats| stats.process);
    let was_checked = last.stats.iter().any(|stats| stats.devices > 0);
    _ = write!(anstream::stderr(), "{}", summary(findings, &printed, &last.stats, was_checked));
    save(arguments.json.as_deref(), findings)?;
    save(arguments.stats.as_deref(), &last.stats)?;

    let has_failed = findings.iter().any(|finding| arguments.strict || finding.severity == Severity::Error);
    Ok(launch::failure(status).unwrap_or(if was_checked { has_failed.into() } else { BAD_INPUT }).into())
}

/// Prints findings as they arrive, until the program ends.
fn watch(mut child: Child, journal: &Path) -> Result<(ExitStatus, Vec<Finding>)> {
    launch::forward_signals(&child)?;
    let (sender, ended) = crossbeam::channel::bounded(1);
    std::thread::spawn(move || sender.send(child.wait()));
    let (mut reader, mut seen, mut printed) = (Reader::new(journal), Findings::default(), Vec::new());
    loop {
        let status = ended.recv_timeout(POLL).ok().transpose()?;
        for finding in reader.poll().context("cannot read the program's findings")?.findings {
            if seen.add(finding.clone()).1 {
                _ = writeln!(anstream::stderr(), "{}\n", render(&finding));
                printed.push(finding);
            }
        }
        if let Some(status) = status {
            return Ok((status, printed));
        }
    }
}

/// Keeps a finding's place and witness in the final list, where its count is summed afresh.
fn without_count(mut finding: Finding) -> Finding {
    finding.fault.count = finding.fault.count.and(Some(0));
    finding
}

fn save<T: Serialize>(path: Option<&Path>, items: &[T]) -> Result<()> {
    path.map_or(Ok(()), |path| Staged::json_lines(path, items)?.commit())
}

fn summary(findings: &[Finding], printed: &[Finding], stats: &[Stats], was_checked: bool) -> String {
    if !was_checked {
        return "shadersan: nothing was checked: the program made no Vulkan device that could be checked\n".to_owned();
    }
    let mut text = String::new();
    for (finding, _) in findings.iter().zip(printed).filter(|(now, then)| now.fault.count != then.fault.count) {
        if let (Some(kind), Some(place), Some(count)) = (finding.kind, location(&finding.place), finding.fault.count) {
            text += &format!("shadersan: {kind} at {place} happened {count} times in all\n");
        }
    }
    let counted = |count: u64, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let of = |severity, noun| counted(findings.iter().filter(|it| it.severity == severity).count() as u64, noun);
    let found = [of(Severity::Error, "error"), of(Severity::Warning, "warning"), of(Severity::Notice, "notice")];
    text + &format!(
        "shadersan: {} in {}\n",
        found.join(", "),
        counted(stats.iter().map(|it| it.modules).sum(), "shader")
    )
}
