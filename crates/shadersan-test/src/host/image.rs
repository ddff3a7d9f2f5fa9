//! Images and samplers. Every image stays in the general layout.

use ash::vk;
use bytemuck::Pod;

use super::{Binding, Gpu, Owned};

/// The shape of an image: `Shape { mips: 3, ..Shape::flat(4, 4) }`.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The type of its view, from which its own type follows.
    pub view: vk::ImageViewType,
    /// The format of its texels.
    pub format: vk::Format,
    /// The width, height and depth of level 0.
    pub size: [u32; 3],
    /// The number of mip levels.
    pub mips: u32,
    /// The number of layers, with six for each cube.
    pub layers: u32,
    /// The number of samples.
    pub samples: u32,
    /// What it is used for, besides transfers.
    pub usage: vk::ImageUsageFlags,
}

impl Shape {
    /// A plain 2D image of `R32_UINT`, for sampling and storage.
    pub fn flat(width: u32, height: u32) -> Self {
        Self {
            view: vk::ImageViewType::TYPE_2D,
            format: vk::Format::R32_UINT,
            size: [width, height, 1],
            mips: 1,
            layers: 1,
            samples: 1,
            usage: vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::STORAGE,
        }
    }

    /// The texels of one level, in all layers.
    pub fn texels(&self, mip: u32) -> usize {
        let vk::Extent3D { width, height, depth } = self.extent(mip);
        [width, height, depth, self.layers].into_iter().fold(1, |all, each| all.saturating_mul(each as usize))
    }

    /// The same shape with some usage, which a view needs.
    pub(crate) fn viewable(self) -> Self {
        if self.usage.is_empty() { Self { usage: vk::ImageUsageFlags::SAMPLED, ..self } } else { self }
    }

    /// The type and the flags of an image that allows its view.
    fn kind(&self) -> (vk::ImageType, vk::ImageCreateFlags) {
        use vk::{ImageCreateFlags as Flags, ImageType as Type, ImageViewType as View};
        match self.view {
            View::TYPE_1D | View::TYPE_1D_ARRAY => (Type::TYPE_1D, Flags::empty()),
            View::TYPE_3D => (Type::TYPE_3D, Flags::empty()),
            View::CUBE | View::CUBE_ARRAY => (Type::TYPE_2D, Flags::CUBE_COMPATIBLE),
            _ => (Type::TYPE_2D, Flags::empty()),
        }
    }

    fn extent(&self, mip: u32) -> vk::Extent3D {
        let [width, height, depth] = self.size.map(|size| (size >> mip).max(1));
        vk::Extent3D { width, height, depth }
    }

    /// All its levels and layers.
    pub fn whole(&self) -> vk::ImageSubresourceRange {
        let is_depth = self.usage.contains(vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT);
        let aspect = if is_depth { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(self.mips).layer_count(self.layers)
    }
}

/// An image with a view of the whole.
pub struct Image<'g> {
    /// The view.
    pub view: Owned<'g, vk::ImageView>,
    /// The image.
    pub handle: Owned<'g, vk::Image>,
    /// Its memory.
    pub memory: Owned<'g, vk::DeviceMemory>,
    /// Its shape.
    pub shape: Shape,
    gpu: &'g Gpu,
}

const TRANSFERS: vk::ImageUsageFlags = vk::ImageUsageFlags::from_raw(
    vk::ImageUsageFlags::TRANSFER_SRC.as_raw() | vk::ImageUsageFlags::TRANSFER_DST.as_raw(),
);

impl Gpu {
    /// What the device can do with a format.
    pub(crate) fn format_features(&self, format: vk::Format) -> vk::FormatProperties {
        unsafe { self.instance.get_physical_device_format_properties(self.physical, format) }
    }

    /// Whether the device can make such an image.
    pub fn offers(&self, shape: &Shape) -> bool {
        let ((ty, flags), usage) = (shape.kind(), shape.viewable().usage | TRANSFERS);
        let (physical, tiling) = (self.physical, vk::ImageTiling::OPTIMAL);
        unsafe {
            self.instance.get_physical_device_image_format_properties(physical, shape.format, ty, tiling, usage, flags)
        }
        .is_ok_and(|most| {
            let vk::Extent3D { width, height, depth } = most.max_extent;
            let asked = shape.size.into_iter().chain([shape.mips, shape.layers]);
            asked.zip([width, height, depth, most.max_mip_levels, most.max_array_layers]).all(|(it, most)| it <= most)
                && most.sample_counts.contains(vk::SampleCountFlags::from_raw(shape.samples))
        })
    }

    /// An image whose contents are not yet defined.
    pub fn image(&self, shape: Shape) -> Image<'_> {
        let (ty, flags) = shape.kind();
        let info = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(ty)
            .format(shape.format)
            .extent(shape.extent(0))
            .mip_levels(shape.mips)
            .array_layers(shape.layers)
            .samples(vk::SampleCountFlags::from_raw(shape.samples))
            .usage(shape.usage | TRANSFERS);
        let handle =
            self.own(unsafe { self.create_image(&info, None) }.expect("vkCreateImage"), ash::Device::destroy_image);
        let memory = self.allocate(unsafe { self.get_image_memory_requirements(*handle) }, Default::default(), false);
        unsafe { self.bind_image_memory(*handle, *memory, 0) }.expect("vkBindImageMemory");
        self.execute(|commands| {
            let barrier = vk::ImageMemoryBarrier::default().image(*handle).subresource_range(shape.whole());
            let (barrier, all) = (barrier.new_layout(vk::ImageLayout::GENERAL), vk::PipelineStageFlags::ALL_COMMANDS);
            unsafe { self.cmd_pipeline_barrier(commands, all, all, Default::default(), &[], &[], &[barrier]) };
        });
        Image { view: self.view(*handle, shape, shape.view, shape.whole()), handle, memory, shape, gpu: self }
    }

    /// A sampler that takes the nearest texel of any level.
    pub fn sampler(&self) -> Owned<'_, vk::Sampler> {
        self.sampler_from(&vk::SamplerCreateInfo::default().max_lod(vk::LOD_CLAMP_NONE))
    }

    /// Any sampler.
    pub fn sampler_from(&self, info: &vk::SamplerCreateInfo<'_>) -> Owned<'_, vk::Sampler> {
        self.own(unsafe { self.create_sampler(info, None) }.expect("vkCreateSampler"), ash::Device::destroy_sampler)
    }

    fn view(
        &self,
        image: vk::Image,
        shape: Shape,
        ty: vk::ImageViewType,
        part: vk::ImageSubresourceRange,
    ) -> Owned<'_, vk::ImageView> {
        let info = vk::ImageViewCreateInfo::default().image(image).view_type(ty).format(shape.format);
        let view = unsafe { self.create_image_view(&info.subresource_range(part), None) }.expect("vkCreateImageView");
        self.own(view, ash::Device::destroy_image_view)
    }
}

impl<'g> Image<'g> {
    /// A view of some levels and layers, for [`Binding::image`].
    pub fn part(&self, ty: vk::ImageViewType, part: vk::ImageSubresourceRange) -> Owned<'g, vk::ImageView> {
        self.gpu.view(*self.handle, self.shape, ty, part)
    }

    /// Sets every channel of every texel to these bits, which for a format that is not integer are an `f32`'s.
    #[must_use]
    pub fn filled(self, bits: u32) -> Self {
        let (color, layout) = (vk::ClearColorValue { uint32: [bits; 4] }, vk::ImageLayout::GENERAL);
        self.gpu.execute(|it| unsafe {
            self.gpu.cmd_clear_color_image(it, *self.handle, layout, &color, &[self.shape.whole()])
        });
        self
    }

    /// Overwrites all layers of one level.
    pub fn write<T: Pod>(&self, mip: u32, texels: &[T]) {
        let (buffer, layout) = (self.gpu.buffer(texels), vk::ImageLayout::GENERAL);
        self.gpu.execute(|commands| unsafe {
            self.gpu.cmd_copy_buffer_to_image(commands, *buffer.handle, *self.handle, layout, &[self.level(mip)]);
        });
    }

    /// All layers of one level. A `T` is one texel.
    pub fn read<T: Pod>(&self, mip: u32) -> Vec<T> {
        bytemuck::pod_collect_to_vec(&self.read_bytes(mip, size_of::<T>()))
    }

    pub(crate) fn read_bytes(&self, mip: u32, texel_bytes: usize) -> Vec<u8> {
        let buffer = self.gpu.buffer(&vec![0_u8; self.shape.texels(mip) * texel_bytes]);
        self.gpu.execute(|commands| unsafe {
            let layout = vk::ImageLayout::GENERAL;
            self.gpu.cmd_copy_image_to_buffer(commands, *self.handle, layout, *buffer.handle, &[self.level(mip)]);
        });
        buffer.read()
    }

    fn level(&self, mip: u32) -> vk::BufferImageCopy {
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(self.shape.whole().aspect_mask);
        let layers = layers.mip_level(mip).layer_count(self.shape.layers);
        vk::BufferImageCopy::default().image_subresource(layers).image_extent(self.shape.extent(mip))
    }

    /// As a storage image.
    pub fn storage(&self) -> Binding {
        Binding::image(vk::DescriptorType::STORAGE_IMAGE, *self.view, vk::Sampler::null())
    }

    /// As a sampled image, with no sampler.
    pub fn sampled(&self) -> Binding {
        self.storage().of_type(vk::DescriptorType::SAMPLED_IMAGE)
    }

    /// As a combined image and sampler.
    pub fn combined(&self, sampler: vk::Sampler) -> Binding {
        Binding::image(vk::DescriptorType::COMBINED_IMAGE_SAMPLER, *self.view, sampler)
    }
}
