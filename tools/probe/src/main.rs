//! Tells `tools/env`, by its exit status, what the machine's Vulkan offers.
//!
//! - `device`: is the first device, which the example and the tests use, able to run checks in every stage?
//! - `validation`: is the Khronos validation layer installed?

use std::process::ExitCode;

use ash::{Entry, vk};

fn main() -> ExitCode {
    let question = match std::env::args().nth(1).as_deref() {
        Some("device") => has_capable_device,
        Some("validation") => has_validation,
        _ => {
            eprintln!("usage: shadersan-probe device|validation");
            return ExitCode::from(2);
        }
    };
    // SAFETY: this is the system's Vulkan loader.
    let answer = unsafe { Entry::load() }.is_ok_and(|entry| question(&entry).unwrap_or(false));
    if answer { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn has_validation(entry: &Entry) -> Result<bool, vk::Result> {
    // SAFETY: the call has no arguments.
    let layers = unsafe { entry.enumerate_instance_layer_properties() }?;
    Ok(layers.iter().any(|layer| layer.layer_name_as_c_str() == Ok(c"VK_LAYER_KHRONOS_validation")))
}

fn has_capable_device(entry: &Entry) -> Result<bool, vk::Result> {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
    // SAFETY: each handle comes from this instance, which is destroyed last.
    unsafe {
        let instance =
            entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
        let is_capable = |&device: &vk::PhysicalDevice| {
            if instance.get_physical_device_properties(device).api_version < vk::API_VERSION_1_2 {
                return false;
            }
            let mut newer = vk::PhysicalDeviceVulkan12Features::default();
            let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut newer);
            instance.get_physical_device_features2(device, &mut all);
            let stores = all.features.vertex_pipeline_stores_and_atomics & all.features.fragment_stores_and_atomics;
            stores & newer.buffer_device_address == vk::TRUE
        };
        let answer = instance.enumerate_physical_devices().map(|devices| devices.first().is_some_and(is_capable));
        instance.destroy_instance(None);
        answer
    }
}
