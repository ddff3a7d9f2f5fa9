//! The verdicts on the shaders in `shaders/proofs`, as their compiler writes them and after `spirv-opt -O`.
//!
//! A line's comment gives the worst verdict of one kind on it, and perhaps words from its explanation:
//!
//! ```glsl
//! bins[i + 2] = 0; // checked array-bounds: `i + 2` is in 2..=33
//! ```
//!
//! `fails` is a check that fails whenever it runs. Specialization constants are unknown.

use std::path::Path;

use shadersan_analysis::{Describer, Options, analyze};
use shadersan_spirv::Module;
use shadersan_tests::Shader;

/// From the best to the worst.
const VERDICTS: [&str; 4] = ["proven", "checked", "fails", "unchecked"];

struct Expectation<'a> {
    line: u32,
    verdict: &'a str,
    kind: &'a str,
    words: &'a str,
}

fn expectations(text: &str) -> Vec<Expectation<'_>> {
    let expectation = |(line, text)| {
        let (_, comment) = str::split_once(text, "// ").or_else(|| str::split_once(text, " ; "))?;
        let (claim, words) = comment.split_once(": ").unwrap_or((comment, ""));
        let (verdict, kind) = claim.split_once(' ').filter(|(verdict, _)| VERDICTS.contains(verdict))?;
        Some(Expectation { line, verdict, kind, words })
    };
    (1..).zip(text.lines()).filter_map(expectation).collect()
}

/// The expectations that a module does not meet. The optimizer drops names, and accesses that it knows the result of.
fn mismatches(shader: &Shader, expectations: &[Expectation<'_>], is_optimized: bool) -> Vec<String> {
    let module = Module::from_words(shader.words().to_vec()).unwrap();
    let plan = analyze(&module, &Options::default()).unwrap();
    let describer = Describer::new(&plan);
    let site = |site: shadersan_analysis::SiteVerdict<'_>| {
        let reason = site.check.reason;
        let verdict = if reason.always_fails() { "fails".to_owned() } else { reason.verdict().to_string() };
        (describer.place(site).line, site.check.kind.name(), verdict, site.check.explain(&plan.module))
    };
    let sites: Vec<_> = plan.verdicts().into_iter().map(site).collect();
    let mismatch = |&Expectation { line, verdict, kind, words }: &Expectation<'_>| {
        let own = sites.iter().filter(|site| (site.0, site.1) == (Some(line), kind));
        let worst = own.max_by_key(|site| VERDICTS.iter().position(|&it| it == site.2));
        let is_met = match worst {
            Some((_, _, found, explanation)) => found == verdict && (is_optimized || explanation.contains(words)),
            None => is_optimized && verdict == "proven",
        };
        (!is_met).then(|| format!("line {line}, optimized {is_optimized}: expected {verdict} {words}, found {worst:?}"))
    };
    expectations.iter().filter_map(mismatch).collect()
}

fn judge(name: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shaders/proofs").join(name);
    let text = std::fs::read_to_string(path).unwrap();
    let expectations = expectations(&text);
    assert!(!expectations.is_empty());
    let is_assembly = name.ends_with(".spvasm");
    let locate = |(line, text): (u32, &str)| match expectations.iter().any(|it| it.line == line) {
        true if is_assembly => format!("OpLine %own_file {line} 0\n{text}\n"),
        _ => format!("{text}\n"),
    };
    let shader = Shader::inline(name, &(1..).zip(text.lines()).map(locate).collect::<String>());
    let mut wrong = mismatches(&shader, &expectations, false);
    if !is_assembly {
        wrong.extend(mismatches(&shader.optimized(), &expectations, true));
    }
    assert!(wrong.is_empty(), "{name}:\n{}", wrong.join("\n"));
}

#[test]
fn values() {
    judge("values.comp");
}

#[test]
fn branches() {
    judge("branches.comp");
}

#[test]
fn induction() {
    judge("induction.comp");
}

#[test]
fn variables() {
    judge("variables.comp");
}

#[test]
fn lengths() {
    judge("lengths.comp");
}

#[test]
fn matrices() {
    judge("matrices.comp");
}

#[test]
fn hazards() {
    judge("hazards.comp.spvasm");
}
