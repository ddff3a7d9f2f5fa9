//! The two steps of a report. A finding is recorded at once, under any lock, so that whoever takes that lock next can
//! count on it. The program's own callbacks are told later, under none.

use std::sync::{Arc, LazyLock};

use ash::vk;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::messenger::Messenger;
use super::{Finding, sink};
use crate::scope::{Collector, tell_listeners};

/// A finding, with the handles of the live objects that it names.
pub(crate) struct Observed {
    pub finding: Finding,
    pub command_buffer: vk::CommandBuffer,
    pub pipeline: vk::Pipeline,
    /// The scope in which the work was submitted, or the shader made.
    pub scope: Option<Arc<Collector>>,
}

impl From<Finding> for Observed {
    fn from(finding: Finding) -> Self {
        Self { finding, command_buffer: Default::default(), pipeline: Default::default(), scope: Collector::current() }
    }
}

/// What has been recorded and not yet told, each with its position in the sink.
#[derive(Default)]
pub(crate) struct Found(Vec<(usize, Observed)>);

impl Found {
    pub(crate) fn of(finding: Finding) -> Self {
        let mut found = Self::default();
        found.record(Some(finding.into()));
        found
    }

    pub(crate) fn record(&mut self, observed: Option<Observed>) {
        let Some(observed) = observed else { return };
        if let Some(position) = sink::report(observed.finding.clone()) {
            observed.scope.iter().for_each(|scope| scope.add(&observed.finding));
            self.0.push((position, observed));
        }
    }

    /// Runs the program's callbacks, so the caller must hold no lock.
    pub(crate) fn tell(self, messenger: Option<&Messenger>) {
        static TOLD: LazyLock<Mutex<FxHashSet<usize>>> = LazyLock::new(Mutex::default);
        for (position, observed) in self.0 {
            if TOLD.lock().insert(position) {
                tell_listeners(&observed.finding);
            }
            messenger.inspect(|messenger| messenger.send(position, &observed));
        }
    }
}

/// Records a notice from where no callback may run.
pub(crate) fn note(notice: Finding) {
    Found::of(notice);
}
