//! The types along a path.

use shadersan_spirv::spirv::Decoration;
use shadersan_spirv::{Layout, Type};
use smallvec::SmallVec;

use super::Deriver;
use crate::origin::Chain;
use crate::{Index, Path};

/// One index of a path, with what it indexes.
#[derive(Clone, Copy)]
pub(super) struct Level {
    pub index: Index,
    pub container: Layout,
    /// The member's offset or the elements' stride.
    pub bytes: Option<u32>,
    /// Whether it moves the pointer to a neighbour of `container`, and not into it.
    pub moves: bool,
}

/// A path with its types.
pub(super) struct Walk {
    /// One for each index.
    pub levels: SmallVec<[Level; 4]>,
    /// What it arrives at. An untyped pointer with no indices has nothing.
    pub end: Option<Layout>,
    /// Whether an untyped chain views memory as another type than it was declared with.
    pub reinterprets: bool,
}

impl Deriver<'_> {
    pub(super) fn walk(&self, path: &Path) -> Option<Walk> {
        let (module, constants) = (self.module, self.constants);
        let mut walk =
            Walk { levels: SmallVec::new(), end: module.data_type(path.root).map(Layout::of), reinterprets: false };
        for &index in &path.indices {
            let link = module.inst(index.user);
            let chain = Chain::of(link)?;
            let is_first = index.position == chain.base + 1;
            if let Some(ty) = chain.base_type.filter(|&ty| is_first && walk.end.is_none_or(|end| end.ty != ty)) {
                (walk.end, walk.reinterprets) = (Some(Layout::of(ty)), true);
            }
            let (container, moves) = (walk.end?, is_first && chain.moves);
            let bytes = if moves {
                module.decoration(module.type_of(link.id(chain.base))?, Decoration::ArrayStride)
            } else {
                let step = match module.ty(container.ty) {
                    Type::Struct { .. } => container.member(module, constants, self.constants.word(index.id)?),
                    _ => container.element(module, constants),
                }?;
                walk.end = Some(step.inner);
                step.bytes
            };
            walk.levels.push(Level { index, container, bytes, moves });
        }
        Some(walk)
    }

    /// Whether a level moves its pointer by anything but a constant 0.
    pub(super) fn strays(&self, level: &Level) -> bool {
        level.moves && self.constants.get(level.index.id) != Some(0)
    }
}
