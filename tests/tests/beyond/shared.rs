//! `shared-race` and `shared-uninit`.

use shadersan_tests::ash::khr;
use shadersan_tests::{Gpu, Needs, Run, Shader, matrix_device, vk};

use crate::check;

/// With `is_full`, the shader's filler leaves no room for shadow words.
fn run(file: &str, is_full: bool, constants: &[u32]) -> Vec<u32> {
    let gpu = Gpu::new();
    let bytes = gpu.limits.max_compute_shared_memory_size;
    let (seen, shader) =
        (gpu.buffer(&[0_u32; 64]), Shader::file(file).specialize(0, if is_full { bytes / 4 - 72 } else { 1 }));
    gpu.compute_program(&shader, &[seen.storage()]).dispatch(constants, [40, 1, 1]);
    seen.read()
}

#[test]
fn races_are_found_in_any_order() {
    for (is_full, a, b) in [(false, 1, 2), (false, 3, 60), (false, 60, 3), (true, 60, 3)] {
        let program = || assert_eq!(run("shared-race/orders.comp", is_full, &[a, b]), [3; 64]);
        let Some(report) = Run::new().arg("--checks=all").report(program) else { return };
        report.assert_finished();
        for (resource, lines) in [("stored", [20, 22]), ("both", [24, 26]), ("counted", [28, 30]), ("crowd", [32, 34])]
        {
            let race = report.findings.iter().find(|it| it["kind"] == "shared-race" && it["resource"] == resource);
            let race = race.unwrap_or_else(|| panic!("no race on {resource}\n{report}"));
            let both = [&race["line"], &race["related"]["line"]];
            assert!(both == lines || both == [lines[1], lines[0]], "{report}");
            let racers: Vec<u32> = serde_json::from_value(race["racers"].clone()).unwrap();
            assert!(racers.contains(&b) && (resource == "crowd" || racers.contains(&a)), "{report}");
        }
        assert!(report.findings.iter().all(|it| it["kind"] == "shared-race" && it["resource"] != "pair"), "{report}");
    }
}

#[test]
fn barriers_and_acquires_order_accesses() {
    for is_full in [false, true] {
        let audit = Run::new().arg("--checks=all").audit().fixed();
        audit.check(|| assert_eq!(run("shared-race/orders.comp", is_full, &[60, 3]), [3; 64]));
        audit.check(|| assert_eq!(run("shared-race/ordered.comp", is_full, &[])[..32], [528 + 510; 32]));
    }
}

#[test]
fn a_subgroup_barrier_or_a_fence_hides_no_race() {
    for (is_full, a, b) in [(false, 1, 2), (true, 2, 1)] {
        let (all, program) = (Run::new().arg("--checks=all"), || run("shared-race/subtle.comp", is_full, &[a, b]));
        let Some(report) = all.report(|| _ = program()) else { return };
        report.assert_finished();
        let mut races: Vec<_> =
            report.findings.iter().map(|it| format!("{} {}", it["line"], it["related"]["line"])).collect();
        races.retain(|lines| lines != "39 42");
        races.sort();
        assert_eq!(races, ["27 25", "37 35", "42 39"], "{report}");
        all.audit().fixed().check(|| assert_eq!(program()[..32], [2; 32]));
    }
}

#[test]
fn a_matrix_touches_its_rows() {
    check("all", || {
        let gpu = matrix_device();
        let shader = Shader::file("shared-race/matrices.comp").target("vulkan1.3");
        gpu.compute(&shader, &[gpu.buffer(&[0.0_f32; 72]).storage()], [1; 3]);
    });
}

#[test]
fn aliased_blocks_share_their_cells() {
    check("all", || {
        let layouts = vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR::default();
        let gpu = Needs::vulkan(2)
            .extension(khr::workgroup_memory_explicit_layout::NAME)
            .features(layouts.workgroup_memory_explicit_layout(true).workgroup_memory_explicit_layout8_bit_access(true))
            .features(vk::PhysicalDeviceShaderFloat16Int8Features::default().shader_int8(true))
            .gpu();
        gpu.compute(&Shader::file("shared-race/aliased.comp"), &[gpu.buffer(&[0_u32; 2]).storage()], [1; 3]);
    });
}

#[test]
fn a_load_needs_a_store() {
    check("shared-uninit", || {
        let gpu = Gpu::new();
        gpu.compute(&Shader::file("shared-uninit/halves.comp"), &[gpu.buffer(&[0_u32; 8]).storage()], [1; 3]);
    });
}
