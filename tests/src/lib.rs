//! What shadersan's own device tests add to the host of `shadersan-test`.
//!
//! ```no_run
//! use shadersan_tests::{Gpu, Shader, check};
//!
//! check(|| {
//!     let gpu = Gpu::new();
//!     let data = gpu.buffer(&[0_u32; 4]);
//!     gpu.compute(&Shader::file("buffer-bounds/store.comp"), &[data.storage()], [1, 1, 1]);
//!     assert_eq!(data.read::<u32>(), [1, 2, 3, 4]);
//! });
//! ```
//!
//! [`check`] and [`Run`] execute a closure in a child process under `shadersan run`, with the Khronos validation layer
//! beneath. A [`Shader`] says on its own lines what must be found. A run whose [`Needs`] the device
//! cannot meet is skipped.

mod expectation;
mod report;
mod run;
mod shader;
mod swapchain;

pub use report::Report;
pub use run::{Run, check, is_fixed, is_further_process, pick, run_further_process, shadersan, skip};
pub use shader::Shader;
pub use shadersan_test::host::{
    Binding, Buffer, Commands, Gpu, Image, Needs, Owned, Program, Scene, Set, Shape, Stages, Target, ash, vk,
};
pub use swapchain::Swapchain;

/// The state of a graphics pipeline made of these tests' shaders.
pub type Graphics<'a> = shadersan_test::host::Graphics<'a, Shader>;

/// The needs of a plain device that comes through `shadersan::wrap`.
pub fn wrapped() -> Needs {
    // SAFETY: this is the system's Vulkan loader.
    let entry = unsafe { ash::Entry::load() }.unwrap_or_else(|_| skip("there is no Vulkan loader"));
    Needs::vulkan(2).entry(shadersan::wrap(entry))
}

/// A device with cooperative matrices.
pub fn matrix_device() -> Gpu {
    Needs::vulkan(3)
        .extension(vk::KHR_COOPERATIVE_MATRIX_NAME)
        .features(vk::PhysicalDeviceCooperativeMatrixFeaturesKHR::default().cooperative_matrix(true))
        .features(vk::PhysicalDeviceVulkan12Features::default().vulkan_memory_model(true))
        .features(vk::PhysicalDeviceVulkan13Features::default().maintenance4(true))
        .gpu()
}
