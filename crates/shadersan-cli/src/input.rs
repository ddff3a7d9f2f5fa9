//! Reads shader files: SPIR-V as it is, WGSL through naga, and GLSL through glslang.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use shadersan_spirv::Module;

/// Reads each file and does some work on it, on all cores. Errors name their file, and results keep their order.
pub(crate) fn map<T: Send>(files: &[PathBuf], work: impl Fn(&Path, &Module) -> Result<T> + Sync) -> Vec<Result<T>> {
    let mut results = Vec::with_capacity(files.len());
    for_each(files, work, |result| results.push(result));
    results
}

/// Like [`map`], but hands each result to `take` as soon as those before it are done.
pub(crate) fn for_each<T: Send>(
    files: &[PathBuf],
    work: impl Fn(&Path, &Module) -> Result<T> + Sync,
    take: impl FnMut(Result<T>) + Send,
) {
    let (started, queue) = (AtomicUsize::new(0), Mutex::new(InOrder { next: 0, early: BTreeMap::new(), take }));
    let work_off = || {
        while let at = started.fetch_add(1, Ordering::Relaxed)
            && let Some(file) = files.get(at)
        {
            let result = read(file).and_then(|module| work(file, &module));
            queue.lock().push(at, result.with_context(|| file.display().to_string()));
        }
    };
    let cores = if files.len() > 1 { std::thread::available_parallelism().map_or(1, NonZero::get) } else { 1 };
    std::thread::scope(|scope| {
        (1..cores.min(files.len())).for_each(|_| _ = scope.spawn(work_off));
        work_off();
    });
}

fn read(file: &Path) -> Result<Module> {
    Ok(shadersan_compile::Options::default().file(file)?)
}

/// Takes numbered items in any order, and passes them on in the order of their numbers.
struct InOrder<T, F> {
    next: usize,
    early: BTreeMap<usize, T>,
    take: F,
}

impl<T, F: FnMut(T)> InOrder<T, F> {
    fn push(&mut self, number: usize, item: T) {
        self.early.insert(number, item);
        while let Some(item) = self.early.remove(&self.next) {
            (self.take)(item);
            self.next += 1;
        }
    }
}
