//! The checked draws and dispatches of a recording, from which a record's command is found.
//!
//! A command's `Context::command` is its position among all the launches of its command buffer, from 1. Commands in a
//! row often differ in nothing else, and then share one entry.

use std::backtrace::Backtrace;

use super::Label;
use crate::settings::SETTINGS;

/// What some commands in a row have in common.
pub(super) struct Run {
    pub name: &'static str,
    /// The number of the first.
    pub first: u32,
    /// A place in `Recording::programs`.
    pub program: u32,
    pub label: Label,
    /// Where its sets start in `Log::sets`.
    first_set: u32,
}

#[derive(Default)]
pub(super) struct Log {
    /// How many draws and dispatches there were, checked or not.
    pub launches: u32,
    runs: Vec<Run>,
    /// For each run, the place in `Recording::sets` of each set that it had bound.
    sets: Vec<Option<u32>>,
    /// Where each was recorded, if the process is to stop at its first failure. Then a run is one command.
    backtraces: Vec<Backtrace>,
    /// Whether the last run's sets and label still hold.
    may_extend: bool,
}

impl Log {
    /// It keeps its memory.
    pub(super) fn emptied(mut self) -> Self {
        self.runs.clear();
        self.sets.clear();
        Self { runs: self.runs, sets: self.sets, ..Self::default() }
    }

    pub(super) fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// Comes with each change of sets or labels.
    #[inline]
    pub(super) fn end_run(&mut self) {
        self.may_extend = false;
    }

    /// Whether the latest launch belongs to the last run.
    #[inline]
    pub(super) fn extends(&self, name: &'static str, program: u32) -> bool {
        self.may_extend && self.runs.last().is_some_and(|run| run.program == program && std::ptr::eq(run.name, name))
    }

    /// Begins a run with the latest launch.
    #[inline]
    pub(super) fn begin_run(&mut self, name: &'static str, program: u32, label: Label, sets: &[Option<u32>]) {
        self.runs.push(Run { name, first: self.launches, program, label, first_set: self.sets.len() as u32 });
        self.sets.extend_from_slice(sets);
        self.may_extend = !SETTINGS.stop;
        if SETTINGS.stop {
            self.backtraces.push(Backtrace::force_capture());
        }
    }

    /// The place of a command's run.
    pub(super) fn find(&self, number: u32) -> Option<usize> {
        self.runs.partition_point(|run| run.first <= number).checked_sub(1).filter(|_| number <= self.launches)
    }

    pub(super) fn sets(&self, run: usize) -> &[Option<u32>] {
        let end = self.runs.get(run + 1).map_or(self.sets.len(), |next| next.first_set as usize);
        &self.sets[self.runs[run].first_set as usize..end]
    }

    pub(super) fn backtrace(&self, run: usize) -> Option<&Backtrace> {
        self.backtraces.get(run)
    }
}
