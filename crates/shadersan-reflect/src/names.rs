//! Names, and types as GLSL writes them.

use shadersan_analysis::ImageType;
use shadersan_spirv::spirv::{Dim, FPEncoding, Op};
use shadersan_spirv::{Id, Type};

use crate::context::Context;

/// A pointer may lead back to itself through arrays, so a type's name stops at this depth.
const MAX_DEPTH: u32 = 8;

impl Context<'_> {
    /// The name of an id, or of one member of a structure.
    pub(crate) fn name(&self, id: Id, member: Option<u32>) -> Option<String> {
        self.debug_info.name(id, member)
    }

    /// The name of an id, or else its number.
    pub(crate) fn label(&self, id: Id) -> String {
        self.name(id, None).unwrap_or_else(|| id.to_string())
    }

    /// A variable's name. A block without one goes by its type's.
    pub(crate) fn variable_name(&self, variable: Id) -> Option<String> {
        self.name(variable, None).or_else(|| self.name(self.module.innermost(self.module.data_type(variable)?), None))
    }

    /// A type as GLSL writes it, as in `mat4x3`, `Light[8]` or `usampler2DArray`.
    pub(crate) fn type_name(&self, ty: Id) -> String {
        self.type_name_at(ty, 0)
    }

    fn type_name_at(&self, ty: Id, depth: u32) -> String {
        let module = self.module;
        let Some(inst) = module.definition(ty).filter(|_| depth < MAX_DEPTH) else { return ty.to_string() };
        let name = |inner| self.type_name_at(inner, depth + 1);
        let number = |id| self.constants.word(id).map_or_else(|| self.label(id), |value| value.to_string());
        match module.ty(ty) {
            Type::Void => "void".into(),
            Type::Bool | Type::Int { .. } | Type::Float { .. } => self.scalar_name(ty).0,
            Type::Vector { component, count } => format!("{}vec{count}", self.scalar_name(component).1),
            Type::Matrix { column, count } => match module.components(column) {
                (component, rows) if rows == count => format!("{}mat{count}", self.scalar_name(component).1),
                (component, rows) => format!("{}mat{count}x{rows}", self.scalar_name(component).1),
            },
            Type::Array { .. } | Type::RuntimeArray { .. } => {
                let levels = std::iter::successors(Some(ty), |&ty| self.module.element(ty));
                levels.fold(name(self.module.innermost(ty)), |text, level| match module.ty(level) {
                    Type::Array { length, .. } => format!("{text}[{}]", number(length)),
                    Type::RuntimeArray { .. } => text + "[]",
                    _ => text,
                })
            }
            Type::Struct { .. } => self.name(ty, None).unwrap_or_else(|| format!("struct {ty}")),
            Type::Pointer { pointee, .. } => pointee.map_or("void".into(), name) + "*",
            Type::CooperativeMatrix { component } => {
                format!("coopmat<{}, {}, {}>", name(component), number(inst.id(4)), number(inst.id(5)))
            }
            Type::LongVector { component, count } => format!("vector<{}, {}>", name(component), number(count)),
            _ if let Some(image) = ImageType::of(module, ty) => self.image_name(image, inst.is(Op::TypeSampledImage)),
            _ => match inst.op() {
                Some(Op::TypeFunction) if depth == 0 => {
                    let parameters: Vec<_> = inst.ids_from(3).iter().map(|&parameter| name(parameter)).collect();
                    format!("{}({})", name(inst.id(2)), parameters.join(", "))
                }
                Some(Op::TypeSampler) => "sampler".into(),
                Some(Op::TypeAccelerationStructureKHR) => "accelerationStructureEXT".into(),
                Some(Op::TypeTensorARM) => match inst.ids_from(3) {
                    [rank, ..] => format!("tensorARM<{}, {}>", name(inst.id(2)), number(*rank)),
                    [] => format!("tensorARM<{}>", name(inst.id(2))),
                },
                Some(op) => format!("{op:?}").trim_start_matches("Type").into(),
                None => ty.to_string(),
            },
        }
    }

    /// A scalar's name, and the prefix of its vectors.
    fn scalar_name(&self, ty: Id) -> (String, String) {
        let plain = |name: &str, prefix: &str| (name.to_owned(), prefix.to_owned());
        match self.module.ty(ty) {
            Type::Bool => plain("bool", "b"),
            Type::Int { width: 32, signed: true } => plain("int", "i"),
            Type::Int { width: 32, signed: false } => plain("uint", "u"),
            Type::Int { width, signed: true } => (format!("int{width}_t"), format!("i{width}")),
            Type::Int { width, signed: false } => (format!("uint{width}_t"), format!("u{width}")),
            Type::Float { width: 32, ieee: true } => plain("float", ""),
            Type::Float { width: 64, ieee: true } => plain("double", "d"),
            Type::Float { width, .. } => match self.encoding(ty) {
                Some(FPEncoding::BFloat16KHR) => plain("bfloat16_t", "bf16"),
                Some(FPEncoding::Float8E4M3EXT) => plain("floate4m3_t", "fe4m3"),
                Some(FPEncoding::Float8E5M2EXT) => plain("floate5m2_t", "fe5m2"),
                None => (format!("float{width}_t"), format!("f{width}")),
            },
            _ => (ty.to_string(), ty.to_string()),
        }
    }

    /// The encoding of a floating-point type that is not IEEE's.
    pub(crate) fn encoding(&self, ty: Id) -> Option<FPEncoding> {
        FPEncoding::from_u32(*self.module.definition(ty)?.words().get(3)?)
    }

    fn image_name(&self, image: ImageType, combined: bool) -> String {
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
        let is_depth = combined && self.module.definition(image.id).is_some_and(|inst| inst.word(4) == 1);
        let suffixes = [(image.multisampled, "MS"), (image.arrayed, "Array"), (is_depth, "Shadow")];
        let suffixes: String = suffixes.iter().filter(|(holds, _)| *holds).map(|(_, suffix)| *suffix).collect();
        format!("{}{kind}{dimension}{suffixes}", self.scalar_name(image.component).1)
    }
}
