//! Findings on stderr.

use std::io::{Write, stderr};
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};

use crate::{Finding, render, render_plain};

static IS_IN_TESTS: AtomicBool = AtomicBool::new(false);

/// Prints a finding on stderr, with colours if that is a terminal. A closed stderr is no reason to stop a program.
pub fn announce(finding: &Finding) {
    let has_colours = AutoStream::choice(&stderr()) != ColorChoice::Never;
    let text = if has_colours { render(finding) } else { render_plain(finding) };
    if IS_IN_TESTS.load(Ordering::Relaxed) {
        eprintln!("{text}\n");
    } else {
        _ = writeln!(anstream::stderr(), "{text}\n");
    }
}

/// Makes [`announce`] use `eprintln!` from now on, which Rust's test runner holds back unless the test fails. It is not
/// for other programs, since that macro panics if stderr cannot be written.
pub fn announce_to_test_runner() {
    IS_IN_TESTS.store(true, Ordering::Relaxed);
}
