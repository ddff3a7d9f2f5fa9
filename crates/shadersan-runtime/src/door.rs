//! What a door needs to put the hooks between a program and the next level.
//!
//! A door answers for `vkGetInstanceProcAddr`, `vkCreateInstance` and `vkCreateDevice` itself, because only it knows
//! where the next level is. It hands everything else to [`instance_proc_addr`].

use std::ffi::{CStr, c_char};
use std::sync::Arc;
use std::{mem, ptr};

use ash::vk;
use shadersan_report::LAYER_NAME;

use crate::chain::array;
use crate::checker::Checker;
use crate::dispatch::{DEVICES, Device, INSTANCES, Instance, Key, first_available};
use crate::exit::read_records_at_exit;
use crate::features::{HIDDEN, PASSED_OVER, Request};
use crate::hooks::{self, contained};
use crate::report::messenger::Messenger;
use crate::report::{Finding, Found, sink};

/// Turns an `extern "system"` function into what `vkGet*ProcAddr` returns.
#[macro_export]
macro_rules! proc_addr {
    ($function:expr) => {{
        let function = $function as *const ();
        // SAFETY: the receiver casts it back to the type of the command that it asked for.
        unsafe { ::std::mem::transmute::<*const (), ::ash::vk::PFN_vkVoidFunction>(function) }
    }};
}

/// Which way a device comes in. Where two are in use, one does the checking and the other passes calls on.
#[derive(Clone, Copy)]
pub enum Door {
    /// The layer, with the next level's `vkGetDeviceProcAddr`.
    Layer(vk::PFN_vkGetDeviceProcAddr),
    /// A wrapped entry that gives way to the layer, which also sees the calls that go round the entry.
    Wrapper,
    /// A wrapped entry that needs its own findings, so that the layer gives way.
    Harness,
}

/// The layer's one device extension. It asks the layer to leave a device alone, and goes no further down.
pub const STAND_ASIDE: &CStr = c"VK_SHADERSAN_checked_above";

/// Creates an instance at the next level. It asks for Vulkan 1.2 at least, since some devices have device addresses
/// only as a core feature. Any loader since 1.1 accepts any version, and older devices keep their own.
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
        let mut application = info.p_application_info.as_ref().copied().unwrap_or_default();
        application.api_version = application.api_version.max(vk::API_VERSION_1_2);
        let api_version = application.api_version;
        let Some(create) = next_proc_addr(vk::Instance::null(), c"vkCreateInstance".as_ptr()) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let create = mem::transmute::<unsafe extern "system" fn(), vk::PFN_vkCreateInstance>(create);
        let result = create(&info.application_info(&application), allocator, instance);
        if result == vk::Result::SUCCESS {
            let next = ash::Instance::load_with(|name| load(*instance, name), *instance);
            let extensions = array(info.pp_enabled_extension_names, info.enabled_extension_count);
            let has_messengers = extensions.iter().any(|&name| CStr::from_ptr(name) == vk::EXT_DEBUG_UTILS_NAME);
            let messenger = has_messengers.then(|| {
                let functions = ash::ext::debug_utils::InstanceFn::load(|name| load(*instance, name));
                Arc::new(Messenger::new(*instance, functions.submit_debug_utils_message_ext))
            });
            INSTANCES.insert(Key::of(*instance), Arc::new(Instance { next, next_proc_addr, api_version, messenger }));
        }
        result
    })
}

unsafe extern "system" fn destroy_instance(instance: vk::Instance, allocator: *const vk::AllocationCallbacks<'_>) {
    // SAFETY: the arguments are those of `vkDestroyInstance`.
    contained(|| unsafe {
        if instance != vk::Instance::null()
            && let Some(known) = INSTANCES.remove(Key::of(instance))
        {
            (known.next.fp_v1_0().destroy_instance)(instance, allocator);
        }
    })
}

/// Creates a device at the next level, with what the checks need. If that is not to be had, the device is created as
/// the program asked, with a notice.
///
/// # Safety
/// The last four arguments are valid for `vkCreateDevice`, and the instance came from [`create_instance`].
pub unsafe fn create_device(
    door: Door,
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    device: *mut vk::Device,
) -> vk::Result {
    // SAFETY: the caller's promise. Functions are cast to the types of their names.
    contained(|| unsafe {
        let Some(instance) = INSTANCES.get(Key::of(physical)) else { return vk::Result::ERROR_INITIALIZATION_FAILED };
        let mut extensions = array(info.pp_enabled_extension_names, info.enabled_extension_count).to_vec();
        let is_ours = match door {
            Door::Layer(_) => extensions.extract_if(.., |&mut name| CStr::from_ptr(name) == STAND_ASIDE).count() == 0,
            Door::Wrapper => !has_layer(&instance, physical),
            Door::Harness => {
                extensions.extend(has_layer(&instance, physical).then_some(STAND_ASIDE.as_ptr()));
                true
            }
        };
        let info = &info.enabled_extension_names(&extensions);
        let request = is_ours.then(|| Request::new(&instance, physical, info));
        let chosen = if let Some(Ok((request, _))) = &request { request.info() } else { *info };
        let result = (instance.next.fp_v1_0().create_device)(physical, &chosen, allocator, device);
        if result != vk::Result::SUCCESS {
            return result;
        }

        let next_proc_addr =
            if let Door::Layer(next) = door { next } else { instance.next.fp_v1_0().get_device_proc_addr };
        let load = |name: &CStr| next_proc_addr(*device, name.as_ptr());
        let next = ash::Device::load_with(|name| load(name).map_or(ptr::null(), |function| function as _), *device);
        let next_destroy = next.fp_v1_0().destroy_device;
        let checker = request.and_then(|request| {
            let checker = request.and_then(|(request, abilities)| {
                for name in PASSED_OVER.into_iter().filter(|name| request.enables(name)) {
                    notice(&instance, format!("the code that {} runs is not checked", name.to_string_lossy()));
                }
                Checker::new(&instance, physical, next, load, abilities, request.queue_families())
            });
            sink::count(|stats| stats.devices += u64::from(checker.is_ok()));
            checker.map_err(|cause| notice(&instance, format!("a device is not checked: {cause}"))).ok()
        });
        let next = hooks::all().map(|hook| first_available(hook.names, load)).collect();
        if checker.is_some() {
            read_records_at_exit();
        }
        let (handle, process) = (*device, std::process::id());
        Device { handle, process, next_proc_addr, next_destroy, next, checker }.register(Key::of(handle));
        result
    })
}

fn notice(instance: &Instance, message: String) {
    Found::of(Finding::notice(message)).tell(instance.messenger.as_deref());
}

/// Whether our layer is on in an instance, however that came about.
///
/// # Safety
/// `physical` is the instance's.
unsafe fn has_layer(instance: &Instance, physical: vk::PhysicalDevice) -> bool {
    // SAFETY: the caller's promise.
    let layers = unsafe { instance.next.enumerate_device_layer_properties(physical) }.unwrap_or_default();
    layers.iter().any(|layer| layer.layer_name_as_c_str().is_ok_and(|name| name.to_bytes() == LAYER_NAME.as_bytes()))
}

unsafe extern "system" fn device_extensions(
    physical: vk::PhysicalDevice,
    layer: *const c_char,
    count: *mut u32,
    out: *mut vk::ExtensionProperties,
) -> vk::Result {
    // SAFETY: the arguments are those of `vkEnumerateDeviceExtensionProperties`.
    contained(|| unsafe {
        let Some(instance) = INSTANCES.get(Key::of(physical)) else { return vk::Result::ERROR_INITIALIZATION_FAILED };
        if !layer.is_null() {
            return (instance.next.fp_v1_0().enumerate_device_extension_properties)(physical, layer, count, out);
        }
        let mut all = match instance.next.enumerate_device_extension_properties(physical) {
            Ok(all) => all,
            Err(error) => return error,
        };
        all.retain(|extension| extension.extension_name_as_c_str() != Ok(HIDDEN));
        let given = if out.is_null() { all.len() } else { all.len().min(*count as usize) };
        if !out.is_null() {
            out.copy_from_nonoverlapping(all.as_ptr(), given);
        }
        *count = given as u32;
        if given < all.len() { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
    })
}

unsafe extern "system" fn destroy_device(device: vk::Device, allocator: *const vk::AllocationCallbacks<'_>) {
    // SAFETY: the arguments are those of `vkDestroyDevice`, so all work has finished.
    contained(|| unsafe {
        if device != vk::Device::null()
            && let Some(known) = Device::unregister(Key::of(device))
        {
            contained(|| known.checker.iter().for_each(|checker| checker.destroy()));
            (known.next_destroy)(device, allocator);
        }
    })
}

/// Our function for a name. A command that the next level lacks is not offered.
fn hooked(name: &CStr, next: vk::PFN_vkVoidFunction) -> vk::PFN_vkVoidFunction {
    next?;
    match name.to_str().unwrap_or_default() {
        "vkDestroyInstance" => proc_addr!(destroy_instance),
        "vkDestroyDevice" => proc_addr!(destroy_device),
        "vkGetDeviceProcAddr" => proc_addr!(device_proc_addr),
        "vkEnumerateDeviceExtensionProperties" => proc_addr!(device_extensions),
        text => {
            let known = hooks::all().find(|hook| hook.names.contains(&text)).map(|hook| hook.function);
            known.or_else(|| hooks::spare::claim(name)).map_or(next, |function| proc_addr!(function))
        }
    }
}

/// `vkGetInstanceProcAddr`, for an instance that came from [`create_instance`].
///
/// # Safety
/// The instance is live or null.
pub unsafe fn instance_proc_addr(instance: vk::Instance, name: &CStr) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller's promise.
    contained(|| unsafe {
        let known = INSTANCES.get(Key::of(Some(instance).filter(|&it| it != vk::Instance::null())?))?;
        hooked(name, (known.next_proc_addr)(instance, name.as_ptr()))
    })
}

/// `vkGetDeviceProcAddr`, for a device that came from [`create_device`].
///
/// # Safety
/// The arguments are valid for that command.
pub unsafe extern "system" fn device_proc_addr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller's promise.
    contained(|| unsafe { hooked(CStr::from_ptr(name), (DEVICES.get(Key::of(device))?.next_proc_addr)(device, name)) })
}
