//! Findings files: merging them, and mistakes in them.

use serde_json::json;

use crate::{FINDINGS, Folder, error_with};

#[test]
fn shards_merge_in_any_order_and_a_file_counts_once() {
    let folder = Folder::new();
    folder
        .write("shards/1/b.jsonl", error_with(json!({ "word": 5, "line": 2 })) + FINDINGS)
        .write("shards/c.jsonl", "");
    let merged = folder.merged("a.jsonl shards ./a.jsonl");
    assert_eq!(Vec::from_iter(merged.iter().map(|it| it["count"].as_u64())), [Some(3), Some(6), Some(2), None]);
    assert_eq!(merged, folder.merged("shards a.jsonl"));
}

#[test]
fn the_status_follows_the_findings() {
    let folder = Folder::new();
    folder.write("mild.jsonl", FINDINGS.split_once('\n').unwrap().1);
    let lines = ["a.jsonl", "--exit-zero a.jsonl", "mild.jsonl", "--strict mild.jsonl"];
    assert_eq!(lines.map(|line| folder.run(&format!("report {line}")).0), [1, 0, 0, 1]);
}

#[test]
fn files_read_alike_however_they_were_saved() {
    let saved = |text: &str| {
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        [text.into(), windows.into(), text.replace('\n', "\r").into(), format!("\n{text} \n\n").into(), utf16]
    };
    let folder = Folder::new();
    assert_eq!(folder.run("report --write-baseline known.toml a.jsonl").0, 0);
    let baseline = std::fs::read_to_string(folder.0.path().join("known.toml")).unwrap();
    let config = "baseline = 'known.toml'\n[[suppress]]\nfile = 'größe*'\nreason = 'déjà vu'\n";
    for (name, text) in [("shadersan.toml", config), ("a.jsonl", FINDINGS), ("known.toml", &baseline)] {
        for bytes in saved(text) as [Vec<u8>; 5] {
            let outcome = folder.write(name, bytes).run("report --strict a.jsonl");
            assert_eq!(outcome.1, "0 errors, 0 warnings, 0 notices; 1 suppressed; 2 in the baseline\n", "{outcome:?}");
        }
    }
}

#[test]
fn a_mistake_gets_its_file_line_and_cause() {
    let folder = Folder::new();
    for (line, cause) in [
        (r#"{"severity":"error","mess"#, "this finding is cut short"),
        (r#"{"process":7,"modules":1}"#, "the key `severity` is missing"),
        (r#"{"severity":"eror"}"#, "there is no value `eror`; did you mean `error`?"),
        (r#"{"severity":"error","kind":"aray-bounds"}"#, "there is no kind named `aray-bounds`; did you mean `array-"),
        (r#"{"severity":"error","line":NaN}"#, "this is not JSON, from column 28 on"),
        (
            r#"{"severity":"error","line":"9"}"#,
            "this should be a whole number that is not negative, not the string \"9\"",
        ),
        ("error[buffer-bounds]: store", "this is not a finding"),
    ] {
        folder.write("bad.jsonl", format!("{FINDINGS}{line}"));
        folder.refuses("report a.jsonl bad.jsonl", &format!("bad.jsonl:4: {cause}"));
    }
    folder.write("bad.jsonl", b"\n{\"severity\":\"error\",\"file\":\"gr\xf6\xdfe\"}");
    folder.refuses("report bad.jsonl", "bad.jsonl:2: this is not UTF-8");
    folder.refuses("report missing.jsonl", "missing.jsonl: ");
    folder.write("empty/readme", "").refuses("report empty", "holds no .jsonl file");
    folder.refuses("report --write-baseline a.jsonl a.jsonl", "is an input");
}

#[test]
fn a_finding_needs_only_a_severity_and_may_have_later_keys() {
    let folder = Folder::new();
    folder.write("b.jsonl", r#"{"severity":"error","resource":"data","index":-1,"bound":4,"later":[1]}"#);
    assert_eq!(folder.merged("b.jsonl")[0]["message"], "`data` has index -1 and bound 4");
}
