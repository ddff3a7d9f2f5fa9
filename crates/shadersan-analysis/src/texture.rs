//! Every image instruction as one typed operation.
//!
//! SPIR-V has some thirty opcodes for images. They pack the layer and the projective divisor into the coordinate, and
//! put the level, the sample and the offset behind a mask. A [`TextureOp`] has all of them apart.
//!
//! In the module of a [`Plan`](crate::Plan), functions have been copied for each way in which they are called, so the
//! image and the sampler lead to their variables. In any other module they may end at a parameter.

use shadersan_spirv::spirv::{Dim, ImageFormat, ImageOperands, Op};
use shadersan_spirv::{Id, Inst, InstId, Module};

use crate::Index;
use crate::origin::{Path, paths};

/// One use of an image.
#[derive(Clone, Debug)]
pub struct TextureOp {
    /// What it does.
    pub action: TextureAction,
    /// The image's type.
    pub ty: ImageType,
    /// The operand that holds the image or sampled image. For an atomic, it holds a pointer to the image.
    pub operand: Index,
    /// The image's variable, and its element in an array of descriptors.
    pub image: Path,
    /// The sampler's, if the shader combined the two itself.
    pub sampler: Option<Path>,
    /// Where in the image. Of the queries, only [`TextureAction::QueryLevel`] has one.
    pub coordinate: Option<Coordinate>,
    /// Which mip level.
    pub level: MipLevel,
    /// The lowest level that sampling may use.
    pub min_level: Option<Id>,
    /// Which sample of a multisampled image.
    pub sample: Option<Index>,
    /// What is added to the coordinate, in texels.
    pub offset: Option<TexelOffset>,
    /// The depth to compare with.
    pub compare: Option<Id>,
    /// Whether the result also says if the texels are resident.
    pub sparse: bool,
}

/// What a [`TextureOp`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureAction {
    /// Filters texels through a sampler.
    Sample,
    /// Gives one component of four texels. A gather that compares names no component.
    Gather(Option<Id>),
    /// Reads one texel of a sampled image or a uniform texel buffer.
    Fetch,
    /// Reads one texel of a storage image, a storage texel buffer or an input attachment.
    Read,
    /// Writes this value to one texel.
    Write(Id),
    /// Accesses one texel atomically.
    Atomic,
    /// Gives the extent.
    QuerySize,
    /// Gives the number of mip levels.
    QueryLevels,
    /// Gives the number of samples.
    QuerySamples,
    /// Gives the level that sampling would use.
    QueryLevel,
}

/// An `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageType {
    /// The type itself.
    pub id: Id,
    /// The type of a texel's components.
    pub component: Id,
    /// Its shape.
    pub dim: Dim,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether it has samples.
    pub multisampled: bool,
    /// Whether it is a sampled image or a uniform texel buffer, and not a storage one.
    pub sampled: bool,
    /// Its format, unless that is newer than the grammar.
    pub format: Option<ImageFormat>,
}

/// A coordinate operand, and what its components mean. Any further components are unused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coordinate {
    /// The scalar or vector.
    pub value: Index,
    /// How many components, from the first, give a position or a cube's direction.
    pub axes: u32,
    /// The component that picks the layer. In a single texel's coordinate, each face of a cube is a layer.
    pub layer: Option<u32>,
    /// The component by which a projective operation divides the others.
    pub divisor: Option<u32>,
}

/// How a [`TextureOp`] picks its mip level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MipLevel {
    /// It uses the view's first.
    Base,
    /// From the derivatives of the coordinate, with this bias.
    Implicit(Option<Id>),
    /// By its number.
    Explicit(Index),
    /// From these derivatives in x and y.
    Gradient(Id, Id),
}

/// What is added to a coordinate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TexelOffset {
    /// One scalar or vector.
    One(Id),
    /// An array with a vector for each texel of a gather.
    Four(Id),
}

impl ImageType {
    /// Decodes an image type, or the image type of a sampled-image type.
    pub fn of(module: &Module, ty: Id) -> Option<Self> {
        let mut inst = module.definition(ty)?;
        if inst.is(Op::TypeSampledImage) {
            inst = module.operand(inst, 2)?;
        }
        inst.is(Op::TypeImage).then_some(Self {
            id: inst.id(1),
            component: inst.id(2),
            dim: Dim::from_u32(inst.word(3))?,
            arrayed: inst.word(5) != 0,
            multisampled: inst.word(6) != 0,
            sampled: inst.word(7) == 1,
            format: ImageFormat::from_u32(inst.word(8)),
        })
    }

    /// The dimensions of one layer or face.
    pub fn axes(self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D => 3,
            _ => 2,
        }
    }

    /// Whether a shader can choose among its mip levels, and so must name one to ask for its size.
    pub fn has_levels(self) -> bool {
        self.sampled && !self.multisampled && matches!(self.dim, Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::DimCube)
    }
}

impl TextureAction {
    /// Whether it names one texel by integers, which no sampler brings into range.
    pub fn names_texel(self) -> bool {
        matches!(self, Self::Fetch | Self::Read | Self::Write(_) | Self::Atomic)
    }
}

/// What an opcode says by itself.
#[derive(Clone, Copy, Default)]
struct Form {
    implicit: bool,
    compares: bool,
    projects: bool,
    sparse: bool,
}

impl Form {
    /// The eight ways to sample are numbered in order, with one bit for each choice.
    fn of_sample(op: Op, first: Op) -> Self {
        let bits = op as u32 - first as u32;
        let sparse = first == Op::ImageSparseSampleImplicitLod;
        Self { implicit: bits & 1 == 0, compares: bits & 2 != 0, projects: bits & 4 != 0, sparse }
    }
}

impl TextureOp {
    /// Lowers an instruction, if it is one of SPIR-V's own on an image. An atomic counts if its pointer can be
    /// followed to a texel.
    pub fn of(module: &Module, inst: Inst<'_>) -> Option<Self> {
        use TextureAction as Action;
        let op = inst.op()?;
        let sparse = (Op::ImageSparseSampleImplicitLod..=Op::ImageSparseRead).contains(&op);
        let plain = Form { sparse, ..Form::default() };
        let sample = |first| {
            let form = Form::of_sample(op, first);
            (Action::Sample, form, 5 + usize::from(form.compares))
        };
        // The last figure is the position of the mask.
        let (action, form, mask) = match op {
            _ if (Op::ImageSampleImplicitLod..=Op::ImageSampleProjDrefExplicitLod).contains(&op) => {
                sample(Op::ImageSampleImplicitLod)
            }
            _ if sparse && op <= Op::ImageSparseSampleProjDrefExplicitLod => sample(Op::ImageSparseSampleImplicitLod),
            Op::ImageGather | Op::ImageSparseGather => (Action::Gather(Some(inst.id(5))), plain, 6),
            Op::ImageDrefGather | Op::ImageSparseDrefGather => {
                (Action::Gather(None), Form { compares: true, ..plain }, 6)
            }
            Op::ImageFetch | Op::ImageSparseFetch => (Action::Fetch, plain, 5),
            Op::ImageRead | Op::ImageSparseRead => (Action::Read, plain, 5),
            Op::ImageWrite => (Action::Write(inst.id(3)), plain, 4),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => (Action::QuerySize, plain, 5),
            Op::ImageQueryLevels => (Action::QueryLevels, plain, 5),
            Op::ImageQuerySamples => (Action::QuerySamples, plain, 5),
            Op::ImageQueryLod => (Action::QueryLevel, Form { implicit: true, ..plain }, 5),
            _ => return Self::atomic(module, inst, crate::access::atomic_pointer(op)?),
        };
        let image = if op == Op::ImageWrite { 1 } else { 3 };
        let mut texture = Self::new(module, action, form, inst, image, module.type_of(inst.id(image))?)?;
        texture.compare = form.compares.then(|| inst.id(5));
        if op == Op::ImageQuerySizeLod {
            texture.level = MipLevel::Explicit(Index::at(inst, 4));
        }
        texture.read_operands(inst, mask);
        Some(texture)
    }

    /// The instruction that holds the coordinate: for an atomic, the one that points to the texel.
    pub fn at(&self) -> InstId {
        self.operand.user
    }

    fn atomic(module: &Module, inst: Inst<'_>, position: usize) -> Option<Self> {
        let mut pointer = module.operand(inst, position)?;
        while pointer.is(Op::CopyObject) {
            pointer = module.operand(pointer, 3)?;
        }
        let (image, ty) = match pointer.op()? {
            Op::ImageTexelPointer => (3, module.pointee(pointer.id(3))?),
            Op::UntypedImageTexelPointerEXT => (4, pointer.id(3)),
            _ => return None,
        };
        let mut texture = Self::new(module, TextureAction::Atomic, Form::default(), pointer, image, ty)?;
        texture.sample = texture.ty.multisampled.then(|| Index::at(pointer, image + 2));
        Some(texture)
    }

    /// The coordinate follows the image.
    fn new(module: &Module, action: TextureAction, form: Form, inst: Inst<'_>, image: usize, ty: Id) -> Option<Self> {
        use TextureAction::{QueryLevel, QueryLevels, QuerySamples, QuerySize};
        let ty = ImageType::of(module, ty)?;
        let is_cube = ty.dim == Dim::DimCube;
        let axes = ty.axes() + u32::from(is_cube && !action.names_texel());
        let has_layer = (ty.arrayed && action != QueryLevel) || (is_cube && action.names_texel());
        let coordinate = (!matches!(action, QuerySize | QueryLevels | QuerySamples)).then(|| Coordinate {
            value: Index::at(inst, image + 1),
            axes,
            layer: has_layer.then_some(axes),
            divisor: form.projects.then_some(axes),
        });
        let mut paths = paths(module, inst, image)?.into_iter();
        Some(Self {
            action,
            ty,
            operand: Index::at(inst, image),
            image: paths.next()?,
            sampler: paths.next(),
            coordinate,
            level: if form.implicit { MipLevel::Implicit(None) } else { MipLevel::Base },
            min_level: None,
            sample: None,
            offset: None,
            compare: None,
            sparse: form.sparse,
        })
    }

    /// Operands follow the mask in the order of their bits.
    fn read_operands(&mut self, inst: Inst<'_>, mask: usize) {
        let mut at = mask + 1;
        for bit in ImageOperands::from_bits_truncate(inst.word(mask)) {
            match bit {
                ImageOperands::BIAS => self.level = MipLevel::Implicit(Some(inst.id(at))),
                ImageOperands::LOD => self.level = MipLevel::Explicit(Index::at(inst, at)),
                ImageOperands::GRAD => {
                    self.level = MipLevel::Gradient(inst.id(at), inst.id(at + 1));
                    at += 1;
                }
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    self.offset = Some(TexelOffset::One(inst.id(at)));
                }
                ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS => {
                    self.offset = Some(TexelOffset::Four(inst.id(at)));
                }
                ImageOperands::SAMPLE => self.sample = Some(Index::at(inst, at)),
                ImageOperands::MIN_LOD => self.min_level = Some(inst.id(at)),
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => {}
                _ => continue,
            }
            at += 1;
        }
    }
}
