//! Finds the accesses that can run between the same two barriers.
//!
//! All invocations of a workgroup meet at the same barrier instruction, so two accesses with no barrier between them
//! were last preceded by the same one, or both by the start. Each instruction gets the set of barriers that can be its
//! last. The sets only grow, and barriers may share a bit, so two sets that should overlap always do.

use rustc_hash::FxHashMap;
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Constants, Function, Id, InstId, Module};

use crate::cfg::successors;
use crate::{Error, callbacks};

/// A set of barriers.
pub(super) type Barriers = u128;

/// In what a function returns with, stands for the barriers that it was called with.
const INHERITED: Barriers = 1;
const START: Barriers = 2;

#[derive(Default)]
pub(super) struct Phases {
    /// For each instruction, its function and its barriers.
    last: FxHashMap<InstId, (Id, Barriers)>,
    entered: FxHashMap<Id, Barriers>,
    barriers: Vec<InstId>,
}

fn resolve(own: Barriers, inherited: Barriers) -> Barriers {
    if own & INHERITED == 0 { own } else { own & !INHERITED | inherited }
}

fn grow(set: &mut Barriers, more: Barriers) -> bool {
    std::mem::replace(set, *set | more) != *set
}

impl Phases {
    pub(super) fn new(
        module: &Module,
        constants: &Constants<'_>,
        functions: &[&Function],
        barriers: impl Iterator<Item = InstId>,
    ) -> Result<Self, Error> {
        let mut barriers: Vec<_> = barriers.collect();
        barriers.sort_unstable();
        let mut phases =
            Self { entered: [(functions[0].id, START)].into_iter().collect(), barriers, ..Self::default() };
        let mut starts: Vec<_> = functions.iter().map(|function| vec![0; function.blocks.len()]).collect();
        let (mut returned, mut has_grown) = (FxHashMap::<Id, Barriers>::default(), true);
        while std::mem::take(&mut has_grown) {
            for (function, starts) in functions.iter().zip(&mut starts) {
                let inherited = phases.entered.get(&function.id).copied().unwrap_or(0);
                for (number, block) in function.blocks.iter().enumerate() {
                    let mut last = if number == 0 { INHERITED } else { starts[number] };
                    for inst in module.span(&block.body) {
                        phases.last.insert(inst.at(), (function.id, last));
                        for callee in callbacks(module, inst).chain(inst.is(Op::FunctionCall).then_some(3)) {
                            has_grown |=
                                grow(phases.entered.entry(inst.id(callee)).or_default(), resolve(last, inherited));
                        }
                        match inst.op() {
                            Some(Op::FunctionCall) => {
                                last = resolve(returned.get(&inst.id(3)).copied().unwrap_or(0), last)
                            }
                            Some(Op::Return | Op::ReturnValue) => {
                                has_grown |= grow(returned.entry(function.id).or_default(), last)
                            }
                            _ => last = phases.bit(inst.at()).unwrap_or(last),
                        }
                    }
                    for next in successors(module, constants, function, module.inst(block.terminator))? {
                        has_grown |= grow(&mut starts[next.index()], last);
                    }
                }
            }
        }
        Ok(phases)
    }

    pub(super) fn bit(&self, barrier: InstId) -> Option<Barriers> {
        self.barriers.binary_search(&barrier).ok().map(|at| 4 << (at as u32 % (Barriers::BITS - 2)))
    }

    /// The barriers that may be the last before an instruction.
    pub(super) fn before(&self, at: InstId) -> Barriers {
        let Some(&(function, own)) = self.last.get(&at) else { return 0 };
        resolve(own, self.entered.get(&function).copied().unwrap_or(0))
    }
}
