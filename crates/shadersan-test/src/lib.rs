//! GPU regression tests under shadersan.
//!
//! A [`Test`] takes a shader and typed slices, and gives back the outputs and the findings:
//!
//! ```no_run
//! use shadersan_test::{Expected, Kind, Shader, Test};
//!
//! let text = "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
//!     @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) { data[i] = i; }";
//! let outcome = Test::new(Shader::text("count.wgsl", text)).buffer("data", &[0_u32; 3]).dispatch([1, 1, 1]).run();
//! outcome.expect_finding(Expected::new(Kind::BufferBounds).line(2).index(3)).assert_clean();
//! assert_eq!(outcome.read::<u32>("data"), [0, 1, 2]);
//! ```
//!
//! - A [`Scope`] collects the findings of a program's own Vulkan code, as a [`Report`].
//! - [`description`] reads the files of `shadersan test`, and makes a `Test` of each.
//! - [`host`] is the thin Vulkan layer beneath, for whatever a `Test` cannot say.

#![deny(unsafe_code)]

pub mod description;
mod device;
mod execute;
mod expected;
mod features;
mod hint;
pub mod host;
mod plan;
mod resource;
mod scope;
mod shader;
mod test;
mod texel;

pub use ash::vk::{Filter, Format, PrimitiveTopology, SamplerAddressMode};
pub use device::{Device, entry, should_skip};
pub use expected::Expected;
pub use resource::{Data, Image, Sampler};
pub use scope::{Report, Scope};
pub use shader::Shader;
pub use shadersan::{Finding, Kind, Severity};
pub use test::{Draw, Outcome, Test};

/// Why a test could not be run.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no device that can be checked.
    #[error(transparent)]
    Device(#[from] host::Unavailable),
    /// The device lacks something that the test needs.
    #[error("{0}")]
    Unsupported(String),
    /// A shader cannot be compiled, or has not what was asked of it.
    #[error("{0}")]
    Shader(String),
    /// A dispatch or draw, counted from 0, cannot be made.
    #[error("step {}: {}", .0 + 1, .1)]
    Step(usize, String),
    /// The buffer, image or sampler of this name does not suit its use.
    #[error("`{0}`: {1}")]
    Resource(String, String),
}
