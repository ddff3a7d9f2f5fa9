//! What is done when the process exits.

use std::sync::Once;
use std::time::Duration;

use crate::dispatch::DEVICES;
use crate::report::Found;

/// How long an exit waits for a thread that holds a lock. It may be the exiting thread itself.
pub(crate) const PATIENCE: Duration = Duration::from_millis(100);

/// Has a function called at exit, before those that were named earlier.
macro_rules! at_exit {
    ($function:path) => {{
        extern "C" fn handler() {
            $crate::hooks::contained($function);
        }
        // SAFETY: the handler cannot unwind. If its library is unloaded first, the C runtime calls it then.
        unsafe { libc::atexit(handler) };
    }};
}
pub(crate) use at_exit;

/// Comes after a device is made, so that its records are read while the driver is still whole.
pub(crate) fn read_records_at_exit() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| at_exit!(read_records));
}

/// No callback is told, since the program's messengers may be gone by now.
fn read_records() {
    // A fork has its parent's devices, whose records are the parent's to read.
    for device in DEVICES.values().iter().filter(|device| device.process == std::process::id()) {
        if let Some(checker) = &device.checker {
            checker.command_buffers.values().iter().for_each(|commands| commands.peek(checker, &mut Found::default()));
        }
    }
}
