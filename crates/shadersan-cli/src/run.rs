//! `shadersan run`.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitCode, ExitStatus};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use shadersan_instrument::Checks;
use shadersan_report::{
    Finding, Findings, Overrides, Selector, Settings, Stats, Summary, Triage, announce, counted, location, parse_checks,
};
use shadersan_runtime::report::alarm::Alarm;
use shadersan_runtime::report::journal::Reader;

use crate::control::Control;
use crate::output::{Staged, refuse_clashes};
use crate::{BAD_INPUT, launch};

/// How often new findings are looked for.
const POLL: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The kinds to check, `default` or `all`, with commas
    #[arg(long, value_name = "LIST", value_parser = parse_checks)]
    checks: Option<Checks>,
    /// Check only these shaders: name:PATTERN, file:PATTERN, stage:STAGE, hash:HEX or pipeline:PATTERN, with commas
    #[arg(long, value_name = "LIST", value_parser = Selector::list)]
    only: Vec<Selectors>,
    /// Do not check these shaders
    #[arg(long, value_name = "LIST", value_parser = Selector::list)]
    skip: Vec<Selectors>,
    /// End a process at its first error, and show where the command was recorded
    #[arg(long)]
    stop: bool,
    /// Write the findings here, one JSON line for each
    #[arg(long, value_name = "OUT")]
    json: Option<PathBuf>,
    /// Write the numbers of modules and sites here, one JSON line for each process
    #[arg(long, value_name = "OUT")]
    stats: Option<PathBuf>,
    /// Check proven sites too, to test the analysis
    #[arg(long)]
    audit: bool,
    /// The program and its arguments
    #[arg(value_name = "CMD", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    control: Control,
}

/// Under this name clap takes a list for one value.
type Selectors = Vec<Selector>;

impl Arguments {
    fn settings(&self) -> Result<Settings> {
        let given = |lists: &[Selectors]| (!lists.is_empty()).then(|| lists.concat());
        self.control.settings(Overrides {
            checks: self.checks,
            audit: self.audit.then_some(true),
            stop: self.stop.then_some(true),
            only: given(&self.only),
            skip: given(&self.skip),
            json: self.json.clone(),
            ..Overrides::default()
        })
    }
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let mut settings = arguments.settings()?;
    let json = settings.json.take();
    let outputs = [(&json, "the findings"), (&arguments.stats, "the stats")];
    let named = outputs.into_iter().chain([(&arguments.control.write_baseline, "the baseline")]);
    let named = named.filter_map(|(path, what)| Some((path.clone()?, what.to_owned())));
    refuse_clashes(settings.config.iter().chain(&settings.baseline_file), named)?;
    // A file that cannot be written is better known before the run than after it.
    for path in json.iter().chain(&arguments.stats) {
        Staged::new(path, Vec::new())?.commit()?;
    }
    let folder = tempfile::Builder::new().prefix("shadersan-").tempdir().context("cannot create a temporary folder")?;
    let journal = std::path::absolute(folder.path())?.join("journal");
    std::fs::create_dir(&journal)?;
    let mut alarm = Alarm::new(&journal)?;
    settings.journal = Some(journal.clone());
    let child = launch::spawn(&arguments.command[0], &arguments.command[1..], &settings, &alarm, folder.path())?;
    // Each process judges its own findings, but only here is the whole run seen.
    let mut triage = Triage::new(&settings);
    let (status, first) = watch(child, &journal, &mut alarm, &mut triage)?;

    // Counts have grown in place since they were first read.
    let (mut last, is_incomplete) = (Reader::new(&journal).poll()?, alarm.was_raised());
    last.findings.iter_mut().for_each(|finding| triage.judge(finding));
    let findings: Findings = first.iter().cloned().map(without_count).chain(last.findings).collect();
    let mut findings = findings.all().to_vec();
    findings.iter().skip(first.len()).for_each(print);
    last.stats.sort_by_key(|stats| stats.process);
    let was_checked = last.stats.iter().any(|stats| stats.devices > 0);

    // What a run that was cut short did not find says nothing.
    let was_stopped = settings.stop && findings.iter().any(|finding| finding.fails(settings.strict));
    let mut accepted = Ok(());
    if was_checked && status.success() && !was_stopped && !is_incomplete {
        findings.extend(triage.unused().into_iter().inspect(print));
        accepted = arguments.control.accept(&mut findings);
    } else if arguments.control.write_baseline.is_some() {
        say("the baseline is not written, since the run was not whole");
    }
    if was_stopped {
        say("stopped at the first failure");
    }
    summarize(&findings, &first, &last.stats, was_checked);
    let saved = [save(json.as_deref(), &findings), save(arguments.stats.as_deref(), &last.stats), accepted];
    saved.into_iter().collect::<Result<()>>()?;
    anyhow::ensure!(!is_incomplete, "findings may be missing: a process could not write to {}", journal.display());

    let has_failed = findings.iter().any(|finding| finding.fails(settings.strict));
    Ok(launch::failure(status).unwrap_or(if was_checked { has_failed.into() } else { BAD_INPUT }).into())
}

/// Prints findings as they arrive, until the program ends. Gives each as it was when it arrived.
fn watch(
    mut child: Child,
    journal: &Path,
    alarm: &mut Alarm,
    triage: &mut Triage<'_>,
) -> Result<(ExitStatus, Vec<Finding>)> {
    launch::forward_signals(&child)?;
    let (sender, ended) = crossbeam::channel::bounded(1);
    std::thread::spawn(move || sender.send(child.wait()));
    let (mut reader, mut seen, mut first) = (Reader::new(journal), Findings::default(), Vec::new());
    loop {
        let status = ended.recv_timeout(POLL).ok().transpose()?;
        alarm.listen();
        for mut finding in reader.poll().context("cannot read the program's findings")?.findings {
            triage.judge(&mut finding);
            if seen.add(finding.clone()).1 {
                print(&finding);
                first.push(finding);
            }
        }
        if let Some(status) = status {
            return Ok((status, first));
        }
    }
}

fn print(finding: &Finding) {
    if !finding.is_silenced() {
        announce(finding);
    }
}

fn say(text: &str) {
    _ = writeln!(std::io::stderr(), "shadersan: {text}");
}

/// Keeps a finding's place and witness in the final list, where its count is summed afresh.
fn without_count(mut finding: Finding) -> Finding {
    finding.fault.count = finding.fault.count.and(Some(0));
    finding
}

fn save<T: Serialize>(path: Option<&Path>, items: &[T]) -> Result<()> {
    path.map_or(Ok(()), |path| Staged::json_lines(path, items)?.commit())
}

fn summarize(findings: &[Finding], first: &[Finding], stats: &[Stats], was_checked: bool) {
    if !was_checked {
        return say("nothing was checked: the program made no Vulkan device that could be checked");
    }
    let has_grown = |(now, then): &(&Finding, &Finding)| now.fault.count != then.fault.count && !now.is_silenced();
    for (finding, _) in findings.iter().zip(first).filter(has_grown) {
        if let (Some(kind), Some(place), Some(count)) = (finding.kind, location(&finding.place), finding.fault.count) {
            say(&format!("{kind} at {place} happened {count} times in all"));
        }
    }
    let (found, shaders) = (Summary::of(findings), counted(stats.iter().map(|it| it.modules).sum(), "shader"));
    let skipped = Some(stats.iter().map(|it| it.skipped).sum()).filter(|&skipped| skipped > 0);
    let skipped = skipped.map(|count| format!("; {} not selected", counted(count, "shader"))).unwrap_or_default();
    say(&format!("{found} in {shaders}{}{skipped}", found.silenced()));
}
