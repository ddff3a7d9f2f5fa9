//! What a module's entry points need and do. Every type here serializes to the JSON of `shadersan reflect`.

mod block;
mod constants;
mod direct;
mod effects;
mod entry_point;
mod interface;
mod modes;
mod origin;
mod resource;
mod scalar;
mod summary;
mod tensor;
mod text;
mod usage;

use std::borrow::Cow;
use std::fmt::Debug;

use serde::Serialize;
use shadersan_spirv::spirv::{Capability, Decoration, LinkageType, Op};
use shadersan_spirv::{Inst, Module, Specialization};

pub use self::block::{Block, Member};
pub use self::constants::{SpecializationConstant, Value};
pub use self::entry_point::{Atomic, EntryPoint, PushConstants, ResourceUse, TaskPayload};
pub use self::interface::{BuiltInUse, InterfaceSlot};
pub use self::modes::{Mode, Modes};
pub use self::resource::{Access, DescriptorType, Dimension, Heap, Image, ImageUse, Resource};
pub use self::scalar::{Scalar, ScalarKind};
use self::tensor::GraphEntry;
pub use self::tensor::{Graph, GraphConstant, Tensor};
use self::usage::Summaries;
use crate::context::Context;

/// All that is known about one module. Its `Display` form is a set of tables.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reflection {
    /// Its version of SPIR-V, as in `1.5`.
    pub spirv_version: String,
    /// The capabilities that it declares, by SPIR-V's names.
    pub capabilities: Vec<String>,
    /// The SPIR-V extensions that it declares.
    pub extensions: Vec<String>,
    /// Its entry points, in order.
    pub entry_points: Vec<EntryPoint>,
    /// Its data graphs, in order.
    pub graphs: Vec<Graph>,
    /// Every resource that it declares, used or not, by set and binding; then what it takes from heaps.
    pub resources: Vec<Resource>,
    /// Its specialization constants, by id.
    pub specialization_constants: Vec<SpecializationConstant>,
    /// Its structures that have offsets, inner ones first.
    pub blocks: Vec<Block>,
    /// What it imports from other modules and exports to them.
    pub linkage: Vec<Symbol>,
}

/// A function or variable that is linked by name.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Symbol {
    /// The name that it is linked by.
    pub name: String,
    /// SPIR-V's name for its linkage: `Import`, `Export` or `LinkOnceODR`.
    pub linkage: String,
    /// A variable's type, or a function's as in `float(vec3, int)`.
    #[serde(rename = "type")]
    pub type_name: String,
}

/// Describes a module. Sizes and counts that depend on specialization constants take the values given here, and are
/// left out where a value is unknown.
pub fn reflect(module: &Module, specialization: &Specialization) -> Reflection {
    Reflection::of(&Context::new(module, specialization))
}

impl Reflection {
    pub(crate) fn of(context: &Context<'_>) -> Self {
        let (module, mut summaries) = (context.module, Summaries::new(context));
        let usages: Vec<_> = module.entry_points().iter().map(|entry| summaries.of(entry.function)).collect();
        let mut whole = usages.first().map(Cow::Borrowed).unwrap_or_default();
        usages.iter().skip(1).for_each(|usage| whole.to_mut().merge(usage));
        let graphs = GraphEntry::all(context);
        graphs.iter().for_each(|graph| graph.add_to(whole.to_mut()));
        let blocks = Block::all(context);
        let resources = resource::all(context, &blocks, &whole);
        let entry_points = module.entry_points().iter().zip(&usages);
        let linked = module.decorating(Decoration::LinkageAttributes);
        Self {
            spirv_version: format!("{}.{}", module.version().0, module.version().1),
            capabilities: module.capabilities().iter().map(|&number| spelled(number, Capability::from_u32)).collect(),
            extensions: module.extensions().to_vec(),
            entry_points: entry_points
                .map(|(entry, usage)| EntryPoint::of(context, entry, usage, &resources, &blocks))
                .collect(),
            graphs: graphs.iter().map(|graph| graph.describe(context, &resources)).collect(),
            resources,
            specialization_constants: constants::all(context),
            blocks,
            linkage: linked.filter_map(|inst| Symbol::of(context, inst)).collect(),
        }
    }

    /// The block with an id.
    pub fn block(&self, id: u32) -> Option<&Block> {
        self.blocks.iter().find(|block| block.id == id)
    }
}

impl Symbol {
    fn of(context: &Context<'_>, inst: Inst<'_>) -> Option<Self> {
        let target = context.module.definition(inst.id(1))?;
        let ty = if target.is(Op::Function) { target.id(4) } else { context.module.data_type(inst.id(1))? };
        let linkage = spelled(inst.word(inst.string_end(3)), LinkageType::from_u32);
        Some(Self { name: inst.string(3), linkage, type_name: context.type_name(ty) })
    }
}

/// The specification's name for a value of one of its enumerations, or the number of one that is too new.
fn spelled<T: Debug>(number: u32, decode: fn(u32) -> Option<T>) -> String {
    decode(number).map_or_else(|| number.to_string(), |value| format!("{value:?}"))
}

fn by_name<S: serde::Serializer>(value: &Option<impl Debug>, serializer: S) -> Result<S::Ok, S::Error> {
    value.as_ref().map(|value| format!("{value:?}")).serialize(serializer)
}
