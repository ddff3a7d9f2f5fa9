//! Swapchains. Only the sizes of their images are remembered.

use ash::vk;
use parking_lot::Mutex;

use super::Callbacks;
use crate::chain::array;
use crate::checker::Checker;
use crate::extent::ImageSize;

struct Swapchain {
    handle: vk::SwapchainKHR,
    size: ImageSize,
    images: Vec<vk::Image>,
}

/// The few swapchains of a device.
#[derive(Default)]
pub(crate) struct Swapchains(Mutex<Vec<Swapchain>>);

impl Swapchains {
    fn add(&self, infos: &[vk::SwapchainCreateInfoKHR<'_>], handles: &[vk::SwapchainKHR]) {
        let swapchain = |(info, &handle)| Swapchain { handle, size: ImageSize::of_swapchain(info), images: Vec::new() };
        self.0.lock().extend(infos.iter().zip(handles).map(swapchain));
    }

    /// The newest comes first, since a driver may use a retired one's handles again.
    pub(super) fn size_of(&self, image: vk::Image) -> Option<ImageSize> {
        self.0.lock().iter().rfind(|swapchain| swapchain.images.contains(&image)).map(|swapchain| swapchain.size)
    }
}

impl Checker {
    pub(super) unsafe fn create_swapchain(
        &self,
        next: vk::PFN_vkCreateSwapchainKHR,
        device: vk::Device,
        info: *const vk::SwapchainCreateInfoKHR<'_>,
        callbacks: Callbacks<'_>,
        out: *mut vk::SwapchainKHR,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            let result = next(device, info, callbacks, out);
            if result == vk::Result::SUCCESS {
                self.swapchains.add(&[*info], &[*out]);
            }
            result
        }
    }

    pub(super) unsafe fn create_shared_swapchains(
        &self,
        next: vk::PFN_vkCreateSharedSwapchainsKHR,
        device: vk::Device,
        count: u32,
        infos: *const vk::SwapchainCreateInfoKHR<'_>,
        callbacks: Callbacks<'_>,
        out: *mut vk::SwapchainKHR,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            let result = next(device, count, infos, callbacks, out);
            if result == vk::Result::SUCCESS {
                self.swapchains.add(array(infos, count), array(out, count));
            }
            result
        }
    }

    pub(super) unsafe fn get_swapchain_images(
        &self,
        next: vk::PFN_vkGetSwapchainImagesKHR,
        device: vk::Device,
        handle: vk::SwapchainKHR,
        count: *mut u32,
        out: *mut vk::Image,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        let result = unsafe { next(device, handle, count, out) };
        if matches!(result, vk::Result::SUCCESS | vk::Result::INCOMPLETE)
            && let Some(swapchain) = self.swapchains.0.lock().iter_mut().find(|it| it.handle == handle)
        {
            // SAFETY: the driver has written that many, unless it was asked only for the count.
            let images = unsafe { array(out, *count) };
            swapchain.images.extend(images.iter().skip(swapchain.images.len()));
        }
        result
    }

    pub(super) unsafe fn destroy_swapchain(
        &self,
        next: vk::PFN_vkDestroySwapchainKHR,
        device: vk::Device,
        handle: vk::SwapchainKHR,
        callbacks: Callbacks<'_>,
    ) {
        self.swapchains.0.lock().retain(|swapchain| swapchain.handle != handle);
        // SAFETY: the program's arguments.
        unsafe { next(device, handle, callbacks) }
    }
}
