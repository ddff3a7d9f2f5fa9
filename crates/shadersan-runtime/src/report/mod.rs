//! Findings, and how they reach a person or a launcher.

mod finding;
pub mod journal;
pub(crate) mod messenger;
pub(crate) mod sink;
mod text;

pub use finding::{Finding, Findings, Stats};
pub use sink::findings;
pub use text::{location, printable, render};
