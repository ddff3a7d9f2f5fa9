//! The instance and the device.

use std::ffi::CStr;
use std::ops::Deref;
use std::sync::{Mutex, MutexGuard};

use ash::vk;

use crate::skip;

/// What a test asks of its device. If the device lacks any of it, the run is skipped.
#[must_use]
pub struct Needs {
    api: u32,
    core: Option<vk::PhysicalDeviceFeatures>,
    features: Vec<Box<dyn vk::ExtendsDeviceCreateInfo>>,
    extensions: Vec<&'static CStr>,
    instance_extensions: Vec<&'static CStr>,
    layers: Vec<&'static CStr>,
    entry: Option<ash::Entry>,
}

impl Needs {
    /// Vulkan 1.`minor`, with no features.
    pub fn vulkan(minor: u32) -> Self {
        Self {
            api: vk::make_api_version(0, 1, minor, 0),
            core: None,
            features: Vec::new(),
            extensions: Vec::new(),
            instance_extensions: Vec::new(),
            layers: Vec::new(),
            entry: None,
        }
    }

    /// Turns on features of Vulkan 1.0: `.core(|it| it.shader_int64(true))`.
    pub fn core(self, change: impl FnOnce(vk::PhysicalDeviceFeatures) -> vk::PhysicalDeviceFeatures) -> Self {
        Self { core: Some(change(self.core.unwrap_or_default())), ..self }
    }

    /// Chains a structure of features.
    pub fn features(mut self, features: impl vk::ExtendsDeviceCreateInfo + 'static) -> Self {
        self.features.push(Box::new(features));
        self
    }

    /// Turns on a device extension.
    pub fn extension(mut self, name: &'static CStr) -> Self {
        self.extensions.push(name);
        self
    }

    /// Turns on an instance extension.
    pub fn instance_extension(mut self, name: &'static CStr) -> Self {
        self.instance_extensions.push(name);
        self
    }

    /// Turns on a layer.
    pub fn layer(mut self, name: &'static CStr) -> Self {
        self.layers.push(name);
        self
    }

    /// Goes through this entry, such as a wrapped one.
    pub fn entry(self, entry: ash::Entry) -> Self {
        Self { entry: Some(entry), ..self }
    }

    /// Makes an instance, and a device on its first physical device.
    pub fn gpu(mut self) -> Gpu {
        let entry = self.entry.or_else(|| unsafe { ash::Entry::load() }.ok());
        let entry = entry.unwrap_or_else(|| skip("there is no Vulkan loader"));
        let pointers = |names: &[&CStr]| names.iter().map(|name| name.as_ptr()).collect::<Vec<_>>();
        let application = vk::ApplicationInfo::default().api_version(self.api);
        let names = pointers(&self.instance_extensions);
        let info = vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&names);
        let layers = pointers(&self.layers);
        let mut validation = vk::ValidationFeaturesEXT::default()
            .enabled_validation_features(&[vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION]);
        let info = info.enabled_layer_names(&layers).push_next(&mut validation);
        let instance = supported(unsafe { entry.create_instance(&info, None) });

        let physical = unsafe { instance.enumerate_physical_devices() }.unwrap_or_default();
        let physical = *physical.first().unwrap_or_else(|| skip("there is no Vulkan device"));
        let properties = unsafe { instance.get_physical_device_properties(physical) };
        if properties.api_version < self.api {
            skip(&format!("the device lacks Vulkan 1.{}", vk::api_version_minor(self.api)));
        }
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let names = pointers(&self.extensions);
        let mut info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&names);
        if let Some(core) = &self.core {
            info = info.enabled_features(core);
        }
        let info = self.features.iter_mut().fold(info, |info, features| info.push_next(&mut **features));
        let device = supported(unsafe { instance.create_device(physical, &info, None) });
        let queue = Mutex::new(unsafe { device.get_device_queue(0, 0) });
        Gpu { entry, instance, physical, limits: properties.limits, device, queue }
    }
}

fn supported<T>(result: ash::prelude::VkResult<T>) -> T {
    match result {
        Err(
            error @ (vk::Result::ERROR_INCOMPATIBLE_DRIVER
            | vk::Result::ERROR_EXTENSION_NOT_PRESENT
            | vk::Result::ERROR_FEATURE_NOT_PRESENT),
        ) => skip(&format!("the driver answered {error:?}")),
        result => result.unwrap(),
    }
}

/// A device with one queue, of family 0. It dereferences to the `ash` device.
pub struct Gpu {
    /// The loader.
    pub entry: ash::Entry,
    /// The device's own instance.
    pub instance: ash::Instance,
    /// The physical device.
    pub physical: vk::PhysicalDevice,
    /// Its limits.
    pub limits: vk::PhysicalDeviceLimits,
    device: ash::Device,
    queue: Mutex<vk::Queue>,
}

impl Gpu {
    /// Vulkan 1.2 with no features. [`Needs`] asks for anything else.
    #[expect(clippy::new_without_default, reason = "making a device is too much work for a default")]
    pub fn new() -> Self {
        Needs::vulkan(2).gpu()
    }

    /// The queue, for this thread alone.
    pub fn queue(&self) -> MutexGuard<'_, vk::Queue> {
        self.queue.lock().unwrap()
    }

    /// A device command by name, for aliases and for what `ash` lacks.
    ///
    /// # Safety
    /// `F` is the type of that command's pointer.
    pub unsafe fn function<F: Copy>(&self, name: &CStr) -> F {
        let function = unsafe { self.instance.get_device_proc_addr(self.handle(), name.as_ptr()) };
        unsafe { std::mem::transmute_copy(&function.unwrap_or_else(|| panic!("the device lacks {name:?}"))) }
    }

    /// Takes charge of an object: `gpu.own(fence, ash::Device::destroy_fence)`.
    pub fn own<T: Copy + Send + Sync + 'static>(
        &self,
        handle: T,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>),
    ) -> Owned<'_, T> {
        Owned::new(handle, move |handle| unsafe { destroy(self, handle, None) })
    }

    pub(crate) fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        properties: vk::MemoryPropertyFlags,
        has_address: bool,
    ) -> Owned<'_, vk::DeviceMemory> {
        let memory = unsafe { self.instance.get_physical_device_memory_properties(self.physical) };
        let fits = |&index: &u32| {
            needs.memory_type_bits >> index & 1 == 1
                && memory.memory_types[index as usize].property_flags.contains(properties)
        };
        let index = (0..memory.memory_type_count).find(fits).expect("a fitting memory type");
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        let info = if has_address { info.push_next(&mut flags) } else { info };
        self.own(unsafe { self.allocate_memory(&info, None) }.unwrap(), ash::Device::free_memory)
    }
}

impl Deref for Gpu {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.device
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        unsafe { self.device.destroy_device(None) };
        unsafe { self.instance.destroy_instance(None) };
    }
}

/// A handle that is destroyed when this is dropped.
pub struct Owned<'g, T: Copy> {
    handle: T,
    destroy: Box<dyn Fn(T) + Send + Sync + 'g>,
}

impl<'g, T: Copy> Owned<'g, T> {
    /// For an object of an extension. [`Gpu::own`] serves the core ones.
    pub fn new(handle: T, destroy: impl Fn(T) + Send + Sync + 'g) -> Self {
        Self { handle, destroy: Box::new(destroy) }
    }
}

impl<'g, T: Copy + Send + Sync + 'g> Owned<'g, T> {
    /// Keeps `others` until this has been destroyed.
    #[must_use]
    pub fn keeping(self, others: impl Send + Sync + 'g) -> Self {
        let (handle, in_order) = (*self, (self, others));
        Self::new(handle, move |_| _ = &in_order)
    }
}

impl<T: Copy> Deref for Owned<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.handle
    }
}

impl<T: Copy> Drop for Owned<'_, T> {
    fn drop(&mut self) {
        (self.destroy)(self.handle);
    }
}
