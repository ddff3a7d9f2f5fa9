//! `clamped-index`: a clamp that naga added must not change its index.
//!
//! naga turns `a[i]` into `a[min(i, length - 1)]` outside buffers, so the outermost `min` there is always its own. On
//! buffers it may add none, and a user's own `min` compiles to the same code, so those are not judged.

use shadersan_spirv::spirv::{GlslStd450Op, Op, StorageClass};
use shadersan_spirv::{Id, Inst, Module, Type};

use super::{Check, CheckList, Deriver, Length};
use crate::{Index, Kind, Path};

/// naga's number in the registry of generators. It writes it in the half of the word that is meant for a version.
const NAGA: u32 = 28;

fn is_always_clamped(module: &Module, pointer: Id) -> bool {
    use StorageClass::{Function, Private, Workgroup};
    matches!(module.value_type(pointer), Type::Pointer { class: Function | Private | Workgroup, .. })
}

fn clamp(module: &Module, index: Id) -> Option<Inst<'_>> {
    module.definition(index).filter(|&inst| module.glsl(inst) == Some(GlslStd450Op::UMin))
}

/// Whether naga wrote a module with its clamps on. One dynamic index without a clamp shows that they were off.
pub(crate) fn has_clamps(module: &Module) -> bool {
    let is_clamped =
        |&index: &Id| clamp(module, index).is_some() || module.definition(index).is_some_and(|it| module.is_global(it));
    let generator = module.words()[2];
    (generator == NAGA || generator >> 16 == NAGA)
        && module.instructions().all(|inst| match inst.op() {
            Some(Op::AccessChain) if is_always_clamped(module, inst.id(3)) => inst.ids_from(4).iter().all(is_clamped),
            Some(Op::VectorExtractDynamic) => is_clamped(&inst.id(4)),
            _ => true,
        })
}

impl Deriver<'_> {
    pub(super) fn clamps(&self, path: &Path) -> CheckList {
        let walk = (self.has_clamps && is_always_clamped(self.module, path.root)).then(|| self.walk(path)).flatten();
        let levels = walk.iter().flat_map(|walk| &walk.levels).enumerate();
        levels.filter_map(|(depth, level)| self.clamp(level.index, self.length(level.container.ty)?, depth)).collect()
    }

    pub(super) fn clamp(&self, index: Index, length: Length, depth: usize) -> Option<Check> {
        let clamp = clamp(self.module, index.id).filter(|_| self.has_clamps)?;
        (length == Length::Known(self.constants.word(clamp.id(6))?.checked_add(1)?))
            .then(|| self.index(Kind::ClampedIndex, Index::at(clamp, 5), length, depth))
    }
}
