//! Resources: what descriptors hold.

use std::fmt;

use serde::Serialize;
use shadersan_analysis::ImageType;
use shadersan_spirv::spirv::{BuiltIn, Decoration, Dim, ImageFormat, Op, StorageClass};
use shadersan_spirv::{Id, Layout, Type};

use super::effects::Effects;
use super::origin::{Origin, View};
use super::usage::Usage;
use super::{Block, Scalar, Tensor};
use crate::context::{Context, Variable};

/// A variable that descriptors fill, or one type of descriptor that is taken from a heap.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Resource {
    /// Its descriptor set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<u32>,
    /// Its binding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding: Option<u32>,
    /// Its heap, if it has no set and binding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heap: Option<Heap>,
    /// What kind of descriptor it takes.
    pub descriptor_type: DescriptorType,
    /// How many descriptors it has, unless it is a run-time array or its length is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    /// Whether it is an array whose length the layout chooses.
    pub runtime_array: bool,
    /// The variable's name. A block without one goes by its type's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The type of one descriptor, as GLSL writes it.
    #[serde(rename = "type")]
    pub type_name: String,
    /// The variable's id.
    pub id: u32,
    /// Whether an entry point uses it.
    pub used: bool,
    /// What the entry points do with it, all together.
    #[serde(flatten)]
    pub access: Access,
    /// For a buffer, the id of its [`Block`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<u32>,
    /// For a buffer, its bytes up to the end of its last member, or to the start of its run-time array.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u32>,
    /// For a buffer that ends in a run-time array, the bytes of each element.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stride: Option<u32>,
    /// For an image or a texel buffer, its shape and format.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<Image>,
    /// For an input attachment, its index in the subpass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_attachment_index: Option<u32>,
    /// For a tensor, its shape and formats.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tensor: Option<Tensor>,
    #[serde(skip)]
    origin: Origin,
}

/// A descriptor heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names are Vulkan's")]
pub enum Heap {
    Resource,
    Sampler,
}

/// What is done with a resource. A query of its size is neither a read nor a write.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Access {
    /// Whether it is read.
    pub read: bool,
    /// Whether it is written.
    pub written: bool,
    /// Whether a read or a write is atomic.
    pub atomic: bool,
    /// For an image or a sampler, the ways in which it is used.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub image_uses: Vec<ImageUse>,
    /// For an image, the separate samplers that it is used with, by their positions among the module's resources.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub samplers: Vec<usize>,
}

/// An operation on an image, or one of its options.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names are SPIR-V's")]
pub enum ImageUse {
    Sample,
    Gather,
    Fetch,
    Query,
    Compare,
    Projection,
    ImplicitLod,
    Bias,
    Lod,
    Gradient,
    MinLod,
    Offset,
    Sparse,
}

impl fmt::Display for ImageUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A `VkDescriptorType`. A shader cannot tell dynamic buffers or inline blocks from plain buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names are Vulkan's")]
pub enum DescriptorType {
    Sampler,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    InputAttachment,
    AccelerationStructure,
    Tensor,
}

/// What an image's type says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Image {
    /// Its shape.
    pub dimension: Dimension,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether it has samples.
    pub multisampled: bool,
    /// Its format, if the shader names one.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "super::by_name")]
    pub format: Option<ImageFormat>,
    /// What a texel's components are read as.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampled_type: Option<Scalar>,
}

/// The shape of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names are SPIR-V's")]
pub enum Dimension {
    #[serde(rename = "1d")]
    One,
    #[serde(rename = "2d")]
    Two,
    #[serde(rename = "3d")]
    Three,
    Cube,
    Rect,
    Buffer,
    SubpassData,
    TileImageData,
}

impl fmt::Display for DescriptorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl DescriptorType {
    /// The descriptor that holds one value of a type in a storage class.
    fn of(context: &Context<'_>, class: StorageClass, ty: Option<Id>) -> Option<Self> {
        let module = context.module;
        match class {
            StorageClass::StorageBuffer => return Some(Self::StorageBuffer),
            StorageClass::Uniform if ty.is_some_and(|ty| module.is_decorated(ty, Decoration::BufferBlock)) => {
                return Some(Self::StorageBuffer);
            }
            StorageClass::Uniform => return Some(Self::UniformBuffer),
            StorageClass::UniformConstant | StorageClass::TileAttachmentQCOM => {}
            _ => return None,
        }
        let inst = module.definition(ty?)?;
        Some(match (inst.op()?, ImageType::of(module, ty?).map(|image| (image.dim, image.sampled))) {
            (_, Some((Dim::DimBuffer, true))) => Self::UniformTexelBuffer,
            (_, Some((Dim::DimBuffer, false))) => Self::StorageTexelBuffer,
            (_, Some((Dim::DimSubpassData, _))) => Self::InputAttachment,
            (Op::TypeSampledImage, _) => Self::CombinedImageSampler,
            (_, Some((_, true))) => Self::SampledImage,
            (_, Some((_, false))) => Self::StorageImage,
            (Op::TypeSampler, _) => Self::Sampler,
            (Op::TypeAccelerationStructureKHR, _) => Self::AccelerationStructure,
            (Op::TypeTensorARM, _) => Self::Tensor,
            (Op::TypeBufferEXT, _) => return Self::of(context, StorageClass::from_u32(inst.word(2))?, None),
            _ => return None,
        })
    }
}

impl Image {
    fn of(context: &Context<'_>, ty: Id) -> Option<Self> {
        let image = ImageType::of(context.module, ty)?;
        Some(Self {
            dimension: match image.dim {
                Dim::Dim1D => Dimension::One,
                Dim::Dim2D => Dimension::Two,
                Dim::Dim3D => Dimension::Three,
                Dim::DimCube => Dimension::Cube,
                Dim::DimRect => Dimension::Rect,
                Dim::DimBuffer => Dimension::Buffer,
                Dim::DimSubpassData => Dimension::SubpassData,
                Dim::DimTileImageDataEXT => Dimension::TileImageData,
            },
            arrayed: image.arrayed,
            multisampled: image.multisampled,
            format: image.format.filter(|&format| format != ImageFormat::Unknown),
            sampled_type: Scalar::of(context, image.component),
        })
    }
}

impl Resource {
    fn of(
        context: &Context<'_>,
        blocks: &[Block],
        origin: Origin,
        class: StorageClass,
        ty: Option<Id>,
    ) -> Option<Self> {
        let (module, id) = (context.module, origin.id);
        let one = ty.map(|ty| module.innermost(ty));
        let descriptor_type = DescriptorType::of(context, class, one)?;
        let block = one.filter(|&one| matches!(module.ty(one), Type::Struct { .. }));
        let last = block.and_then(|block| module.members(block).last());
        let tail = last.filter(|&&last| matches!(module.ty(last), Type::RuntimeArray { .. }));
        let heap = Heap::of(context, id);
        Some(Self {
            set: module.decoration(id, Decoration::DescriptorSet),
            binding: module.decoration(id, Decoration::Binding),
            heap,
            descriptor_type,
            count: ty.map_or(Some(1), |ty| context.count(ty)).filter(|_| heap.is_none()),
            runtime_array: heap.is_some() || ty.is_some_and(|ty| matches!(module.ty(ty), Type::RuntimeArray { .. })),
            name: context.variable_name(id),
            type_name: one.map_or("void".into(), |one| context.type_name(one)),
            id: id.0,
            used: false,
            access: Access::default(),
            block: block.map(|block| block.0),
            size: block.and_then(|block| Block::find(context, blocks, block)?.size),
            stride: tail.and_then(|&tail| Layout::of(tail).element(module, &context.constants)?.bytes),
            image: one.and_then(|one| Image::of(context, one)),
            input_attachment_index: module.decoration(id, Decoration::InputAttachmentIndex),
            tensor: one.and_then(|one| Tensor::of(context, one)),
            origin,
        })
    }

    /// What is done with it, if it is used at all. `all` are the module's resources.
    pub(super) fn access_in(&self, usage: &Usage, all: &[Self]) -> Option<Access> {
        let effects = usage.effects.get(&self.origin);
        if effects.is_none() && (self.heap.is_some() || !usage.variables.contains(&self.origin.id)) {
            return None;
        }
        let Effects { read, written, atomic, image_uses, samplers } = effects.cloned().unwrap_or_default();
        let position = |sampler| all.iter().position(|resource| resource.origin == sampler);
        let mut samplers: Vec<_> = samplers.into_iter().filter_map(position).collect();
        samplers.sort_unstable();
        Some(Access { read, written, atomic, image_uses, samplers })
    }
}

impl Heap {
    pub(super) fn of(context: &Context<'_>, variable: Id) -> Option<Self> {
        match BuiltIn::from_u32(context.module.decoration(variable, Decoration::BuiltIn)?)? {
            BuiltIn::ResourceHeapEXT => Some(Self::Resource),
            BuiltIn::SamplerHeapEXT => Some(Self::Sampler),
            _ => None,
        }
    }
}

/// `usage` is that of the whole module.
pub(super) fn all(context: &Context<'_>, blocks: &[Block], usage: &Usage) -> Vec<Resource> {
    let declared = context.variables.iter().filter_map(|&Variable { id, class, ty }| {
        Resource::of(context, blocks, Origin::new(id, View::Whole), class, ty)
            .filter(|resource| resource.heap.is_none())
    });
    let from_heaps = usage.effects.keys().filter_map(|&origin| match origin.view {
        View::Descriptor(class, ty) => Resource::of(context, blocks, origin, class, ty),
        _ => None,
    });
    let mut resources = Vec::with_capacity(context.variables.len());
    resources.extend(declared.chain(from_heaps));
    resources.sort_by_key(|resource| (resource.heap.map(|_| resource.origin), resource.set, resource.binding));
    for at in 0..resources.len() {
        if let Some(access) = resources[at].access_in(usage, &resources) {
            (resources[at].used, resources[at].access) = (true, access);
        }
    }
    resources
}
