//! A swapchain with no window.

use shadersan_test::host::ash::{ext, khr};
use shadersan_test::host::{Gpu, Needs, Owned, Shape, vk};

/// A swapchain on a headless surface.
pub struct Swapchain<'g> {
    /// Its images.
    pub images: Vec<vk::Image>,
    handle: Owned<'g, vk::SwapchainKHR>,
    functions: khr::swapchain::Device,
    shape: Shape,
    gpu: &'g Gpu,
}

#[allow(clippy::undocumented_unsafe_blocks, reason = "they are Vulkan calls, which the validation layer checks")]
impl<'g> Swapchain<'g> {
    /// Adds the extensions that it needs.
    pub fn needs(needs: Needs) -> Needs {
        let needs = needs.instance_extension(khr::surface::NAME).instance_extension(ext::headless_surface::NAME);
        needs.extension(khr::swapchain::NAME)
    }

    /// Its images have this size and usage, and four channels of 8 bits.
    pub fn new(gpu: &'g Gpu, [width, height]: [u32; 2], usage: vk::ImageUsageFlags) -> Self {
        let shape = Shape { format: vk::Format::B8G8R8A8_UNORM, ..Shape::flat(width, height) };
        let surfaces = khr::surface::Instance::new(&gpu.entry, &gpu.instance);
        let headless = ext::headless_surface::Instance::new(&gpu.entry, &gpu.instance);
        let surface = unsafe { headless.create_headless_surface(&Default::default(), None) }.unwrap();
        let abilities = unsafe { surfaces.get_physical_device_surface_capabilities(gpu.physical, surface) }.unwrap();
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .min_image_count(abilities.min_image_count)
            .image_format(shape.format)
            .image_extent(vk::Extent2D { width, height })
            .image_array_layers(1)
            .image_usage(usage)
            .pre_transform(abilities.current_transform)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
            .present_mode(vk::PresentModeKHR::FIFO);
        let functions = khr::swapchain::Device::new(&gpu.instance, gpu);
        let (handle, owner) = (unsafe { functions.create_swapchain(&info, None) }.unwrap(), functions.clone());
        let images = unsafe { functions.get_swapchain_images(handle) }.unwrap();
        let handle = Owned::new(handle, move |handle| unsafe {
            owner.destroy_swapchain(handle, None);
            surfaces.destroy_surface(surface, None);
        });
        Self { images, handle, functions, shape, gpu }
    }

    /// The number of the next image.
    pub fn acquire(&self, semaphore: vk::Semaphore, fence: vk::Fence) -> u32 {
        unsafe { self.functions.acquire_next_image(*self.handle, u64::MAX, semaphore, fence) }.unwrap().0
    }

    /// A view of an image.
    pub fn view(&self, image: u32) -> Owned<'g, vk::ImageView> {
        let info = vk::ImageViewCreateInfo::default().image(self.images[image as usize]).view_type(self.shape.view);
        let info = info.format(self.shape.format).subresource_range(self.shape.whole());
        let view = unsafe { self.gpu.create_image_view(&info, None) }.unwrap();
        self.gpu.own(view, shadersan_test::host::ash::Device::destroy_image_view)
    }

    /// Records a change of an image's layout, which loses its contents.
    pub fn transition(&self, commands: vk::CommandBuffer, image: u32, layout: vk::ImageLayout) {
        let barrier = vk::ImageMemoryBarrier::default().image(self.images[image as usize]).new_layout(layout);
        let (barriers, all) = ([barrier.subresource_range(self.shape.whole())], vk::PipelineStageFlags::ALL_COMMANDS);
        unsafe { self.gpu.cmd_pipeline_barrier(commands, all, all, Default::default(), &[], &[], &barriers) };
    }

    /// Presents an image once a semaphore is signalled.
    pub fn present(&self, image: u32, after: vk::Semaphore) {
        let (after, handles, images) = ([after], [*self.handle], [image]);
        let info = vk::PresentInfoKHR::default().wait_semaphores(&after).swapchains(&handles).image_indices(&images);
        unsafe { self.functions.queue_present(*self.gpu.queue(), &info) }.unwrap();
    }
}
