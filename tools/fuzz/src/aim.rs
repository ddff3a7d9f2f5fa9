//! Turns what the analysis claims into proofs that have no room to spare.
//!
//! A random index is rarely proven, and then seldom reaches the last element. So each probe is specialized until it is
//! only just proven, and a probe that cannot be is switched off.

use std::collections::BTreeMap;

use anyhow::Result;
use shadersan_analysis::{Kind, Options, Reason, Stage, Verdict, analyze};
use shadersan_spirv::{DebugInfo, Module, Specialization};

use crate::generate::{Probe, Target, entry_name};

/// The values of one shader's specialization constants, and how many of its probes they leave on.
pub(crate) fn aim(module: &Module, seed: u64, probes: &[Probe]) -> Result<(BTreeMap<u32, u32>, u64)> {
    // For each probe, its subtrahend and divisor.
    let mut chosen = vec![None; probes.len()];
    // Half the shaders push against the upper ends, and half against the lower.
    let subtrahends: [i32; 4] = if seed.is_multiple_of(2) { [-2, -1, 0, 1] } else { [2, 1, 0, -1] };
    for low in subtrahends.map(i32::cast_unsigned) {
        let values = probes.iter().map(|probe| (probe.constant + 1, low.into())).collect();
        let reasons = reasons(module, seed, values)?;
        for (probe, chosen) in probes.iter().zip(&mut chosen).filter(|(_, chosen)| chosen.is_none()) {
            let Some(reasons) = reasons.get(&probe.line) else { continue };
            *chosen = match probe.target {
                Target::Length => are_proven(reasons).then_some((low, 1)),
                Target::Range if low == 0 => claimed_range(reasons),
                Target::Range => None,
            };
        }
    }
    let values = |chosen: &[Option<(u32, u32)>]| -> BTreeMap<u32, u32> {
        let constants = probes.iter().zip(chosen).flat_map(|(probe, chosen)| {
            let (low, size) = chosen.unwrap_or((0, 1));
            (probe.constant..).zip([chosen.is_some().into(), low, size])
        });
        constants.collect()
    };
    // A probe that is not proven in the end would only add findings.
    let reasons = reasons(module, seed, values(&chosen).into_iter().map(|(id, value)| (id, value.into())).collect())?;
    for (probe, chosen) in probes.iter().zip(&mut chosen) {
        *chosen = chosen.filter(|_| reasons.get(&probe.line).is_some_and(|reasons| are_proven(reasons)));
    }
    Ok((values(&chosen), chosen.iter().flatten().count() as u64))
}

fn are_proven(reasons: &[Reason]) -> bool {
    reasons.iter().all(|reason| reason.verdict() == Verdict::Proven)
}

/// The start and the size of the range that holds the index in all copies of a probe.
fn claimed_range(reasons: &[Reason]) -> Option<(u32, u32)> {
    let ranges = reasons.iter().filter(|&&reason| reason != Reason::Unreachable).map(|reason| match *reason {
        Reason::Index { range, .. } => range,
        _ => None,
    });
    let ranges: Vec<_> = ranges.collect::<Option<_>>()?;
    // Where nothing can run, any value is a fault.
    let (low, high) = ranges.into_iter().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((12345, 12345));
    Some((low as u32, (high - low + 1).try_into().ok()?))
}

/// The reasons on each line, without those of the shader's own arrays.
fn reasons(module: &Module, seed: u64, values: BTreeMap<u32, u64>) -> Result<BTreeMap<u32, Vec<Reason>>> {
    let options = Options {
        checks: [Kind::ArrayBounds, Kind::BufferBounds, Kind::ImageBounds].into_iter().collect(),
        entry_point: Some((Stage::Compute, entry_name(seed))),
        specialization: Specialization { values, defaults: true },
        ..Options::default()
    };
    let plan = analyze(module, &options)?;
    let (debug_info, mut reasons) = (DebugInfo::new(&plan.module), BTreeMap::<_, Vec<_>>::new());
    for site in plan.verdicts() {
        let is_probed =
            ["one", "sixteen", "picture"].map(Some).contains(&plan.module.name(site.access.root).as_deref());
        if is_probed || site.check.kind == Kind::BufferBounds {
            let line = debug_info.locate(site.function.id, site.access.position).line;
            reasons.entry(line.unwrap_or(0)).or_default().push(site.check.reason);
        }
    }
    Ok(reasons)
}
