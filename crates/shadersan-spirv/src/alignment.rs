//! The alignments that Vulkan asks of types, and the sizes of types that have no offsets of their own.

use rustc_hash::FxHashMap;
use spirv::Capability;

use crate::layout::scalar_size;
use crate::{Constants, Id, Layout, Module, Type};

/// One of the three alignments that the Vulkan specification defines for each type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alignment {
    /// That of its largest scalar, as in C.
    Scalar,
    /// That of GLSL's std430.
    Base,
    /// That of GLSL's std140.
    Extended,
}

/// Works out alignments and sizes, and remembers those of structures.
pub struct Aligner<'c> {
    module: &'c Module,
    constants: &'c Constants<'c>,
    alignments: FxHashMap<(Id, Alignment), u32>,
    sizes: FxHashMap<Id, Option<u32>>,
}

impl<'c> Aligner<'c> {
    /// Does no work until it is asked.
    pub fn new(module: &'c Module, constants: &'c Constants<'c>) -> Self {
        Self { module, constants, alignments: FxHashMap::default(), sizes: FxHashMap::default() }
    }

    /// A type's alignment in bytes. A descriptor's is known to the device alone, and is given as 1.
    pub fn alignment(&mut self, layout: Layout, kind: Alignment) -> u32 {
        let Self { module, constants, .. } = *self;
        let vector = |component, count| {
            let scalars = match (kind, count) {
                (Alignment::Scalar, _) | (_, ..=1) => 1,
                (_, 2) => 2,
                _ => 4,
            };
            scalars * size_in_memory(module, component).unwrap_or(1)
        };
        let of_parts = match module.ty(layout.ty) {
            Type::Vector { component, count } => return vector(component, count),
            Type::LongVector { component, count } => return vector(component, constants.word(count).unwrap_or(1)),
            Type::Matrix { column, count } => match module.components(column) {
                (component, _) if layout.is_row_major() => vector(component, count),
                (component, rows) => vector(component, rows),
            },
            Type::Array { .. } | Type::RuntimeArray { .. } => {
                layout.element(module, constants).map_or(1, |element| self.alignment(element.inner, kind))
            }
            Type::Struct { members: [] } if kind != Alignment::Scalar => smallest_scalar(module),
            Type::Struct { .. } if let Some(&known) = self.alignments.get(&(layout.ty, kind)) => known,
            Type::Struct { .. } => {
                let members = layout.members(module, constants);
                let largest = members.map(|member| self.alignment(member.inner, kind)).max().unwrap_or(1);
                self.alignments.insert((layout.ty, kind), largest);
                largest
            }
            _ => return vector(layout.ty, 1),
        };
        if kind == Alignment::Extended { of_parts.next_multiple_of(16) } else { of_parts }
    }

    /// Where values end if they are laid one after the other by the rules of std430, whatever their decorations.
    pub fn packed_size(&mut self, types: &[Id]) -> Option<u32> {
        types.iter().try_fold(0u32, |end, &ty| {
            let start = end.checked_next_multiple_of(self.alignment(Layout::of(ty), Alignment::Base))?;
            start.checked_add(self.size(ty)?)
        })
    }

    fn size(&mut self, ty: Id) -> Option<u32> {
        let Self { module, constants, .. } = *self;
        let (element, count) = match module.ty(ty) {
            Type::Vector { component, count } => return size_in_memory(module, component)?.checked_mul(count),
            Type::LongVector { component, count } => {
                return size_in_memory(module, component)?.checked_mul(constants.word(count)?);
            }
            Type::Matrix { column, count } => (self.size(column)?, count),
            Type::Array { element, length } => (self.size(element)?, constants.word(length)?),
            Type::Struct { .. } if let Some(&known) = self.sizes.get(&ty) => (known?, 1),
            Type::Struct { members } => {
                let size = self.packed_size(members);
                self.sizes.insert(ty, size);
                (size?, 1)
            }
            _ => return size_in_memory(module, ty),
        };
        element.checked_next_multiple_of(self.alignment(Layout::of(ty), Alignment::Base))?.checked_mul(count)
    }
}

/// Where a boolean may be stored at all, it counts as 32 bits.
fn size_in_memory(module: &Module, scalar: Id) -> Option<u32> {
    if module.ty(scalar) == Type::Bool { Some(4) } else { scalar_size(module, scalar).filter(|&size| size > 0) }
}

/// The size of the smallest scalar that a module's capabilities let it store.
fn smallest_scalar(module: &Module) -> u32 {
    use Capability::*;
    let has_any = |capabilities: &[Capability]| capabilities.iter().any(|&it| module.has_capability(it));
    let bytes = [
        StorageBuffer8BitAccess,
        UniformAndStorageBuffer8BitAccess,
        StoragePushConstant8,
        WorkgroupMemoryExplicitLayout8BitAccessKHR,
    ];
    let halves = [
        StorageBuffer16BitAccess,
        UniformAndStorageBuffer16BitAccess,
        StoragePushConstant16,
        WorkgroupMemoryExplicitLayout16BitAccessKHR,
    ];
    if has_any(&bytes) {
        1
    } else if has_any(&halves) {
        2
    } else {
        4
    }
}
