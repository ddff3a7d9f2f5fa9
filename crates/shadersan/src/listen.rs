//! Passes findings to the program itself.

use std::sync::Once;

use crate::wrapper::IS_ACTIVE;
use crate::{Finding, Severity, render};

/// Calls `listener` with the first finding of each site from now on. They still go to stderr too.
///
/// It is called on the thread that waited for the work, from inside that wait, with no lock of shadersan's held. A
/// panic in it goes no further. Wherever [`wrap`](crate::wrap) leaves the entry as it is, it is never called.
#[inline]
pub fn on_finding(listener: impl Fn(&Finding) + Send + Sync + 'static) {
    if IS_ACTIVE {
        shadersan_runtime::on_finding(listener);
    }
}

/// Sends the findings of [`on_finding`] to the `log` crate, with the target `shadersan`. Errors and warnings have
/// those levels, and notices have `Info`. A second call changes nothing.
#[inline]
pub fn log_findings() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        on_finding(|finding| {
            let level = match finding.severity {
                Severity::Error => log::Level::Error,
                Severity::Warning => log::Level::Warn,
                Severity::Notice => log::Level::Info,
            };
            log::log!(target: "shadersan", level, "{}", anstream::adapter::strip_str(&render(finding)));
        });
    });
}
