//! Findings, and how they reach a person or a launcher.

pub mod journal;
pub(crate) mod messenger;
pub(crate) mod sink;

pub use shadersan_report::{Candidate, Finding, FindingKind, Findings, Stats, location, printable, render};
pub use sink::findings;
