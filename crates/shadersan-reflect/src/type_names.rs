//! Types as GLSL writes them.

use std::fmt::{self, Write};

use shadersan_analysis::ImageType;
use shadersan_spirv::spirv::{Dim, FPEncoding, Op};
use shadersan_spirv::{Id, Inst, Type};

use crate::context::Context;
use crate::table::list;

/// A pointer may lead back to itself through arrays, so a type's name stops at this depth.
const MAX_DEPTH: u32 = 8;

impl Context<'_> {
    /// A type as GLSL writes it, as in `mat4x3`, `Light[8]` or `usampler2DArray`. A block that only wraps another type
    /// goes by that.
    pub(crate) fn type_name(&self, ty: Id) -> String {
        let mut text = String::with_capacity(24);
        _ = TypeName { context: self, ty: self.wrapped(ty).unwrap_or(ty), depth: 0 }.write(&mut text);
        text
    }
}

#[derive(Clone, Copy)]
struct TypeName<'c> {
    context: &'c Context<'c>,
    ty: Id,
    depth: u32,
}

impl fmt::Display for TypeName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f)
    }
}

impl TypeName<'_> {
    fn part(self, ty: Id) -> Self {
        Self { ty, depth: self.depth + 1, ..self }
    }

    /// A constant's value, or else its name.
    fn number(self, id: Id) -> impl fmt::Display {
        fmt::from_fn(move |f| match self.context.constants.word(id) {
            Some(value) => fmt::Display::fmt(&value, f),
            None => f.write_str(&self.context.label(id)),
        })
    }

    fn write(self, out: &mut impl Write) -> fmt::Result {
        let (Self { context, ty, .. }, module) = (self, self.context.module);
        let Some(inst) = module.definition(ty).filter(|_| self.depth < MAX_DEPTH) else { return write!(out, "{ty}") };
        match module.ty(ty) {
            Type::Void => out.write_str("void"),
            Type::Bool | Type::Int { .. } | Type::Float { .. } => self.scalar(out),
            Type::Vector { component, count } => {
                self.part(component).prefix(out)?;
                write!(out, "vec{count}")
            }
            Type::Matrix { column, count } => {
                let (component, rows) = module.components(column);
                self.part(component).prefix(out)?;
                if rows == count { write!(out, "mat{count}") } else { write!(out, "mat{count}x{rows}") }
            }
            Type::Array { .. } | Type::RuntimeArray { .. } => {
                self.part(module.innermost(ty)).write(out)?;
                let mut levels = std::iter::successors(Some(ty), |&ty| module.element(ty));
                levels.try_for_each(|level| match module.ty(level) {
                    Type::Array { length, .. } => write!(out, "[{}]", self.number(length)),
                    Type::RuntimeArray { .. } => out.write_str("[]"),
                    _ => Ok(()),
                })
            }
            Type::Struct { .. } => match context.name(ty, None) {
                Some(name) => out.write_str(&name),
                None => write!(out, "struct {ty}"),
            },
            Type::Pointer { pointee: Some(pointee), .. } => write!(out, "{}*", self.part(pointee)),
            Type::Pointer { pointee: None, .. } => out.write_str("void*"),
            Type::CooperativeMatrix { component } => {
                let [rows, columns] = [4, 5].map(|position| self.number(inst.id(position)));
                write!(out, "coopmat<{}, {rows}, {columns}>", self.part(component))
            }
            Type::LongVector { component, count } => {
                write!(out, "vector<{}, {}>", self.part(component), self.number(count))
            }
            Type::Handle | Type::Other => self.opaque(inst, out),
        }
    }

    fn opaque(self, inst: Inst<'_>, out: &mut impl Write) -> fmt::Result {
        match inst.op() {
            op if let Some(image) = ImageType::of(self.context.module, self.ty) => {
                self.image(image, op == Some(Op::TypeSampledImage), out)
            }
            Some(Op::TypeFunction) if self.depth == 0 => {
                write!(out, "{}({})", self.part(inst.id(2)), list(inst.ids_from(3).iter().map(|&ty| self.part(ty))))
            }
            Some(Op::TypeSampler) => out.write_str("sampler"),
            Some(Op::TypeAccelerationStructureKHR) => out.write_str("accelerationStructureEXT"),
            Some(Op::TypeTensorARM) => match inst.ids_from(3) {
                &[rank, ..] => write!(out, "tensorARM<{}, {}>", self.part(inst.id(2)), self.number(rank)),
                [] => write!(out, "tensorARM<{}>", self.part(inst.id(2))),
            },
            Some(op) => out.write_str(format!("{op:?}").trim_start_matches("Type")),
            None => write!(out, "{}", self.ty),
        }
    }

    fn scalar(self, out: &mut impl Write) -> fmt::Result {
        match self.scalar_words() {
            Some((name, _, None)) => out.write_str(name),
            Some((name, _, Some(width))) => write!(out, "{name}{width}_t"),
            None => write!(out, "{}", self.ty),
        }
    }

    /// What the names of a scalar's vectors, matrices and images start with.
    fn prefix(self, out: &mut impl Write) -> fmt::Result {
        match self.scalar_words() {
            Some((_, prefix, None)) => out.write_str(prefix),
            Some((_, prefix, Some(width))) => write!(out, "{prefix}{width}"),
            None => write!(out, "{}", self.ty),
        }
    }

    /// A scalar's name and its prefix, with the width if that is to follow them.
    fn scalar_words(self) -> Option<(&'static str, &'static str, Option<u32>)> {
        Some(match self.context.module.ty(self.ty) {
            Type::Bool => ("bool", "b", None),
            Type::Int { width, signed: true } => ("int", "i", (width != 32).then_some(width)),
            Type::Int { width, signed: false } => ("uint", "u", (width != 32).then_some(width)),
            Type::Float { width: 32, ieee: true } => ("float", "", None),
            Type::Float { width: 64, ieee: true } => ("double", "d", None),
            Type::Float { width, .. } => match self.context.encoding(self.ty) {
                Some(FPEncoding::BFloat16KHR) => ("bfloat16_t", "bf16", None),
                Some(FPEncoding::Float8E4M3EXT) => ("floate4m3_t", "fe4m3", None),
                Some(FPEncoding::Float8E5M2EXT) => ("floate5m2_t", "fe5m2", None),
                None => ("float", "f", Some(width)),
            },
            _ => return None,
        })
    }

    fn image(self, image: ImageType, combined: bool, out: &mut impl Write) -> fmt::Result {
        let kind = match image.dim {
            Dim::DimSubpassData => "subpassInput",
            Dim::DimTileImageDataEXT => "attachmentEXT",
            _ if combined => "sampler",
            _ if image.sampled => "texture",
            _ => "image",
        };
        let dimension = match image.dim {
            Dim::Dim1D => "1D",
            Dim::Dim2D => "2D",
            Dim::Dim3D => "3D",
            Dim::DimCube => "Cube",
            Dim::DimRect => "2DRect",
            Dim::DimBuffer => "Buffer",
            Dim::DimSubpassData | Dim::DimTileImageDataEXT => "",
        };
        let is_depth = combined && self.context.module.definition(image.id).is_some_and(|inst| inst.word(4) == 1);
        let suffixes = [(image.multisampled, "MS"), (image.arrayed, "Array"), (is_depth, "Shadow")];
        self.part(image.component).prefix(out)?;
        write!(out, "{kind}{dimension}")?;
        suffixes.iter().filter(|(holds, _)| *holds).try_for_each(|(_, suffix)| out.write_str(suffix))
    }
}
