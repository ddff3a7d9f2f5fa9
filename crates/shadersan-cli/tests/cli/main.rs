//! The command line as a user meets it. Nothing here needs a device.

mod bad_input;
#[path = "../common/mod.rs"]
mod common;
mod instrument;
mod sources;

use std::process::Output;

use serde_json::Value;

use crate::common::Folder;

/// Has an `array-bounds` site on line 6 and a `buffer-bounds` site on line 7, neither of which can be proven.
const WGSL: &str = "// Für alle
@group(0) @binding(2) var<storage, read_write> data: array<u32>;
var<private> tile: array<u32, 8>;
@compute @workgroup_size(8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    tile[id.x] = 1u;
    data[id.y] = 2u;
}
";

/// The same sites on the same lines.
const GLSL: &str = "#version 450
// Für alle
layout(binding = 2) buffer Data { uint data[]; };
uint tile[8];
void main() {
    tile[gl_GlobalInvocationID.x] = 1u;
    data[gl_GlobalInvocationID.y] = 2u;
}
";

impl Folder {
    fn list(&self, name: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path().join(name)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Runs a command that must succeed, and gives its stdout.
    #[track_caller]
    fn run(&self, arguments: &[&str]) -> Vec<u8> {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    /// Runs a command that must fail as bad input does, and leave no file behind.
    #[track_caller]
    fn refuses(&self, arguments: &[&str], facts: &[&str]) {
        let before = self.list(".");
        assert_one_line(&self.command(arguments).output().unwrap(), facts);
        assert_eq!(self.list("."), before);
    }

    /// The site table of one file.
    #[track_caller]
    fn table(&self, options: &[&str], file: &str) -> Value {
        self.run(&[&["instrument", "-o", "out.spv", "--sites", "sites.jsonl"], options, &["--", file]].concat());
        json_lines(&self.read("sites.jsonl")).remove(0)
    }
}

#[track_caller]
fn assert_one_line(output: &Output, facts: &[&str]) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), message.lines().count()), (Some(2), 1), "{message}");
    assert!(facts.iter().all(|fact| message.contains(fact)), "{facts:?} are not all in: {message}");
    assert_eq!(output.stdout, b"");
}

fn json_lines(bytes: &[u8]) -> Vec<Value> {
    str::from_utf8(bytes).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The kind and line of each site.
fn sites(table: &Value) -> Vec<(&str, u64)> {
    let sites = table["sites"].as_array().unwrap().iter();
    sites.map(|site| (site["kind"].as_str().unwrap(), site["line"].as_u64().unwrap())).collect()
}

/// [`WGSL`] as little-endian SPIR-V with no checks, since it has no descriptor array.
fn spirv() -> Vec<u8> {
    let folder = Folder::empty();
    let table = folder.write("a.wgsl", WGSL).table(&["--checks", "descriptor-index"], "a.wgsl");
    assert_eq!(sites(&table), []);
    folder.read("out.spv")
}
