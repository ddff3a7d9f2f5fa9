//! The checks that are not about bounds.

#![allow(clippy::undocumented_unsafe_blocks, reason = "they are Vulkan calls, which the validation layer checks")]

mod flow;
mod operands;
mod printing;
mod shared;
mod vertices;

use shadersan_tests::{Report, Run, pick};

/// How far the shaders step outside: by one, or in the correct twin not at all.
fn past() -> [u32; 1] {
    [pick(1, 0)]
}

/// Asserts that a program has the findings that its shaders expect, and its twin none with proven sites checked too.
fn check(kinds: &str, program: impl Fn()) -> Option<Report> {
    let run = Run::new().arg(&format!("--checks={kinds}"));
    let report = run.check(&program);
    run.audit().fixed().check(&program);
    report
}
