//! What a door needs to put the hooks between a program and the next level.
//!
//! A door answers for `vkGetInstanceProcAddr`, `vkCreateInstance` and `vkCreateDevice` itself, because only it knows
//! where the next level is. It hands everything else to [`instance_proc_addr`].

use std::ffi::{CStr, c_char};
use std::sync::{Arc, Once};
use std::{mem, ptr};

use ash::vk;

use crate::chain::array;
use crate::checker::Checker;
use crate::dispatch::{DEVICES, Device, INSTANCES, Instance, Key, first_available};
use crate::features::Request;
use crate::hooks::{self, contained};
use crate::report::{Finding, sink};

/// Turns an `extern "system"` function into what `vkGet*ProcAddr` returns.
#[macro_export]
macro_rules! proc_addr {
    ($function:expr) => {
        // SAFETY: the receiver casts it back to the type of the command that it asked for.
        unsafe { ::std::mem::transmute::<*const (), ::ash::vk::PFN_vkVoidFunction>($function as *const ()) }
    };
}

/// Creates an instance at the next level. A Vulkan 1.0 program gets the extensions that device addresses depend on.
///
/// # Safety
/// The last three arguments are valid for `vkCreateInstance`, and `next_proc_addr` outlives the instance.
pub unsafe fn create_instance(
    next_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    info: &vk::InstanceCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    instance: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: the caller's promise. Functions are cast to the types of their names.
    contained(|| unsafe {
        let load = |instance, name: &CStr| mem::transmute(next_proc_addr(instance, name.as_ptr()));
        let api_version = info.p_application_info.as_ref().map_or(0, |it| it.api_version).max(vk::API_VERSION_1_0);
        let is_old = api_version < vk::API_VERSION_1_1;
        let mut extensions = array(info.pp_enabled_extension_names, info.enabled_extension_count).to_vec();
        for needed in [vk::KHR_GET_PHYSICAL_DEVICE_PROPERTIES2_NAME, vk::KHR_DEVICE_GROUP_CREATION_NAME] {
            if is_old && !extensions.iter().any(|&name| CStr::from_ptr(name) == needed) {
                extensions.push(needed.as_ptr());
            }
        }
        let Some(create) = next_proc_addr(vk::Instance::null(), c"vkCreateInstance".as_ptr()) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let create = mem::transmute::<unsafe extern "system" fn(), vk::PFN_vkCreateInstance>(create);
        let result = create(&info.enabled_extension_names(&extensions), allocator, instance);
        if result == vk::Result::SUCCESS {
            let next = ash::Instance::load_with(|name| load(*instance, name), *instance);
            let (features2, properties2) = if is_old {
                let old = ash::khr::get_physical_device_properties2::InstanceFn::load(|name| load(*instance, name));
                (old.get_physical_device_features2_khr, old.get_physical_device_properties2_khr)
            } else {
                (next.fp_v1_1().get_physical_device_features2, next.fp_v1_1().get_physical_device_properties2)
            };
            INSTANCES.insert(
                Key::of(*instance),
                Arc::new(Instance { next, next_proc_addr, api_version, features2, properties2 }),
            );
        }
        result
    })
}

unsafe extern "system" fn destroy_instance(instance: vk::Instance, allocator: *const vk::AllocationCallbacks<'_>) {
    // SAFETY: the arguments are those of `vkDestroyInstance`.
    unsafe {
        if instance != vk::Instance::null()
            && let Some(known) = INSTANCES.remove(Key::of(instance))
        {
            (known.next.fp_v1_0().destroy_instance)(instance, allocator);
        }
    }
}

/// Creates a device at the next level, with what the checks need. If that is not to be had, the device is created as
/// the program asked, with a notice. `next_proc_addr` is the instance's unless the door knows better.
///
/// # Safety
/// The last four arguments are valid for `vkCreateDevice`, and the instance came from [`create_instance`].
pub unsafe fn create_device(
    next_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    device: *mut vk::Device,
) -> vk::Result {
    // SAFETY: the caller's promise. Functions are cast to the types of their names.
    contained(|| unsafe {
        let Some(instance) = INSTANCES.get(Key::of(physical)) else { return vk::Result::ERROR_INITIALIZATION_FAILED };
        let request = Request::new(&instance, physical, info);
        let chosen = request.as_ref().map_or(*info, |(request, _)| request.info());
        let result = (instance.next.fp_v1_0().create_device)(physical, &chosen, allocator, device);
        if result != vk::Result::SUCCESS {
            return result;
        }

        let next_proc_addr = next_proc_addr.unwrap_or(instance.next.fp_v1_0().get_device_proc_addr);
        let load = |name: &CStr| next_proc_addr(*device, name.as_ptr());
        let next = ash::Device::load_with(|name| load(name).map_or(ptr::null(), |function| function as _), *device);
        let next_destroy = next.fp_v1_0().destroy_device;
        let checker = request.and_then(|(_, abilities)| Checker::new(&instance, physical, next, load, abilities));
        sink::count(|stats| stats.devices += u64::from(checker.is_ok()));
        let checker =
            checker.map_err(|cause| sink::report(Finding::notice(format!("a device is not checked: {cause}")))).ok();
        let next = hooks::all().map(|hook| first_available(hook.names, load)).collect();
        DEVICES.insert(Key::of(*device), Arc::new(Device { next_proc_addr, next_destroy, next, checker }));
        // Handlers run latest first, so this one runs while the driver is still whole.
        static AT_EXIT: Once = Once::new();
        AT_EXIT.call_once(|| _ = libc::atexit(read_all_records));
        result
    })
}

extern "C" fn read_all_records() {
    contained(|| {
        DEVICES.values().iter().filter_map(|device| device.checker.as_ref()).for_each(Checker::read_all_records)
    });
}

unsafe extern "system" fn destroy_device(device: vk::Device, allocator: *const vk::AllocationCallbacks<'_>) {
    // SAFETY: the arguments are those of `vkDestroyDevice`, so all work has finished.
    unsafe {
        if device != vk::Device::null()
            && let Some(known) = DEVICES.remove(Key::of(device))
        {
            contained(|| known.checker.iter().for_each(|checker| checker.destroy()));
            (known.next_destroy)(device, allocator);
        }
    }
}

/// Our function for a name. A command that the next level lacks is not offered.
fn hooked(name: &CStr, next: vk::PFN_vkVoidFunction) -> vk::PFN_vkVoidFunction {
    next?;
    match name.to_str().unwrap_or_default() {
        "vkDestroyInstance" => proc_addr!(destroy_instance),
        "vkDestroyDevice" => proc_addr!(destroy_device),
        "vkGetDeviceProcAddr" => proc_addr!(device_proc_addr),
        name => hooks::all().find(|hook| hook.names.contains(&name)).map_or(next, |hook| proc_addr!(hook.function)),
    }
}

/// `vkGetInstanceProcAddr`, for an instance that came from [`create_instance`].
///
/// # Safety
/// The instance is live or null.
pub unsafe fn instance_proc_addr(instance: vk::Instance, name: &CStr) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller's promise.
    unsafe {
        let known = INSTANCES.get(Key::of(Some(instance).filter(|&it| it != vk::Instance::null())?))?;
        hooked(name, (known.next_proc_addr)(instance, name.as_ptr()))
    }
}

/// `vkGetDeviceProcAddr`, for a device that came from [`create_device`].
///
/// # Safety
/// The arguments are valid for that command.
pub unsafe extern "system" fn device_proc_addr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller's promise.
    unsafe { hooked(CStr::from_ptr(name), (DEVICES.get(Key::of(device))?.next_proc_addr)(device, name)) }
}
