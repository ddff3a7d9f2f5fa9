//! Whether a texture operation's coordinate and operands fit its image.

use shadersan_analysis::{ImageType, MipLevel, TexelOffset, TextureAction as Action, TextureOp};
use shadersan_report::{Finding, Rule};
use shadersan_spirv::spirv::{Capability, Dim, Op};
use shadersan_spirv::{Id, Inst, Type};

use super::error;
use crate::context::Context;

/// The rules for one operation, and those that it has broken so far. Each fault reads on from the image's type.
struct Rules<'c> {
    context: &'c Context<'c>,
    inst: Inst<'c>,
    texture: TextureOp,
    faults: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Number {
    Integer,
    Float,
    Either,
}

pub(super) fn check(context: &Context<'_>, inst: Inst<'_>) -> Vec<Finding> {
    let Some(texture) = TextureOp::of(context.module, inst) else { return Vec::new() };
    let mut rules = Rules { context, inst, texture, faults: Vec::new() };
    rules.action();
    rules.coordinate();
    rules.level();
    rules.operands();
    rules.texel();
    let Rules { texture, faults, .. } = rules;
    let finding = |fault| {
        let operand = context.module.type_of(texture.operand.id).filter(|_| texture.action != Action::Atomic);
        let message = format!("`{}` {fault}", context.type_name(operand.unwrap_or(texture.ty.id)));
        error(Rule::Texture, message, context.about(texture.image.root, context.place(inst)))
    };
    faults.into_iter().map(finding).collect()
}

impl Rules<'_> {
    fn require(&mut self, holds: bool, fault: &str) {
        if !holds {
            self.faults.push(fault.to_owned());
        }
    }

    /// Whether the image's shape allows mip levels, whatever it is used for.
    fn may_have_levels(&self) -> bool {
        ImageType { sampled: true, ..self.texture.ty }.has_levels()
    }

    /// A type must be a scalar or vector with this many components, or more if those are allowed to go unused.
    fn shape(&mut self, ty: Option<Id>, what: &str, number: Number, count: u32, allows_more: bool) {
        let module = self.context.module;
        // An instruction that is too new for the grammar gives a value of unknown type.
        let Some((ty, (component, found))) = ty.map(|ty| (ty, module.components(ty))) else { return };
        let is_number = match module.ty(component) {
            Type::Int { .. } => number != Number::Float,
            other => matches!(other, Type::Float { .. }) && number != Number::Integer,
        };
        if !is_number || found < count || (found > count && !allows_more) {
            let number = if number == Number::Float { "float" } else { "integer" };
            let (plural, found) = (if count == 1 { "" } else { "s" }, self.context.type_name(ty));
            self.faults.push(format!("needs {count} {number}{plural} as {what}, not `{found}`"));
        }
    }

    fn operand(&mut self, value: Id, what: &str, number: Number, count: u32) {
        self.shape(self.context.module.type_of(value), what, number, count, false);
    }

    fn action(&mut self) {
        let TextureOp { action, ty, level, .. } = self.texture;
        let is_attachment = matches!(ty.dim, Dim::DimSubpassData | Dim::DimTileImageDataEXT);
        match action {
            Action::Sample => self.require(!ty.multisampled && ty.dim != Dim::DimBuffer, "cannot be sampled"),
            Action::Gather(_) => {
                let is_flat = matches!(ty.dim, Dim::Dim2D | Dim::DimCube | Dim::DimRect);
                self.require(is_flat && !ty.multisampled, "cannot be gathered from");
            }
            Action::Fetch => self.require(ty.sampled && ty.dim != Dim::DimCube, "cannot be fetched from"),
            Action::Read => self.require(!ty.sampled, "is no storage image, and cannot be read as one"),
            Action::Write(_) | Action::Atomic => self.require(!ty.sampled && !is_attachment, "cannot be written"),
            Action::QuerySize => {
                let names_level = level != MipLevel::Base;
                self.require(!is_attachment, "has no size to ask for");
                self.require(names_level || !ty.has_levels(), "has mip levels, so a query of its size must name one");
                self.shape(
                    self.inst.result_type(),
                    "its size",
                    Number::Integer,
                    ty.axes() + u32::from(ty.arrayed),
                    false,
                );
            }
            Action::QueryLevels | Action::QueryLevel => {
                let has_levels = ImageType { multisampled: false, ..ty }.has_levels();
                self.require(has_levels, "has no mip levels to ask about");
            }
            Action::QuerySamples => self.require(ty.multisampled, "has no samples to count"),
        }
    }

    fn coordinate(&mut self) {
        let TextureOp { action, ty, coordinate: Some(coordinate), .. } = self.texture else { return };
        if coordinate.divisor.is_some() {
            self.require(!ty.arrayed && ty.dim != Dim::DimCube, "cannot be sampled with a projection");
        }
        let count = coordinate.layer.max(coordinate.divisor).map_or(coordinate.axes, |last| last + 1);
        let number = match action {
            Action::Read | Action::Write(_) => Number::Either,
            Action::Fetch | Action::Atomic => Number::Integer,
            _ => Number::Float,
        };
        let found = self.context.module.type_of(coordinate.value.id);
        self.shape(found, "its coordinate", number, count, action != Action::Atomic);
    }

    fn level(&mut self) {
        let TextureOp { action, ty, level, min_level, coordinate, .. } = self.texture;
        let has = |capability| self.context.module.has_capability(capability);
        let (allows_level, allows_bias) = match action {
            Action::Sample => (true, true),
            Action::Gather(_) => (has(Capability::ImageGatherBiasLodAMD), has(Capability::ImageGatherBiasLodAMD)),
            Action::Read | Action::Write(_) => (has(Capability::ImageReadWriteLodAMD), false),
            Action::QuerySize => (ty.sampled, false),
            _ => (true, false),
        };
        match level {
            MipLevel::Base | MipLevel::Implicit(None) => {}
            MipLevel::Implicit(Some(bias)) => {
                self.require(allows_bias && self.may_have_levels(), "takes no bias here");
                self.operand(bias, "a bias", Number::Float, 1);
            }
            MipLevel::Explicit(level) => {
                self.require(allows_level && self.may_have_levels(), "takes no mip level here");
                let is_filtered = matches!(action, Action::Sample | Action::Gather(_));
                self.operand(level.id, "a mip level", if is_filtered { Number::Float } else { Number::Integer }, 1);
            }
            MipLevel::Gradient(x, y) => {
                self.require(action == Action::Sample, "takes derivatives only when it is sampled");
                let axes = coordinate.map_or(ty.axes(), |coordinate| coordinate.axes);
                self.operand(x, "the derivative in x", Number::Float, axes);
                self.operand(y, "the derivative in y", Number::Float, axes);
            }
        }
        if let Some(min_level) = min_level {
            let is_computed = matches!(level, MipLevel::Implicit(_) | MipLevel::Gradient(..));
            self.require(is_computed && self.may_have_levels(), "takes no least mip level here");
            self.operand(min_level, "the least mip level", Number::Float, 1);
        }
    }

    fn operands(&mut self) {
        let (module, TextureOp { action, ty, sample, offset, compare, .. }) = (self.context.module, &self.texture);
        let (action, ty, sample, offset, compare) = (*action, *ty, *sample, *offset, *compare);
        match sample {
            Some(sample) => {
                self.require(ty.multisampled && action.names_texel(), "takes no sample number here");
                self.operand(sample.id, "a sample number", Number::Integer, 1);
            }
            None => self.require(!(ty.multisampled && action.names_texel()), "needs a sample number"),
        }
        if let Some(depth) = compare {
            self.require(ty.dim != Dim::Dim3D, "cannot be compared with a depth");
            self.operand(depth, "the depth to compare with", Number::Float, 1);
        }
        self.require(offset.is_none() || ty.dim != Dim::DimCube, "takes no offset");
        match offset {
            Some(TexelOffset::One(offset)) if ty.dim != Dim::DimCube => {
                self.operand(offset, "an offset", Number::Integer, ty.axes());
            }
            Some(TexelOffset::Four(offsets)) => {
                self.require(matches!(action, Action::Gather(_)), "takes an array of offsets only in a gather");
                let array = module.type_of(offsets).filter(|&array| self.context.count(array) == Some(4));
                self.require(array.is_some(), "needs an array of four offsets");
                self.shape(array.and_then(|array| module.element(array)), "each offset", Number::Integer, 2, false);
            }
            _ => {}
        }
        if let Action::Gather(Some(component)) = action {
            let is_constant = module.definition(component).and_then(Inst::op).is_none_or(Op::is_constant);
            let exists = self.context.constants.get(component).is_none_or(|component| component < 4);
            self.require(is_constant && exists, "needs a constant from 0 to 3 as the component to gather");
        }
    }

    /// What is read or written must have the image's type of component.
    fn texel(&mut self) {
        let (module, TextureOp { action, ty, sparse, .. }) = (self.context.module, &self.texture);
        let texel = match action {
            Action::Write(value) => module.type_of(*value),
            Action::Sample | Action::Gather(_) | Action::Fetch | Action::Read if *sparse => {
                module.members(self.inst.id(1)).get(1).copied()
            }
            Action::Sample | Action::Gather(_) | Action::Fetch | Action::Read => self.inst.result_type(),
            _ => None,
        };
        if let Some(texel) = texel.filter(|&texel| module.components(texel).0 != ty.component)
            && module.ty(ty.component) != Type::Void
        {
            let (expected, found) = (self.context.type_name(ty.component), self.context.type_name(texel));
            self.faults.push(format!("has texels of `{expected}`, not `{found}`"));
        }
    }
}
