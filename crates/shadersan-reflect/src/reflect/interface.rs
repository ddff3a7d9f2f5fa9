//! The inputs and outputs of a stage.

use serde::Serialize;
use shadersan_analysis::Stage;
use shadersan_spirv::spirv::{BuiltIn, Decoration, StorageClass};
use shadersan_spirv::{EntryPoint, Id, Type};

use super::Scalar;
use super::origin::{Origin, View};
use super::usage::Usage;
use crate::context::Context;

/// No device has this many locations, so no variable is followed past them.
const MAX_LOCATIONS: u32 = 4096;

/// An input or output with a location: a scalar, vector or matrix, or an array of those. Structures and blocks are
/// taken apart into these.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct InterfaceSlot {
    /// Its first location.
    pub location: u32,
    /// Its first component there.
    pub component: u32,
    /// How many locations it covers.
    pub locations: u32,
    /// The kind and width of its components.
    pub scalar: Scalar,
    /// The components of each of its vectors or columns.
    pub components: u32,
    /// Its name, as in `light.colour`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its type as GLSL writes it, without the array that [`per_vertex`](Self::per_vertex) and
    /// [`per_primitive`](Self::per_primitive) stand for.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Its variable's id.
    pub id: u32,
    /// Whether the entry point uses the variable.
    pub used: bool,
    /// Whether the entry point writes it, or the member of a block that it is part of.
    pub written: bool,
    /// Whether the variable is an array with an element for each vertex.
    pub per_vertex: bool,
    /// Whether it belongs to a mesh shader's primitive.
    pub per_primitive: bool,
    /// Whether it belongs to a tessellation patch.
    pub patch: bool,
    /// Whether it is not interpolated.
    pub flat: bool,
    /// Which source of dual-source blending it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<u32>,
}

/// A built-in variable, or a built-in member of a block.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BuiltInUse {
    /// SPIR-V's name for it.
    pub name: String,
    /// Its type as GLSL writes it, without an array of vertices or primitives.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Whether it is an output.
    pub output: bool,
    /// Whether the entry point reads it.
    pub read: bool,
    /// Whether the entry point writes it.
    pub written: bool,
}

/// What an entry point takes from the stage before it, and gives to the one after.
#[derive(Default)]
pub(super) struct Interface {
    pub inputs: Vec<InterfaceSlot>,
    pub outputs: Vec<InterfaceSlot>,
    pub built_ins: Vec<BuiltInUse>,
}

/// What a part of a variable takes over from the parts around it.
#[derive(Clone, Copy, Default)]
struct Qualifiers {
    component: u32,
    patch: bool,
    flat: bool,
    per_primitive: bool,
    /// The member of the variable that it lies in.
    member: Option<u32>,
}

/// The walk through one variable.
struct Walk<'c> {
    context: &'c Context<'c>,
    usage: &'c Usage,
    variable: Id,
    output: bool,
    arrayed: bool,
    /// The next location, once a decoration has given one.
    location: Option<u32>,
    /// How many more parts may be visited. Structures of empty structures take no locations.
    budget: u32,
    interface: &'c mut Interface,
}

impl Interface {
    pub(super) fn of(context: &Context<'_>, entry: &EntryPoint, usage: &Usage) -> Self {
        let (module, mut interface) = (context.module, Self::default());
        for variable in &context.variables {
            let (id, Some(ty)) = (variable.id, variable.ty) else { continue };
            let output = variable.class == StorageClass::Output;
            if !(output || variable.class == StorageClass::Input) || !entry.interface.contains(&id) {
                continue;
            }
            let block = module.innermost(ty);
            let has = |decoration| context.has(id, None, decoration) || context.has(block, Some(0), decoration);
            let arrayed = match (entry.model.and_then(Stage::of), output) {
                (Some(Stage::TessellationControl), _) | (Some(Stage::TessellationEvaluation), false) => {
                    !has(Decoration::Patch)
                }
                (Some(Stage::Geometry), false) | (Some(Stage::Mesh), true) => true,
                _ => has(Decoration::PerVertexKHR),
            };
            let ty = module.element(ty).filter(|_| arrayed).unwrap_or(ty);
            let (location, budget, interface) = (None, MAX_LOCATIONS, &mut interface);
            let mut walk = Walk { context, usage, variable: id, output, arrayed, location, budget, interface };
            walk.part(ty, (id, None), context.name(id, None), Qualifiers::default());
        }
        for slots in [&mut interface.inputs, &mut interface.outputs] {
            slots.sort_by_key(|slot| (slot.location, slot.component));
        }
        interface
    }
}

impl Walk<'_> {
    /// Visits the variable or one member.
    fn part(&mut self, ty: Id, (target, member): (Id, Option<u32>), name: Option<String>, outer: Qualifiers) {
        let has = |decoration| self.context.has(target, member, decoration);
        let qualifiers = Qualifiers {
            component: self.context.value(target, member, Decoration::Component).unwrap_or(0),
            patch: outer.patch || has(Decoration::Patch),
            flat: outer.flat || has(Decoration::Flat),
            per_primitive: outer.per_primitive || has(Decoration::PerPrimitiveEXT),
            member: outer.member.or(member),
        };
        if let Some(number) = self.context.value(target, member, Decoration::BuiltIn) {
            let (name, (read, written)) = (super::spelled(number, BuiltIn::from_u32), self.access(qualifiers.member));
            let type_name = self.context.type_name(ty);
            return self.interface.built_ins.push(BuiltInUse { name, type_name, output: self.output, read, written });
        }
        self.location = self.context.value(target, member, Decoration::Location).or(self.location);
        self.value(ty, name, qualifiers);
    }

    /// Whether the variable, or one member of it, is read and whether it is written.
    fn access(&self, member: Option<u32>) -> (bool, bool) {
        let views = [View::Whole].into_iter().chain(member.map(View::Member));
        let effects = views.filter_map(|view| self.usage.effects.get(&Origin::new(self.variable, view)));
        let initialized = self.context.module.definition(self.variable).is_some_and(|inst| inst.word(4) != 0);
        effects.fold((false, initialized), |(read, written), it| (read || it.read, written || it.written))
    }

    fn value(&mut self, ty: Id, name: Option<String>, qualifiers: Qualifiers) {
        let context = self.context;
        let Some(budget) = self.budget.checked_sub(1) else { return };
        self.budget = budget;
        match context.module.ty(ty) {
            Type::Struct { members } => {
                for (index, &member) in (0..).zip(members) {
                    let name = match (&name, context.name(ty, Some(index))) {
                        (Some(outer), own) => Some(format!("{outer}.{}", own.unwrap_or_else(|| index.to_string()))),
                        (None, own) => own,
                    };
                    self.part(member, (ty, Some(index)), name, qualifiers);
                }
            }
            Type::Array { element, length } if !context.module.members(context.module.innermost(ty)).is_empty() => {
                for index in 0..context.constants.word(length).unwrap_or(1).min(self.budget) {
                    self.value(element, name.as_ref().map(|name| format!("{name}[{index}]")), qualifiers);
                }
            }
            _ => _ = self.leaf(ty, name, qualifiers),
        }
    }

    fn leaf(&mut self, ty: Id, name: Option<String>, qualifiers: Qualifiers) -> Option<()> {
        let (context, location) = (self.context, self.location?);
        let (vector, columns) = match context.module.ty(context.module.innermost(ty)) {
            Type::Matrix { column, count } => (column, count),
            _ => (context.module.innermost(ty), 1),
        };
        let (component, components) = context.module.components(vector);
        let scalar = Scalar::of(context, component)?;
        // A location has four components, and a 64-bit value takes two.
        let each = (components * if scalar.bits > 32 { 2 } else { 1 }).div_ceil(4);
        let locations = context.count(ty).unwrap_or(1).saturating_mul(columns * each).min(MAX_LOCATIONS);
        self.location = location.checked_add(locations);
        let slot = InterfaceSlot {
            location,
            component: qualifiers.component,
            locations,
            scalar,
            components,
            name,
            type_name: context.type_name(ty),
            id: self.variable.0,
            used: self.usage.variables.contains(&self.variable),
            written: self.access(qualifiers.member).1,
            per_vertex: self.arrayed && !qualifiers.per_primitive,
            per_primitive: qualifiers.per_primitive,
            patch: qualifiers.patch,
            flat: qualifiers.flat,
            index: context.module.decoration(self.variable, Decoration::Index),
        };
        if self.output { &mut self.interface.outputs } else { &mut self.interface.inputs }.push(slot);
        Some(())
    }
}
