//! Hooks for the draws and dispatches that are newer than our tables. Unhooked, one would run with no context.
//!
//! They are known by their names. Their parameters are not known, but no such command has any but integers and
//! pointers. So more of those are passed on than any has; the C calling conventions ignore the surplus.

use std::ffi::{CStr, CString};
use std::sync::OnceLock;

use ash::vk;

use super::contained;
use crate::dispatch::Device;
use crate::recording::BindPoint;
use crate::report::{self, Finding};

const SPARES: usize = 16;

static COMMANDS: [OnceLock<(CString, BindPoint)>; SPARES] = [const { OnceLock::new() }; SPARES];

macro_rules! spare {
    ($($word:ident)*; $($slot:literal)*) => {
        unsafe extern "system" fn spare<const SLOT: usize>(commands: vk::CommandBuffer $(, $word: usize)*) {
            // SAFETY: the command buffer is the program's, and the rest is passed on as it came.
            contained(|| unsafe {
                let (Some((name, point)), Some(device)) = (COMMANDS[SLOT].get(), Device::of(commands)) else {
                    return;
                };
                let text = name.to_str().unwrap_or_default();
                if device.checker.as_ref().is_none_or(|checker| checker.before_launch(commands, *point, text))
                    && let Some(next) = (device.next_proc_addr)(device.handle, name.as_ptr())
                {
                    type Next = unsafe extern "system" fn(vk::CommandBuffer $(, $word: usize)*);
                    std::mem::transmute::<unsafe extern "system" fn(), Next>(next)(commands $(, $word)*);
                }
            })
        }

        const FUNCTIONS: [*const (); SPARES] = [$(spare::<$slot> as *const ()),*];
    };
}

spare!(a b c d e f g h i j k l m n o; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);

/// A hook for a command that has no other, if its name says that it launches shaders.
pub(crate) fn claim(name: &CStr) -> Option<*const ()> {
    let point = BindPoint::of_command(name.to_str().ok()?)?;
    let slot = COMMANDS.iter().position(|slot| *slot.get_or_init(|| (name.to_owned(), point)).0 == *name);
    if slot.is_none() {
        report::note(Finding::notice(format!("{} is too new to be hooked", name.to_string_lossy())));
    }
    Some(FUNCTIONS[slot?])
}
