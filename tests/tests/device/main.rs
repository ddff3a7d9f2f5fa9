//! The bounds checks and the runtime, on a device.

#![allow(clippy::undocumented_unsafe_blocks, reason = "they are Vulkan calls, which the validation layer checks")]

mod arrays;
mod buffers;
mod descriptors;
mod doors;
mod fixtures;
mod harness;
mod robustness;
mod stages;
