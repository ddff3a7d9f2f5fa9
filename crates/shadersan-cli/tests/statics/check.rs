//! `shadersan check` on one module.

use serde_json::json;

use crate::{Folder, assert_has, assert_lines};

#[test]
fn correct_modules_have_no_findings() {
    let Some(folder) = Folder::new() else { return };
    let names =
        ["material.frag", "tiles.comp", "aliased.comp", "cull.mesh", "heap.spvasm", "pointers.spvasm", "graph.spvasm"];
    let files = names.map(|name| (folder.shader(name, &[]), name.trim_end_matches("asm")).1);
    let wgsl = "struct Pair { a: vec3f, b: array<f32, 2> }
        var<workgroup> tile: array<Pair, 4>;
        @group(0) @binding(0) var<storage, read_write> pairs: array<Pair>;
        @compute @workgroup_size(1) fn main() { var pair = pairs[0]; tile[1] = pair; pairs[1] = tile[2]; }";
    folder.write("copy.wgsl", wgsl);
    assert_has(&folder.json(&format!("check --separate --strict copy.wgsl {}", files.join(" ")), 0), json!([]));
}

#[test]
fn every_fault_is_reported() {
    let Some(folder) = Folder::new() else { return };
    let layout = |message| json!({"severity": "error", "kind": "layout", "input": "faults.spv", "message": message});
    let expected = json!([
        layout("`data.second` is at offset 8, and overlaps a member that ends at 16"),
        layout("`data.frame` has no MatrixStride"),
        layout("`data.frame` has no RowMajor or ColMajor"),
        layout("`data.rest` is a run-time array, but not the last member"),
        layout("`data.rest` has ArrayStride 0"),
        {"path": "data.last", "message": "`data.last` has no Offset", "resource": "data", "set": 0, "binding": 0},
        layout("`copy` has the decoration ArrayStride, but Private storage allows no explicit layout here"),
        {"kind": "tensor", "file": "faults.comp", "line": 7,
            "message": "the tensor has rank 3, but its coordinate array is `uint[2]`"},
        {"kind": "texture", "line": 8, "resource": "layers", "binding": 2,
            "message": "`texture2DArray` needs 3 integers as its coordinate, not `uvec2`"},
    ]);
    assert_has(&folder.shader("faults.spvasm", &[]).json("check faults.spv", 1), expected);
    let left = folder.json("check --skip-block-layout faults.spv", 1);
    assert_has(&left, json!([{"path": "copy"}, {"kind": "tensor"}, {"kind": "texture"}]));
}

#[test]
fn a_misplaced_member_comes_with_a_byte_map_and_a_cure() {
    let Some(folder) = Folder::new() else { return };
    let outcome = folder.shader("packed.comp", &[]).run("check packed.comp");
    let lines = [
        "error[layout]: `rig.scale` is a vector at bytes 8..20, which straddles a 16-byte boundary",
        "0..8 root vec2",
        "8..20 scale vec3 <--",
        "= StorageBuffer storage has the relaxed standard (std430) layout here; \
            the feature scalarBlockLayout (--scalar-block-layout) would make this legal",
        "error[layout]: `table.weights` has ArrayStride 4, which is no multiple of its alignment, 16",
        "= Uniform storage has the relaxed extended (std140) layout here; \
            the feature uniformBufferStandardLayout (--uniform-buffer-standard-layout) would make this legal",
        "error[layout]: `Chain.bones` has ArrayStride 20, which is no multiple of its alignment, 16",
    ];
    assert_lines(&outcome.stdout, &lines);
    assert_eq!(outcome.status, 1);
    assert!(!folder.run("check --uniform-buffer-standard-layout packed.comp").stdout.contains("`table.weights`"));
    assert_has(&folder.json("check packed.comp", 1)[0], json!({"path": "rig.scale", "line": 9}));
    assert_has(&folder.json("check --scalar-block-layout packed.comp", 0), json!([]));

    folder.tool("glslang -V -gVS --target-env vulkan1.2 packed.comp -o packed.spv");
    assert_has(&folder.json("check packed.spv", 1)[1], json!({"path": "rig.scale", "file": "packed.comp", "line": 6}));
}

#[test]
fn untyped_pointers_and_id_decorations_are_held_to_the_rules() {
    let Some(folder) = Folder::new() else { return };
    folder.shader("pointers.spvasm", &[("1 Offset 8", "1 Offset 4")]);
    assert_has(&folder.json("check pointers.spv", 0), json!([]));
    let found = folder.json("check --target-env vulkan1.0 pointers.spv", 1);
    assert_has(&found, json!([{"message": "`View.pair` is at offset 4, which is no multiple of its alignment, 8"}]));
    assert!(found[0]["notes"].to_string().contains("VK_KHR_relaxed_block_layout"));
    assert_has(&folder.json("check --target-env vulkan1.0 --relax-block-layout pointers.spv", 0), json!([]));

    let edits = [
        ("OffsetIdEXT %sixty_four", "OffsetIdEXT %four"),
        ("ArrayStrideIdEXT %sampler_size", "ArrayStrideIdEXT %zero"),
    ];
    let text = folder.shader("heap.spvasm", &edits).run("check heap.spv").stdout;
    assert!(
        text.contains("overlaps a member that ends at 16") && text.contains("`sampler[]` has ArrayStride 0"),
        "{text}"
    );
}

#[test]
fn an_access_that_always_fails_is_an_error() {
    let Some(folder) = Folder::new() else { return };
    let source = "#version 460
        layout(local_size_x = 8) in;
        layout(constant_id = 0) const uint STEP = 0;
        shared uint tile[8];
        void main() {
            tile[gl_LocalInvocationIndex + 7] = 1;
            tile[gl_LocalInvocationIndex + 8] = 2;
            tile[STEP] = 3;
        }";
    let always = json!({"severity": "error", "kind": "array-bounds", "line": 7, "access": "store", "bound": 8});
    assert_has(&folder.write("a.comp", source).json("check a.comp", 1), json!([always]));
    assert_has(&folder.json("check --specialize 0=9 a.comp", 1), json!([always, {"line": 8, "index": 9}]));
    assert_has(&folder.json("check --skip-bounds a.comp", 0), json!([]));
}
