//! Holds the manual's code blocks to the truth.
//!
//! A block of Rust must be an excerpt of a source file, so that it is compiled. The pages in `FOLLOWED` are also
//! followed from top to bottom in an empty folder. A block marked `file=PATH` is saved there. A shell block is run, and
//! must end with 0 or its `status=N`. The lines of a text block that follows it must be in its output.

#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use shadersan_test::should_skip;

const FOLLOWED: [&str; 5] =
    ["README.md", "docs/getting-started.md", "docs/testing.md", "docs/descriptions.md", "docs/wgpu.md"];

/// Reference pages, of which only the shell blocks are run.
const CONSULTED: [&str; 2] = ["docs/configuration.md", "docs/embedding.md"];

/// Stands in for the reader's own project, and for the commands that would build this one again.
const PRELUDE: &str = r#"set -e
mkdir -p tools shaders
ln -sfn "$ROOT/shaders/examples" shaders/examples
script() { printf '#!/bin/sh\n%s\n' "$2" > "$1"; chmod +x "$1"; }
script your-program 'exec sediment'
script game 'exec sediment'
script tools/demo 'test -x "$ROOT/tools/demo" && exec sediment'
script tools/test 'test -x "$ROOT/tools/test"'
script cargo 'case $1 in
    install) test -f "$ROOT/$3/src/main.rs" ;;
    run) exec windrose ;;
    test) exec "$SAMPLES" --ignored "${2-a_frame_is_clean}" ;;
    *) exit 2 ;;
esac'
PATH=$PWD:$BINARIES:$PATH
"#;

struct Block {
    language: String,
    attribute: Option<String>,
    text: String,
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn files(folders: &[&str], ending: &str) -> Vec<PathBuf> {
    let entries = folders.iter().flat_map(|folder| walkdir::WalkDir::new(root().join(folder)));
    entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.extension() == Some(ending.as_ref())).collect()
}

fn blocks(page: &Path) -> Vec<Block> {
    let block = |fenced: &str| {
        let (info, text) = fenced.split_once('\n').unwrap();
        let (language, attribute) = info.split_once(' ').map_or((info, None), |(it, rest)| (it, rest.split_once('=')));
        Block { language: language.into(), attribute: attribute.map(|it| it.1.into()), text: format!("{text}\n") }
    };
    fs::read_to_string(page).unwrap().split("\n```").skip(1).step_by(2).map(block).collect()
}

#[test]
fn each_sample_in_rust_is_compiled() {
    let bare = |text: &str| {
        let lines = text.lines().map(str::trim).filter(|line| !line.starts_with("#[ignore"));
        lines.fold("\n".to_owned(), |all, line| all + line + "\n")
    };
    let sources = files(&["crates", "examples", "tests"], "rs");
    let sources: Vec<_> = sources.iter().map(|path| bare(&fs::read_to_string(path).unwrap())).collect();
    for page in files(&["README.md", "docs"], "md") {
        for Block { text, .. } in blocks(&page).into_iter().filter(|block| block.language == "rust") {
            let is_compiled = sources.iter().any(|source| source.contains(&bare(&text)));
            assert!(is_compiled, "no source file has this sample of {}:\n{text}", page.display());
        }
    }
}

#[test]
fn no_other_page_has_a_shell_block() {
    let is_run = |page: &PathBuf| FOLLOWED.iter().chain(&CONSULTED).any(|known| *page == root().join(known));
    for page in files(&["README.md", "docs"], "md").iter().filter(|page| !is_run(page)) {
        assert!(blocks(page).iter().all(|block| block.language != "sh"), "nothing runs those of {}", page.display());
    }
}

#[test]
fn the_samples_that_need_only_a_device_pass() {
    if should_skip() {
        return;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command.args(["--ignored", "samples::", "--skip", "first::"]).output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && stdout.contains("3 passed"), "{stdout}");
}

#[test]
fn the_pages_can_be_followed() {
    if !should_skip() {
        FOLLOWED.into_iter().for_each(follow);
    }
}

#[test]
fn the_commands_of_the_reference_pages_run() {
    if should_skip() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let module =
        shadersan_compile::Options::default().text("a.wgsl".as_ref(), "@compute @workgroup_size(1) fn main() {}");
    fs::create_dir(folder.path().join("shaders")).unwrap();
    fs::write(folder.path().join("shaders/a.spv"), bytemuck::cast_slice(module.unwrap().words())).unwrap();
    for page in CONSULTED {
        for block in blocks(&root().join(page)).iter().filter(|block| block.language == "sh") {
            shell(&block.text, 0, folder.path());
        }
    }
    for written in ["known.toml", "checked/a.spv", "sites.jsonl"] {
        assert!(folder.path().join(written).exists(), "{written}");
    }
}

fn follow(page: &str) {
    let (folder, mut printed) = (tempfile::tempdir().unwrap(), String::new());
    for Block { language, attribute, text } in blocks(&root().join(page)) {
        match (language.as_str(), attribute) {
            ("rust", None) => {}
            ("sh", status) => printed = shell(&text, status.map_or(0, |it| it.parse().unwrap()), folder.path()),
            ("text", None) => {
                // A module's hash changes with its compiler.
                for line in text.lines().filter(|line| !line.contains(", module ")) {
                    assert!(printed.contains(line), "{page} shows `{line}`, which is not in:\n{printed}");
                }
            }
            ("toml", None) => {
                let (_, path) = text.split_once("path/to/shadersan/").expect("a manifest that names a crate");
                assert!(root().join(path.split('"').next().unwrap()).join("Cargo.toml").exists(), "{page}: {text}");
            }
            (_, Some(name)) => {
                let path = folder.path().join(name);
                fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
            }
            _ => panic!("nothing tests this block of {page}:\n{text}"),
        }
    }
}

fn shell(script: &str, status: i32, folder: &Path) -> String {
    let binaries = Path::new(env!("CARGO_BIN_EXE_sediment")).parent().unwrap();
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!("{PRELUDE}{script}")).current_dir(folder).env("NO_COLOR", "1");
    command.env("ROOT", root()).env("BINARIES", binaries).env("SAMPLES", std::env::current_exe().unwrap());
    let output = command.output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(status), "{script}{printed}(127 asks for `cargo build --workspace`)");
    printed
}
