//! Our verdicts and reflection beside those of spirv-val and spirv-cross.
//!
//! `SHADERSAN_CASES` is the number of random modules for each set of rules, and `SHADERSAN_SEED` the first seed.

mod blocks;
mod corpus;
mod cross;
mod layout;
mod tensor;
mod texture;
mod writer;

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use shadersan_reflect::{Finding, Module, Options, check};
use shadersan_report::Rule;
use shadersan_spirv::{ByteOrder, Disassembler};

/// How many modules one run of spirv-val gets.
const BATCH: u64 = 1000;

fn say_aloud(message: &str) {
    // The test runner hides what `eprintln!` prints.
    _ = writeln!(std::io::stderr(), "{message}");
}

/// Says that a test is skipped if spirv-val is missing, or in CI fails it.
fn validator_is_missing() -> bool {
    let is_missing = Command::new("spirv-val").arg("--version").output().is_err();
    assert!(!is_missing || std::env::var_os("CI").is_none(), "spirv-val is not on PATH");
    if is_missing {
        say_aloud("skipped: spirv-val is not on PATH; use tools/test");
    }
    is_missing
}

/// What spirv-val says about each module in a folder that it refuses, by the file's name.
fn complaints(folder: &Path, flags: &[&str]) -> BTreeMap<String, String> {
    let output = Command::new("spirv-val").args(flags).arg(folder).output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    let start = format!("error: {}", folder.join("").display());
    let lines = log.lines().filter_map(|line| line.strip_prefix(&start)?.split_once(':'));
    let complaints: BTreeMap<_, _> = lines.map(|(file, text)| (file.to_owned(), text.to_owned())).collect();
    assert_eq!(output.status.success(), complaints.is_empty(), "{log}");
    complaints
}

/// Whether spirv-as makes the same module of a text again, but for the numbers of its ids.
fn reassembles(module: &Module, text: &str) -> Result<(), String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in"), text).unwrap();
    let output = Command::new("spirv-as").args(["in", "-o", "out"]).current_dir(&folder).output().unwrap();
    let bytes = std::fs::read(folder.path().join("out")).map_err(|_| String::from_utf8_lossy(&output.stderr))?;
    let again = Module::from_bytes(&bytes).unwrap();
    let pairs = || module.instructions().zip(again.instructions());
    let ids: HashMap<_, _> = pairs().filter_map(|(old, new)| Some((old.result()?.0, new.result()?.0))).collect();
    let is_same = |(old, new): (&u32, &u32)| old == new || ids.get(old) == Some(new);
    match pairs().find(|(old, new)| !old.words().iter().zip(new.words()).all(is_same)) {
        Some((old, _)) => Err(Disassembler::new(module).instruction(old)),
        None if module.words().len() != again.words().len() => Err("the length differs".into()),
        None => Ok(()),
    }
}

fn findings(module: &Module, options: &Options, rule: Rule) -> Vec<Finding> {
    check(module, &Options { skip_bounds: true, ..options.clone() })
        .into_iter()
        .filter(|finding| finding.kind.is_some_and(|kind| kind == rule))
        .collect()
}

/// Gives random modules to both checkers. Where they differ, `explain` gets the case and our findings, and must name
/// the place where spirv-val departs from the specification.
fn compare<Case>(
    (rule, options, flags): (Rule, &Options, &[&str]),
    generate: impl Fn(&mut Rng) -> (Case, Vec<u32>),
    explain: impl Fn(&Case, &[Finding]) -> Option<&'static str>,
) {
    let setting = |name, default: u64| std::env::var(name).map_or(default, |text| text.parse().expect(name));
    let (first, cases) = (setting("SHADERSAN_SEED", 0), setting("SHADERSAN_CASES", 400));
    let (mut tally, mut unexplained) = (BTreeMap::<_, u64>::new(), Vec::new());
    for start in (first..first + cases).step_by(BATCH as usize) {
        let folder = tempfile::tempdir().unwrap();
        let seeds = start..(start + BATCH).min(first + cases);
        let batch: Vec<_> = seeds.map(|seed| (format!("{seed}.spv"), generate(&mut Rng::with_seed(seed)))).collect();
        for (file, (_, words)) in &batch {
            std::fs::write(folder.path().join(file), ByteOrder::Little.bytes(words)).unwrap();
        }
        let complaints = complaints(folder.path(), flags);
        for (file, (case, words)) in batch {
            let module = Module::from_words(words).unwrap();
            let (ours, theirs) = (findings(&module, options, rule), complaints.get(&file));
            if file.ends_with("00.spv") && theirs.is_none() {
                reassembles(&module, &Disassembler::new(&module).to_string()).unwrap();
            }
            let outcome = match (ours.is_empty(), theirs) {
                (true, None) => Some("both accept"),
                (false, Some(_)) => Some("both refuse"),
                _ => explain(&case, &ours),
            };
            *tally.entry(outcome.unwrap_or("unexplained")).or_default() += 1;
            if outcome.is_none() {
                let ours: Vec<_> = ours.iter().map(|finding| &finding.message).collect();
                unexplained.push((format!("{file}: we say {ours:?}; spirv-val says {theirs:?}"), module));
            }
        }
    }
    say_aloud(&format!("{rule:?} {}: {tally:#?}", flags.join(" ")));
    if let Some((_, module)) = unexplained.first() {
        let lines: Vec<_> = unexplained.iter().take(40).map(|(line, _)| line.as_str()).collect();
        panic!("{}\n{}", lines.join("\n"), Disassembler::new(module));
    }
    let is_common = |outcome| tally.get(outcome).is_some_and(|&count| count * 20 >= cases);
    assert!(is_common("both accept") && is_common("both refuse"), "the cases are too one-sided");
}
