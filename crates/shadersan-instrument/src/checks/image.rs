//! `image-bounds`: the view says how large it is.
//!
//! ```glsl
//! bool no_level = uint(level) >= textureQueryLevels(image);
//! uvec2 extent = textureSize(image, no_level ? 0 : level);
//! failed = uint(at.x + offset.x) >= extent.x || uint(at.y + offset.y) >= extent.y;
//! ```
//!
//! A null descriptor answers every query with 0, which no image does.

use shadersan_analysis::{ImagePart, Index, MipLevel, TexelOffset, TextureAction, TextureOp};
use shadersan_spirv::spirv::{Capability, Dim, Op};
use shadersan_spirv::{FunctionWriter, Id, Inst};
use smallvec::SmallVec;

use super::{Harm, Outcome, Target};
use crate::emitter::Emitter;
use crate::guard::derive;
use crate::{ImageRobustness, Witness};

impl Emitter<'_, '_, '_> {
    pub(super) fn test_image(&mut self, target: Target<'_>, texture: &TextureOp, part: ImagePart) -> Outcome {
        self.code.builder.require_capability(Capability::ImageQuery);
        let mut outcome = match part {
            ImagePart::Level(level) => Outcome { witness: Witness::Level, ..self.test_count(target, texture, level) },
            ImagePart::Sample(sample) => {
                Outcome { witness: Witness::Sample, ..self.test_count(target, texture, sample) }
            }
            ImagePart::Texel => self.test_texel(target, texture),
        };
        outcome.failed = self.unless_null(outcome.failed, outcome.facts.bound, 0);
        let is_defined = match part {
            _ if texture.ty.dim == Dim::DimBuffer => self.options.robustness(texture.ty.sampled).is_asked_for(),
            _ if matches!(texture.action, TextureAction::Write(_)) => true,
            ImagePart::Level(_) => self.options.images == ImageRobustness::Levels,
            _ => self.options.images != ImageRobustness::None,
        };
        if is_defined {
            outcome.harm = Harm::None;
        }
        outcome
    }

    /// Tests a level or a sample.
    fn test_count(&mut self, target: Target<'_>, texture: &TextureOp, index: Index) -> Outcome {
        let op = if texture.ty.multisampled { Op::ImageQuerySamples } else { Op::ImageQueryLevels };
        let uint = self.code.builder.uint_type(32);
        let count = self.query(target, op, uint, None, |code| image(code, texture));
        let number = self.number(index);
        self.below(number, count, Harm::Operand(index))
    }

    fn test_texel(&mut self, target: Target<'_>, texture: &TextureOp) -> Outcome {
        let (ty, zero) = (texture.ty, self.uint(0));
        let level = match texture.level {
            MipLevel::Explicit(level) if !self.is_zero(level.id) => {
                let Outcome { failed, facts, .. } = self.test_count(target, texture, level);
                self.word(Op::Select, &[failed, zero, facts.index])
            }
            _ => zero,
        };
        let sizes = ty.axes() + u32::from(ty.arrayed);
        let (op, size_type) = (
            if ty.has_levels() { Op::ImageQuerySizeLod } else { Op::ImageQuerySize },
            self.code.builder.words_type(sizes),
        );
        let size = self.query(target, op, size_type, ty.has_levels().then_some(level), |code| image(code, texture));
        let mut extent: SmallVec<[Id; 4]> = (0..sizes).map(|axis| self.component(size, size_type, axis)).collect();
        if ty.dim == Dim::DimCube {
            let faces = self.uint(6);
            let cubes = extent.drain(2..).next();
            extent.push(cubes.map_or(faces, |cubes| self.word(Op::IMul, &[cubes, faces])));
        }

        let coordinate = texture.coordinate.map_or(texture.operand, |coordinate| coordinate.value);
        let (mut at, mut outside) = ([zero; 3], SmallVec::<[Id; 3]>::new());
        for ((axis, at), &extent) in (0..).zip(&mut at).zip(&extent) {
            *at = self.lane(coordinate.id, axis);
            if let Some(TexelOffset::One(offset)) = texture.offset.filter(|_| axis < ty.axes()) {
                let offset = self.lane(offset, axis);
                *at = self.word(Op::IAdd, &[*at, offset]);
            }
            outside.push(self.compare(Op::UGreaterThanEqual, &[*at, extent]));
        }
        let failed = self.any(outside).unwrap_or(zero);
        let witness = Witness::Texel { axes: ty.axes() as u8, layered: extent.len() as u32 > ty.axes() };
        extent.resize(3, zero);
        let mut facts = self.facts(at[0], extent[0]);
        (facts.index_high, facts.details) = (at[1], [extent[1], at[2], extent[2], level]);
        // A view of a buffer may hold no texel at all.
        let has_origin = texture.offset.is_none() && ty.dim != Dim::DimBuffer;
        Outcome {
            failed,
            witness,
            facts,
            harm: if has_origin { Harm::Operand(coordinate) } else { Harm::Access },
            member: None,
        }
    }

    fn is_zero(&self, id: Id) -> bool {
        self.constants.get(id) == Some(0)
    }
}

/// Derives an operation's image anew, and leaves its sampler alone.
fn image(code: &mut FunctionWriter<'_, '_>, texture: &TextureOp) -> Id {
    let module = code.module();
    let (mut user, mut position) = (module.inst(texture.at()), texture.operand.position);
    if texture.action == TextureAction::Atomic {
        let pointer = derive(code, user, position, &[]);
        return code.value(Op::Load, texture.ty.id, &[pointer.0]);
    }
    let is_combined = |link: &Inst<'_>| link.is(Op::SampledImage);
    while let Some(combined) = module
        .operand(user, position)
        .filter(|link| link.is(Op::Image))
        .and_then(|link| module.operand(link, 3))
        .filter(is_combined)
    {
        (user, position) = (combined, 3);
    }
    derive(code, user, position, &[])
}
