//! One run of one workload, in a process of its own.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, process, thread};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use shadersan_test::host::{Code, Gpu, Needs, ash, vk};

use crate::workloads::{CANARY, WORKLOADS};

/// Unless `SHADERSAN_SHADERS` names another folder.
const SHADERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shaders");
pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(60);
const REPETITIONS: usize = 3;

/// What the process is asked to do.
#[derive(Serialize, Deserialize)]
pub(crate) struct Job {
    pub workload: String,
    /// A percentage of the default amount of work.
    pub size: u32,
    pub is_wrapped: bool,
    /// Where compiled shaders are kept from one process to the next.
    pub modules: PathBuf,
    /// Where the [`Sample`] goes. Stdout will not do, since the validation layer writes there.
    pub answer: PathBuf,
}

/// What a workload gives.
pub(crate) struct Timed {
    pub milliseconds: f64,
    pub output: Vec<u32>,
}

/// What the process answers.
#[derive(Serialize, Deserialize)]
pub(crate) struct Sample {
    pub milliseconds: f64,
    pub checksum: u64,
    /// Known on Linux only.
    pub peak_mib: Option<f64>,
}

impl Job {
    pub(crate) fn run(&self) -> Result<()> {
        thread::spawn(|| {
            thread::sleep(TIME_LIMIT);
            process::abort();
        });
        let workload = WORKLOADS.iter().chain([&CANARY]).find(|it| it.name == self.workload);
        let Timed { milliseconds, output } = (workload.context("no such workload")?.run)(self)?;
        ensure!(output.iter().any(|&word| word != output[0]), "the output is blank, so its checksum proves nothing");
        let checksum = xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&output));
        let sample = Sample { milliseconds, checksum, peak_mib: peak_mib() };
        Ok(fs::write(&self.answer, serde_json::to_vec(&sample)?)?)
    }

    pub(crate) fn gpu(&self, needs: Needs) -> Result<Gpu> {
        // SAFETY: this is the system's Vulkan loader.
        let entry = unsafe { ash::Entry::load() }?;
        Ok(needs.entry(if self.is_wrapped { shadersan::wrap(entry) } else { entry }).try_gpu()?)
    }

    /// A shader, with `VARIANT` defined. The first process that needs it compiles it.
    pub(crate) fn shader(&self, file: &str, variant: u32) -> Result<Code> {
        let kept = self.modules.join(format!("{file}.{variant}.spv"));
        if !kept.exists() {
            let options =
                shadersan_compile::Options { defines: vec![format!("VARIANT={variant}")], ..Default::default() };
            let shaders = std::env::var_os("SHADERSAN_SHADERS").unwrap_or(SHADERS.into());
            let module =
                options.file(&Path::new(&shaders).join("benchmark").join(file)).with_context(|| file.to_owned())?;
            fs::write(&kept, bytemuck::cast_slice(module.words()))?;
        }
        let stage = match file.rsplit('.').next() {
            Some("vert") => vk::ShaderStageFlags::VERTEX,
            Some("frag") => vk::ShaderStageFlags::FRAGMENT,
            _ => vk::ShaderStageFlags::COMPUTE,
        };
        let words = bytemuck::pod_collect_to_vec(&fs::read(kept)?);
        Ok(Code { words, stage, entry_point: c"main".to_owned(), constants: Vec::new() })
    }

    /// A count at this job's size.
    pub(crate) fn scaled(&self, count: u32) -> u32 {
        (count * self.size).div_ceil(100)
    }

    /// The side of a square at this job's size, as a multiple of 32.
    pub(crate) fn scaled_side(&self, side: u32) -> u32 {
        self.scaled(side * side).isqrt().next_multiple_of(32)
    }
}

/// The milliseconds that `work` takes.
pub(crate) fn time(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e3
}

/// The milliseconds that `work` takes once it has been done before.
pub(crate) fn time_warm(mut work: impl FnMut()) -> f64 {
    work();
    median((0..REPETITIONS).map(|_| time(&mut work))).expect("a repetition")
}

pub(crate) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    Some(values[last / 2].midpoint(values[last.div_ceil(2)]))
}

/// `getrusage` will not do: its peak starts at that of the parent.
fn peak_mib() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kib: f64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kib / 1024.0)
}
