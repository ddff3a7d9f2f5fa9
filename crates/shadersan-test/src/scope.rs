//! Collecting findings, and judging them.

use shadersan::{Finding, Severity};
use shadersan_report::{announce_to_test_runner, render_plain};

use crate::Expected;

/// Collects the findings of the work that this thread submits while it lives, whatever other threads do.
///
/// The device must come from [`entry`](crate::entry) or from `shadersan::wrap`. Scopes may nest.
#[must_use = "a scope ends when it is dropped"]
pub struct Scope(shadersan_runtime::Scope);

impl Scope {
    /// Starts a scope on this thread.
    pub fn enter() -> Self {
        announce_to_test_runner();
        Self(shadersan_runtime::Scope::enter())
    }

    /// Runs `work` in a scope. It must wait for what it submits.
    pub fn run(work: impl FnOnce()) -> Report {
        let scope = Self::enter();
        work();
        scope.report()
    }

    /// What was found in the work that has been waited for.
    pub fn report(&self) -> Report {
        Report { findings: self.0.findings(), checked_commands: self.0.checked_commands() }
    }
}

/// The findings of some work. Each method that sets some aside gives a report of the rest.
#[derive(Clone, Debug)]
pub struct Report {
    findings: Vec<Finding>,
    checked_commands: u64,
}

impl Report {
    /// One for each site that faulted, and the notices.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// How many draws and dispatches were checked.
    pub fn checked_commands(&self) -> u64 {
        self.checked_commands
    }

    /// Asserts that something was checked, and that there is no error, warning or notice.
    #[track_caller]
    pub fn assert_clean(&self) {
        if let Some(complaint) = self.complaint() {
            panic!("{complaint}");
        }
    }

    /// Asserts that there is such a finding, and sets aside all that match.
    #[track_caller]
    pub fn expect_finding(&self, expected: impl Into<Expected>) -> Self {
        let expected = expected.into();
        if !self.has(&expected) {
            let instead = self.complaint().unwrap_or_else(|| "the work was clean".to_owned());
            panic!("no finding has {expected}\n{instead}");
        }
        self.without(|finding| expected.matches(finding))
    }

    /// Sets aside the warnings: what is defined, but likely a mistake.
    #[must_use]
    pub fn allow_warnings(&self) -> Self {
        self.without(|finding| finding.severity == Severity::Warning)
    }

    /// Sets aside the notices, which say that something went unchecked.
    #[must_use]
    pub fn allow_notices(&self) -> Self {
        self.without(|finding| finding.severity == Severity::Notice)
    }

    /// Why [`assert_clean`](Self::assert_clean) would fail, if it would.
    pub fn complaint(&self) -> Option<String> {
        let headline = match self.findings.len() {
            _ if self.checked_commands == 0 => {
                "nothing was checked: this thread submitted no draw or dispatch on a device that was made through \
                 `shadersan_test::entry`, or through `shadersan::wrap` outside `shadersan run`"
                    .to_owned()
            }
            0 => return None,
            1 => "1 unexpected finding".to_owned(),
            count => format!("{count} unexpected findings"),
        };
        Some(self.findings.iter().fold(headline, |text, finding| format!("{text}\n\n{}", render_plain(finding))))
    }

    pub(crate) fn has(&self, expected: &Expected) -> bool {
        self.findings.iter().any(|finding| expected.matches(finding))
    }

    pub(crate) fn without(&self, is_set_aside: impl Fn(&Finding) -> bool) -> Self {
        Self { findings: self.findings.iter().filter(|it| !is_set_aside(it)).cloned().collect(), ..*self }
    }
}
