//! The checked device on which tests run.

use std::io::Write;
use std::sync::LazyLock;

use ash::vk;
use shadersan_spirv::Module;
use shadersan_spirv::spirv::Capability;

use crate::features::Offer;
use crate::host::{self, Adapter, Gpu, Instance, Unavailable};
use crate::{Error, Scope};

/// Loads Vulkan, for a test of a program's own code. Its devices are checked in this process: in every profile, and
/// under `shadersan run` too.
pub fn entry() -> Result<ash::Entry, Unavailable> {
    host::load().map(shadersan::wrap_for_tests)
}

/// Whether a test should return at once, because the machine has no device. If so, it says why on stderr.
///
/// # Panics
/// In place of giving true, where the variable `CI` is set.
#[must_use]
#[track_caller]
pub fn should_skip() -> bool {
    let Err(cause) = Device::shared() else { return false };
    assert!(std::env::var_os("CI").is_none(), "no test may be skipped in CI, but {cause}");
    // The test runner would hide what `eprintln!` prints.
    _ = writeln!(std::io::stderr(), "skipped {}: {cause}", std::thread::current().name().unwrap_or("a test"));
    true
}

/// A checked device with every shader feature that it offers, but without robustness, which would turn errors into
/// warnings. Any number of threads may run tests on it.
pub struct Device {
    pub(crate) gpu: Gpu,
    pub(crate) offer: Offer,
}

impl Device {
    /// The process's own, which `SHADERSAN_DEVICE` chooses. It is made once, and never destroyed.
    pub fn shared() -> Result<&'static Self, Unavailable> {
        static SHARED: LazyLock<Result<Device, Unavailable>> = LazyLock::new(|| Device::new(None));
        SHARED.as_ref().map_err(Clone::clone)
    }

    /// A device of one's own, by its number or part of its name.
    pub fn new(choice: Option<&str>) -> Result<Self, Unavailable> {
        Self::through(entry()?, choice)
    }

    /// A device that is left to the layer of `shadersan run`. Its findings go there, and its outcomes have none.
    pub fn under_layer(choice: Option<&str>) -> Result<Self, Unavailable> {
        Self::through(host::load()?, choice)
    }

    fn through(entry: ash::Entry, choice: Option<&str>) -> Result<Self, Unavailable> {
        let instance = Instance::plain()?;
        let adapter = Adapter::choose(instance.adapters(), choice)?;
        let (offer, needs) = Offer::of(&instance, &adapter);
        if offer.lacking.contains(&Capability::PhysicalStorageBufferAddresses) {
            return Err(Unavailable(format!("{} lacks Vulkan 1.2 or its bufferDeviceAddress", adapter.name)));
        }
        let scope = Scope::enter();
        let gpu = needs.entry(entry).device(&adapter.number.to_string()).try_gpu()?;
        match scope.report().findings() {
            [] => Ok(Self { gpu, offer }),
            [notice, ..] => Err(Unavailable(format!("{}: {}", adapter.name, notice.message))),
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.offer.name
    }

    /// The same device, in the lower layer.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub(crate) fn require(&self, has_it: bool, what: impl FnOnce() -> String) -> Result<(), Error> {
        if has_it { Ok(()) } else { Err(Error::Unsupported(format!("{} lacks {}", self.name(), what()))) }
    }

    pub(crate) fn admit(&self, module: &Module) -> Result<(), Error> {
        let has_version = module.version() < (1, 6) || self.offer.api >= vk::API_VERSION_1_3;
        self.require(has_version, || "SPIR-V 1.6".to_owned())?;
        let missing = self.offer.lacking.iter().find(|&&capability| module.has_capability(capability));
        missing.map_or(Ok(()), |capability| self.require(false, || format!("the capability {capability:?}")))
    }
}
