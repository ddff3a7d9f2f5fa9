//! The instance, and the choice among its physical devices.

use std::any::Any;
use std::ffi::CStr;
use std::ops::Deref;

use ash::vk;

/// The environment variable that chooses a device, by its number or part of its name. Without it, the first is used.
const DEVICE_VARIABLE: &str = "SHADERSAN_DEVICE";

const PANIC_PREFIX: &str = "no fitting device: ";

/// Why there is no device of the kind that was asked for.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(pub(crate) String);

impl Unavailable {
    /// The cause of a panic of [`Needs::gpu`](super::Needs::gpu), for a runner that skips such tests.
    pub fn of_panic(payload: &(dyn Any + Send)) -> Option<Self> {
        Some(Self(payload.downcast_ref::<String>()?.strip_prefix(PANIC_PREFIX)?.to_owned()))
    }

    #[track_caller]
    pub(super) fn panic(self) -> ! {
        panic!("{PANIC_PREFIX}{self}")
    }
}

pub(crate) fn load() -> Result<ash::Entry, Unavailable> {
    unsafe { ash::Entry::load() }
        .map_err(|error| Unavailable(format!("there is no Vulkan device: the loader is missing ({error})")))
}

/// An instance that destroys itself. It dereferences to `ash`'s.
pub struct Instance {
    instance: ash::Instance,
    _library: ash::Entry,
}

impl Instance {
    /// An instance in which to look at the devices, of any version.
    pub fn plain() -> Result<Self, Unavailable> {
        Self::new(&load()?, vk::API_VERSION_1_3, Default::default())
    }

    pub(super) fn new(entry: &ash::Entry, api: u32, info: vk::InstanceCreateInfo<'_>) -> Result<Self, Unavailable> {
        let application = vk::ApplicationInfo::default().api_version(api);
        // The validation layer acts on this if it is there.
        let mut validation = vk::ValidationFeaturesEXT::default()
            .enabled_validation_features(&[vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION]);
        let info = vk::InstanceCreateInfo { p_application_info: &application, ..info }.push_next(&mut validation);
        let instance = unsafe { entry.create_instance(&info, None) }
            .map_err(|error| Unavailable(format!("there is no Vulkan device: the loader answered {error:?}")))?;
        Ok(Self { instance, _library: entry.clone() })
    }

    /// Its physical devices, in the loader's order.
    pub fn adapters(&self) -> Vec<Adapter> {
        let describe = |(number, physical)| {
            let properties = unsafe { self.get_physical_device_properties(physical) };
            let families = unsafe { self.get_physical_device_queue_family_properties(physical) };
            let with = |flags| families.iter().position(|it| it.queue_flags.contains(flags)).map(|it| it as u32);
            let drawing = with(vk::QueueFlags::COMPUTE | vk::QueueFlags::GRAPHICS);
            Adapter {
                number,
                name: properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned(),
                physical,
                properties,
                can_draw: drawing.is_some(),
                family: drawing.or(with(vk::QueueFlags::COMPUTE)),
                extensions: unsafe { self.enumerate_device_extension_properties(physical) }.unwrap_or_default(),
            }
        };
        unsafe { self.enumerate_physical_devices() }.unwrap_or_default().into_iter().enumerate().map(describe).collect()
    }

    /// The features of Vulkan 1.0 that a device offers.
    pub(crate) fn core_features(&self, adapter: &Adapter) -> vk::PhysicalDeviceFeatures {
        unsafe { self.get_physical_device_features(adapter.physical) }
    }

    /// Any other structure of features. All are off if the device has neither its version nor its extension.
    pub fn features<T: vk::ExtendsPhysicalDeviceFeatures2 + Default>(&self, adapter: &Adapter) -> T {
        let mut features = T::default();
        let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut features);
        if adapter.properties.api_version >= vk::API_VERSION_1_1 {
            unsafe { self.get_physical_device_features2(adapter.physical, &mut all) };
        }
        features
    }
}

impl Deref for Instance {
    type Target = ash::Instance;

    fn deref(&self) -> &ash::Instance {
        &self.instance
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        unsafe { self.destroy_instance(None) };
    }
}

/// A physical device.
pub struct Adapter {
    /// Its position in the loader's list, from 0.
    pub number: usize,
    /// Its name.
    pub name: String,
    /// Its handle, in the instance that listed it.
    pub physical: vk::PhysicalDevice,
    /// Its properties.
    pub properties: vk::PhysicalDeviceProperties,
    /// Whether it can draw as well as dispatch.
    pub can_draw: bool,
    pub(super) family: Option<u32>,
    extensions: Vec<vk::ExtensionProperties>,
}

impl Adapter {
    /// The one that `choice` names, or else `SHADERSAN_DEVICE`, or else the first.
    pub fn choose(mut all: Vec<Self>, choice: Option<&str>) -> Result<Self, Unavailable> {
        if all.is_empty() {
            return Err(Unavailable("there is no Vulkan device".to_owned()));
        }
        let choice = choice.map(str::to_owned).or_else(|| std::env::var(DEVICE_VARIABLE).ok()).unwrap_or_default();
        let is_chosen = |it: &Self| match choice.parse::<usize>() {
            Ok(number) if number < all.len() => it.number == number,
            // A model's number has several digits.
            Ok(0..100) => false,
            _ => it.name.to_lowercase().contains(&choice.to_lowercase()),
        };
        let Some(position) = all.iter().position(is_chosen) else {
            let names: Vec<_> = all.iter().map(|it| format!("{}: {}", it.number, it.name)).collect();
            return Err(Unavailable(format!("no device matches `{choice}`; choose from {}", names.join(", "))));
        };
        Ok(all.swap_remove(position))
    }

    /// Whether it offers a device extension.
    pub fn has(&self, extension: &CStr) -> bool {
        self.extensions.iter().any(|offered| offered.extension_name_as_c_str() == Ok(extension))
    }
}
