//! Buffers, images, views, samplers, acceleration structures and their memory. These are only remembered.

use std::sync::Arc;

use ash::vk::{self, Handle};
use shadersan_abi::state;

use super::Callbacks;
use crate::chain::{array, find};
use crate::checker::Checker;
use crate::extent::ImageSize;
use crate::report::{Finding, Found};
use crate::resource::{Resource, Traits};

const UNSEEN_IMAGE: &str = "an image was made where shadersan did not see it, so its extent is not checked";

pub(super) type Create<T, H> = unsafe extern "system" fn(vk::Device, *const T, Callbacks<'_>, *mut H) -> vk::Result;
type Bind<H> = unsafe extern "system" fn(vk::Device, H, vk::DeviceMemory, u64) -> vk::Result;

/// Traits that allow, of one group of state bits, only some.
fn restricted(traits: Traits, group: usize, bits: u32) -> Traits {
    Traits { state: traits.state & (bits | !state::GROUPS[group]), ..traits }
}

/// What a view of a format gives a shader. The names of formats say that, and we may not know one.
fn texels(format: vk::Format, aspects: vk::ImageAspectFlags) -> u32 {
    let name = format!("{format:?}");
    if aspects.contains(vk::ImageAspectFlags::DEPTH) {
        state::FLOATS
    } else if name.contains("UINT") || name.contains("SINT") {
        state::INTEGERS
    } else if ["NORM", "FLOAT", "SRGB", "SCALED"].iter().any(|part| name.contains(part)) {
        state::FLOATS
    } else {
        state::FLOATS | state::INTEGERS
    }
}

impl Checker {
    /// # Safety
    /// After success, `out` holds the handle.
    unsafe fn add<H: Handle + Copy>(
        &self,
        (result, out): (vk::Result, *mut H),
        traits: Traits,
        parent: Option<Arc<Resource>>,
    ) -> vk::Result {
        if result == vk::Result::SUCCESS
            // SAFETY: the caller's promise.
            && let Some(resource) = self.resources.add(unsafe { *out }, traits)
        {
            parent.inspect(|parent| parent.support(&resource));
        }
        result
    }

    pub(super) unsafe fn destroy_resource<H: Handle + Copy>(
        &self,
        next: unsafe extern "system" fn(vk::Device, H, Callbacks<'_>),
        device: vk::Device,
        handle: H,
        callbacks: Callbacks<'_>,
    ) {
        self.resources.destroy(handle, |resource| self.addresses.remove(self, resource));
        // SAFETY: the program's arguments.
        unsafe { next(device, handle, callbacks) }
    }

    /// For a resource of which nothing matters but its life.
    pub(super) unsafe fn create_resource<T, H: Handle + Copy>(
        &self,
        next: Create<T, H>,
        device: vk::Device,
        info: *const T,
        callbacks: Callbacks<'_>,
        out: *mut H,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe { self.add((next(device, info, callbacks, out), out), Traits::default(), None) }
    }

    pub(super) unsafe fn create_buffer(
        &self,
        next: vk::PFN_vkCreateBuffer,
        device: vk::Device,
        info: *const vk::BufferCreateInfo<'_>,
        callbacks: Callbacks<'_>,
        out: *mut vk::Buffer,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            let info = &*info;
            let usage = find::<vk::BufferUsageFlags2CreateInfoKHR>(info.p_next);
            let usage = usage.map_or(info.usage, |it| vk::BufferUsageFlags::from_raw(it.usage.as_raw() as u32));
            let has_address = usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS);
            let is_written_by_device =
                usage.intersects(vk::BufferUsageFlags::TRANSFER_DST | vk::BufferUsageFlags::STORAGE_BUFFER);
            let traits = Traits { size: info.size, has_address, is_written_by_device, ..Traits::default() };
            let result = self.add((next(device, info, callbacks, out), out), traits, None);
            // A sparse buffer has its address at once, and all of it may be accessed.
            if result == vk::Result::SUCCESS && info.flags.contains(vk::BufferCreateFlags::SPARSE_BINDING) {
                self.bound(*out, vk::DeviceMemory::null(), 0);
            }
            result
        }
    }

    pub(super) unsafe fn create_image(
        &self,
        next: vk::PFN_vkCreateImage,
        device: vk::Device,
        info: *const vk::ImageCreateInfo<'_>,
        callbacks: Callbacks<'_>,
        out: *mut vk::Image,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            let is_single = (*info).samples == vk::SampleCountFlags::TYPE_1;
            let traits = Traits { image: Some(ImageSize::of_image(&*info)), ..Traits::default() };
            let traits = restricted(traits, 3, if is_single { state::ONE_SAMPLE } else { state::MULTISAMPLED });
            self.add((next(device, info, callbacks, out), out), traits, None)
        }
    }

    pub(super) unsafe fn create_image_view(
        &self,
        next: vk::PFN_vkCreateImageView,
        device: vk::Device,
        info: *const vk::ImageViewCreateInfo<'_>,
        callbacks: Callbacks<'_>,
        out: *mut vk::ImageView,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            let (info, image) = (&*info, self.resources.get((*info).image));
            let mut traits = image.as_ref().map(|image| image.traits).unwrap_or_default();
            match traits.image.or_else(|| self.swapchains.size_of(info.image)) {
                Some(size) => traits.extent = size.of_view(info),
                None => self.report(|found| *found = Found::of(Finding::notice(UNSEEN_IMAGE.to_owned()))),
            }
            // The view types are in Vulkan's order.
            let traits = restricted(traits, 1, state::VIEW_1D << (info.view_type.as_raw() & 7));
            let traits = restricted(traits, 2, texels(info.format, info.subresource_range.aspect_mask));
            self.add((next(device, info, callbacks, out), out), traits, image)
        }
    }

    pub(super) unsafe fn create_buffer_view(
        &self,
        next: vk::PFN_vkCreateBufferView,
        device: vk::Device,
        info: *const vk::BufferViewCreateInfo<'_>,
        callbacks: Callbacks<'_>,
        out: *mut vk::BufferView,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            let traits = restricted(Traits::default(), 2, texels((*info).format, vk::ImageAspectFlags::COLOR));
            self.add((next(device, info, callbacks, out), out), traits, self.resources.get((*info).buffer))
        }
    }

    pub(super) unsafe fn create_structure(
        &self,
        next: vk::PFN_vkCreateAccelerationStructureKHR,
        device: vk::Device,
        info: *const vk::AccelerationStructureCreateInfoKHR<'_>,
        callbacks: Callbacks<'_>,
        out: *mut vk::AccelerationStructureKHR,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            self.add((next(device, info, callbacks, out), out), Traits::default(), self.resources.get((*info).buffer))
        }
    }

    fn bound(&self, handle: impl Handle, memory: vk::DeviceMemory, offset: u64) {
        let Some(resource) = self.resources.get(handle) else { return };
        self.resources.get(memory).inspect(|memory| memory.support(&resource));
        if resource.traits.has_address {
            // SAFETY: the buffer has that usage, and is bound or sparse.
            let address = unsafe { self.memory.address_of(vk::Buffer::from_raw(resource.handle)) };
            self.addresses.insert(self, resource, address, (memory, offset));
        }
    }

    pub(super) unsafe fn bind_memory<H: Handle + Copy>(
        &self,
        next: Bind<H>,
        device: vk::Device,
        handle: H,
        memory: vk::DeviceMemory,
        offset: u64,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        let result = unsafe { next(device, handle, memory, offset) };
        if result == vk::Result::SUCCESS {
            self.bound(handle, memory, offset);
        }
        result
    }

    pub(super) unsafe fn bind_buffers(
        &self,
        next: vk::PFN_vkBindBufferMemory2,
        device: vk::Device,
        count: u32,
        infos: *const vk::BindBufferMemoryInfo<'_>,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            let result = next(device, count, infos);
            for info in array(infos, count) {
                let own = find::<vk::BindMemoryStatusKHR>(info.p_next).map_or(result, |status| *status.p_result);
                if own == vk::Result::SUCCESS {
                    self.bound(info.buffer, info.memory, info.memory_offset);
                }
            }
            result
        }
    }

    pub(super) unsafe fn bind_images(
        &self,
        next: vk::PFN_vkBindImageMemory2,
        device: vk::Device,
        count: u32,
        infos: *const vk::BindImageMemoryInfo<'_>,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        let (result, infos) = unsafe { (next(device, count, infos), array(infos, count)) };
        if result == vk::Result::SUCCESS {
            infos.iter().for_each(|info| self.bound(info.image, info.memory, info.memory_offset));
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_give_their_texels() {
        let (color, both) = (vk::ImageAspectFlags::COLOR, vk::Format::D24_UNORM_S8_UINT);
        assert_eq!(texels(vk::Format::R8G8B8A8_SRGB, color), state::FLOATS);
        assert_eq!(texels(vk::Format::A2B10G10R10_SINT_PACK32, color), state::INTEGERS);
        assert_eq!(texels(both, vk::ImageAspectFlags::DEPTH), state::FLOATS);
        assert_eq!(texels(both, vk::ImageAspectFlags::STENCIL), state::INTEGERS);
        assert_eq!(texels(vk::Format::from_raw(1_999_999_999), color), state::FLOATS | state::INTEGERS);
    }
}
