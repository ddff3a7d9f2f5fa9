//! What shadersan's benchmarks share: inputs, and a clock.

mod families;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use shadersan_instrument::{AnalysisOptions, Options, Specialization};

pub use crate::families::{FAMILIES, Family, compile};

/// The `.spv` files of the folder that the first argument names, in order.
pub fn corpus() -> Result<Vec<PathBuf>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).context("give a folder of .spv files")?);
    let entries = std::fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut files: Vec<_> = entries.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    files.retain(|file| file.extension().is_some_and(|ending| ending == "spv"));
    files.sort();
    ensure!(!files.is_empty(), "{} holds no .spv file", folder.display());
    Ok(files)
}

/// The default checks, with specialization constants at their defaults.
pub fn options() -> Options {
    let specialization = Specialization { defaults: true, ..Specialization::default() };
    Options { analysis: AnalysisOptions { specialization, ..AnalysisOptions::default() }, ..Options::default() }
}

/// How long something took.
#[derive(Clone, Copy)]
pub struct Time {
    /// On the clock.
    pub elapsed: Duration,
    /// On a processor, in this process and in the children that it waited for. Other load changes this less.
    /// It is measured on Unix only.
    pub processor: Duration,
}

/// Times some work.
pub fn time<T>(work: impl FnOnce() -> T) -> (T, Time) {
    let (start, used) = (Instant::now(), processor_time());
    let result = work();
    (result, Time { elapsed: start.elapsed(), processor: processor_time() - used })
}

#[cfg(not(unix))]
fn processor_time() -> Duration {
    Duration::ZERO
}

#[cfg(unix)]
fn processor_time() -> Duration {
    let times = [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN].into_iter().flat_map(|who| {
        // SAFETY: the structure holds integers only, and the call writes nothing else.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(who, &mut usage);
            usage
        };
        [usage.ru_utime, usage.ru_stime]
    });
    times.map(|time| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000)).sum()
}
