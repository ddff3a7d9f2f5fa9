//! The inputs and outputs of a stage.

use serde::Serialize;
use shadersan_analysis::Stage;
use shadersan_spirv::spirv::{Decoration, StorageClass};
use shadersan_spirv::{EntryPoint, Id, Type};

use super::Usage;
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

/// A scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Scalar {
    /// What its bits mean.
    pub kind: ScalarKind,
    /// How many bits it has.
    pub bits: u32,
}

/// What a scalar's bits mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names are GLSL's")]
pub enum ScalarKind {
    Bool,
    Int,
    Uint,
    Float,
}

impl Scalar {
    pub(crate) fn of(context: &Context<'_>, ty: Id) -> Option<Self> {
        let (kind, bits) = match context.module.ty(ty) {
            Type::Bool => (ScalarKind::Bool, 32),
            Type::Int { width, signed: true } => (ScalarKind::Int, width),
            Type::Int { width, signed: false } => (ScalarKind::Uint, width),
            Type::Float { width, .. } => (ScalarKind::Float, width),
            Type::Pointer { .. } => (ScalarKind::Uint, 64),
            _ => return None,
        };
        Some(Self { kind, bits })
    }
}

/// What a part of a variable takes over from the parts around it.
#[derive(Clone, Copy, Default)]
struct Qualifiers {
    component: u32,
    patch: bool,
    flat: bool,
    per_primitive: bool,
}

/// The walk through one variable.
struct Walk<'c> {
    context: &'c Context<'c>,
    variable: Id,
    used: bool,
    arrayed: bool,
    /// The next location, once a decoration has given one.
    location: Option<u32>,
    /// How many more parts may be visited. Structures of empty structures take no locations.
    budget: u32,
    slots: &'c mut Vec<InterfaceSlot>,
}

pub(super) fn slots(
    context: &Context<'_>,
    entry: &EntryPoint,
    class: StorageClass,
    usage: &Usage,
) -> Vec<InterfaceSlot> {
    let mut slots = Vec::new();
    for variable in context.variables.iter().filter(|it| it.class == class && entry.interface.contains(&it.id)) {
        let (id, Some(ty)) = (variable.id, variable.ty) else { continue };
        let block = context.innermost(ty);
        let has = |decoration| context.has(id, None, decoration) || context.has(block, Some(0), decoration);
        let arrayed = match (entry.model.and_then(Stage::of), class) {
            (Some(Stage::TessellationControl), _) | (Some(Stage::TessellationEvaluation), StorageClass::Input) => {
                !has(Decoration::Patch)
            }
            (Some(Stage::Geometry), StorageClass::Input) | (Some(Stage::Mesh), StorageClass::Output) => true,
            _ => has(Decoration::PerVertexKHR),
        };
        let ty = context.element(ty).filter(|_| arrayed).unwrap_or(ty);
        let used = usage.variables.contains(&id);
        let mut walk =
            Walk { context, variable: id, used, arrayed, location: None, budget: MAX_LOCATIONS, slots: &mut slots };
        walk.part(ty, (id, None), context.name(id, None), Qualifiers::default());
    }
    slots.sort_by_key(|slot| (slot.location, slot.component));
    slots
}

impl Walk<'_> {
    /// Visits the variable or one member.
    fn part(&mut self, ty: Id, (target, member): (Id, Option<u32>), name: Option<String>, outer: Qualifiers) {
        let has = |decoration| self.context.has(target, member, decoration);
        if has(Decoration::BuiltIn) {
            return;
        }
        let qualifiers = Qualifiers {
            component: self.context.value(target, member, Decoration::Component).unwrap_or(0),
            patch: outer.patch || has(Decoration::Patch),
            flat: outer.flat || has(Decoration::Flat),
            per_primitive: outer.per_primitive || has(Decoration::PerPrimitiveEXT),
        };
        self.location = self.context.value(target, member, Decoration::Location).or(self.location);
        self.value(ty, name, qualifiers);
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
            Type::Array { element, length } if !context.members(context.innermost(ty)).is_empty() => {
                for index in 0..context.word(length).unwrap_or(1).min(self.budget) {
                    self.value(element, name.as_ref().map(|name| format!("{name}[{index}]")), qualifiers);
                }
            }
            _ => _ = self.leaf(ty, name, qualifiers),
        }
    }

    fn leaf(&mut self, ty: Id, name: Option<String>, qualifiers: Qualifiers) -> Option<()> {
        let (context, location) = (self.context, self.location?);
        let (vector, columns) = match context.module.ty(context.innermost(ty)) {
            Type::Matrix { column, count } => (column, count),
            _ => (context.innermost(ty), 1),
        };
        let (component, components) = context.module.components(vector);
        let scalar = Scalar::of(context, component)?;
        // A location has four components, and a 64-bit value takes two.
        let each = (components * if scalar.bits > 32 { 2 } else { 1 }).div_ceil(4);
        let locations = context.count(ty).unwrap_or(1).saturating_mul(columns * each).min(MAX_LOCATIONS);
        self.location = location.checked_add(locations);
        self.slots.push(InterfaceSlot {
            location,
            component: qualifiers.component,
            locations,
            scalar,
            components,
            name,
            type_name: context.type_name(ty),
            id: self.variable.0,
            used: self.used,
            per_vertex: self.arrayed && !qualifiers.per_primitive,
            per_primitive: qualifiers.per_primitive,
            patch: qualifiers.patch,
            flat: qualifiers.flat,
            index: context.module.decoration(self.variable, Decoration::Index),
        });
        Some(())
    }
}
