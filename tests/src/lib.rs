//! A small Vulkan host on which shadersan is tested.
//!
//! ```no_run
//! use shadersan_tests::{Gpu, Shader, check};
//!
//! check(|| {
//!     let gpu = Gpu::new();
//!     let data = gpu.buffer(&[0_u32; 4]);
//!     gpu.compute(&Shader::file("buffer-bounds/store.comp"), &[data.storage()], [1, 1, 1]);
//!     assert_eq!(data.read::<u32>(), [1, 2, 3, 4]);
//! });
//! ```
//!
//! [`check`] and [`Run`] execute a closure in a child process under `shadersan run`, with the Khronos validation layer
//! beneath. A [`Shader`] says on its own lines what must be found. [`Gpu`] makes Vulkan objects that destroy
//! themselves, and dereferences to the `ash` device for everything else.

#![allow(clippy::undocumented_unsafe_blocks, reason = "they are Vulkan calls, which the validation layer checks")]

mod buffer;
mod commands;
mod descriptor;
mod expectation;
mod gpu;
mod graphics;
mod image;
mod pipeline;
mod rays;
mod report;
mod run;
mod shader;

pub use ash::{self, vk};
pub use buffer::Buffer;
pub use commands::Commands;
pub use descriptor::{Binding, Set};
pub use gpu::{Gpu, Needs, Owned};
pub use graphics::{Graphics, Target};
pub use image::{Image, Shape};
pub use pipeline::{Program, Stages};
pub use rays::Scene;
pub use report::Report;
pub use run::{Run, check, is_fixed, pick, shadersan, skip};
pub use shader::Shader;
