//! `shadersan check` on the stages of one pipeline.

use serde_json::json;

use crate::{Folder, assert_has};

#[test]
fn stages_that_agree_have_no_findings() {
    let Some(folder) = Folder::new() else { return };
    for files in ["quad.frag quad.vert", "quad.vert patch.tesc patch.tese", "cull.task cull.mesh tiles.comp"] {
        files.split(' ').for_each(|name| _ = folder.shader(name, &[]));
        assert_has(&folder.json(&format!("check --strict {files}"), 0), json!([]));
    }
}

#[test]
fn each_disagreement_is_found() {
    let Some(folder) = Folder::new() else { return };
    let (quad, patch, cull) = ("quad.vert quad.frag", "patch.tesc patch.tese", "cull.task cull.mesh");
    let cases = [
        (quad, ("location = 2", "location = 4"), "error", "has no output at location 4"),
        (quad, ("vec2 second", "vec3 second"), "error", "has no output at component 2 of location 2"),
        (quad, ("int layer", "float layer"), "error", "has `int layer` there"),
        (quad, ("int layer", "uint layer"), "warning", "only one of them is signed"),
        (
            quad,
            ("0) uniform Camera", "0) readonly buffer Camera"),
            "error",
            "it has the descriptor type uniform-buffer",
        ),
        (
            quad,
            ("sampler2D", "sampler3D"),
            "error",
            "is `sampler3D`, but in the vertex shader in quad.vert it is `sampler2D`",
        ),
        (quad, ("mat4 view; vec4 tint;", "vec4 tint; mat4 view;"), "warning", "has `vec4 tint` at offset 0, but"),
        (patch, ("patch in float weights[2]", "in float weights[]"), "error", "only one of them is `patch`"),
        (cull, ("range[3]", "range[4]"), "error", "the task payload has 40 bytes"),
    ];
    for (files, edit, severity, part) in cases {
        let (first, second) = files.split_once(' ').unwrap();
        folder.shader(first, &[]).shader(second, &[edit]);
        let found = folder.json(&format!("check {files}"), i32::from(severity == "error"));
        assert_has(&found, json!([{"severity": severity, "kind": "interface", "input": second}]));
        assert!(found[0]["message"].as_str().unwrap().contains(part), "{found}");
    }
}

#[test]
fn a_longer_output_needs_maintenance4() {
    let Some(folder) = Folder::new() else { return };
    folder.shader("quad.vert", &[]).shader("quad.frag", &[("vec3 normal", "vec2 normal")]);
    assert_has(&folder.json("check --target-env vulkan1.3 quad.vert quad.frag", 0), json!([]));
    assert_has(&folder.json("check --target-env vulkan1.2 quad.vert quad.frag", 1), json!([{"resource": "normal"}]));
}

#[test]
fn files_that_are_no_pipeline_are_not_compared() {
    let Some(folder) = Folder::new() else { return };
    folder.shader("quad.vert", &[]).shader("quad.frag", &[]).shader("material.frag", &[]).shader("patch.tese", &[]);
    assert_eq!(folder.run("check quad.vert material.frag").status, 1);
    assert_has(&folder.json("check --separate quad.vert material.frag", 0), json!([]));
    assert_has(&folder.json("check quad.vert quad.frag material.frag", 0), json!([{"severity": "notice"}]));
    assert_has(&folder.json("check --strict quad.vert patch.tese", 1), json!([{"severity": "notice"}]));
}
