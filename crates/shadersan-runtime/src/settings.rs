//! The settings of this process.

use std::sync::LazyLock;

pub use shadersan_report::{LAYER_NAME, Settings};

pub(crate) static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    Settings::from_environment().unwrap_or_else(|problem| {
        anstream::eprintln!("shadersan: {problem}; using the default settings");
        Settings::default()
    })
});
