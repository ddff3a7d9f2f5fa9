//! `descriptor-unset`, `descriptor-stale` and `descriptor-type`: a descriptor's state word must have the bits that
//! its variable's type asks for.

use shadersan_abi::state;
use shadersan_spirv::spirv::{Decoration, Dim, Op, StorageClass};
use shadersan_spirv::{Id, Inst, Module, Type};

use super::walk::Level;
use super::{Check, Deriver, Test};
use crate::{Index, Kind, Reason, Slot, StateCheck};

/// What one descriptor must be.
#[derive(Clone, Copy, Debug)]
pub struct StateTest {
    /// The binding.
    pub slot: Slot,
    /// The element of the descriptor array, if there is one.
    pub element: Option<Index>,
    /// The bits of `shadersan_abi::state` that it must have.
    pub needed: u32,
    /// Whether the host makes the test, so that it needs no code.
    pub by_host: bool,
}

fn image_bits(module: &Module, image: Inst<'_>) -> Option<u32> {
    let (is_arrayed, is_storage) = (image.word(5) != 0, image.word(7) == 2);
    let pick = |condition, yes, no| if condition { yes } else { no };
    let texels = pick(matches!(module.ty(image.id(2)), Type::Int { .. }), state::INTEGERS, state::FLOATS);
    let view = match Dim::from_u32(image.word(3))? {
        Dim::DimBuffer => return Some(pick(is_storage, state::STORAGE_TEXELS, state::UNIFORM_TEXELS) | texels),
        Dim::DimSubpassData => return Some(state::INPUT_ATTACHMENT),
        Dim::Dim1D => pick(is_arrayed, state::VIEW_1D_ARRAY, state::VIEW_1D),
        Dim::Dim2D => pick(is_arrayed, state::VIEW_2D_ARRAY, state::VIEW_2D),
        Dim::Dim3D => state::VIEW_3D,
        Dim::DimCube => pick(is_arrayed, state::VIEW_CUBE_ARRAY, state::VIEW_CUBE),
        _ => return None,
    };
    let samples = pick(image.word(6) != 0, state::MULTISAMPLED, state::ONE_SAMPLE);
    Some(pick(is_storage, state::STORAGE_IMAGE, state::SAMPLED_IMAGE) | view | texels | samples)
}

fn needed_bits(module: &Module, variable: Id) -> Option<u32> {
    let Type::Pointer { class, .. } = module.value_type(variable) else { return None };
    let ty = module.innermost(module.data_type(variable)?);
    let definition = module.definition(ty)?;
    match definition.op()? {
        _ if class == StorageClass::StorageBuffer || module.is_decorated(ty, Decoration::BufferBlock) => {
            Some(state::STORAGE_BUFFER)
        }
        _ if class == StorageClass::Uniform => Some(state::UNIFORM_BUFFER),
        Op::TypeSampler => Some(state::SAMPLER),
        Op::TypeAccelerationStructureKHR => Some(state::ACCELERATION_STRUCTURE),
        Op::TypeTensorARM => Some(state::TENSOR),
        Op::TypeImage => image_bits(module, definition),
        Op::TypeSampledImage => image_bits(module, module.definition(definition.id(2))?)
            .map(|bits| if bits & state::SAMPLED_IMAGE != 0 { bits | state::SAMPLER } else { bits }),
        _ => None,
    }
}

impl Deriver<'_> {
    /// `levels` pick the descriptor. With no layout, only arrays are taken to have holes.
    pub(super) fn state(&self, variable: Id, levels: &[Level]) -> Option<Check> {
        let kind = Kind::DESCRIPTOR_STATE.into_iter().find(|&kind| self.options.checks.contains(kind))?;
        let (slot, info) = self.binding(variable).ok()?;
        let arrays = self.module.descriptor_arrays(variable);
        let judge = info.map_or(if arrays > 0 { StateCheck::Shader } else { StateCheck::None }, |info| info.state);
        if judge == StateCheck::None || arrays > 1 || levels.len() < arrays {
            return None;
        }
        let (element, needed) = (levels.first().map(|level| level.index), needed_bits(self.module, variable)?);
        let test = StateTest { slot, element, needed, by_host: judge == StateCheck::Host };
        Some(Check::new(
            kind,
            Reason::RunTime("what the descriptor holds is known only at run time"),
            Test::State(test),
            0,
        ))
    }
}
