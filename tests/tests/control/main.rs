//! The settings at work on a device, through the launcher, the layer alone and the wrapped entry.

#![allow(clippy::undocumented_unsafe_blocks, reason = "they are Vulkan calls, which the validation layer checks")]

mod baseline;
#[cfg(target_os = "linux")]
mod full_disk;
mod layer;
mod lines;
mod selection;
mod stop;
mod suppression;

use std::path::PathBuf;

use shadersan_tests::{Gpu, Report, Shader};
use tempfile::TempDir;

/// Stores past the end of its buffer, on line 4.
const FIRST: &str = "#version 460
layout(binding = 0) buffer Data { uint data[]; };
void main() {
    data[gl_NumWorkGroups.x + 3] = 1;
}";

/// The same, on line 3 and in a function.
const SECOND: &str = "#version 460
layout(binding = 0) buffer Data { uint data[]; };
void spill() { data[gl_NumWorkGroups.x + 4] = 2; }
void main() { spill(); }";

fn dispatch(gpu: &Gpu, shader: &Shader) {
    gpu.compute(shader, &[gpu.buffer(&[0_u32; 4]).storage()], [1, 1, 1]);
}

fn both(gpu: &Gpu) {
    dispatch(gpu, &Shader::inline("first.comp", FIRST));
    dispatch(gpu, &Shader::inline("second.comp", SECOND));
}

/// The files of the errors that were printed.
fn printed(report: &Report) -> Vec<&str> {
    let errors = report.stderr.split("error[").skip(1);
    errors.filter_map(|error| error.split_once("--> ")?.1.split(':').next()).collect()
}

/// A folder whose name has a space and an accent.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("mon dépôt ").tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    /// An option of `shadersan run` that names a file with this text.
    fn option(&self, option: &str, text: &str) -> String {
        format!("--{option}={}", self.write(&format!("{option}.toml"), text).display())
    }
}
