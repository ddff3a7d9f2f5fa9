//! The analysis runs on the program's own threads, whatever the shader.

use shadersan_analysis::{Kind, Reason, Verdict, analyze};
use shadersan_benches::{FAMILIES, compile, options};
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

/// Each variable meets itself at the end of each of the branches around its store.
#[test]
fn past_the_budget_a_safe_access_stays_checked() {
    let verdicts = |variables: usize| {
        let each = |piece: &str| (0..variables).map(|at| piece.replace('#', &at.to_string())).collect::<String>();
        let text = format!(
            "layout(push_constant) uniform Push {{ uint p; }};
            shared uint bins[64];
            void main() {{ uint given[16]; {} {} {{ {} }} bins[p & 63u] = 1; }}",
            each("uint v#[16];"),
            "if (p != 0u) ".repeat(200),
            each("v# = given;"),
        );
        reasons(compile(&text))
    };
    assert_eq!(verdicts(1).iter().map(|reason| reason.verdict()).collect::<Vec<_>>(), [Verdict::Proven]);
    assert_eq!(verdicts(1000), [Reason::OverBudget]);
}
