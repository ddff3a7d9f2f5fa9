//! Lets a region run on across a return.
//!
//! A small function that is called nine times would otherwise get nine reports, once the driver has inlined it. So it
//! leaves its last checks in private variables, and each caller takes them into its own region, as sites of its own.
//! Inlining turns the variables back into plain values.

use rustc_hash::{FxHashMap, FxHashSet};
use shadersan_analysis::FunctionPlan;
use shadersan_spirv::spirv::{Op, StorageClass};
use shadersan_spirv::{Block, Function, Id, Inst, Module};

use crate::Site;
use crate::emitter::Emitter;
use crate::record::Facts;
use crate::region::Pending;

/// The most checks that a function hands over. Each call adds that many sites.
const MOST: usize = 8;

/// Where a caller finds one value.
#[derive(Clone, Copy)]
enum Slot {
    Zero,
    Variable(Id),
}

/// One check that a function has not reported.
pub(crate) struct Unreported {
    site: Site,
    failed: Id,
    facts: [Slot; Facts::WORDS],
}

/// What each function that has been rewritten hands over.
pub(crate) type Handovers = FxHashMap<Id, Vec<Unreported>>;

/// One entry point's functions, each after all that it calls.
pub(crate) fn callees_first<'p>(module: &Module, functions: &[&'p FunctionPlan]) -> Vec<&'p FunctionPlan> {
    let plans: FxHashMap<_, _> = functions.iter().map(|&plan| (plan.id, plan)).collect();
    let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
    let mut work: Vec<_> = functions.iter().rev().map(|plan| (plan.id, false)).collect();
    while let Some((id, is_ready)) = work.pop() {
        if is_ready {
            order.extend(plans.get(&id));
        } else if seen.insert(id) {
            work.push((id, true));
            let code = module.function(id).into_iter().flat_map(|function| module.span(&function.span));
            work.extend(code.filter(|inst| inst.is(Op::FunctionCall)).map(|call| (call.id(3), false)));
        }
    }
    order
}

/// The block that every call of a function ends with, if there is one.
pub(crate) fn only_return<'f>(module: &Module, function: &'f Function) -> Option<&'f Block> {
    let returns = |block: &&Block| matches!(module.inst(block.terminator).op(), Some(Op::Return | Op::ReturnValue));
    let mut blocks = function.blocks.iter().filter(returns);
    blocks.next().filter(|_| blocks.next().is_none())
}

impl Emitter<'_, '_, '_> {
    /// Leaves the region to the callers, unless it is too large. Its sites are the last in the table.
    pub(crate) fn hand_over(&mut self) -> Vec<Unreported> {
        if self.region.len() > MOST {
            return Vec::new();
        }
        let region = std::mem::take(&mut self.region);
        let sites = self.collected.sites.split_off(self.collected.sites.len() - region.len());
        let (zero, uint, boolean) = (self.uint(0), self.code.builder.uint_type(32), self.code.builder.bool_type());
        let unreported = |(check, site): (Pending, Site)| {
            let failed = self.unless(check.failed, check.hidden_by);
            let facts = check
                .facts
                .to_array()
                .map(|id| if id == zero { Slot::Zero } else { Slot::Variable(self.keep(uint, id)) });
            Unreported { site, failed: self.keep(boolean, failed), facts }
        };
        region.into_iter().zip(sites).map(unreported).collect()
    }

    /// Stores a value in a new private variable.
    fn keep(&mut self, ty: Id, value: Id) -> Id {
        let pointer = self.code.builder.pointer_type(StorageClass::Private, ty);
        let variable = self.code.builder.define(Op::Variable, Some(pointer), &[StorageClass::Private as u32]);
        self.interface.variables.extend((self.module.version() >= (1, 4)).then_some(variable));
        self.code.emit(Op::Store, &[variable.0, value.0]);
        variable
    }

    /// Adds to the region what the function that was just called has left.
    pub(crate) fn take_over(&mut self, unreported: &[Unreported]) {
        for check in unreported {
            let failed = self.code.test(Op::Load, &[check.failed]);
            let facts = check.facts.map(|slot| match slot {
                Slot::Zero => self.uint(0),
                Slot::Variable(variable) => self.code.word(Op::Load, &[variable]),
            });
            let site = self.collected.sites.len() as u32;
            self.collected.sites.push(check.site.clone());
            self.region.push(Pending { site, failed, facts: Facts::from_array(facts), hidden_by: None, member: None });
        }
        self.limit_region();
    }
}

/// What an instruction's callee hands over. Any other instruction has nothing.
pub(crate) fn left_by<'h>(handovers: &'h Handovers, inst: Inst<'_>) -> &'h [Unreported] {
    inst.is(Op::FunctionCall).then(|| handovers.get(&inst.id(3))).flatten().map_or(&[], Vec::as_slice)
}
