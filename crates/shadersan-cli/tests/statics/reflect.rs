//! `shadersan reflect`.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::{Folder, assert_has, assert_lines};

#[test]
fn resources_come_with_their_types_and_uses() {
    let Some(folder) = Folder::new() else { return };
    let module = &folder.shader("material.frag", &[]).json("reflect material.frag", 0)[0];
    let biased = json!(["sample", "implicit-lod", "bias"]);
    let resources = json!([
        {"set": 0, "binding": 0, "descriptor_type": "uniform-buffer", "name": "scene", "read": true, "written": false},
        {"descriptor_type": "storage-buffer", "name": "Counts", "size": 8, "stride": 4, "atomic": true, "written": true},
        {"name": "sized", "used": true, "read": false, "written": false},
        {"name": "spare", "used": false},
        {"set": 1, "descriptor_type": "sampled-image", "runtime_array": true, "count": null, "samplers": [6]},
        {"name": "normals", "type": "texture2D", "samplers": [7], "image_uses": biased},
        {"descriptor_type": "sampler", "name": "smoothly", "image_uses": biased},
        {"descriptor_type": "sampler", "name": "sharply"},
        {"descriptor_type": "combined-image-sampler", "count": 3, "type": "sampler2DShadow", "samplers": null,
            "image_uses": ["sample", "compare", "projection", "implicit-lod", "offset"]},
        {"descriptor_type": "storage-image", "atomic": true, "image":
            {"dimension": "2d", "arrayed": true, "format": "R32ui", "sampled_type": {"kind": "uint", "bits": 32}}},
        {"descriptor_type": "uniform-texel-buffer", "image_uses": ["query"], "read": false},
        {"descriptor_type": "input-attachment", "input_attachment_index": 4, "read": true},
    ]);
    assert_has(&module["resources"], resources);
    let entry = json!({
        "name": "main", "stage": "fragment", "early_fragment_tests": true, "workgroup_size": null,
        "functions": ["look", "look_twice"],
        "push_constants": {"offset": 16, "size": 12},
        "atomics": [
            {"operation": "IAdd", "scalar": {"bits": 64}, "storage_class": "StorageBuffer"},
            {"operation": "UMax", "scalar": {"bits": 32}, "storage_class": "Image"},
        ],
        "inputs": [
            {"location": 0, "component": 0, "name": "uv", "components": 2},
            {"location": 0, "component": 2, "name": "depth"},
            {"location": 1, "locations": 4, "type": "dvec3[2]", "flat": true, "used": false},
            {"location": 5, "locations": 3, "name": "extra.basis", "flat": false},
            {"location": 9, "name": "extra.cell", "flat": true, "scalar": {"kind": "int"}},
        ],
        "outputs": [{"location": 0, "index": 1, "written": true}],
        "built_ins": [{"name": "FragCoord", "read": true, "output": false}],
    });
    assert_has(&module["entry_points"], json!([entry]));
    let constants = json!([
        {"id": 3, "name": "LIGHTS", "type": "int", "default": 2},
        {"id": 4, "type": "float16_t", "default": 1.5},
        {"id": 5, "type": "bool", "default": true},
    ]);
    assert_has(&module["specialization_constants"], constants);
}

#[test]
fn the_text_has_a_table_for_each_subject() {
    let Some(folder) = Folder::new() else { return };
    let text = folder.shader("material.frag", &[]).run("reflect --disassemble material.frag").stdout;
    let lines = [
        "fragment entry point `main`",
        "push constants bytes 16..28 (push)",
        "uses scene: read",
        "Counts: read, written, atomic",
        "built-ins in FragCoord",
        "struct Counts, 8 + 4n bytes",
        "in 1-4 far dvec3[2] flat, unused",
        "0.1 storage-buffer 1 Counts Counts 8 + 4n bytes read, written, atomic",
        "1.0 sampled-image any albedo texture2D sample, implicit-lod, bias, with smoothly",
        "4 GAIN float16_t 1.5",
        "struct Scene, 156 bytes",
        "4..16 (padding)",
        "16..64 view mat4x3 row stride 16",
        "64..156 lights Light[2] stride 48",
        "0..8 next Node*",
        "; material.frag:45: imageAtomicMax(heat, ivec3(0), 1u);",
        "OpDecorate %heat DescriptorSet 2",
        "%uint_1 = OpConstant %uint 1",
    ];
    assert_lines(&text, &lines);
}

#[test]
fn names_come_from_debug_information_too() {
    let Some(folder) = Folder::new() else { return };
    folder.shader("quad.vert", &[]).tool("glslang -V -gV quad.vert -o named.spv");
    let module = shadersan_spirv::Module::from_bytes(&folder.read("named.spv")).unwrap();
    let is_name = |inst: &shadersan_spirv::Inst<'_>| format!("{:?}", inst.op()).ends_with("Name)");
    let kept = module.instructions().filter(|inst| !is_name(inst)).flat_map(|inst| inst.words());
    let words: Vec<_> = module.words()[..5].iter().chain(kept).copied().collect();
    assert!(words.len() < module.words().len());
    let found = folder.write("bare.spv", module.byte_order().bytes(&words)).json("reflect bare.spv", 0);
    let expected = json!({
        "resources": [{"name": "camera", "type": "Camera"}, {"name": "heights"}],
        "blocks": [{"members": [{"name": "view"}, {"name": "tint"}]}],
    });
    assert_has(&found[0], expected);
}

#[test]
fn workgroups_follow_their_specialization() {
    let Some(folder) = Folder::new() else { return };
    folder.shader("tiles.comp", &[]).shader("aliased.comp", &[]);
    let entry = |arguments| folder.json(arguments, 0)[0]["entry_points"][0].clone();
    let ids = json!([7, null, null]);
    let expected = json!({"workgroup_size": [64, 2, 1], "workgroup_size_ids": ids, "shared_memory_size": 16 + 64 * 16});
    assert_has(&entry("reflect tiles.comp"), expected);
    let expected = json!({"workgroup_size": [8, 2, 1], "shared_memory_size": 16 + 8 * 16});
    assert_has(&entry("reflect --specialize 7=8 tiles.comp"), expected);
    assert_has(&entry("reflect aliased.comp"), json!({"shared_memory_size": 44}));
}

#[test]
fn each_stage_has_its_modes_and_its_form_of_interface() {
    let Some(folder) = Folder::new() else { return };
    let entry = |name| folder.shader(name, &[]).json(&format!("reflect {name}"), 0)[0]["entry_points"][0].clone();
    let control = entry("patch.tesc");
    let outputs = json!([{"type": "vec3", "per_vertex": true}, {"type": "float[2]", "locations": 2, "patch": true}]);
    assert_has(&control, json!({"output_vertices": 4, "inputs": [{"locations": 1}], "outputs": outputs}));
    let written = control["built_ins"].as_array().unwrap().iter().filter(|it| it["written"] == true);
    assert_has(&written.cloned().collect(), json!([{"name": "Position", "output": true}]));
    assert_has(
        &entry("patch.tese"),
        json!({"input_topology": "quads", "spacing": "fractional-odd", "winding": "clockwise"}),
    );
    let expected = json!({
        "input_topology": "lines-adjacency", "output_topology": "triangle-strip", "output_vertices": 6, "invocations": 2,
    });
    assert_has(&entry("strip.geom"), expected);
    let expected = json!({
        "output_topology": "triangles", "output_vertices": 30, "output_primitives": 10, "workgroup_size": [32, 1, 1],
        "task_payload": {"type": "Work", "size": 32},
        "outputs": [{"per_vertex": true, "type": "vec2"}, {"per_primitive": true, "type": "uint"}],
    });
    assert_has(&entry("cull.mesh"), expected);
}

#[test]
fn uses_are_followed_through_variable_and_untyped_pointers() {
    let Some(folder) = Folder::new() else { return };
    let module = &folder.shader("pointers.spvasm", &[]).json("reflect pointers.spv", 0)[0];
    let written = |resource| json!({"resource": resource, "read": false, "written": true, "atomic": false});
    let expected = json!([
        {"resources": [written(0), written(1), {"resource": 2, "read": true, "written": false}]},
        {"resources": [{"resource": 0, "read": true, "written": false, "atomic": true}]},
    ]);
    assert_has(&module["entry_points"], expected);
    assert_has(&module["resources"][0], json!({"read": true, "written": true, "atomic": true}));
}

/// The resources of `pointers.spvasm` that its first entry point uses, with `code` in place of its call of `%set`.
fn uses_with(folder: &Folder, code: &str, functions: &str) -> Value {
    let types = "%fn_holder = OpTypeFunction %void %to_pointer\n%left = OpVariable";
    let edits = [
        ("%left = OpVariable", types),
        ("%set = OpFunction ", &format!("{functions}\n%set = OpFunction ")),
        ("OpStore %holder %either\n%held = OpLoad %to_uint %holder\n%done = OpFunctionCall %void %set %held", code),
    ];
    folder.shader("pointers.spvasm", &edits).json("reflect pointers.spv", 0)[0]["entry_points"][0]["resources"].take()
}

#[test]
fn a_pointer_is_followed_when_it_is_passed_by_reference() {
    let Some(folder) = Folder::new() else { return };
    let function = |name: &str, body: &str| {
        format!(
            "%{name} = OpFunction %void None %fn_holder  %{name}_holder = OpFunctionParameter %to_pointer
            %{name}_entry = OpLabel  {body}  OpReturn  OpFunctionEnd\n"
        )
    };
    let relay = function("outer", "%relayed = OpFunctionCall %void %inner %outer_holder");
    let call = "%done = OpFunctionCall %void %outer %holder";
    let only_right = json!([{"written": false}, {"resource": 1, "written": true}, {"written": false}]);

    let takes = function("inner", "%taken = OpLoad %to_uint %inner_holder  OpStore %taken %one");
    assert_has(
        &uses_with(&folder, &format!("OpStore %holder %in_right  {call}"), &(takes + &relay)),
        only_right.clone(),
    );
    let gives = function("inner", "%given = OpAccessChain %to_uint %right %zero  OpStore %inner_holder %given");
    let code = format!("{call}  %held = OpLoad %to_uint %holder  OpStore %held %one");
    assert_has(&uses_with(&folder, &code, &(gives + &relay)), only_right);
}

/// A walk from each access to the variables would take many minutes.
#[test]
fn a_long_chain_of_variable_pointers_is_followed_once() {
    let Some(folder) = Folder::new() else { return };
    let link = |at: u32| {
        format!(
            "%chosen{at} = OpSelect %to_uint %is_left %link{0} %in_right  OpStore %holder %chosen{at}
            %link{at} = OpLoad %to_uint %holder  %value{at} = OpLoad %uint %link{at}\n",
            at - 1
        )
    };
    let links: String = (1..=20_000).map(link).collect();
    let start = Instant::now();
    let uses = uses_with(&folder, &format!("%link0 = OpCopyObject %to_uint %in_left {links}"), "");
    assert!(start.elapsed() < Duration::from_secs(60));
    let read = json!({"read": true, "written": false});
    assert_has(&uses, json!([read, read, read]));
}

#[test]
fn the_blocks_that_naga_wraps_buffers_in_are_seen_through() {
    let Some(folder) = Folder::new() else { return };
    let wgsl = "struct Light { colour: vec3f, count: u32 }
        @group(0) @binding(0) var<storage, read_write> data: array<u32>;
        @group(0) @binding(1) var<uniform> light: Light;
        @compute @workgroup_size(1) fn main() { data[0] = light.count; }";
    let found = folder.write("a.wgsl", wgsl).json("reflect a.wgsl", 0);
    assert_has(&found[0]["resources"], json!([{"type": "uint[]", "stride": 4}, {"type": "Light", "size": 16}]));
    let text = folder.run("reflect a.wgsl").stdout;
    assert_lines(&text, &["0.0 storage-buffer 1 data uint[] 4n bytes written", "contents of data, 4n bytes"]);
    assert!(!text.contains('%') && !text.contains("contents of light"), "{text}");
}

#[test]
fn heaps_have_a_resource_for_each_type_that_is_taken_from_them() {
    let Some(folder) = Folder::new() else { return };
    let expected = json!({
        "resources": [
            {"heap": "resource", "descriptor_type": "sampled-image", "set": null, "samplers": [2]},
            {"heap": "resource", "descriptor_type": "storage-buffer", "type": "Data", "written": true},
            {"heap": "sampler", "descriptor_type": "sampler"},
        ],
        "entry_points": [{"workgroup_size": [4, 1, 1], "float_controls": [{"name": "RoundingModeRTZ", "operands": [32]}]}],
        "extensions": ["SPV_KHR_untyped_pointers", "SPV_EXT_descriptor_heap"],
    });
    assert_has(&folder.shader("heap.spvasm", &[]).json("reflect heap.spv", 0)[0], expected);
}

#[test]
fn graphs_and_libraries_need_no_shader() {
    let Some(folder) = Folder::new() else { return };
    let found =
        folder.shader("graph.spvasm", &[]).shader("library.spvasm", &[]).json("reflect graph.spv library.spv", 0);
    let tensor = json!({"element": "uint8_t", "rank": 2, "shape": [2, 8], "formats": ["VK_FORMAT_R8_UINT", "VK_FORMAT_R8_SINT"]});
    let graph = json!({
        "graphs": [{"name": "add", "inputs": [1], "outputs": [0], "constants": [{"id": 5, "name": "bias", "tensor": tensor}]}],
        "resources": [{"descriptor_type": "tensor", "written": true, "tensor": tensor}, {"read": true, "written": false}],
    });
    let library = json!({
        "capabilities": ["Shader", "Linkage"],
        "linkage": [{"name": "noise", "linkage": "Import", "type": "float(vec3)"}, {"linkage": "Export", "type": "float"}],
    });
    assert_has(&found, json!([graph, library]));
}
