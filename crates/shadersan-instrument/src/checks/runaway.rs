//! `runaway-loop`: counts a loop's steps, and makes one of its own exits leave it.
//!
//! ```glsl
//! steps = steps > LIMIT ? steps : 0;
//! while (stays && !(failed = ++steps > LIMIT)) { ... }
//! ```
//!
//! Invocations that meet at a barrier in the loop count alike, so they leave together. A loop that has run away once is
//! left at once from then on, or the loops around it would multiply its limit.

use rustc_hash::FxHashMap;
use shadersan_analysis::{Access, Check, LOOP_LIMIT, LoopTest, Test};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Block, Function, Id, Module, Type};

use super::{Harm, Outcome};
use crate::emitter::{Emitter, is_emitted};
use crate::{Error, Severity, Witness};

/// A loop that is counted, and the variable that counts.
#[derive(Clone, Copy)]
pub(crate) struct Counted<'a> {
    access: &'a Access,
    check: &'a Check,
    test: &'a LoopTest,
    steps: Id,
}

impl Counted<'_> {
    pub(crate) fn returns(&self) -> bool {
        self.test.leaves_when.is_none()
    }
}

/// The conditions that take the place of others, by the operands of their `OpBranchConditional`.
pub(crate) type Exits = FxHashMap<[u32; 3], Id>;

/// Gives the exits of a finished module their new conditions.
pub(crate) fn force_exits(words: &mut [u32], exits: &Exits) -> Result<(), Error> {
    let module = Module::from_words(words.to_vec())?;
    for branch in module.instructions().filter(|inst| inst.is(Op::BranchConditional)) {
        if let Some(condition) = exits.get(&[1, 2, 3].map(|position| branch.word(position))) {
            words[branch.at().0 as usize + 1] = condition.0;
        }
    }
    Ok(())
}

impl<'a> Emitter<'a, '_, '_> {
    /// By a block's label, the loops that it counts or leads into.
    pub(crate) fn counted_loops(&mut self) -> FxHashMap<Id, Vec<Counted<'a>>> {
        let (options, accesses, mut loops) = (self.options, &self.plan.accesses, FxHashMap::<_, Vec<_>>::default());
        let all = accesses.iter().flat_map(|access| access.checks.iter().map(move |check| (access, check)));
        for (access, check) in all.filter(|(_, check)| is_emitted(check, options)) {
            let Some(Test::Loop(test)) = &check.test else { continue };
            let counted = Counted { access, check, test, steps: self.interface.private(self.code.builder, 1) };
            for &label in test.entrances.iter().chain([&test.counted]) {
                loops.entry(label).or_default().push(counted);
            }
        }
        loops
    }

    /// Comes at the end of each block, with its own `loops`.
    pub(crate) fn count_steps(&mut self, function: &Function, block: &Block, loops: &[Counted<'_>]) {
        for counted in loops.iter().filter(|counted| counted.test.counted == block.label) {
            self.step(function, block, counted);
        }
        for counted in loops.iter().filter(|counted| counted.test.counted != block.label) {
            let (steps, limit, zero) = (self.code.word(Op::Load, &[counted.steps]), self.loop_limit(), self.uint(0));
            let has_run_away = self.compare(Op::UGreaterThan, &[steps, limit]);
            let steps = self.word(Op::Select, &[has_run_away, steps, zero]);
            self.code.emit(Op::Store, &[counted.steps.0, steps.0]);
        }
    }

    fn loop_limit(&mut self) -> Id {
        self.uint(self.options.loop_limit.unwrap_or(LOOP_LIMIT))
    }

    fn step(&mut self, function: &Function, block: &Block, counted: &Counted<'_>) {
        let (branch, limit, one) = (self.module.inst(block.terminator), self.loop_limit(), self.uint(1));
        let before = self.code.word(Op::Load, &[counted.steps]);
        let mut steps = self.word(Op::IAdd, &[before, one]);
        let mut failed = self.compare(Op::UGreaterThan, &[steps, limit]);
        if let Some(leaves_when) = counted.test.leaves_when {
            let stays = if leaves_when { self.compare(Op::LogicalNot, &[branch.id(1)]) } else { branch.id(1) };
            steps = self.word(Op::Select, &[stays, steps, before]);
            failed = self.compare(Op::LogicalAnd, &[stays, failed]);
            let condition = self.compare(Op::LogicalNotEqual, &[branch.id(1), failed]);
            self.collected.exits.insert([1, 2, 3].map(|position| branch.word(position)), condition);
        }
        self.code.emit(Op::Store, &[counted.steps.0, steps.0]);
        let outcome = Outcome {
            failed,
            witness: Witness::Steps,
            facts: self.facts(limit, limit),
            harm: Harm::None,
            member: None,
        };
        self.report(counted.access, counted.check, Severity::Error, outcome);
        if counted.returns() {
            self.end_region();
            self.return_if(failed, function);
        }
    }

    fn return_if(&mut self, failed: Id, function: &Function) {
        let [leave, stay] = [(); 2].map(|()| self.code.builder.fresh_id());
        self.code.emit(Op::SelectionMerge, &[stay.0, 0]);
        self.code.emit(Op::BranchConditional, &[failed.0, leave.0, stay.0]);
        self.code.start_piece(leave);
        if self.is_entry_point() {
            self.end_shadow();
        }
        let ty = self.module.inst(function.span.start).id(1);
        let result = (self.module.ty(ty) != Type::Void).then(|| self.zero(ty).0);
        self.code.emit(if result.is_some() { Op::ReturnValue } else { Op::Return }, result.as_slice());
        self.code.start_piece(stay);
    }
}
