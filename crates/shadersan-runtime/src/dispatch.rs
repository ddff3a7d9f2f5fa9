//! The instances and devices that came through a door, and the next level's functions for each.

use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use ash::vk::{self, Handle};

use crate::checker::Checker;
use crate::registry::Registry;
use crate::report::messenger::Messenger;

pub(crate) static INSTANCES: LazyLock<Registry<Arc<Instance>>> = LazyLock::new(Registry::default);
pub(crate) static DEVICES: LazyLock<Registry<Arc<Device>>> = LazyLock::new(Registry::default);

/// One of [`DEVICES`] with its key, so that a program with one device needs no search. The device is set first.
static FAVOURITE: (AtomicU64, AtomicPtr<Device>) = (AtomicU64::new(0), AtomicPtr::new(ptr::null_mut()));

/// The loader's dispatch pointer, which stands first in every dispatchable object. An instance shares it with its
/// physical devices, and a device with its queues and command buffers.
#[derive(Clone, Copy)]
pub(crate) struct Key(u64);

impl Key {
    /// # Safety
    /// `handle` is a live dispatchable object.
    pub(crate) unsafe fn of(handle: impl Handle) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { *(handle.as_raw() as *const u64) })
    }
}

/// Any handle, by its number.
pub(crate) fn raw(handle: u64) -> impl Handle + Copy {
    Key(handle)
}

impl Handle for Key {
    const TYPE: vk::ObjectType = vk::ObjectType::UNKNOWN;

    fn as_raw(self) -> u64 {
        self.0
    }

    fn from_raw(raw: u64) -> Self {
        Self(raw)
    }
}

pub(crate) struct Instance {
    pub next: ash::Instance,
    pub next_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub api_version: u32,
    pub messenger: Option<Arc<Messenger>>,
}

pub(crate) struct Device {
    pub next_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    pub handle: vk::Device,
    /// The process that made it.
    pub process: u32,
    pub next_destroy: vk::PFN_vkDestroyDevice,
    /// For each hook, in order.
    pub next: Vec<vk::PFN_vkVoidFunction>,
    /// A device that cannot be checked has none, and its hooks only pass calls on.
    pub checker: Option<Checker>,
}

impl Device {
    pub(crate) fn register(self, key: Key) {
        let device = Arc::new(self);
        let address = Arc::as_ptr(&device).cast_mut();
        DEVICES.insert(key, device);
        if FAVOURITE.1.compare_exchange(ptr::null_mut(), address, Ordering::AcqRel, Ordering::Relaxed).is_ok() {
            FAVOURITE.0.store(key.0, Ordering::Release);
        }
    }

    pub(crate) fn unregister(key: Key) -> Option<Arc<Self>> {
        if FAVOURITE.0.compare_exchange(key.0, 0, Ordering::AcqRel, Ordering::Relaxed).is_ok() {
            FAVOURITE.1.store(ptr::null_mut(), Ordering::Release);
        }
        DEVICES.remove(key)
    }

    /// The device that a queue or a command buffer belongs to, or that a handle is.
    ///
    /// # Safety
    /// `handle` is a live dispatchable object, and stays so while the result is in use.
    #[inline]
    pub(crate) unsafe fn of<'a>(handle: impl Handle) -> Option<&'a Self> {
        // SAFETY: the caller's promise. If the key is the favourite's, its pointer was stored before it, and only the
        // destruction of this very device changes that pointer or drops the entry that it points to.
        unsafe {
            let key = Key::of(handle);
            match FAVOURITE.0.load(Ordering::Acquire) == key.0 {
                true => FAVOURITE.1.load(Ordering::Relaxed).as_ref(),
                false => DEVICES.borrow(key),
            }
        }
    }
}

/// The first of a command's names that a device has. An extension's name goes first, because a level below may hand
/// out a core function that the program's API version does not allow.
pub(crate) fn first_available(
    names: &[&str],
    load: impl Fn(&CStr) -> vk::PFN_vkVoidFunction,
) -> vk::PFN_vkVoidFunction {
    names.iter().find_map(|&name| load(&CString::new(name).ok()?))
}
