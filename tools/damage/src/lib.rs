//! Damaged input for each part of shadersan that reads any. It must be refused or handled, with no panic.
//!
//! The tests run a few thousand seeded cases. `tools/fuzz-input` runs one [`Target`] under libFuzzer.

#![forbid(unsafe_code)]

mod mutate;
mod seeds;
mod targets;

pub use mutate::{damage_bytes, damage_module};
pub use targets::{TARGETS, Target};
