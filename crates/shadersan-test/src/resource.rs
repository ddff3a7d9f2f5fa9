//! The buffers, images and samplers of a test, before they are on a device.

use ash::vk;
use bytemuck::Pod;

use crate::host::Shape;

/// The first contents of a buffer or an image, or some push constants. Slices, arrays and vectors convert to it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Data {
    pub(crate) bytes: Vec<u8>,
    /// Where addresses go, and whose.
    pub(crate) links: Vec<(usize, String)>,
}

impl Data {
    /// Adds the device address of the buffer `name` to the `u64` that starts at `byte`, once that address is known.
    pub fn address(mut self, byte: usize, name: &str) -> Self {
        self.links.push((byte, name.to_owned()));
        self
    }
}

impl<T: Pod> From<&[T]> for Data {
    fn from(values: &[T]) -> Self {
        Self { bytes: bytemuck::cast_slice(values).to_vec(), links: Vec::new() }
    }
}

impl<T: Pod, const N: usize> From<&[T; N]> for Data {
    fn from(values: &[T; N]) -> Self {
        values.as_slice().into()
    }
}

impl<T: Pod> From<&Vec<T>> for Data {
    fn from(values: &Vec<T>) -> Self {
        values.as_slice().into()
    }
}

/// The format and size of an image. The shader's declaration says whether it is 1D, 2D, 3D, a cube or an array.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[must_use]
pub struct Image {
    pub(crate) format: vk::Format,
    pub(crate) size: [u32; 3],
    pub(crate) layers: u32,
    pub(crate) mips: u32,
}

impl Image {
    /// One layer and one level of this width and height. The format's channels must be alike and in RGBA order.
    pub fn new(format: vk::Format, [width, height]: [u32; 2]) -> Self {
        Self { format, size: [width, height, 1], layers: 1, mips: 1 }
    }

    /// The depth of a 3D image.
    pub fn depth(self, depth: u32) -> Self {
        Self { size: [self.size[0], self.size[1], depth], ..self }
    }

    /// The number of layers, with six for each cube.
    pub fn layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    /// The number of mip levels.
    pub fn mips(self, mips: u32) -> Self {
        Self { mips, ..self }
    }

    /// With no usage yet, and a view that suits its size.
    pub(crate) fn shape(self) -> Shape {
        let view = match (self.size[2], self.layers) {
            (1, 1) => vk::ImageViewType::TYPE_2D,
            (1, _) => vk::ImageViewType::TYPE_2D_ARRAY,
            _ => vk::ImageViewType::TYPE_3D,
        };
        let Self { format, size, layers, mips } = self;
        Shape { view, format, size, mips, layers, samples: 1, usage: vk::ImageUsageFlags::empty() }
    }

    /// The texels of all levels and layers.
    pub(crate) fn texels(self) -> Result<usize, String> {
        if self.size.contains(&0) || self.layers == 0 {
            return Err("an image needs at least one texel".to_owned());
        }
        let levels = self.size.into_iter().max().unwrap_or(1).ilog2() + 1;
        if !(1..=levels).contains(&self.mips) {
            return Err(format!("an image of this size has from 1 to {levels} mip levels"));
        }
        Ok((0..self.mips).map(|mip| self.shape().texels(mip)).fold(0, usize::saturating_add))
    }
}

/// How an image is sampled. The default takes the nearest texel, and clamps to the edge.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    /// For magnifying, for minifying and between levels.
    pub filter: vk::Filter,
    /// On all axes.
    pub address: vk::SamplerAddressMode,
}

impl Default for Sampler {
    fn default() -> Self {
        Self { filter: vk::Filter::NEAREST, address: vk::SamplerAddressMode::CLAMP_TO_EDGE }
    }
}

impl Sampler {
    pub(crate) fn info(self) -> vk::SamplerCreateInfo<'static> {
        let is_linear = self.filter == vk::Filter::LINEAR;
        vk::SamplerCreateInfo::default()
            .mag_filter(self.filter)
            .min_filter(self.filter)
            .mipmap_mode(if is_linear { vk::SamplerMipmapMode::LINEAR } else { vk::SamplerMipmapMode::NEAREST })
            .address_mode_u(self.address)
            .address_mode_v(self.address)
            .address_mode_w(self.address)
            .max_lod(vk::LOD_CLAMP_NONE)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Resource {
    pub form: Form,
    pub data: Data,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Form {
    /// With a format, it can be a texel buffer.
    Buffer(Option<vk::Format>),
    Image(Image),
}
