//! The flags that `run`, `check` and `report` share: which findings count.

use std::path::PathBuf;

use anyhow::Result;
use shadersan_report::{Baseline, Finding, Overrides, Settings};

use crate::output::{Staged, refuse_clashes};

#[derive(clap::Args)]
#[command(next_help_heading = "Which findings count")]
pub(crate) struct Control {
    /// Fail on warnings and notices too
    #[arg(long)]
    strict: bool,
    /// Read this file, or `none`, in place of the nearest shadersan.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Fail only on findings that this file does not have; or `none`
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept the findings, and write them here as a baseline
    #[arg(long, value_name = "OUT", conflicts_with = "baseline")]
    pub(crate) write_baseline: Option<PathBuf>,
}

impl Control {
    /// The settings, with these flags and those of the command.
    pub(crate) fn settings(&self, flags: Overrides) -> Result<Settings> {
        let mut flags = Overrides {
            strict: self.strict.then_some(true),
            config: self.config.clone(),
            baseline: self.baseline.clone(),
            ..flags
        };
        if let Some(path) = &self.write_baseline {
            // The old baseline stays as it is until there is a new one.
            Staged::new(path, Vec::new())?;
            (flags.baseline, flags.stop) = (Some("none".into()), Some(false));
        }
        Ok(Settings::load(flags)?)
    }

    /// A new baseline must take the place of no input.
    pub(crate) fn spare<'a>(&self, inputs: &'a [PathBuf], settings: &'a Settings) -> Result<()> {
        let baseline = self.write_baseline.clone().map(|path| (path, "the baseline".to_owned()));
        refuse_clashes(inputs.iter().chain(&settings.config), baseline)
    }

    /// Writes the baseline, if one was asked for, and marks the findings that it holds.
    pub(crate) fn accept<'a>(&self, findings: impl IntoIterator<Item = &'a mut Finding>) -> Result<()> {
        let Some(path) = &self.write_baseline else { return Ok(()) };
        let findings: Vec<_> = findings.into_iter().collect();
        let all: Vec<_> = findings.iter().map(|finding| Finding::clone(finding)).collect();
        Staged::new(path, Baseline::of(&all).to_toml()?.into_bytes())?.commit()?;
        findings.into_iter().for_each(|finding| finding.baseline = Baseline::can_hold(finding));
        Ok(())
    }
}
