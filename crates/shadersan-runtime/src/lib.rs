//! Checks the shaders of a running Vulkan program.
//!
//! One set of hooks stands behind two [`door`]s: the layer, and the wrapped `ash::Entry`.
//!
//! - `features` turns on what the checks need, and `shader` instruments each stage of a pipeline.
//! - `tables` tells shaders their descriptors' counts and ranges.
//! - `recording` gives each draw and dispatch its context, and each command buffer its own records.
//! - `submissions` learns from the program's own waits what has finished, and has those records read.
//! - [`report`] turns them into findings.
//!
//! Every hook is `unsafe`, with one contract: its arguments are valid for the Vulkan command that it stands for.

#[cfg(not(target_pointer_width = "64"))]
compile_error!("shadersan's Vulkan tables are for 64-bit targets");

mod abilities;
mod addresses;
mod chain;
mod checker;
mod dispatch;
pub mod door;
mod exit;
mod extent;
mod features;
mod form;
mod generated;
mod heap;
mod hooks;
mod memory;
mod newer;
mod opaque;
mod program;
mod recording;
mod registry;
pub mod report;
mod resource;
mod scope;
mod settings;
mod shader;
mod submissions;
mod tables;
mod vertex_input;

pub use scope::{Scope, on_finding};
