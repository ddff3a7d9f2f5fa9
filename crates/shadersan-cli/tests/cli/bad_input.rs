//! Bad input gets one line that names the file and the cause, status 2, and no output.

use crate::common::lacks;
use crate::{Folder, GLSL, WGSL, assert_one_line, json_lines, spirv};

#[track_caller]
fn assert_refused(name: &str, contents: impl AsRef<[u8]>, cause: &str) {
    let folder = Folder::empty();
    folder.write(name, contents);
    folder.refuses(&["instrument", "-o", "out.spv", "--sites", "sites.jsonl", name], &[name, cause]);
    folder.refuses(&["analyze", name], &[name, cause]);
}

#[test]
fn files_that_are_no_spirv() {
    assert_refused("empty.spv", "", "not SPIR-V");
    assert_refused("text.spv", GLSL, "not SPIR-V");
    assert_refused("shader.hlsl", "void main() {}", "not SPIR-V");
}

#[test]
fn modules_that_are_cut_short() {
    let whole = spirv();
    for length in [4, 19, 20, 24, whole.len() / 2, whole.len() - 4, whole.len() - 1] {
        assert_refused("cut.spv", &whole[..length], "cut short");
    }
}

#[test]
fn modules_with_a_broken_word() {
    let whole = spirv();
    for (at, word, cause) in [(1, 0x0002_0000, "SPIR-V 2.0"), (3, u32::MAX, "more than 4194303 ids"), (5, 0, "word 5")]
    {
        let mut broken = whole.clone();
        broken.as_chunks_mut().0[at] = word.to_le_bytes();
        assert_refused("broken.spv", broken, cause);
    }
}

#[test]
fn wgsl_that_does_not_compile() {
    assert_refused("syntax.wgsl", WGSL.replace("= 1u;", "= ;"), "line 6, column 18");
    assert_refused("name.wgsl", WGSL.replace("data[id.y]", "date[id.y]"), "`date`");
    assert_refused("read-only.wgsl", WGSL.replace("read_write", "read"), "line 7");
    assert_refused("empty.wgsl", "", "no entry point");
    assert_refused("override.wgsl", format!("override n: u32;{}", WGSL.replace("2u", "n")), "`override`");
}

#[test]
fn glsl_that_does_not_compile() {
    if lacks("glslang") {
        return;
    }
    assert_refused("name.comp", GLSL.replace("    data[", "    date["), "name.comp:7: 'date'");
    assert_refused("library.comp", GLSL.replace("main", "helper"), "entry point");
    assert_refused("cr.comp", GLSL.replace("    data[", "    date[").replace('\n', "\r"), "glslang: cr.comp:7: 'date'");
}

#[test]
fn glsl_without_glslang() {
    let folder = Folder::empty();
    let mut command = folder.write("a.comp", GLSL).command(&["instrument", "-o", "out.spv", "a.comp"]);
    assert_one_line(&command.env("PATH", folder.0.path()).output().unwrap(), &["a.comp", "glslang", "not on PATH"]);
    assert_eq!(folder.list("."), ["a.comp"]);
}

#[test]
fn paths_that_are_no_files() {
    let folder = Folder::empty();
    folder.write("shaders/a.wgsl", WGSL);
    folder.refuses(&["analyze", "missing.spv"], &["missing.spv", "No such file"]);
    folder.refuses(&["instrument", "-o", "out.spv", "shaders"], &["shaders", "directory"]);
    folder.refuses(&["analyze", "two\nlines\x1b.spv"], &["two\\nlines\\u{1b}.spv"]);
    folder.refuses(&["run", "--", "./missing"], &["cannot run ./missing"]);
}

#[test]
fn outputs_that_cannot_be_written() {
    let folder = Folder::empty();
    folder.write("a.wgsl", WGSL).write("taken/file", "");
    folder.refuses(&["instrument", "-o", "missing/out.spv", "a.wgsl"], &["cannot write missing/out.spv"]);
    folder.refuses(&["instrument", "-o", "out.spv", "--sites", "missing/s", "a.wgsl"], &["cannot write missing/s"]);
    folder.refuses(&["instrument", "-o", "out.spv", "--sites", "taken", "a.wgsl"], &["cannot write taken"]);
    folder.refuses(&["instrument", "--out-dir", "taken/file", "a.wgsl"], &["cannot create taken/file"]);
}

#[test]
fn outputs_that_would_lose_a_file() {
    let (folder, module) = (Folder::empty(), spirv());
    folder.write("a.spv", &module).write("other/a.spv", &module);
    folder.refuses(&["instrument", "--out-dir", ".", "a.spv"], &["a.spv is an input"]);
    folder.refuses(&["instrument", "-o", "out", "--sites", "other/../a.spv", "a.spv"], &["a.spv is an input"]);
    folder.refuses(&["instrument", "-o", "out", "--sites", "./out", "a.spv"], &["both be written"]);
    folder.refuses(&["instrument", "--out-dir", "out", "a.spv", "other/a.spv"], &["a.spv and other/a.spv"]);
    folder.refuses(&["instrument", "-o", "out", "a.spv", "other/a.spv"], &["--out-dir"]);
    assert_eq!(folder.read("a.spv"), module);
}

#[test]
fn an_earlier_output_outlives_a_failure() {
    let folder = Folder::empty();
    folder.write("bad.spv", "").write("out.spv", "earlier");
    folder.refuses(&["instrument", "-o", "out.spv", "bad.spv"], &["bad.spv"]);
    assert_eq!(folder.read("out.spv"), b"earlier");
}

#[test]
fn a_bad_file_stops_no_other() {
    let folder = Folder::empty();
    folder.write("bad.spv", "").write("good.wgsl", WGSL);
    let arguments = ["instrument", "--out-dir", "out", "--sites", "out/sites.jsonl", "bad.spv", "good.wgsl"];
    assert_one_line(&folder.command(&arguments).output().unwrap(), &["bad.spv"]);
    assert_eq!(folder.list("out"), ["good.wgsl.spv"]);

    let output = folder.command(&["analyze", "--json", "bad.spv", "good.wgsl"]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(json_lines(&output.stdout)[0]["file"], "good.wgsl");
}

#[test]
fn bad_usage() {
    let folder = Folder::empty();
    folder.write("a.wgsl", WGSL);
    for (arguments, cause) in [
        (&["instrument", "a.wgsl"][..], "--out-dir"),
        (&["instrument", "-o", "out", "--checks", "bounds", "a.wgsl"], "no check named `bounds`"),
        (&["run", "--checks", "default,shared-rac", "--", "true"], "did you mean `shared-race`?"),
        (&["check", "--write-baseline", "a.wgsl", "a.wgsl"], "a.wgsl is an input"),
        (&["instrument", "-o", "out", "--context-offset", "4", "a.wgsl"], "multiple of 8"),
        (&["analyze", "--specialize", "1=x", "a.wgsl"], "1=x"),
        (&["run"], "CMD"),
    ] {
        let output = folder.command(arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains(cause), "{arguments:?}: {message}");
    }
    assert_eq!(folder.list("."), ["a.wgsl"]);
}
