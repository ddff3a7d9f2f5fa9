//! The functions that the program calls, and what keeps our panics from it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ash::vk;

use crate::report::{self, Finding};

/// What a command returns when it cannot be carried out.
pub(crate) trait Failure {
    const FAILURE: Self;
}

impl Failure for () {
    const FAILURE: Self = ();
}

impl Failure for vk::Result {
    const FAILURE: Self = Self::ERROR_UNKNOWN;
}

impl Failure for vk::PFN_vkVoidFunction {
    const FAILURE: Self = None;
}

/// Keeps a panic of ours from crossing into the program.
#[inline]
pub(crate) fn contained<T: Failure>(hook: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(hook)).unwrap_or_else(|_| {
        // The bug may be in the reporting itself.
        _ = catch_unwind(|| {
            report::note(Finding::notice("a Vulkan command failed because of a bug in shadersan".to_owned()))
        });
        T::FAILURE
    })
}

/// Makes the functions of a table whose first hook is at `$base` in `Device::next`. `$body` runs for a checked device.
macro_rules! trampolines {
    ($base:expr; $(
        $hook:ident [$($name:literal),+] ($first:ident: $first_type:ty $(, $parameter:ident: $type:ty)*) $(-> $result:ty)?
        => |$checker:ident, $next:ident| $body:expr;
    )*) => {
        #[allow(non_camel_case_types)]
        enum Position { $($hook),* }

        pub(crate) const HOOKS: &[$crate::hooks::Hook] =
            &[$($crate::hooks::Hook { names: &[$($name),+], function: $hook as *const () }),*];

        $(#[allow(non_snake_case)]
        unsafe extern "system" fn $hook($first: $first_type $(, $parameter: $type)*) $(-> $result)? {
            type Next = Option<unsafe extern "system" fn($first_type $(, $type)*) $(-> $result)?>;
            // SAFETY: the arguments are valid for this command, and `next` was loaded by one of its names.
            $crate::hooks::contained(|| unsafe {
                let call = |device: &$crate::dispatch::Device| {
                    let next = device.next[$base + Position::$hook as usize];
                    let $next = ::std::mem::transmute::<::ash::vk::PFN_vkVoidFunction, Next>(next)?;
                    Some(match &device.checker {
                        Some($checker) => $body,
                        None => $next($first $(, $parameter)*),
                    })
                };
                let device = $crate::dispatch::Device::of($first);
                device.and_then(call).unwrap_or($crate::hooks::Failure::FAILURE)
            })
        })*
    };
}
pub(crate) use trampolines;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_and_a_notice() {
        let scope = crate::Scope::enter();
        assert_eq!(contained::<vk::Result>(|| panic!("a planted bug")), vk::Result::ERROR_UNKNOWN);
        assert!(scope.findings()[0].message.contains("a bug in shadersan"));
    }
}
