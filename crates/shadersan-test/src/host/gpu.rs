//! The instance and the device.

use std::ffi::CStr;
use std::ops::Deref;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ash::vk;

use super::adapter::{Adapter, Instance, Unavailable, load};

/// What a test asks of its device.
#[must_use]
pub struct Needs {
    api: u32,
    core: Option<vk::PhysicalDeviceFeatures>,
    features: Vec<Box<dyn vk::ExtendsDeviceCreateInfo>>,
    extensions: Vec<&'static CStr>,
    instance_extensions: Vec<&'static CStr>,
    layers: Vec<&'static CStr>,
    entry: Option<ash::Entry>,
    choice: Option<String>,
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
            choice: None,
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

    /// Takes this device, by its number or part of its name, whatever `SHADERSAN_DEVICE` says.
    pub fn device(self, choice: &str) -> Self {
        Self { choice: Some(choice.to_owned()), ..self }
    }

    /// Makes an instance and a device.
    ///
    /// # Panics
    /// If that cannot be done, in a way that [`Unavailable::of_panic`] recognizes.
    #[track_caller]
    pub fn gpu(self) -> Gpu {
        self.try_gpu().unwrap_or_else(|error| error.panic())
    }

    /// Makes an instance and a device, or says why not.
    pub fn try_gpu(mut self) -> Result<Gpu, Unavailable> {
        let entry = self.entry.map_or_else(load, Ok)?;
        let pointers = |names: &[&CStr]| names.iter().map(|name| name.as_ptr()).collect::<Vec<_>>();
        let (names, layers) = (pointers(&self.instance_extensions), pointers(&self.layers));
        let info = vk::InstanceCreateInfo::default().enabled_extension_names(&names).enabled_layer_names(&layers);
        let instance = Instance::new(&entry, self.api, info)?;

        let adapter = Adapter::choose(instance.adapters(), self.choice.as_deref())?;
        if adapter.properties.api_version < self.api {
            return Err(Unavailable(format!("{} lacks Vulkan 1.{}", adapter.name, vk::api_version_minor(self.api))));
        }
        let family = adapter.family.ok_or_else(|| Unavailable(format!("{} has no compute queue", adapter.name)))?;
        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let names = pointers(&self.extensions);
        let mut info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&names);
        if let Some(core) = &self.core {
            info = info.enabled_features(core);
        }
        let info = self.features.iter_mut().fold(info, |info, features| info.push_next(&mut **features));
        let device = unsafe { instance.create_device(adapter.physical, &info, None) }
            .map_err(|error| Unavailable(format!("{} refused to make a device: {error:?}", adapter.name)))?;
        let queue = Mutex::new(unsafe { device.get_device_queue(family, 0) });
        let (physical, limits) = (adapter.physical, adapter.properties.limits);
        Ok(Gpu { entry, instance, physical, limits, family, device, queue })
    }
}

/// A device with one queue. It dereferences to the `ash` device.
pub struct Gpu {
    /// The device's own instance.
    pub instance: Instance,
    /// The loader.
    pub entry: ash::Entry,
    /// The physical device.
    pub physical: vk::PhysicalDevice,
    /// Its limits.
    pub limits: vk::PhysicalDeviceLimits,
    /// The queue's family.
    pub family: u32,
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
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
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
        self.own(unsafe { self.allocate_memory(&info, None) }.expect("vkAllocateMemory"), ash::Device::free_memory)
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
