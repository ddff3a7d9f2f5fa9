//! The settings of this process.

use std::sync::{LazyLock, OnceLock};

use shadersan_report::Settings;
use shadersan_report::file::Mistake;

/// A mistake in them is no reason to stop the program, so the defaults stand in.
pub(crate) static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    Settings::from_environment().unwrap_or_else(|mistake| {
        MISTAKE.get_or_init(|| mistake);
        Settings { journal: Settings::launcher_journal(), ..Settings::default() }
    })
});

/// Why [`SETTINGS`] are the defaults, once they have been read.
pub(crate) static MISTAKE: OnceLock<Mistake> = OnceLock::new();
