//! The settings of a run. They travel from the launcher to the program in environment variables.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use shadersan_instrument::Checks;

/// The name of the Vulkan layer.
pub const LAYER_NAME: &str = "VK_LAYER_SHADERSAN_sanitizer";

const CHECKS: &str = "SHADERSAN_CHECKS";
const AUDIT: &str = "SHADERSAN_AUDIT";
const BRANCH: &str = "SHADERSAN_BRANCH";
const JOURNAL: &str = "SHADERSAN_JOURNAL";

/// What to check, and where findings go.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The kinds to check.
    pub checks: Checks,
    /// Whether to check proven sites too.
    pub audit: bool,
    /// Whether to leave the device's robustness off, and branch round every bad buffer access.
    pub branch: bool,
    /// The folder in which a launcher collects findings. Without one, they go to stderr.
    pub journal: Option<PathBuf>,
}

impl Settings {
    /// Reads this process's environment.
    pub fn from_environment() -> Result<Self, String> {
        let value = |name| env::var_os(name).filter(|value| !value.is_empty());
        let flag = |name| value(name).is_some_and(|value| value != "0");
        let checks = value(CHECKS).map(|list| list.to_string_lossy().parse()).transpose();
        let checks = checks.map_err(|problem| format!("{CHECKS}: {problem}"))?.unwrap_or_default();
        Ok(Self { checks, audit: flag(AUDIT), branch: flag(BRANCH), journal: value(JOURNAL).map(PathBuf::from) })
    }

    /// The variables that pass these settings to a program.
    pub fn to_environment(&self) -> [(&'static str, OsString); 4] {
        let flag = |on| u8::from(on).to_string().into();
        [
            (CHECKS, self.checks.to_string().into()),
            (AUDIT, flag(self.audit)),
            (BRANCH, flag(self.branch)),
            (JOURNAL, self.journal.clone().unwrap_or_default().into()),
        ]
    }
}
