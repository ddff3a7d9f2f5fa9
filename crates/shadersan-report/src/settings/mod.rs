//! The settings of a run. Flags override the environment, that overrides vkconfig, and that `shadersan.toml`.

mod config;
mod overrides;
mod vkconfig;

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use shadersan_instrument::Checks;

pub use self::overrides::{Overrides, Setting, SettingType};
pub use self::vkconfig::user_folder;
use crate::file::Mistake;
use crate::{Baseline, Selector, Suppression};

/// The name of the Vulkan layer.
pub const LAYER_NAME: &str = "VK_LAYER_SHADERSAN_sanitizer";

const JOURNAL: &str = "SHADERSAN_JOURNAL";

/// In place of a path, says that there is to be no such file.
const NONE: &str = "none";

/// What to check, which findings count, and where they go.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The kinds to check.
    pub checks: Checks,
    /// The steps after which `runaway-loop` leaves a loop, in place of its default.
    pub loop_limit: Option<NonZeroU32>,
    /// Whether to check proven sites too.
    pub audit: bool,
    /// Whether to leave the device's robustness off, and branch round every bad buffer access.
    pub branch: bool,
    /// Whether warnings and notices fail a run too.
    pub strict: bool,
    /// Whether a process ends at its first finding that fails.
    pub stop: bool,
    /// Unless it is empty, only the shaders that one of these names are checked.
    pub only: Vec<Selector>,
    /// The shaders that are not checked.
    pub skip: Vec<Selector>,
    /// The configuration file that was read.
    pub config: Option<PathBuf>,
    /// Its suppressions.
    pub suppressions: Vec<Suppression>,
    /// The baseline file that was read.
    pub baseline_file: Option<PathBuf>,
    /// What it holds.
    pub baseline: Option<Baseline>,
    /// The findings file.
    pub json: Option<PathBuf>,
    /// The folder in which a launcher collects findings. Without one, they go to stderr.
    pub journal: Option<PathBuf>,
}

impl Settings {
    /// Reads every source but flags.
    pub fn from_environment() -> Result<Self, Mistake> {
        Self::load(Overrides::default())
    }

    /// Reads every source, and the files that they name.
    pub fn load(flags: Overrides) -> Result<Self, Mistake> {
        let given = flags.or(Overrides::from_environment()?).or(vkconfig::read()?);
        let config = file(given.config.clone().or_else(config::find))?;
        let (configured, suppressions) = config.as_deref().map(config::read).transpose()?.unwrap_or_default();
        let given = given.or(configured);
        let baseline_file = file(given.baseline)?;
        Ok(Self {
            checks: given.checks.unwrap_or_default(),
            loop_limit: given.loop_limit,
            audit: given.audit.unwrap_or_default(),
            branch: given.branch.unwrap_or_default(),
            strict: given.strict.unwrap_or_default(),
            stop: given.stop.unwrap_or_default(),
            only: given.only.unwrap_or_default(),
            skip: given.skip.unwrap_or_default(),
            config,
            suppressions,
            baseline: baseline_file.as_deref().map(Baseline::read).transpose()?,
            baseline_file,
            json: file(given.json)?,
            journal: Self::launcher_journal(),
        })
    }

    /// The [`journal`](Self::journal) of the launcher that this process runs under.
    pub fn launcher_journal() -> Option<PathBuf> {
        std::env::var_os(JOURNAL).filter(|folder| !folder.is_empty()).map(PathBuf::from)
    }

    /// The variables that pass these settings to a program, in whichever folder it runs.
    pub fn to_environment(&self) -> Vec<(String, OsString)> {
        let flag = |on| u8::from(on).to_string().into();
        let path = |path: &Option<PathBuf>| path.clone().unwrap_or(NONE.into()).into();
        let values = [
            ("checks", self.checks.to_string().into()),
            ("loop_limit", self.loop_limit.map(|limit| limit.to_string()).unwrap_or_default().into()),
            ("audit", flag(self.audit)),
            ("branch", flag(self.branch)),
            ("strict", flag(self.strict)),
            ("stop", flag(self.stop)),
            ("only", Selector::join(&self.only).into()),
            ("skip", Selector::join(&self.skip).into()),
            ("config", path(&self.config)),
            ("baseline", path(&self.baseline_file)),
            ("json", path(&self.json)),
        ];
        let journal = (JOURNAL.to_owned(), self.journal.clone().unwrap_or_default().into());
        values.into_iter().map(|(key, value)| (overrides::variable(key), value)).chain([journal]).collect()
    }
}

fn file(path: Option<PathBuf>) -> Result<Option<PathBuf>, Mistake> {
    let absolute = |path: PathBuf| std::path::absolute(&path).map_err(|error| Mistake::new(path.display(), error));
    path.filter(|path| path != Path::new(NONE)).map(absolute).transpose()
}
