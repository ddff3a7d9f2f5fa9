//! `report`, `explain`, `layer` and the settings, with no device.

#[path = "../common/mod.rs"]
mod common;
mod formats;
mod input;
mod judges;
mod settings;

use serde_json::Value;

use crate::common::Folder;

/// An error, a warning and a notice, as the first release writes them. Every later one must read them.
const FINDINGS: &str = include_str!("findings.jsonl");

/// A status, stdout and stderr.
type Outcome = (i32, String, String);

impl Folder {
    /// A folder that holds [`FINDINGS`] as `a.jsonl`.
    fn new() -> Self {
        let folder = Self::empty();
        folder.write("a.jsonl", FINDINGS);
        folder
    }

    /// Runs a command line, whose leading `NAME=VALUE` words are variables. The folder is its user's data folder too.
    fn run(&self, line: &str) -> Outcome {
        let words = line.split(' ');
        let mut command = self.command(&[]);
        command.env("XDG_DATA_HOME", self.0.path()).env_remove("CLICOLOR_FORCE");
        command.envs(words.clone().map_while(|word| word.split_once('=')));
        let output = command.args(words.skip_while(|word| word.contains('='))).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    /// The findings that `report` gives with these arguments.
    #[track_caller]
    fn merged(&self, arguments: &str) -> Vec<Value> {
        let (status, stdout, stderr) = self.run(&format!("report --exit-zero --format json {arguments}"));
        assert_eq!(status, 0, "{stderr}");
        stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    fn refuses(&self, line: &str, cause: &str) {
        let (status, stdout, stderr) = self.run(line);
        assert!(status == 2 && stdout.is_empty() && stderr.contains(cause), "{cause}\n{status} {stdout}{stderr}");
    }
}

/// The first finding, with some keys changed.
fn error_with(changes: Value) -> String {
    let mut finding: Value = serde_json::from_str(FINDINGS.lines().next().unwrap()).unwrap();
    finding.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    format!("{finding}\n")
}

#[test]
fn explain_lists_explains_and_suggests() {
    let folder = Folder::new();
    let list = folder.run("explain").1;
    for kind in shadersan_report::FindingKind::all() {
        let (status, text, _) = folder.run(&format!("explain {kind}"));
        assert!(
            status == 0 && list.contains(kind.name()) && text.contains("\n    ") && text.contains("Fix:"),
            "{text}"
        );
    }
    folder.refuses("explain bufer-bounds", "did you mean `buffer-bounds`?");
}

#[test]
#[cfg_attr(windows, ignore = "Windows has no folder for a user's layers")]
fn the_layer_is_installed_and_removed_and_nothing_else_is_touched() {
    let folder = Folder::new();
    let other = "vulkan/explicit_layer.d/other.json";
    folder.write(other, "{}");
    let statuses = |actions: &[&str]| Vec::from_iter(actions.iter().map(|it| folder.run(&format!("layer {it}")).0));
    assert_eq!(statuses(&["status", "install", "status"]), [1, 0, 0]);
    folder.write("vulkan/explicit_layer.d/shadersan.json", "{}");
    assert_eq!(statuses(&["status", "install", "status", "uninstall", "uninstall", "status"]), [1, 0, 0, 0, 0, 1]);
    assert_eq!(folder.0.path().join(other).parent().unwrap().read_dir().unwrap().count(), 1);
    folder.refuses("layer install --dir a.jsonl/below", "cannot create");
}
