//! What a pipeline layout says about the descriptors.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shadersan_spirv::spirv::Decoration;
use shadersan_spirv::{Id, Module};

/// A descriptor set and a binding in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot {
    /// The set's number.
    pub set: u32,
    /// The binding's number.
    pub binding: u32,
}

impl Slot {
    /// The set and binding of a variable.
    pub fn of(module: &Module, variable: Id) -> Option<Self> {
        let set = module.decoration(variable, Decoration::DescriptorSet)?;
        Some(Self { set, binding: module.decoration(variable, Decoration::Binding)? })
    }
}

/// The bindings of a pipeline layout.
pub type Bindings = BTreeMap<Slot, BindingInfo>;

/// What a layout says about one binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BindingInfo {
    /// How many descriptors it has, unless each set chooses.
    pub count: Option<u32>,
    /// Whether every element holds a real descriptor whenever a shader runs: none is unwritten or null.
    pub always_valid: bool,
    /// The word of its set's table at which its entry starts. Descriptors that the host cannot see have none.
    pub table_word: Option<u32>,
    /// The set whose table has that entry, if it is not its own.
    pub table_set: Option<u32>,
    /// Who judges the state of its descriptors.
    pub state: StateCheck,
}

impl BindingInfo {
    /// A binding of which nothing is known, and that no table describes.
    pub const OPAQUE: Self =
        Self { count: None, always_valid: false, table_word: None, table_set: None, state: StateCheck::None };
}

/// Who judges whether a descriptor is written, live and of the right type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateCheck {
    /// Nobody can.
    None,
    /// The shader, at each access, from the state words in the table.
    Shader,
    /// The host, since the descriptor must be valid whether or not it is accessed.
    Host,
}
