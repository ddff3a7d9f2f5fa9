//! The scalars that a type holds, laid end to end. Floats and pointers take no room.

use std::ops::Range;

use rustc_hash::FxHashMap;
use shadersan_spirv::{Constants, Id, Module, Type};

/// An array with more scalars than this is one opaque lane, since each dynamic index costs work for all of them.
const MAX_ARRAY_LANES: usize = 16;
const MAX_STRUCT_LANES: usize = 64;

/// A type that nests deeper is one opaque lane. It bounds the recursion over types.
const MAX_DEPTH: u32 = 6;

#[derive(Clone, Default)]
struct Shape {
    lanes: Range<usize>,
    /// 0 for a type that is not taken apart.
    depth: u32,
}

pub(super) struct Shapes<'m> {
    module: &'m Module,
    by_type: FxHashMap<Id, Shape>,
    widths: Vec<u8>,
}

impl<'m> Shapes<'m> {
    pub(super) fn new(module: &'m Module) -> Self {
        Self { module, by_type: FxHashMap::default(), widths: Vec::new() }
    }

    /// Adds a type, after its parts.
    pub(super) fn add(&mut self, constants: &Constants<'_>, id: Id) {
        let start = self.widths.len();
        let (parts, count, limit) = match self.module.ty(id) {
            Type::Struct { members } => (members, Some(1), MAX_STRUCT_LANES),
            Type::Vector { component, count } => (&[component][..], Some(count.into()), MAX_ARRAY_LANES),
            Type::Array { element, length } => (&[element][..], constants.get(length), MAX_ARRAY_LANES),
            Type::RuntimeArray { element } => (&[element][..], None, 0),
            scalar => {
                self.widths.push(match scalar {
                    Type::Bool => 1,
                    Type::Int { width, .. } => width as u8,
                    Type::Handle => 0,
                    _ => return,
                });
                self.by_type.insert(id, Shape { lanes: start..start + 1, depth: 0 });
                return;
            }
        };
        let parts: Vec<_> = parts.iter().filter_map(|part| self.by_type.get(part).cloned()).collect();
        let Some(mut depth) = parts.iter().map(|part| part.depth + 1).max() else { return };
        let each: usize = parts.iter().map(|part| part.lanes.len()).sum();
        match count.filter(|&count| count > 0 && count.saturating_mul(each as u64) <= limit as u64) {
            Some(count) if depth <= MAX_DEPTH => {
                (0..count).flat_map(|_| &parts).for_each(|part| self.widths.extend_from_within(part.lanes.clone()));
            }
            _ => {
                self.widths.push(0);
                depth = 0;
            }
        }
        self.by_type.insert(id, Shape { lanes: start..self.widths.len(), depth });
    }

    /// The width of each lane. A descriptor or an opaque composite has one of width 0.
    pub(super) fn widths(&self, ty: Id) -> &[u8] {
        self.by_type.get(&ty).map_or(&[], |shape| &self.widths[shape.lanes.clone()])
    }

    /// Whether a type is one lane that has no lanes inside it.
    pub(super) fn is_whole(&self, ty: Id) -> bool {
        self.by_type.get(&ty).is_some_and(|shape| shape.depth == 0)
    }

    /// The type of a member or an element. Any index will do for an array.
    pub(super) fn part_type(&self, ty: Id, index: Option<u64>) -> Option<Id> {
        match self.module.ty(ty) {
            Type::Struct { members } => members.get(usize::try_from(index?).ok()?).copied(),
            Type::Array { element, .. } | Type::RuntimeArray { element } => Some(element),
            Type::Vector { component, .. } => Some(component),
            _ => None,
        }
    }

    /// The type and the lanes of a member or an element of a type that is not whole, if it has that one.
    pub(super) fn part(&self, ty: Id, index: u64) -> Option<(Id, Range<usize>)> {
        let (part, index) = (self.part_type(ty, Some(index))?, usize::try_from(index).ok()?);
        let size = self.widths(part).len();
        let start = match self.module.ty(ty) {
            Type::Struct { members } => members[..index].iter().map(|&member| self.widths(member).len()).sum(),
            _ => index.checked_mul(size)?,
        };
        (start.checked_add(size)? <= self.widths(ty).len()).then_some((part, start..start + size))
    }

    /// The number of members or elements of a type that is not whole and has lanes.
    pub(super) fn part_count(&self, ty: Id) -> u64 {
        (match self.module.ty(ty) {
            Type::Struct { members } => members.len(),
            _ => {
                let element = self.part_type(ty, None).map_or(0, |element| self.widths(element).len());
                self.widths(ty).len().checked_div(element).unwrap_or(0)
            }
        }) as u64
    }
}
