//! Sound inputs, from the project's own files.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use shadersan_compile::{Options, is_source};

pub(crate) fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub(crate) fn files(folders: &[&str]) -> Vec<PathBuf> {
    let entries = folders.iter().flat_map(|folder| walkdir::WalkDir::new(root().join(folder)).sort_by_file_name());
    entries.flatten().filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

fn compile(file: &Path) -> Option<Vec<u8>> {
    if is_source(file) {
        let options = Options { defines: vec!["PICK(faulty,fixed)=(faulty)".to_owned()], ..Options::default() };
        let after_header = || {
            let [header, text] = [&root().join("include/shadersan.glsl"), file].map(std::fs::read_to_string);
            options.text(file, &format!("#version 460\n{}{}", header.ok()?, text.ok()?)).ok()
        };
        return Some(bytemuck::pod_collect_to_vec(options.file(file).ok().or_else(after_header)?.words()));
    }
    let output = Command::new("spirv-as").arg(file).args(["-o", "-"]).output().ok()?;
    output.status.success().then_some(output.stdout)
}

/// Each shader that compiles with no macros of its own.
pub(crate) static MODULES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let folders = ["shaders", "tests/tests/modules/assembly", "crates/shadersan-cli/tests/statics/shaders"];
    files(&folders).iter().filter_map(|file| compile(file)).collect()
});
