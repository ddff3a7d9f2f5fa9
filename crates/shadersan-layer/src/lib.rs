//! shadersan as a Vulkan layer: the loader's protocol, and the manifest. The work is `shadersan-runtime`'s.

mod manifest;

use std::ffi::{CStr, c_char, c_void};

use ash::vk;
use shadersan_runtime::{door, proc_addr};

pub use crate::manifest::manifest;

/// The version of the loader's layer interface that is spoken here.
const INTERFACE_VERSION: u32 = 2;

/// `VkNegotiateLayerInterface`.
#[repr(C)]
struct Negotiation {
    tag: u32,
    next: *mut c_void,
    version: u32,
    instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    physical_device_proc_addr: vk::PFN_vkVoidFunction,
}

/// The start of `VkLayerInstanceCreateInfo` and of `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LoaderNode {
    tag: vk::StructureType,
    next: *mut Self,
    /// 0 for the node that holds the links.
    function: u32,
    link: *const Link,
}

/// `VkLayerInstanceLink` or `VkLayerDeviceLink`. Only the latter has a `device_proc_addr`.
#[repr(C)]
struct Link {
    next: *const Self,
    instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
}

/// Takes our link from the loader's list, which leaves the next layer's at its head.
///
/// # Safety
/// `chain` is that of a create info from the loader.
unsafe fn take_link<'a>(chain: *const c_void, tag: vk::StructureType) -> Option<&'a Link> {
    let mut node = chain.cast::<LoaderNode>().cast_mut();
    // SAFETY: every node has a tag and a successor, and the loader's own are there for layers to change.
    unsafe {
        while !node.is_null() && ((*node).tag != tag || (*node).function != 0) {
            node = (*node).next;
        }
        let link = node.as_ref()?.link.as_ref()?;
        (*node).link = link.next;
        Some(link)
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vkNegotiateLoaderLayerInterfaceVersion(negotiation: &mut Negotiation) -> vk::Result {
    if negotiation.version < INTERFACE_VERSION {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    }
    negotiation.version = INTERFACE_VERSION;
    negotiation.instance_proc_addr = Some(instance_proc_addr);
    negotiation.device_proc_addr = Some(door::device_proc_addr);
    negotiation.physical_device_proc_addr = None;
    vk::Result::SUCCESS
}

unsafe extern "system" fn instance_proc_addr(instance: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the loader passes a string.
    let name = unsafe { CStr::from_ptr(name) };
    match name.to_bytes() {
        b"vkGetInstanceProcAddr" => proc_addr!(instance_proc_addr),
        b"vkCreateInstance" => proc_addr!(create_instance),
        b"vkCreateDevice" => proc_addr!(create_device),
        // SAFETY: the loader passes a live instance or none.
        _ => unsafe { door::instance_proc_addr(instance, name) },
    }
}

unsafe extern "system" fn create_instance(
    info: &vk::InstanceCreateInfo<'_>,
    callbacks: *const vk::AllocationCallbacks<'_>,
    instance: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: the loader passes valid arguments.
    unsafe {
        match take_link(info.p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO) {
            Some(link) => door::create_instance(link.instance_proc_addr, info, callbacks, instance),
            None => vk::Result::ERROR_INITIALIZATION_FAILED,
        }
    }
}

unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo<'_>,
    callbacks: *const vk::AllocationCallbacks<'_>,
    device: *mut vk::Device,
) -> vk::Result {
    // SAFETY: the loader passes valid arguments.
    unsafe {
        match take_link(info.p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO).and_then(|it| it.device_proc_addr) {
            Some(next) => door::create_device(door::Door::Layer(next), physical, info, callbacks, device),
            None => vk::Result::ERROR_INITIALIZATION_FAILED,
        }
    }
}
