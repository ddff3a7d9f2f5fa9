//! What a module's entry points need and do. Every type here serializes to the JSON of `shadersan reflect`.

mod constants;
mod entry_point;
mod interface;
mod resource;
mod usage;

use serde::Serialize;
use shadersan_spirv::{Module, Specialization};

pub use self::constants::{SpecializationConstant, Value};
pub use self::entry_point::{EntryPoint, PushConstants};
pub use self::interface::{InterfaceSlot, Scalar, ScalarKind};
pub use self::resource::{DescriptorType, Dimension, Image, Resource};
use self::usage::Usage;
use crate::context::Context;

/// All that is known about one module.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reflection {
    /// Its entry points, in order.
    pub entry_points: Vec<EntryPoint>,
    /// Every resource that it declares, used or not, by set and binding.
    pub resources: Vec<Resource>,
    /// Its specialization constants, by id.
    pub specialization_constants: Vec<SpecializationConstant>,
}

/// Describes a module. Sizes and counts that depend on specialization constants take the values given here, and are
/// left out where a value is unknown.
pub fn reflect(module: &Module, specialization: &Specialization) -> Reflection {
    let context = Context::new(module, specialization);
    let usages: Vec<_> = module.entry_points().iter().map(|entry| Usage::of(&context, entry.function)).collect();
    let resources = resource::all(&context, &usages);
    let entry_points = module.entry_points().iter().zip(&usages);
    Reflection {
        entry_points: entry_points.map(|(entry, usage)| EntryPoint::of(&context, entry, usage)).collect(),
        resources,
        specialization_constants: constants::all(&context),
    }
}

/// Serializes a value of one of SPIR-V's enumerations under the specification's name for it.
fn by_name<S: serde::Serializer>(value: &Option<impl std::fmt::Debug>, serializer: S) -> Result<S::Ok, S::Error> {
    value.as_ref().map(|value| format!("{value:?}")).serialize(serializer)
}
