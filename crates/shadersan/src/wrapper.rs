//! The door for Rust programs: an `ash::Entry` that leads through the hooks.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

use ash::vk;
use shadersan_report::LAYER_NAME;
use shadersan_runtime::{door, proc_addr};

use crate::Finding;

pub(crate) const IS_ACTIVE: bool = cfg!(any(debug_assertions, feature = "always"));

/// The entry that was wrapped. Holding it keeps the loader's library loaded.
static ORIGINAL: OnceLock<ash::Entry> = OnceLock::new();

/// Checks the shaders of every device that is made through the entry that this returns. Nothing need be installed.
///
/// In a build without debug assertions it returns `entry` as it is and no checking code is linked, unless the `always`
/// feature is on. It does the same under `shadersan run`, whose layer then does the checking.
///
/// Every Vulkan call on such a device must come through this entry. Code that loads Vulkan for itself, as wgpu and C
/// libraries do, needs `shadersan run`.
///
/// # Panics
/// If an entry of another Vulkan library was wrapped before.
#[must_use]
#[inline]
pub fn wrap(entry: ash::Entry) -> ash::Entry {
    if !IS_ACTIVE || std::env::var("VK_INSTANCE_LAYERS").is_ok_and(|layers| layers.contains(LAYER_NAME)) {
        return entry;
    }
    lead_through(entry, instance_proc_addr::<false>)
}

/// Serves `shadersan_test::entry`. It checks in every profile, and the layer leaves its devices alone.
#[doc(hidden)]
#[must_use]
pub fn wrap_for_tests(entry: ash::Entry) -> ash::Entry {
    lead_through(entry, instance_proc_addr::<true>)
}

fn lead_through(entry: ash::Entry, get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr) -> ash::Entry {
    let next = entry.static_fn().get_instance_proc_addr;
    let first = ORIGINAL.get_or_init(|| entry).static_fn().get_instance_proc_addr;
    assert!(std::ptr::fn_addr_eq(next, first), "shadersan can wrap the entries of one Vulkan library only");
    // SAFETY: the function answers as `vkGetInstanceProcAddr` does, and its library stays loaded.
    unsafe { ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr }) }
}

/// What [`wrap`] has found so far, one finding for each site. Work counts once the program has waited for it.
///
/// It is empty wherever `wrap` leaves the entry as it is.
#[inline]
pub fn findings() -> Vec<Finding> {
    if IS_ACTIVE && ORIGINAL.get().is_some() { shadersan_runtime::report::findings() } else { Vec::new() }
}

unsafe extern "system" fn instance_proc_addr<const FOR_TESTS: bool>(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the program passes a string.
    let name = unsafe { CStr::from_ptr(name) };
    match name.to_bytes() {
        b"vkGetInstanceProcAddr" => proc_addr!(instance_proc_addr::<FOR_TESTS>),
        b"vkCreateInstance" => proc_addr!(create_instance),
        b"vkCreateDevice" => proc_addr!(create_device::<FOR_TESTS>),
        // SAFETY: the program's arguments.
        _ if instance == vk::Instance::null() => unsafe {
            ORIGINAL.get()?.get_instance_proc_addr(instance, name.as_ptr())
        },
        // SAFETY: the program's arguments.
        _ => unsafe { door::instance_proc_addr(instance, name) },
    }
}

unsafe extern "system" fn create_instance(
    info: &vk::InstanceCreateInfo<'_>,
    callbacks: *const vk::AllocationCallbacks<'_>,
    instance: *mut vk::Instance,
) -> vk::Result {
    let Some(original) = ORIGINAL.get() else { return vk::Result::ERROR_INITIALIZATION_FAILED };
    // SAFETY: the program's arguments.
    unsafe { door::create_instance(original.static_fn().get_instance_proc_addr, info, callbacks, instance) }
}

unsafe extern "system" fn create_device<const FOR_TESTS: bool>(
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo<'_>,
    callbacks: *const vk::AllocationCallbacks<'_>,
    device: *mut vk::Device,
) -> vk::Result {
    let door = if FOR_TESTS { door::Door::Harness } else { door::Door::Wrapper };
    // SAFETY: the program's arguments.
    unsafe { door::create_device(door, physical, info, callbacks, device) }
}
