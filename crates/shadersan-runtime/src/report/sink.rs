//! Where this process's findings go: to the launcher's journal if there is one, and otherwise to stderr and to the
//! findings file.

use std::fs::File;
use std::io::{self, Write};
use std::sync::LazyLock;

use parking_lot::Mutex;
use shadersan_report::Triage;

use super::journal::{Writer, refuse_past_limit};
use super::{Candidate, Finding, Findings, Stats, alarm, printable};
use crate::exit::{PATIENCE, at_exit};
use crate::settings::{MISTAKE, SETTINGS};

struct Sink {
    triage: Triage<'static>,
    findings: Findings,
    stats: Stats,
    journal: Option<Writer>,
    /// The count with which each finding stands in the findings file.
    saved: Vec<Option<u64>>,
}

static SINK: LazyLock<Mutex<Sink>> = LazyLock::new(|| {
    let stats = Stats { process: std::process::id(), ..Stats::default() };
    let journal = SETTINGS.journal.as_ref().and_then(|folder| Writer::new(folder, &stats).map_err(lost_launcher).ok());
    let mut sink =
        Sink { triage: Triage::new(&SETTINGS), findings: Findings::default(), stats, journal, saved: Vec::new() };
    if let Some(mistake) = MISTAKE.get() {
        sink.add(Finding::notice(format!("the settings are ignored: {mistake}")));
    }
    if SETTINGS.journal.is_none() {
        // Handlers run latest first, so devices' records are read before this one.
        at_exit!(finish);
    }
    Mutex::new(sink)
});

/// A closed stderr is no reason to stop the program.
fn say(text: &str) {
    _ = writeln!(io::stderr(), "shadersan: {}", printable(text));
}

fn lost_launcher(error: io::Error) {
    SETTINGS.journal.iter().for_each(|folder| alarm::raise(folder));
    say(&format!("cannot pass findings to the launcher ({error}), so they are only printed"));
}

impl Sink {
    fn add(&mut self, mut finding: Finding) -> usize {
        self.triage.judge(&mut finding);
        let (position, is_new) = self.findings.add(finding);
        let finding = &self.findings.all()[position];
        self.journal.take_if(|journal| journal.finding(position, finding).map_err(lost_launcher).is_err());
        if is_new && self.journal.is_none() && !finding.is_silenced() {
            shadersan_report::announce(finding);
        }
        if is_new && SETTINGS.journal.is_none() {
            self.saved.push(finding.fault.count);
            save(finding);
        }
        position
    }

    /// Adds a second line to the findings file for each count that has grown. Readers sum them.
    fn save_counts(&mut self) {
        for (finding, saved) in self.findings.all().iter().zip(&mut self.saved) {
            if let Some(more) = finding.fault.count.zip(*saved).map(|(now, then)| now - then).filter(|&it| it > 0) {
                let mut rest = finding.clone();
                (rest.fault.count, *saved) = (Some(more), finding.fault.count);
                save(&rest);
            }
        }
    }
}

/// Other processes may share the file, so a line is appended in one write.
fn save(finding: &Finding) {
    let Some(path) = &SETTINGS.json else { return };
    let append = || {
        let line = serde_json::to_string(finding)? + "\n";
        let mut file = File::options().create(true).append(true).open(path)?;
        refuse_past_limit(file.metadata()?.len() + line.len() as u64)?;
        file.write_all(line.as_bytes())
    };
    append().unwrap_or_else(|error: io::Error| say(&format!("cannot write {}: {error}", path.display())));
}

/// With no launcher, the process is the whole run.
fn finish() {
    // A fork has its parent's findings, which are the parent's to finish.
    let Some(mut sink) = SINK.try_lock_for(PATIENCE).filter(|sink| sink.stats.process == std::process::id()) else {
        return;
    };
    if sink.stats.devices > 0 {
        sink.triage.unused().into_iter().for_each(|notice| _ = sink.add(notice));
    }
    sink.save_counts();
}

/// Gives the position of its site among all that this process has found, unless it is suppressed or in the baseline.
/// If the settings say to stop and the finding fails, it ends the process.
pub(super) fn report(finding: Finding) -> Option<usize> {
    let mut sink = SINK.lock();
    let position = sink.add(finding);
    if SETTINGS.stop && sink.findings.all()[position].fails(SETTINGS.strict) {
        sink.save_counts();
        if sink.journal.is_none() {
            say("stopped the program at its first failure");
        }
        // SAFETY: it takes any status. Exit handlers are passed over, since they may wait for this very thread.
        unsafe { libc::_exit(1) }
    }
    Some(position).filter(|_| !sink.findings.all()[position].is_silenced())
}

/// Whether the settings want a shader checked.
pub(crate) fn selects(shader: &Candidate<'_>) -> bool {
    SINK.lock().triage.selects(shader)
}

pub(crate) fn count(change: impl FnOnce(&mut Stats)) {
    let Sink { stats, journal, .. } = &mut *SINK.lock();
    change(stats);
    journal.take_if(|journal| journal.stats(stats).map_err(lost_launcher).is_err());
}

/// Everything that this process has found so far, with counts summed. What is suppressed or in the baseline is left out.
pub fn findings() -> Vec<Finding> {
    SINK.lock().findings.all().iter().filter(|finding| !finding.is_silenced()).cloned().collect()
}
