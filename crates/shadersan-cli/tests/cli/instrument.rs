//! The options of `shadersan instrument`.

use serde_json::json;

use crate::{Folder, WGSL, json_lines, sites, spirv};

#[test]
fn the_site_table_describes_the_interface_and_the_sites() {
    let table = Folder::empty().write("a.spv", spirv()).table(&[], "a.spv");
    assert!(table["input"] == "a.spv" && table["context_offset"] == 120 && table["moved_push_bytes"] == 0, "{table}");
    assert_eq!(table["bindings"], json!([{"set": 0, "binding": 2, "word": 8}]));
    let keys = ["kind", "severity", "stage", "entry_point", "access", "resource"];
    let facts = ["buffer-bounds", "error", "compute", "main", "store", "data"];
    assert_eq!(table["sites"][1]["witness"], json!({"element": {"offset": 0, "stride": 4, "end": 4}}));
    assert_eq!(keys.map(|key| table["sites"][1][key].as_str().unwrap()), facts);
}

#[test]
fn checks_chooses_the_kinds() {
    let folder = Folder::empty();
    folder.write("a.wgsl", WGSL);
    let (array, buffer) = (("array-bounds", 6), ("buffer-bounds", 7));
    for (list, expected) in [
        ("array-bounds", &[array][..]),
        ("buffer-bounds", &[buffer]),
        ("buffer-bounds,array-bounds", &[array, buffer]),
        ("default", &[array, buffer]),
    ] {
        assert_eq!(sites(&folder.table(&["--checks", list], "a.wgsl")), expected);
    }
}

#[test]
fn context_offset_moves_the_address() {
    let folder = Folder::empty();
    folder.write("a.wgsl", WGSL).run(&["instrument", "-o", "usual.spv", "a.wgsl"]);
    assert_eq!(folder.table(&["--context-offset", "16"], "a.wgsl")["context_offset"], 16);
    assert_ne!(folder.read("out.spv"), folder.read("usual.spv"));
}

#[test]
fn out_dir_keeps_names_and_the_tables_keep_their_order() {
    let folder = Folder::empty();
    folder.write("in/z.spv", spirv()).write("a.wgsl", WGSL).write("sites.jsonl", "earlier\n");
    folder.run(&["instrument", "--out-dir", "new/out", "--sites", "sites.jsonl", "in/z.spv", "a.wgsl"]);
    assert_eq!(folder.list("new/out"), ["a.wgsl.spv", "z.spv"]);
    let tables = json_lines(&folder.read("sites.jsonl"));
    assert_eq!(tables.iter().map(|table| &table["input"]).collect::<Vec<_>>(), ["in/z.spv", "a.wgsl"]);

    folder.run(&["instrument", "-o", "alone.spv", "in/z.spv"]);
    assert_eq!(folder.read("new/out/z.spv"), folder.read("alone.spv"));
}

#[test]
fn a_big_endian_module_gives_the_same_words_in_its_own_order() {
    let swapped = |bytes: &[u8]| bytes.chunks(4).flat_map(|word| word.iter().rev().copied()).collect::<Vec<_>>();
    let (little, big, module) = (Folder::empty(), Folder::empty(), spirv());
    let table = little.write("a.spv", &module).table(&[], "a.spv");
    assert_eq!(sites(&table).len(), 2);
    assert_eq!(big.write("a.spv", swapped(&module)).table(&[], "a.spv"), table);
    assert_eq!(big.read("out.spv"), swapped(&little.read("out.spv")));
}

#[cfg(unix)]
#[test]
fn outputs_may_be_devices() {
    let arguments = ["instrument", "-o", "/dev/null", "--sites", "/dev/stdout", "a.wgsl"];
    assert_eq!(sites(&json_lines(&Folder::empty().write("a.wgsl", WGSL).run(&arguments))[0]).len(), 2);
}
