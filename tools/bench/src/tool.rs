//! Starts a job under a tool, and reads what the tool found.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;

use anyhow::{Context, Result};
use serde::Serialize;
use tempfile::TempDir;

use crate::job::{Job, Sample, TIME_LIMIT};
use crate::workloads::{Group, Workload};

pub(crate) const VALIDATION_LAYER: &str = "VK_LAYER_KHRONOS_validation";

/// The layer's checks that are not GPU-AV's. The host asks for that of synchronization.
const OTHER_VALIDATION: [&str; 5] =
    ["VALIDATE_CORE", "VALIDATE_SYNC", "THREAD_SAFETY", "STATELESS_PARAM", "OBJECT_LIFETIME"];

/// On lavapipe, GPU-AV crashes in some runs of a workload and not in others.
const GPUAV_RETRIES: u32 = 7;

const CRASHED: &str = "crashed";

/// Where drivers, and the tools, keep their caches.
const CACHE_VARIABLES: [&str; 3] = ["XDG_CACHE_HOME", "MESA_SHADER_CACHE_DIR", "__GL_SHADER_DISK_CACHE_PATH"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Tool {
    #[value(skip)]
    Bare,
    /// `shadersan run`
    Shadersan,
    /// `shadersan::wrap`
    Wrap,
    /// GPU-AV in its default mode
    Gpuav,
    /// GPU-AV in its safe mode
    GpuavSafe,
}

impl Tool {
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Bare => "Bare",
            Self::Shadersan => "`shadersan run`",
            Self::Wrap => "`shadersan::wrap`",
            Self::Gpuav => "GPU-AV",
            Self::GpuavSafe => "GPU-AV, safe mode",
        }
    }

    pub(crate) fn is_gpuav(self) -> bool {
        matches!(self, Self::Gpuav | Self::GpuavSafe)
    }

    /// What it calls an access past the end of a storage buffer.
    pub(crate) fn overrun(self) -> &'static str {
        if self.is_gpuav() { "VUID-vkCmdDispatch-storageBuffers-06936" } else { "buffer-bounds" }
    }
}

/// A job that came to its end.
pub(crate) struct Run {
    pub sample: Sample,
    /// The kinds, or GPU-AV's message ids.
    pub findings: BTreeSet<String>,
    /// The attempts that crashed before this one.
    pub crashes: u32,
}

/// Why a cell has no figure.
#[derive(Clone, Serialize)]
pub(crate) struct Failure {
    /// A word or two.
    pub what: &'static str,
    pub cause: String,
}

pub(crate) struct Launcher {
    pub this: PathBuf,
    pub shadersan: PathBuf,
    pub run_arguments: Vec<OsString>,
    pub size: u32,
    /// Holds the compiled shaders and each tool's caches.
    pub folder: TempDir,
}

impl Launcher {
    /// The outer error is this program's own, and ends the benchmark.
    pub(crate) fn launch(&self, tool: Tool, workload: &Workload) -> Result<Result<Run, Failure>> {
        let mut crashes = 0;
        loop {
            match self.attempt(tool, workload)? {
                Err(Failure { what: CRASHED, .. }) if tool.is_gpuav() && crashes < GPUAV_RETRIES => crashes += 1,
                outcome => return Ok(outcome.map(|run| Run { crashes, ..run })),
            }
        }
    }

    fn attempt(&self, tool: Tool, workload: &Workload) -> Result<Result<Run, Failure>> {
        let scratch = tempfile::tempdir_in(&self.folder)?;
        let job = Job {
            workload: workload.name.to_owned(),
            size: self.size,
            is_wrapped: tool == Tool::Wrap,
            modules: self.folder.path().to_owned(),
            answer: scratch.path().join("sample.json"),
        };
        let log = scratch.path().join("findings.jsonl");
        let cache = if workload.is_cold { &scratch } else { &self.folder }.path().join(format!("{tool:?}"));
        fs::create_dir_all(&cache)?;
        let mut command = self.command(tool, &log);
        command.arg("--job").arg(serde_json::to_string(&job)?).envs(CACHE_VARIABLES.map(|name| (name, &cache)));

        let start = Instant::now();
        let output = command.output().with_context(|| format!("cannot run {}", command.get_program().display()))?;
        let whole = start.elapsed();
        if whole >= TIME_LIMIT {
            return Ok(Err(Failure { what: "timed out", cause: format!("no result after {TIME_LIMIT:?}") }));
        }
        // `shadersan run` exits with 1 if it found an error.
        let (Some(0 | 1), Ok(answer)) = (output.status.code(), fs::read(&job.answer)) else {
            return Ok(Err(failure(&output)));
        };
        let mut sample: Sample = serde_json::from_slice(&answer)?;
        if workload.group == Group::StartUp {
            sample.milliseconds = whole.as_secs_f64() * 1e3;
        }
        let findings = if tool.is_gpuav() { validation_errors(&output) } else { kinds(&log)? };
        Ok(Ok(Run { sample, findings, crashes: 0 }))
    }

    fn command(&self, tool: Tool, log: &Path) -> Command {
        let mut command = Command::new(if tool == Tool::Shadersan { &self.shadersan } else { &self.this });
        command.env_remove("VK_INSTANCE_LAYERS").env_remove("VK_LOADER_LAYERS_ENABLE");
        command.env("SHADERSAN_CONFIG", "none").env("SHADERSAN_JSON", log).env("RUST_BACKTRACE", "0");
        if tool == Tool::Shadersan {
            command.arg("run").args(&self.run_arguments).arg("--").arg(&self.this);
        } else if tool.is_gpuav() {
            command.env("VK_INSTANCE_LAYERS", VALIDATION_LAYER).env("VK_LAYER_GPUAV_ENABLE", "1");
            command.env("VK_LAYER_GPUAV_SAFE_MODE", if tool == Tool::GpuavSafe { "1" } else { "0" });
            command.envs(OTHER_VALIDATION.map(|name| (format!("VK_LAYER_{name}"), "0")));
        }
        command
    }
}

fn failure(output: &Output) -> Failure {
    let has_crashed = output.status.code().is_none_or(|code| !(0..128).contains(&code));
    let said = String::from_utf8_lossy(&output.stderr);
    let lines = said.lines().filter(|line| !line.is_empty()).take(3);
    let cause = [&*output.status.to_string()].into_iter().chain(lines).collect::<Vec<_>>().join("; ");
    Failure { what: if has_crashed { CRASHED } else { "failed" }, cause }
}

fn kinds(log: &Path) -> Result<BTreeSet<String>> {
    let kind = |line| {
        let finding: shadersan::Finding = serde_json::from_str(line)?;
        Ok(finding.kind.map_or(finding.message, |kind| kind.to_string()))
    };
    fs::read_to_string(log).unwrap_or_default().lines().map(kind).collect()
}

fn validation_errors(output: &Output) -> BTreeSet<String> {
    let id = |line: &str| Some(line.strip_prefix("Validation Error: [ ")?.split_once(" ]")?.0.to_owned());
    String::from_utf8_lossy(&output.stdout).lines().filter_map(id).collect()
}
