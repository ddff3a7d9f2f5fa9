//! What came of a run.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::expectation::{Expectation, has_facts};

/// What came of a run. Findings and stats are kept as JSON, as a user meets them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    /// The lines of `--json`.
    pub findings: Vec<Value>,
    /// The lines of `--stats`.
    pub stats: Vec<Value>,
    /// The exit status, unless a signal ended the command.
    pub status: Option<i32>,
    /// What the program and the validation layer printed.
    pub stdout: String,
    /// What the program and shadersan printed.
    pub stderr: String,
    pub(crate) settings: String,
    pub(crate) expectations: Vec<Expectation>,
    pub(crate) is_skipped: bool,
    pub(crate) has_finished: bool,
}

impl Report {
    /// Asserts that the closure returned, and so that its own assertions held.
    #[track_caller]
    pub fn assert_finished(&self) {
        assert!(self.has_finished, "the program did not reach its end\n{self}");
    }

    /// Asserts that each expectation of a shader has a finding and each finding an expectation, and that the exit
    /// status goes with them.
    #[track_caller]
    pub fn assert_as_expected(&self) {
        self.assert_expected_findings();
        let has_error = self.findings.iter().any(|finding| finding["severity"] == "error");
        assert_eq!(self.status, Some(has_error.into()), "the exit status is wrong\n{self}");
    }

    /// Asserts that each expectation of a shader has a finding, and each finding an expectation.
    #[track_caller]
    pub fn assert_expected_findings(&self) {
        // These have no line. Any program gets them with descriptor buffers or heaps, or with loops on lavapipe 22.
        let is_general = |it: &&Value| has_facts(it, "severity=notice kind=descriptor-unset|runaway-loop line=null");
        let mut left: Vec<_> = self.findings.iter().filter(|finding| !is_general(finding)).collect();
        for expectation in self.expectations.iter().collect::<std::collections::BTreeSet<_>>() {
            let found = left.iter().position(|finding| expectation.is_met_by(finding));
            left.remove(found.unwrap_or_else(|| panic!("not found: {expectation}\n{self}")));
        }
        assert!(left.is_empty(), "not expected: {}\n{self}", left[0]);
    }

    /// The one finding that has these facts, written as in a shader: `severity=notice set=1`.
    #[track_caller]
    pub fn finding(&self, facts: &str) -> &Value {
        let found: Vec<_> = self.findings.iter().filter(|finding| has_facts(finding, facts)).collect();
        assert_eq!(found.len(), 1, "one finding should have `{facts}`\n{self}");
        found[0]
    }

    /// A figure of `--stats`, summed over the processes.
    pub fn stat(&self, key: &str) -> u64 {
        self.stats.iter().map(|stats| stats[key].as_u64().unwrap()).sum()
    }

    pub(crate) fn has_validation_message(&self) -> bool {
        ["Validation Error", "Validation Warning"].iter().any(|heading| self.stdout.contains(heading))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "--- status {:?}, with {}", self.status, self.settings)?;
        self.findings.iter().try_for_each(|finding| writeln!(f, "{finding}"))?;
        write!(f, "--- stdout\n{}\n--- stderr\n{}", self.stdout.trim(), self.stderr)
    }
}
