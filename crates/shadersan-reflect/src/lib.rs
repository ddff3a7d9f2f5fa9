//! Reflection and static rules for SPIR-V modules. No device is involved.
//!
//! - [`reflect`] says what a module's entry points need and do, as a [`Reflection`].
//! - [`check`] finds a module's faults of layout, in its texture and tensor operations, and in its indices.
//! - [`check_pipeline`] finds what the stages of one pipeline disagree on.
//!
//! ```no_run
//! use shadersan_reflect::{Module, Options, Specialization, check, reflect};
//!
//! let module = Module::from_bytes(&std::fs::read("shade.spv")?)?;
//! let defaults = Specialization { defaults: true, ..Specialization::default() };
//! for resource in reflect(&module, &defaults).resources {
//!     println!("{:?} is a {}", resource.binding, resource.descriptor_type);
//! }
//! assert!(check(&module, &Options::default()).is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod context;
mod names;
mod places;
mod reflect;
mod rules;
mod table;
mod type_names;

pub use reflect::*;
pub use rules::{LayoutFeatures, Options, PipelineShader, check, check_pipeline};
pub use shadersan_analysis::Stage;
pub use shadersan_report::Finding;
pub use shadersan_spirv::spirv::ImageFormat;
pub use shadersan_spirv::{Module, Specialization};
