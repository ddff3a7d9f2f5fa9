//! Improves the reason of each check, which starts as what the types alone say.
//!
//! `goal` states a check as comparisons between nodes of the value graph. `walk` visits the blocks in the order of the
//! dominator tree, and keeps what the branches on the way say as `facts`: `assume` adds to them, and `evaluate` bounds
//! a node under them, which `memo` keeps. `induction` bounds what loops carry, `linear` compares nodes that have no constant bound, and
//! `blame` finds the value that is in a proof's way.
//!
//! Every step starts from what is already known to hold, and can only narrow it. So any limit on depth or work makes
//! the result weaker and never wrong: a check is proven only when each instance of it was shown to hold or not to run.

mod assume;
mod blame;
mod evaluate;
mod facts;
mod goal;
mod induction;
mod linear;
mod memo;
mod walk;

use shadersan_spirv::{Constants, Module};

use self::facts::Solver;
use self::goal::{Goal, Outcome};
use crate::ssa::{Budget, Calls, Lowering};
use crate::{Check, Error, FunctionPlan, Options, Reason, Verdict};

/// The steps that an entry point may take for each word of its functions, and besides those.
const STEPS_PER_WORD: u64 = 100;
const FREE_STEPS: u64 = 2_000_000;

/// A check, by its function, its access and its place there.
type Key = (usize, usize, usize);

/// `functions` are all that one entry point reaches, its own first.
pub(crate) fn prove(
    module: &Module,
    constants: &Constants<'_>,
    options: &Options,
    functions: &mut [FunctionPlan],
) -> Result<(), Error> {
    if functions.is_empty() {
        return Ok(());
    }
    let calls = Calls::new(module, constants, functions.iter().map(|function| function.id))?;

    // The checks that a proof may remove, for each function.
    let mut open: Vec<Vec<Key>> = vec![Vec::new(); functions.len()];
    for (number, function) in functions.iter_mut().enumerate() {
        for (at, access) in function.accesses.iter_mut().enumerate() {
            let is_reached = calls.reaches(number, access.at);
            for (place, check) in access.checks.iter_mut().enumerate() {
                if check.reason.verdict() == Verdict::Proven {
                } else if !is_reached {
                    check.reason = Reason::Unreachable;
                } else if Goal::exists(check, calls.asks_lengths) {
                    open[number].push((number, at, place));
                }
            }
        }
    }
    if open.iter().all(Vec::is_empty) {
        return Ok(());
    }

    let budget = Budget::new(FREE_STEPS + STEPS_PER_WORD * calls.words());
    let mut outcomes: Vec<(Key, Outcome)> = open.iter().flatten().map(|&key| (key, Outcome::Unreached)).collect();
    for &root in &calls.roots {
        let Some(flow) = calls.flow(root) else { return Ok(()) };
        let Some(mut lowering) =
            Lowering::run(module, constants, (&calls, &flow), &functions[0], &options.limits, &budget)
        else {
            outcomes.iter_mut().for_each(|(_, outcome)| *outcome = Outcome::OverBudget);
            break;
        };
        let (mut keys, mut goals) = (Vec::new(), Vec::new());
        for (number, instance) in flow.instances.iter().enumerate() {
            for &key @ (function, access, place) in &open[instance.number] {
                let access = &functions[function].accesses[access];
                let block = flow.piece_at(number, access.at);
                if flow.cfg.reaches(block) {
                    keys.push(key);
                    goals.push(Goal::new(&mut lowering, &flow, number, block, access, place));
                }
            }
        }
        for (key, outcome) in
            keys.into_iter().zip(Solver::new(lowering.graph, &flow, &budget).solve(&goals, options.only_faults))
        {
            if let Ok(at) = outcomes.binary_search_by_key(&key, |&(key, _)| key) {
                outcomes[at].1 = outcomes[at].1.and(outcome);
            }
        }
    }
    for ((function, access, place), outcome) in outcomes {
        let check: &mut Check = &mut functions[function].accesses[access].checks[place];
        check.reason = outcome.reason(check);
    }
    Ok(())
}
