//! `debugPrintfEXT` and assertions.

use shadersan_tests::{Needs, Run, Shader};

use crate::check;

fn print(floods: u32) {
    let text = [include_str!("../../../include/shadersan.glsl"), include_str!("../../../shaders/printf/steps.comp")];
    let shader = Shader::inline("steps.comp", &text.concat()).define(if floods > 0 { "FLOOD" } else { "QUIET" });
    Needs::vulkan(3).gpu().compute_program(&shader, &[]).dispatch(&[floods], [1; 3]);
}

#[test]
fn messages_come_in_order_beside_findings() {
    let Some(report) = check("default", || print(0)) else { return };
    let lines: Vec<_> = report.stderr.lines().filter(|line| line.contains(" (1, 0, 0): ")).collect();
    assert_eq!(lines, ["steps.comp:21 (1, 0, 0): first -1", "steps.comp:22 (1, 0, 0): then 1.0, 0.5"]);
}

#[test]
fn dropped_messages_are_counted() {
    let Some(report) = Run::new().check(|| print(30_000)) else { return };
    let shown = report.stderr.lines().filter(|line| line.ends_with("): flood")).count() as u64;
    assert_eq!(report.finding("kind=printf")["count"], 60_000 - shown);
}
