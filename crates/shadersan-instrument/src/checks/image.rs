//! `image-bounds`: the view says how large it is.
//!
//! ```glsl
//! bool no_level = uint(level) >= textureQueryLevels(image);
//! uvec2 extent = textureSize(image, no_level ? 0 : level);
//! failed = uint(at.x + offset.x) >= extent.x || uint(at.y + offset.y) >= extent.y;
//! ```
//!
//! A null descriptor answers every query with 0, which no image does. The commonest case, level 0 of a 2D image, reads
//! its extent from the set's table where it can: a query costs more, and must stand behind the descriptor's checks.

use shadersan_abi::{MAX_EXTENT, NO_RANGE};
use shadersan_analysis::{ImagePart, Index, MipLevel, TexelOffset, TextureAction, TextureOp};
use shadersan_spirv::spirv::{Capability, Dim, Op};
use shadersan_spirv::{FunctionWriter, Id, Inst};
use smallvec::SmallVec;

use super::{Harm, Outcome, Target};
use crate::emitter::Emitter;
use crate::guard::derive;
use crate::record::Facts;
use crate::{ImageRobustness, Slot, StateCheck, Witness};

impl Emitter<'_, '_, '_> {
    pub(super) fn test_image(&mut self, target: Target<'_>, texture: &TextureOp, part: ImagePart) -> Outcome {
        let mut outcome = match part {
            ImagePart::Level(level) => Outcome { witness: Witness::Level, ..self.test_count(target, texture, level) },
            ImagePart::Sample(sample) => {
                Outcome { witness: Witness::Sample, ..self.test_count(target, texture, sample) }
            }
            ImagePart::Texel => match self.listed_extent(target, texture) {
                Some(extent) => self.test_pixel(texture, extent),
                None => self.test_texel(target, texture),
            },
        };
        let of_null = if outcome.witness == Witness::Pixel { NO_RANGE } else { 0 };
        outcome.failed = self.unless_null(outcome.failed, outcome.facts.bound, of_null);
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

    /// The level that an operation names, unless that is 0.
    fn level(&self, texture: &TextureOp) -> Option<Index> {
        let MipLevel::Explicit(level) = texture.level else { return None };
        (self.constants.get(level.id) != Some(0)).then_some(level)
    }

    /// The word of the table that holds the extent, if there is one.
    fn listed_extent(&mut self, target: Target<'_>, texture: &TextureOp) -> Option<Id> {
        let is_plain = texture.ty.dim == Dim::Dim2D && !texture.ty.arrayed && self.level(texture).is_none();
        let slot = Slot::of(self.module, target.root).filter(|_| is_plain && self.options.extents_in_tables)?;
        self.options.analysis.bindings.as_ref()?.get(&slot).filter(|info| info.state != StateCheck::None)?;
        let elements @ ([] | [_]) = target.descriptor(self.module) else { return None };
        Some(self.listed_range(slot, elements.first().copied()))
    }

    fn test_pixel(&mut self, texture: &TextureOp, extent: Id) -> Outcome {
        let [mask, shift] = [MAX_EXTENT, u16::BITS].map(|value| self.uint(value));
        let sizes = [self.word(Op::BitwiseAnd, &[extent, mask]), self.word(Op::ShiftRightLogical, &[extent, shift])];
        let (mut outcome, _) = self.test_coordinate(texture, &sizes, Witness::Pixel);
        outcome.facts.bound = extent;
        outcome
    }

    fn test_texel(&mut self, target: Target<'_>, texture: &TextureOp) -> Outcome {
        let (ty, zero) = (texture.ty, self.uint(0));
        let level = self.level(texture).map_or(zero, |level| {
            let Outcome { failed, facts, .. } = self.test_count(target, texture, level);
            self.word(Op::Select, &[failed, zero, facts.index])
        });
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
        let witness = Witness::Texel { axes: ty.axes() as u8, layered: extent.len() as u32 > ty.axes() };
        let (mut outcome, z) = self.test_coordinate(texture, &extent, witness);
        extent.resize(3, zero);
        outcome.facts.details = [extent[1], z, extent[2], level];
        outcome
    }

    /// Tests each axis. The facts have the first two coordinates, and the third is given beside them.
    fn test_coordinate(&mut self, texture: &TextureOp, extent: &[Id], witness: Witness) -> (Outcome, Id) {
        let (ty, zero) = (texture.ty, self.uint(0));
        let coordinate = texture.coordinate.map_or(texture.operand, |coordinate| coordinate.value);
        let (mut at, mut outside) = ([zero; 3], SmallVec::<[Id; 3]>::new());
        for ((axis, at), &extent) in (0..).zip(&mut at).zip(extent) {
            *at = self.lane(coordinate.id, axis);
            if let Some(TexelOffset::One(offset)) = texture.offset.filter(|_| axis < ty.axes()) {
                let offset = self.lane(offset, axis);
                *at = self.word(Op::IAdd, &[*at, offset]);
            }
            outside.push(self.compare(Op::UGreaterThanEqual, &[*at, extent]));
        }
        let failed = self.any(outside).unwrap_or(zero);
        let facts = Facts { index_high: at[1], ..self.facts(at[0], extent[0]) };
        // A view of a buffer may hold no texel at all.
        let has_origin = texture.offset.is_none() && ty.dim != Dim::DimBuffer;
        let harm = if has_origin { Harm::Operand(coordinate) } else { Harm::Access };
        (Outcome { failed, witness, facts, harm, member: None }, at[2])
    }
}

/// Derives an operation's image anew for a query, and leaves its sampler alone.
fn image(code: &mut FunctionWriter<'_, '_>, texture: &TextureOp) -> Id {
    code.builder.require_capability(Capability::ImageQuery);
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
