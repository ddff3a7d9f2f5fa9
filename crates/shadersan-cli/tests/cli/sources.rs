//! WGSL and GLSL keep their lines, however they were saved.

use crate::common::lacks;
use crate::{Folder, GLSL, WGSL, json_lines, sites};

#[track_caller]
fn assert_has_lines(name: &str, contents: impl AsRef<[u8]>) {
    let table = Folder::empty().write(name, contents).table(&[], name);
    assert_eq!(sites(&table), [("array-bounds", 6), ("buffer-bounds", 7)], "{name}");
    let site = &table["sites"][1];
    assert!(site["file"].as_str().unwrap().ends_with(name), "{site}");
    let source = site["source"].as_str().unwrap();
    assert!(source.starts_with("    data[") && source.ends_with("] = 2u;"), "{site}");
}

/// The text as editors save it.
fn saved(text: &str) -> [Vec<u8>; 7] {
    [
        text.into(),
        text.trim_end().into(),
        text.replace('\n', "\r\n").into(),
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r").into(),
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.chars().map(|latin1| latin1 as u8).collect(),
    ]
}

#[test]
fn wgsl() {
    saved(WGSL).into_iter().for_each(|contents| assert_has_lines("a.wgsl", contents));
    assert_has_lines("Größe 16.WGSL", WGSL);
}

#[test]
fn glsl() {
    if lacks("glslang") {
        return;
    }
    saved(GLSL).into_iter().for_each(|contents| assert_has_lines("a.comp", contents));
    ["-dash.comp", "some folder/LOUD.COMP", "plain.glsl"].into_iter().for_each(|name| assert_has_lines(name, GLSL));
}

#[test]
fn the_ending_gives_the_stage_and_an_include_keeps_its_own_lines() {
    if lacks("glslang") {
        return;
    }
    let folder = Folder::empty();
    folder.write("lib/table.h", "vec4 table[4];\nvec4 pick(int i) {\n    return table[i];\n}\n");
    let text = "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"table.h\"\n\
        layout(location = 0) flat in int i;\nlayout(location = 0) out vec4 colour;\nvoid main() { colour = pick(i); }\n";
    for mark in ["", "\u{feff}"] {
        folder.write("lib/a.frag.glsl", format!("{mark}{text}"));
        let site = &folder.table(&["--checks", "array-bounds"], "lib/a.frag.glsl")["sites"][0];
        assert!(site["stage"] == "fragment" && site["file"] == "lib/table.h" && site["line"] == 3, "{site}");
    }
}

#[test]
fn analyze_gives_a_json_line_for_each_site() {
    let lines = json_lines(&Folder::empty().write("a.wgsl", WGSL).run(&["analyze", "--json", "a.wgsl"]));
    let site = lines.iter().find(|site| site["kind"] == "buffer-bounds").unwrap();
    assert!(site["file"] == "a.wgsl" && site["line"] == 7 && site["word"].is_u64(), "{site}");
    assert!(site["verdict"].is_string() && site["reason"].is_string() && site["always_fails"] == false, "{site}");
}
