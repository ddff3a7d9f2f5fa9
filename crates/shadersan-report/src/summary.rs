//! How many findings there are of each sort.

use std::fmt;

use shadersan_instrument::Severity;

use crate::Finding;

/// A number and its noun, as in `1 error` or `2 errors`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Each finding is counted once. As text, it is those that count, as in `1 error, 0 warnings, 2 notices`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the number of what it names")]
pub struct Summary {
    pub errors: u64,
    pub warnings: u64,
    pub notices: u64,
    pub suppressed: u64,
    pub in_baseline: u64,
}

impl Summary {
    /// Counts findings.
    pub fn of(findings: &[Finding]) -> Self {
        let mut summary = Self::default();
        for finding in findings {
            *match finding.severity {
                _ if finding.suppressed.is_some() => &mut summary.suppressed,
                _ if finding.baseline => &mut summary.in_baseline,
                Severity::Error => &mut summary.errors,
                Severity::Warning => &mut summary.warnings,
                Severity::Notice => &mut summary.notices,
            } += 1;
        }
        summary
    }

    /// Those that do not count, as in `; 2 suppressed; 1 in the baseline`, or nothing.
    pub fn silenced(&self) -> String {
        let sorts = [(self.suppressed, "suppressed"), (self.in_baseline, "in the baseline")];
        sorts.iter().filter(|(count, _)| *count > 0).map(|(count, sort)| format!("; {count} {sort}")).collect()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sorts = [(self.errors, "error"), (self.warnings, "warning"), (self.notices, "notice")];
        f.write_str(&sorts.map(|(count, noun)| counted(count, noun)).join(", "))
    }
}
