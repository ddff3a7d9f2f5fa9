//! Names, from `OpName` or from debug information, and types as GLSL writes them.

use rustc_hash::FxHashMap;
use shadersan_analysis::ImageType;
use shadersan_spirv::spirv::{Dim, FPEncoding, NonsemanticShaderDebuginfo100Op as DebugOp, Op};
use shadersan_spirv::{Id, Inst, InstId, Type};

use crate::context::Context;

/// A pointer may lead back to itself through arrays, so a type's name stops at this depth.
const MAX_DEPTH: u32 = 8;

/// The debug instruction that declares each variable, function, structure and member.
pub(crate) type Declarations = FxHashMap<(Id, Option<u32>), InstId>;

impl<'m> Context<'m> {
    /// The name of an id, or of one member of a structure.
    pub(crate) fn name(&self, id: Id, member: Option<u32>) -> Option<String> {
        let named = match member {
            Some(member) => self.module.member_name(id, member),
            None => self.module.name(id),
        };
        let declared = || self.module.operand(self.declaration(id, member)?, 5).filter(|name| name.is(Op::String));
        named.or_else(|| Some(declared()?.string(2)).filter(|name| !name.is_empty()))
    }

    /// The name of an id, or else its number.
    pub(crate) fn label(&self, id: Id) -> String {
        self.name(id, None).unwrap_or_else(|| id.to_string())
    }

    /// A variable's name. A block without one goes by its type's.
    pub(crate) fn variable_name(&self, variable: Id) -> Option<String> {
        self.name(variable, None).or_else(|| self.name(self.innermost(self.module.data_type(variable)?), None))
    }

    /// The debug instruction that declares an id, or one member of a structure.
    pub(crate) fn declaration(&self, id: Id, member: Option<u32>) -> Option<Inst<'m>> {
        let at = self.declarations.get_or_init(|| self.find_declarations()).get(&(id, member))?;
        Some(self.module.inst(*at))
    }

    fn debug_op(&self, inst: Inst<'_>) -> Option<DebugOp> {
        let (set, number) = self.module.extended(inst)?;
        DebugOp::from_u32(number).filter(|_| set.starts_with("NonSemantic.Shader.DebugInfo."))
    }

    fn find_declarations(&self) -> Declarations {
        let (module, mut found, mut types) = (self.module, Declarations::default(), Vec::new());
        for inst in module.instructions() {
            match self.debug_op(inst) {
                Some(DebugOp::DebugGlobalVariable) => {
                    found.insert((inst.id(12), None), inst.at());
                    types.extend(module.data_type(inst.id(12)).zip(module.operand(inst, 6)));
                }
                Some(DebugOp::DebugFunctionDefinition) => {
                    found.extend(module.operand(inst, 5).map(|function| ((inst.id(6), None), function.at())));
                }
                _ => {}
            }
        }
        // Debug types do not name the types that they describe, so the two are walked side by side.
        while let Some((ty, described)) = types.pop() {
            let ty = self.innermost(ty);
            match (self.debug_op(described), module.ty(ty)) {
                (Some(DebugOp::DebugTypePointer), Type::Pointer { pointee, .. }) => {
                    types.extend(
                        pointee
                            .zip(module.definition(described.id(5)))
                            .filter(|(pointee, _)| matches!(module.ty(*pointee), Type::Struct { .. })),
                    );
                }
                (Some(DebugOp::DebugTypeArray | DebugOp::DebugTypeQualifier | DebugOp::DebugTypePointer), _) => {
                    types.extend(module.operand(described, 5).map(|inner| (ty, inner)));
                }
                (Some(DebugOp::DebugTypedef), _) => types.extend(module.operand(described, 6).map(|inner| (ty, inner))),
                (Some(DebugOp::DebugTypeComposite), Type::Struct { members }) if !found.contains_key(&(ty, None)) => {
                    found.insert((ty, None), described.at());
                    let parts = described.ids_from(14).iter().filter_map(|&part| module.definition(part));
                    let parts = parts.filter(|&part| self.debug_op(part) == Some(DebugOp::DebugTypeMember));
                    for ((index, &member), part) in (0..).zip(members).zip(parts) {
                        found.insert((ty, Some(index)), part.at());
                        types.extend(module.definition(part.id(6)).map(|described| (member, described)));
                    }
                }
                _ => {}
            }
        }
        found
    }

    /// A type as GLSL writes it, as in `mat4x3`, `Light[8]` or `usampler2DArray`.
    pub(crate) fn type_name(&self, ty: Id) -> String {
        self.type_name_at(ty, 0)
    }

    fn type_name_at(&self, ty: Id, depth: u32) -> String {
        let module = self.module;
        let Some(inst) = module.definition(ty).filter(|_| depth < MAX_DEPTH) else { return ty.to_string() };
        let name = |inner| self.type_name_at(inner, depth + 1);
        let number = |id| self.word(id).map_or_else(|| self.label(id), |value| value.to_string());
        match module.ty(ty) {
            Type::Void => "void".into(),
            Type::Bool | Type::Int { .. } | Type::Float { .. } => self.scalar_name(ty).0,
            Type::Vector { component, count } => format!("{}vec{count}", self.scalar_name(component).1),
            Type::Matrix { column, count } => match module.components(column) {
                (component, rows) if rows == count => format!("{}mat{count}", self.scalar_name(component).1),
                (component, rows) => format!("{}mat{count}x{rows}", self.scalar_name(component).1),
            },
            Type::Array { .. } | Type::RuntimeArray { .. } => {
                let levels = std::iter::successors(Some(ty), |&ty| self.element(ty));
                levels.fold(name(self.innermost(ty)), |text, level| match module.ty(level) {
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
