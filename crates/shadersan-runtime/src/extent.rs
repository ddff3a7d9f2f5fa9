//! How many texels an image view has across and down, which its descriptors tell shaders.

use ash::vk;

use crate::generated::formats::DIVISORS;

/// What the extents of an image's views follow from.
#[derive(Clone, Copy)]
pub(crate) struct ImageSize {
    texels: [u32; 2],
    format: vk::Format,
    /// Its levels are rounded up, and have at least two texels.
    is_corner_sampled: bool,
}

fn divisors(format: vk::Format) -> Option<[u32; 2]> {
    DIVISORS.binary_search_by_key(&format.as_raw(), |&(known, _)| known).ok().map(|at| DIVISORS[at].1)
}

impl ImageSize {
    pub(crate) fn of_image(info: &vk::ImageCreateInfo<'_>) -> Self {
        let is_corner_sampled = info.flags.contains(vk::ImageCreateFlags::CORNER_SAMPLED_NV);
        Self { texels: [info.extent.width, info.extent.height], format: info.format, is_corner_sampled }
    }

    pub(crate) fn of_swapchain(info: &vk::SwapchainCreateInfoKHR<'_>) -> Self {
        let vk::Extent2D { width, height } = info.image_extent;
        Self { texels: [width, height], format: info.image_format, is_corner_sampled: false }
    }

    /// The [`shadersan_abi::extent`] of a view.
    pub(crate) fn of_view(self, view: &vk::ImageViewCreateInfo<'_>) -> u32 {
        let vk::ImageSubresourceRange { aspect_mask, base_mip_level, .. } = view.subresource_range;
        // A view that is divided shows a chroma plane, or each compressed block as one texel.
        let is_divided = aspect_mask != vk::ImageAspectFlags::PLANE_0 && divisors(view.format).is_none();
        let divisors = divisors(self.format).filter(|_| is_divided).unwrap_or([1; 2]);
        let scale = 1 << base_mip_level.min(u32::BITS - 1);
        let [width, height] = [0, 1].map(|axis| {
            let texels = self.texels[axis];
            let level = if self.is_corner_sampled { texels.div_ceil(scale).max(2) } else { (texels / scale).max(1) };
            level.div_ceil(divisors[axis])
        });
        shadersan_abi::extent(width, height)
    }
}

#[cfg(test)]
mod tests {
    use shadersan_abi::extent;
    use vk::{Format, ImageAspectFlags as Aspect};

    use super::*;

    #[test]
    fn a_view_has_the_texels_of_its_level_its_plane_or_its_blocks() {
        let (planar, compressed) = (Format::G8_B8R8_2PLANE_422_UNORM, Format::ASTC_8X5_UNORM_BLOCK);
        for (format, (view_format, aspect, level), expected) in [
            (Format::R8_UNORM, (Format::R8_UINT, Aspect::COLOR, 2), extent(25, 5)),
            (Format::R8_UNORM, (Format::R8_UNORM, Aspect::COLOR, 6), extent(1, 1)),
            (planar, (planar, Aspect::COLOR, 0), extent(100, 22)),
            (planar, (Format::R8_UNORM, Aspect::PLANE_0, 0), extent(100, 22)),
            (planar, (Format::R8G8_UNORM, Aspect::PLANE_1, 0), extent(50, 22)),
            (compressed, (Format::ASTC_8X5_SRGB_BLOCK, Aspect::COLOR, 1), extent(50, 11)),
            (compressed, (Format::R32G32B32A32_UINT, Aspect::COLOR, 1), extent(7, 3)),
        ] {
            let range = vk::ImageSubresourceRange::default().aspect_mask(aspect).base_mip_level(level);
            let view = vk::ImageViewCreateInfo::default().format(view_format).subresource_range(range);
            let size = ImageSize { texels: [100, 22], format, is_corner_sampled: false };
            assert_eq!(size.of_view(&view), expected, "{view_format:?} of {format:?}");
        }
    }
}
