//! shadersan's findings, their formats and their settings. No device is involved.

#![forbid(unsafe_code)]

mod finding;
pub mod junit;
mod kind;
mod settings;
mod suggest;
mod text;

pub use finding::{Finding, Findings, Stats};
pub use kind::{FindingKind, Rule};
pub use settings::{LAYER_NAME, Settings};
pub use suggest::suggestion;
pub use text::{location, printable, render};
