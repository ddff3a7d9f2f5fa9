//! Resources: what descriptors hold.

use std::fmt;

use serde::Serialize;
use shadersan_analysis::ImageType;
use shadersan_spirv::spirv::{Decoration, Dim, ImageFormat, Op, StorageClass};
use shadersan_spirv::{Id, Layout, Type};

use super::{Scalar, Usage};
use crate::context::{Context, Variable};

/// A variable that descriptors fill.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Resource {
    /// Its descriptor set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<u32>,
    /// Its binding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding: Option<u32>,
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
    pub(crate) fn of(context: &Context<'_>, class: StorageClass, ty: Option<Id>) -> Option<Self> {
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

/// The bytes of a block before its run-time array or in all, and that array's stride.
pub(super) fn block_size(context: &Context<'_>, block: Id) -> (Option<u32>, Option<u32>) {
    let (Context { module, constants, .. }, layout) = (context, Layout::of(block));
    let last =
        context.members(block).len().checked_sub(1).and_then(|last| layout.member(module, constants, last as u32));
    match last {
        Some(last) if matches!(module.ty(last.inner.ty), Type::RuntimeArray { .. }) => {
            (last.bytes, last.inner.element(module, constants).and_then(|element| element.bytes))
        }
        _ => (layout.extent(module, constants), None),
    }
}

pub(super) fn all(context: &Context<'_>, usages: &[Usage]) -> Vec<Resource> {
    let module = context.module;
    let describe = |&Variable { id, class, ty }: &Variable| {
        let one = ty.map(|ty| context.innermost(ty));
        let descriptor_type = DescriptorType::of(context, class, one)?;
        let (size, stride) = one.map_or((None, None), |one| block_size(context, one));
        Some(Resource {
            set: module.decoration(id, Decoration::DescriptorSet),
            binding: module.decoration(id, Decoration::Binding),
            descriptor_type,
            count: ty.map_or(Some(1), |ty| context.count(ty)),
            runtime_array: ty.is_some_and(|ty| matches!(module.ty(ty), Type::RuntimeArray { .. })),
            name: context.variable_name(id),
            type_name: one.map_or("void".into(), |one| context.type_name(one)),
            id: id.0,
            used: usages.iter().any(|usage| usage.variables.contains(&id)),
            size,
            stride,
            image: one.and_then(|one| Image::of(context, one)),
            input_attachment_index: module.decoration(id, Decoration::InputAttachmentIndex),
        })
    };
    let mut resources: Vec<_> = context.variables.iter().filter_map(describe).collect();
    resources.sort_by_key(|resource| (resource.set, resource.binding));
    resources
}
