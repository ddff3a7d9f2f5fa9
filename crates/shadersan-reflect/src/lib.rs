//! Reflection and static rules for SPIR-V modules.
//!
//! [`reflect`] says what a module's entry points need and do, as a [`Reflection`].

#![forbid(unsafe_code)]

mod context;
mod names;
mod reflect;

pub use reflect::*;
pub use shadersan_analysis::Stage;
pub use shadersan_spirv::spirv::ImageFormat;
pub use shadersan_spirv::{Module, Specialization};
