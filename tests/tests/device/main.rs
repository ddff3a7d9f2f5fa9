//! The bounds checks and the runtime, on a device.

#![allow(clippy::undocumented_unsafe_blocks, reason = "they are Vulkan calls, which the validation layer checks")]

mod arrays;
mod binding;
mod buffers;
mod descriptors;
mod doors;
mod drivers;
mod early_tests;
#[cfg(unix)]
mod endings;
mod faults;
mod fixtures;
mod generated;
mod harness;
mod holders;
mod manners;
mod newer;
mod opaque;
mod pipelines;
mod push_constants;
mod rays;
mod recording;
mod robustness;
mod scale;
mod shader_objects;
mod stages;
mod stand_in;
mod updates;
#[cfg(unix)]
mod waiting;
