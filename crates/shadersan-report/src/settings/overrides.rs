//! What one source of settings says, and settings as text.

use std::ffi::OsStr;
use std::num::NonZeroU32;
use std::path::PathBuf;

use shadersan_instrument::Checks;

use crate::file::Mistake;
use crate::{Selector, parse_checks, suggestion};

/// The settings that one source gives. Each is that of [`Settings`](super::Settings), and a path may be `none`.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "`Settings` describes them")]
pub struct Overrides {
    pub checks: Option<Checks>,
    pub loop_limit: Option<NonZeroU32>,
    pub audit: Option<bool>,
    pub branch: Option<bool>,
    pub strict: Option<bool>,
    pub stop: Option<bool>,
    pub only: Option<Vec<Selector>>,
    pub skip: Option<Vec<Selector>>,
    pub config: Option<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub json: Option<PathBuf>,
}

/// A setting, as the layer's manifest declares it.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// Its name.
    pub key: &'static str,
    /// What its value is.
    pub value: SettingType,
    /// What it does.
    pub description: &'static str,
}

/// What the value of a [`Setting`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingType {
    /// On or off.
    Flag,
    /// A whole number.
    Number,
    /// Items with commas between.
    List,
    /// A file that is read.
    Input,
    /// A file that is written.
    Output,
}

impl Setting {
    /// All that can be given as text.
    pub const ALL: [Self; 11] = {
        use SettingType::{Flag, Input, List, Number, Output};
        const fn setting(key: &'static str, value: SettingType, description: &'static str) -> Setting {
            Setting { key, value, description }
        }
        [
            setting("checks", List, "The kinds to check, default or all, with commas"),
            setting("only", List, "Check only these shaders, as in file:blur.frag, stage:compute"),
            setting("skip", List, "Do not check these shaders"),
            setting("stop", Flag, "End the program at its first error, and show where the command was recorded"),
            setting("strict", Flag, "Treat warnings and notices as failures too"),
            setting("config", Input, "The shadersan.toml to read, in place of the nearest"),
            setting("baseline", Input, "The known findings, which are not reported"),
            setting("json", Output, "Add the findings to this file, one JSON line for each"),
            setting("loop_limit", Number, "The steps after which runaway-loop reports a loop and leaves it"),
            setting("audit", Flag, "Check proven sites too, to test the analysis"),
            setting("branch", Flag, "Branch round bad accesses, and leave the device's robustness off"),
        ]
    };

    /// The environment variable that gives it.
    pub fn variable(self) -> String {
        variable(self.key)
    }
}

pub(super) fn variable(key: &str) -> String {
    format!("SHADERSAN_{}", key.to_uppercase())
}

impl Overrides {
    pub(super) fn from_environment() -> Result<Self, Mistake> {
        let mut given = Self::default();
        for setting in Setting::ALL {
            if let Some(value) = std::env::var_os(setting.variable()).filter(|value| !value.is_empty()) {
                given.set(setting.key, &value).map_err(|cause| Mistake::new(setting.variable(), cause))?;
            }
        }
        Ok(given)
    }

    pub(super) fn set(&mut self, key: &str, value: &OsStr) -> Result<(), String> {
        let text = value.to_string_lossy();
        match key {
            "checks" => self.checks = Some(parse_checks(&text)?),
            "loop_limit" => {
                self.loop_limit =
                    Some(text.trim().parse().map_err(|_| format!("`{text}` is no number from 1 to {}", u32::MAX))?)
            }
            "audit" => self.audit = Some(flag(&text)?),
            "branch" => self.branch = Some(flag(&text)?),
            "strict" => self.strict = Some(flag(&text)?),
            "stop" => self.stop = Some(flag(&text)?),
            "only" => self.only = Some(Selector::list(&text)?),
            "skip" => self.skip = Some(Selector::list(&text)?),
            "config" => self.config = Some(value.into()),
            "baseline" => self.baseline = Some(value.into()),
            "json" => self.json = Some(value.into()),
            _ => return Err(format!("there is no key `{key}`; {}", suggestion(key, Setting::ALL.map(|it| it.key)))),
        }
        Ok(())
    }

    /// Takes from `weaker` what this does not give.
    pub(super) fn or(self, weaker: Self) -> Self {
        Self {
            checks: self.checks.or(weaker.checks),
            loop_limit: self.loop_limit.or(weaker.loop_limit),
            audit: self.audit.or(weaker.audit),
            branch: self.branch.or(weaker.branch),
            strict: self.strict.or(weaker.strict),
            stop: self.stop.or(weaker.stop),
            only: self.only.or(weaker.only),
            skip: self.skip.or(weaker.skip),
            config: self.config.or(weaker.config),
            baseline: self.baseline.or(weaker.baseline),
            json: self.json.or(weaker.json),
        }
    }
}

fn flag(text: &str) -> Result<bool, String> {
    match text.trim().to_lowercase().as_str() {
        "1" | "true" | "on" | "yes" => Ok(true),
        "0" | "false" | "off" | "no" => Ok(false),
        _ => Err(format!("`{text}` is neither 1 nor 0")),
    }
}
