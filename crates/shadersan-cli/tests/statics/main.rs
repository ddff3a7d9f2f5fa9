//! `shadersan reflect` and `shadersan check` as a user meets them. Nothing here needs a device.

mod bad_input;
mod check;
#[path = "../common/mod.rs"]
mod common;
mod pipeline;
mod reflect;

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::common::{Folder, SHADERSAN, lacks};

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    /// None if a tool is missing.
    fn new() -> Option<Self> {
        (!lacks("glslang") && !lacks("spirv-as")).then(Self::empty)
    }

    /// Copies a file of `shaders/` here, with some text replaced. Assembly becomes a file that ends in `.spv`.
    #[track_caller]
    fn shader(&self, name: &str, edits: &[(&str, &str)]) -> &Self {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/statics/shaders").join(name);
        let mut text = std::fs::read_to_string(path).unwrap();
        for (old, new) in edits {
            assert!(text.contains(old), "{name} has no `{old}`");
            text = text.replace(old, new);
        }
        self.write(name, text);
        if let Some(stem) = name.strip_suffix(".spvasm") {
            self.tool(&format!("spirv-as --target-env vulkan1.3 {name} -o {stem}.spv"));
        }
        self
    }

    fn start(&self, program: &str, arguments: &str) -> Outcome {
        let output = Command::new(program).args(arguments.split(' ')).current_dir(&self.0).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { status: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    fn tool(&self, line: &str) -> &Self {
        let (program, arguments) = line.split_once(' ').unwrap();
        let outcome = self.start(program, arguments);
        assert_eq!(outcome.status, 0, "{line}: {}{}", outcome.stdout, outcome.stderr);
        self
    }

    fn run(&self, arguments: &str) -> Outcome {
        self.start(SHADERSAN, arguments)
    }

    /// The JSON lines of a command that must end with a status.
    #[track_caller]
    fn json(&self, arguments: &str, status: i32) -> Value {
        let outcome = self.run(&format!("{arguments} --json"));
        assert_eq!(outcome.status, status, "{arguments}: {}{}", outcome.stdout, outcome.stderr);
        outcome.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect()
    }
}

/// An object may have more keys than are expected, and `null` stands for a key that is left out.
#[track_caller]
fn assert_has(found: &Value, expected: Value) {
    fn difference(found: &Value, expected: &Value) -> Option<String> {
        match (found, expected) {
            (Value::Object(_), Value::Object(keys)) => {
                keys.iter().find_map(|(key, value)| Some(format!(".{key}{}", difference(&found[key], value)?)))
            }
            (Value::Array(found), Value::Array(expected)) if found.len() == expected.len() => {
                (0..found.len()).find_map(|at| Some(format!("[{at}]{}", difference(&found[at], &expected[at])?)))
            }
            _ => (found != expected).then(|| format!(" is {found}, not {expected}")),
        }
    }
    if let Some(difference) = difference(found, &expected) {
        panic!("{difference}");
    }
}

/// The text must have these lines, whatever the spaces between their words.
#[track_caller]
fn assert_lines(text: &str, lines: &[&str]) {
    for line in lines {
        assert!(text.lines().any(|it| it.split_whitespace().eq(line.split_whitespace())), "no `{line}` in\n{text}");
    }
}
