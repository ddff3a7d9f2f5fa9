//! Where this process's findings go: to the launcher's journal if there is one, and otherwise to stderr.

use std::io::{self, Write};
use std::sync::LazyLock;

use parking_lot::Mutex;

use super::journal::Writer;
use super::{Finding, Findings, Stats, render};
use crate::settings::SETTINGS;

struct Sink {
    findings: Findings,
    stats: Stats,
    journal: Option<Writer>,
}

static SINK: LazyLock<Mutex<Sink>> = LazyLock::new(|| {
    let stats = Stats { process: std::process::id(), ..Stats::default() };
    let journal = SETTINGS.journal.as_ref().and_then(|folder| Writer::new(folder, &stats).map_err(complain).ok());
    Mutex::new(Sink { findings: Findings::default(), stats, journal })
});

fn complain(error: io::Error) {
    // A closed stderr is no reason to stop the program.
    _ = writeln!(io::stderr(), "shadersan: cannot pass findings to the launcher ({error}), so they are only printed");
}

/// Gives the position of its site among all that this process has found.
pub(crate) fn report(finding: Finding) -> usize {
    let Sink { findings, journal, .. } = &mut *SINK.lock();
    let (position, is_new) = findings.add(finding);
    let finding = &findings.all()[position];
    journal.take_if(|journal| journal.finding(position, finding).map_err(complain).is_err());
    if is_new && journal.is_none() {
        _ = writeln!(anstream::stderr(), "{}\n", render(finding));
    }
    position
}

pub(crate) fn count(change: impl FnOnce(&mut Stats)) {
    let Sink { stats, journal, .. } = &mut *SINK.lock();
    change(stats);
    journal.take_if(|journal| journal.stats(stats).map_err(complain).is_err());
}

/// Everything that this process has found so far, with counts summed.
pub fn findings() -> Vec<Finding> {
    SINK.lock().findings.all().to_vec()
}
