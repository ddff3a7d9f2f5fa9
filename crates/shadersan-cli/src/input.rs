//! Reads shader files: SPIR-V as it is, WGSL through naga, and GLSL through glslang.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use shadersan_spirv::Module;

/// Reads each file and does some work on it, on all cores. Errors name their file, and results keep their order.
pub(crate) fn for_each<T: Send>(
    files: &[PathBuf],
    work: impl Fn(&Path, &Module) -> Result<T> + Sync,
) -> Vec<Result<T>> {
    let mut results: Vec<_> = files.iter().map(|_| Err(anyhow!("no result"))).collect();
    let (sender, queue) = crossbeam::channel::unbounded();
    files.iter().zip(&mut results).for_each(|job| _ = sender.send(job));
    drop(sender);
    let workers = std::thread::available_parallelism().map_or(1, NonZero::get).min(files.len());
    let work_off = || {
        for (file, result) in &queue {
            *result = read(file).and_then(|module| work(file, &module)).with_context(|| file.display().to_string());
        }
    };
    std::thread::scope(|scope| {
        (1..workers).for_each(|_| _ = scope.spawn(work_off));
        work_off();
    });
    drop(queue);
    results
}

fn read(file: &Path) -> Result<Module> {
    Ok(shadersan_compile::Options::default().file(file)?)
}
