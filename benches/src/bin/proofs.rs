//! `proofs FOLDER`: how many sites are proven, by kind and by producer, and why the others are not.
//!
//! Specialization constants have their defaults. A site whose indices are all constants is left out, unless its bound
//! is known only at run time.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use shadersan_analysis::{Kind, Reason, SiteVerdict, Test, Verdict, analyze};
use shadersan_benches::{corpus, options};
use shadersan_spirv::{Constants, Module};

const REASONS: usize = 20;

/// By the tool's number in the module's header.
fn producer(module: &Module) -> String {
    match module.words()[2] >> 16 {
        8 | 13 => "glslang".to_owned(),
        14 => "DXC".to_owned(),
        28 => "naga".to_owned(),
        40 => "Slang".to_owned(),
        0 => "unnamed".to_owned(),
        other => format!("tool {other}"),
    }
}

fn is_constant(constants: &Constants<'_>, site: SiteVerdict<'_>) -> bool {
    let mut checks = site.access.checks.iter().filter(|check| check.kind == site.check.kind);
    matches!(site.check.kind, Kind::ArrayBounds | Kind::DescriptorIndex)
        && checks.all(|check| matches!(check.test, Some(Test::Index(index, _)) if constants.get(index.id).is_some()))
}

/// An explanation without its names and numbers.
fn outline(site: SiteVerdict<'_>, module: &Module) -> String {
    let explanation = site.check.explain(module);
    match site.check.reason {
        Reason::Index { cause: Some(_), .. } => {
            let cause = explanation.rsplit_once("; it ").map_or("", |(_, cause)| cause);
            let cause = cause.rsplit_once("`, ").map_or(cause, |(_, source)| source);
            format!("it depends on {}", cause.trim_start_matches("depends on ").trim_start_matches("is "))
        }
        reason if reason.always_fails() => "it fails whenever it runs".to_owned(),
        Reason::Index { .. } => "the range of the index passes the end".to_owned(),
        reason => reason.to_string(),
    }
}

fn main() -> Result<()> {
    // All sites, the proven ones, and those of them that cannot run.
    let mut counts = BTreeMap::<(Kind, String), [u32; 3]>::new();
    let mut reasons = BTreeMap::<(Kind, String), (u32, String)>::new();
    let options = options().analysis;
    for file in corpus()? {
        let module = Module::from_bytes(&std::fs::read(&file)?).with_context(|| file.display().to_string())?;
        let plan = analyze(&module, &options).with_context(|| file.display().to_string())?;
        let constants = Constants::new(&plan.module, &options.specialization);
        for site in plan.verdicts().into_iter().filter(|&site| !is_constant(&constants, site)) {
            let (kind, reason) = (site.check.kind, site.check.reason);
            let marks = [true, reason.verdict() == Verdict::Proven, reason == Reason::Unreachable];
            for group in [producer(&module), "all".to_owned()] {
                let counts = counts.entry((kind, group)).or_default();
                counts.iter_mut().zip(marks).for_each(|(count, mark)| *count += u32::from(mark));
            }
            if reason.verdict() != Verdict::Proven {
                let sample =
                    || (0, format!("{} word {}", file.file_name().unwrap_or_default().display(), site.access.word));
                reasons.entry((kind, outline(site, &plan.module))).or_insert_with(sample).0 += 1;
            }
        }
    }
    println!(
        "| Kind | Producer | Sites | Proven | Cannot run | Proven, of those that can run |\n|---|---|---|---|---|---|"
    );
    for ((kind, producer), [all, proven, dead]) in counts {
        let share = |part, whole: u32| 100.0 * f64::from(part) / f64::from(whole.max(1));
        let (of_all, of_live) = (share(proven, all), share(proven - dead, all - dead));
        println!("| `{kind}` | {producer} | {all} | {of_all:.1}% | {dead} | {of_live:.1}% |");
    }
    let mut reasons = Vec::from_iter(reasons);
    reasons.sort_by_key(|(_, (count, _))| std::cmp::Reverse(*count));
    println!();
    for ((kind, reason), (count, sample)) in reasons.into_iter().take(REASONS) {
        println!("{count:6} {kind}: {reason} (as in {sample})");
    }
    Ok(())
}
