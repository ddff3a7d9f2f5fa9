//! Functions of ours that stand in for some of the driver's commands, beneath the wrapper.

use std::ffi::{CStr, c_char};
use std::mem::transmute_copy;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use shadersan_tests::vk::Handle;
use shadersan_tests::{Gpu, Needs, Report, Run, ash, skip, vk};

use crate::fixtures::{OVERRUN, Poke};

static LOADER: OnceLock<ash::Entry> = OnceLock::new();
static INSTANCE: AtomicU64 = AtomicU64::new(0);
static STAND_INS: OnceLock<Vec<(&CStr, usize)>> = OnceLock::new();

/// The command that a stand-in hides.
pub(crate) fn real<F>(name: &CStr) -> F {
    let instance = vk::Instance::from_raw(INSTANCE.load(Relaxed));
    unsafe { transmute_copy(&LOADER.get().unwrap().get_instance_proc_addr(instance, name.as_ptr())) }
}

/// Calls the hidden command that creates an object.
pub(crate) fn create<I, H>(name: &CStr, parent: u64, info: &I, out: &mut H) -> vk::Result {
    real::<extern "system" fn(u64, &I, usize, &mut H) -> vk::Result>(name)(parent, info, 0, out)
}

/// A stand-in for the command that creates an object from an info. The closure gives the result.
macro_rules! creator {
    ($name:literal, |$parent:pat_param, $info:ident: $type:ty, $out:pat_param| $body:expr) => {{
        extern "system" fn command($parent: u64, $info: &$type, _: usize, $out: &mut u64) -> vk::Result {
            $body
        }
        ($name, command as *const ())
    }};
}
pub(crate) use creator;

fn stand_in(name: *const c_char) -> vk::PFN_vkVoidFunction {
    let (_, function) = STAND_INS.get()?.iter().find(|it| it.0 == unsafe { CStr::from_ptr(name) })?;
    unsafe { transmute_copy(function) }
}

extern "system" fn instance_proc_addr(instance: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
    INSTANCE.store(instance.as_raw(), Relaxed);
    stand_in(name).or_else(|| real(unsafe { CStr::from_ptr(name) }))
}

extern "system" fn device_proc_addr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    stand_in(name).or_else(|| unsafe { real::<vk::PFN_vkGetDeviceProcAddr>(c"vkGetDeviceProcAddr")(device, name) })
}

/// What comes through this has the stand-ins of the present [`run`].
pub(crate) fn entry() -> ash::Entry {
    shadersan::wrap(unsafe { ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr: instance_proc_addr }) })
}

pub(crate) fn needs() -> Needs {
    Needs::vulkan(3).entry(entry())
}

/// Runs `program` with these stand-ins. It sees its own findings through [`found`].
pub(crate) fn run(stand_ins: &[(&'static CStr, *const ())], program: impl FnOnce()) -> Option<Report> {
    let report = Run::new().bare().report(|| {
        LOADER.get_or_init(|| unsafe { ash::Entry::load() }.unwrap_or_else(|_| skip("there is no Vulkan loader")));
        let own = [(c"vkGetDeviceProcAddr", device_proc_addr as *const ())];
        STAND_INS.get_or_init(|| stand_ins.iter().chain(&own).map(|&(name, it)| (name, it as usize)).collect());
        program();
    });
    report.inspect(|report| report.assert_finished())
}

/// [`run`], on one plain device.
pub(crate) fn with(stand_ins: &[(&'static CStr, *const ())], program: impl FnOnce(&Gpu)) -> Option<Report> {
    run(stand_ins, || program(&needs().gpu()))
}

/// Asserts that the messages of the findings hold these parts, in order.
#[track_caller]
pub(crate) fn found(parts: &[&str]) {
    let messages: Vec<_> = shadersan::findings().into_iter().map(|finding| finding.message).collect();
    let is_same = messages.len() == parts.len() && messages.iter().zip(parts).all(|(it, part)| it.contains(part));
    assert!(is_same, "{messages:#?}");
}

/// Asserts that a correct dispatch works, and that all that is found is a notice with these words.
#[track_caller]
pub(crate) fn runs_unchecked(gpu: &Gpu, notice: &str) {
    let poke = Poke::new(gpu);
    poke.run(&[3]);
    assert_eq!(poke.data.read::<u32>(), OVERRUN);
    found(&[notice]);
}
