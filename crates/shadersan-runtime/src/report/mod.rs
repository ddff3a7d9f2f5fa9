//! Findings, and how they reach a person or a launcher.

pub mod alarm;
mod found;
pub mod journal;
pub(crate) mod messenger;
pub(crate) mod sink;

pub(crate) use found::{Found, Observed, note};
pub(crate) use shadersan_report::{Candidate, Finding, Findings, Stats, printable, render};
pub use sink::findings;
