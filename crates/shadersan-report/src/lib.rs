//! shadersan's findings, their formats and their settings. No device is involved.
//!
//! - [`Finding`] is what is reported, and [`render`] its text.
//! - [`Settings`] come from `shadersan.toml`, vkconfig, the environment and flags.
//! - [`Triage`] applies them: which shaders are checked, and which findings count.

#![forbid(unsafe_code)]

mod announce;
mod backtrace;
mod baseline;
mod disassemble;
pub mod file;
mod finding;
pub mod junit;
mod kind;
mod pattern;
mod select;
mod settings;
mod source;
mod suggest;
mod summary;
mod suppression;
mod text;
mod triage;

pub use announce::{announce, announce_to_test_runner};
pub use backtrace::recorded_at;
pub use baseline::Baseline;
pub use disassemble::disassemble;
pub use finding::{Finding, Findings, Stats};
pub use kind::{FindingKind, Rule, parse_checks};
pub use select::{Candidate, Selector};
pub use settings::{LAYER_NAME, Overrides, Setting, SettingType, Settings, user_folder};
pub use source::{SourceLine, Sources};
pub use suggest::{nearest, suggestion};
pub use summary::{Summary, counted};
pub use suppression::{Suppression, drop_used_suppressions};
pub use text::{details, location, printable, printable_lines, render, render_plain};
pub use triage::Triage;
