//! What shaders are told about descriptors.
//!
//! Each descriptor set has one table, which changes when the set does. A command only points at it, so binding costs
//! the same for any number of descriptors, and updates after binding are seen.

mod descriptor;
mod layout;
mod set;
mod update;

use descriptor::Descriptor;
pub(crate) use descriptor::Target;
pub(crate) use layout::{PipelineLayout, SetLayout};
pub(crate) use set::DescriptorSet;
pub(crate) use update::Template;
