//! The lower layer: a thin Vulkan host, for tests that need more than a [`Test`](crate::Test) can say.
//!
//! ```no_run
//! use shadersan_test::host::{Needs, vk};
//! use shadersan_test::{Scope, Shader};
//!
//! let gpu = Needs::vulkan(2).entry(shadersan_test::entry()?).gpu();
//! let scope = Scope::enter();
//! let data = gpu.buffer(&[0_u32; 4]);
//! let text = "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
//!     @compute @workgroup_size(1) fn main() { data[1] = 7u; }";
//! let shader = Shader::text("seven.wgsl", text).code(vk::ShaderStageFlags::COMPUTE)?;
//! gpu.compute(&shader, &[data.storage()], [1, 1, 1]);
//! scope.report().assert_clean();
//! assert_eq!(data.read::<u32>(), [0, 7, 0, 0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Gpu`] makes objects that destroy themselves, and dereferences to the `ash` device for everything else. A Vulkan
//! call that fails panics. Nothing here validates: as with `ash`, the caller keeps to Vulkan's rules.

#![allow(unsafe_code, clippy::undocumented_unsafe_blocks, reason = "each is a Vulkan call, on the caller's terms")]

mod adapter;
mod buffer;
mod commands;
mod descriptor;
mod gpu;
mod graphics;
mod image;
mod pipeline;
mod rays;

pub(crate) use adapter::load;
pub use adapter::{Adapter, Instance, Unavailable};
pub use ash::{self, vk};
pub use buffer::Buffer;
pub use commands::Commands;
pub use descriptor::{Binding, Set};
pub use gpu::{Gpu, Needs, Owned};
pub use graphics::{Graphics, Target};
pub use image::{Image, Shape};
pub use pipeline::{Code, Program, Stages};
pub use rays::Scene;
