//! Shows each result as it comes, and on a terminal a bar beneath them.

use std::io::{IsTerminal, Write};
use std::time::Instant;

use clap::builder::styling::AnsiColor;
use shadersan_report::junit::{Case, Outcome};
use shadersan_report::{counted, printable, printable_lines};

const BAR: usize = 24;
const ERASE_LINE: &str = "\r\x1b[2K";

#[derive(Default)]
pub(super) struct Totals {
    pub passed: usize,
    pub failed: usize,
    pub mistaken: usize,
    pub skipped: usize,
}

pub(super) struct Progress {
    tests: usize,
    cases: Vec<Case>,
    totals: Totals,
    start: Instant,
    has_bar: bool,
}

impl Progress {
    pub(super) fn new(tests: usize) -> Self {
        let has_bar = std::io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        let progress = Self { tests, cases: Vec::new(), totals: Totals::default(), start: Instant::now(), has_bar };
        progress.draw();
        progress
    }

    pub(super) fn add(&mut self, case: Case) {
        *match case.outcome {
            Outcome::Passed => &mut self.totals.passed,
            Outcome::Failed(_) => &mut self.totals.failed,
            Outcome::Error(_) => &mut self.totals.mistaken,
            Outcome::Skipped(_) => &mut self.totals.skipped,
        } += 1;
        let mut text = headline(&case);
        if !case.details.is_empty() {
            let indented = |line: &str| format!("    {line}").trim_end().to_owned() + "\n";
            text += &(printable_lines(&case.details).lines().map(indented).collect::<String>() + "\n");
        }
        self.clear();
        _ = anstream::stdout().write_all(text.as_bytes());
        self.cases.push(case);
        self.draw();
    }

    fn draw(&self) {
        if self.has_bar {
            let (done, bad) = (self.cases.len(), self.totals.failed + self.totals.mistaken);
            let filled = "=".repeat(BAR * done / self.tests.max(1));
            _ = write!(std::io::stderr(), "[{filled:BAR$}] {done}/{}, {bad} failed", self.tests);
        }
    }

    pub(super) fn clear(&self) {
        if self.has_bar {
            _ = write!(std::io::stderr(), "{ERASE_LINE}");
        }
    }

    /// Prints the totals, and the failures again, since they may have scrolled away.
    pub(super) fn finish(self, device: Option<&str>) -> (Vec<Case>, Totals) {
        self.clear();
        let Totals { passed, failed, mistaken, skipped } = self.totals;
        let left = self.tests - self.cases.len();
        let others = [(failed, "failed"), (mistaken, "with a mistake"), (skipped, "skipped"), (left, "not run")];
        let others: String =
            others.iter().filter(|it| it.0 > 0).map(|(count, what)| format!(", {count} {what}")).collect();
        let (tests, seconds) = (counted(self.tests as u64, "test"), self.start.elapsed().as_secs_f64());
        let device = device.map(|name| format!(" on {}", printable(name))).unwrap_or_default();
        let mut text = format!("{tests}{device} in {seconds:.2} s: {passed} passed{others}\n");
        let is_bad = |case: &&Case| matches!(case.outcome, Outcome::Failed(_) | Outcome::Error(_));
        text.extend(self.cases.iter().filter(|_| self.tests > 1).filter(is_bad).map(headline));
        _ = anstream::stdout().write_all(text.as_bytes());
        (self.cases, self.totals)
    }
}

fn headline(case: &Case) -> String {
    let (word, colour, reason) = match &case.outcome {
        Outcome::Passed => ("PASS", AnsiColor::Green, String::new()),
        Outcome::Failed(_) => ("FAIL", AnsiColor::Red, String::new()),
        Outcome::Error(_) => ("ERROR", AnsiColor::Red, String::new()),
        Outcome::Skipped(reason) => ("SKIP", AnsiColor::Yellow, format!(": {reason}")),
    };
    let (style, file) = (colour.on_default().bold(), case.file.as_deref().unwrap_or_default());
    format!("{style}{word:>5}{style:#} {:7.3} s  {}\n", case.time.as_secs_f64(), printable(&format!("{file}{reason}")))
}
