//! `image-bounds`: the level, the sample and the texel that an operation names must exist in the view.

use shadersan_spirv::spirv::{Dim, Op, StorageClass};
use shadersan_spirv::{Inst, Type};

use super::{Check, CheckList, Deriver, Test};
use crate::{Index, Kind, MipLevel, Reason, TextureOp, Use};

/// What an image test compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImagePart {
    /// This mip level, with the view's number of levels.
    Level(Index),
    /// This sample, with the image's number of samples.
    Sample(Index),
    /// The coordinate with its offset and layer, with the extent of the level.
    Texel,
}

impl Deriver<'_> {
    /// The checks of an instruction's use of an image, `depth` indices from its variable.
    pub(super) fn image(&self, inst: Inst<'_>, operand: usize, usage: Use, depth: usize) -> CheckList {
        let unsupported = |cause| Check { depth, ..Check::unsupported(Kind::ImageBounds, cause) };
        let mut checks = CheckList::new();
        let Some(texture) = TextureOp::of(self.module, inst) else {
            let ty = self.module.value_type(inst.id(operand));
            if usage == Use::Memory && matches!(ty, Type::Pointer { class: StorageClass::Image, .. }) {
                checks.push(unsupported("the pointer cannot be followed to one texel"));
            } else if inst.is(Op::FragmentFetchAMD) || inst.is(Op::FragmentMaskFetchAMD) {
                checks.push(unsupported("fetches of fragments and their masks are not checked"));
            }
            return checks;
        };
        if !texture.action.names_texel() {
            return checks;
        }
        // Every view has a level 0 and a sample 0.
        let may_be_missing = |index: &Index| self.constants.get(index.id) != Some(0);
        let level = match texture.level {
            MipLevel::Explicit(level) => Some(level).filter(may_be_missing),
            _ => None,
        };
        let sample = texture.sample.filter(may_be_missing);
        if matches!(texture.ty.dim, Dim::DimSubpassData | Dim::DimTileImageDataEXT) {
            checks.extend(sample.map(|_| unsupported("a shader cannot ask an input attachment for its samples")));
        } else if level.is_some() && !texture.ty.has_levels() {
            checks.push(unsupported("a shader cannot ask a storage image for its levels"));
        } else {
            let parts = [
                level.map(|level| (ImagePart::Level(level), "the view's levels are known only at run time")),
                sample.map(|sample| (ImagePart::Sample(sample), "the image's samples are known only at run time")),
                Some((ImagePart::Texel, "the image's extent is known only at run time")),
            ];
            checks.extend(parts.into_iter().flatten().map(|(part, cause)| {
                let test = Test::Image(Box::new(texture.clone()), part);
                Check::new(Kind::ImageBounds, Reason::RunTime(cause), test, depth)
            }));
        }
        checks
    }
}
