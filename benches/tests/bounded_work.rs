//! The analysis runs on the program's own threads, whatever the shader.

use shadersan_analysis::{Kind, Reason, Verdict, analyze};
use shadersan_benches::{FAMILIES, options};
use shadersan_spirv::Module;

/// What musl gives a thread. An unoptimized build needs more.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 256 << 10 } else { 128 << 10 };

/// The reasons of the sites in fixed arrays.
fn reasons(words: Vec<u32>) -> Vec<Reason> {
    let work = move || {
        let module = Module::from_words(words).unwrap();
        let plan = analyze(&module, &options().analysis).unwrap();
        plan.verdicts().iter().filter(|it| it.check.kind == Kind::ArrayBounds).map(|it| it.check.reason).collect()
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap().join().unwrap()
}

#[test]
fn long_shaders_need_little_stack_and_keep_their_checks() {
    for family in FAMILIES {
        let reasons = reasons(family.module(100));
        assert_eq!(reasons.last().map(|reason| reason.verdict()), Some(Verdict::Checked), "{}", family.name);
    }
}
