//! The walk through one function's code.

use shadersan_analysis::{Access, FunctionPlan};
use shadersan_spirv::spirv::{LoopControl, Op};
use shadersan_spirv::{Block, Function, Inst};

use crate::checks::Counted;
use crate::emitter::{Emitter, is_emitted};
use crate::handover::{Handovers, Unreported, left_by};
use crate::push;

impl Emitter<'_, '_, '_> {
    /// Writes the function. The checks at the end of `last` may be left for its callers to report. `all` are the
    /// functions of its entry point.
    pub(crate) fn rewrite(
        mut self,
        function: &Function,
        last: Option<&Block>,
        calls_may_exit: bool,
        handovers: &Handovers,
        all: &[&FunctionPlan],
    ) -> Vec<Unreported> {
        let (module, options) = (self.module, self.options);
        let has_code = |accesses: &[Access]| {
            accesses.iter().flat_map(|access| &access.checks).any(|check| is_emitted(check, options))
        };
        let (mut rest, mut unreported) = (self.plan.accesses.as_slice(), Vec::new());
        let loops = self.counted_loops();
        let last = last.filter(|_| !loops.values().flatten().any(Counted::returns));
        let (is_called_unrolled, mut unrolled_until) = (self.is_unrolled, None);
        for block in &function.blocks {
            let merge = block.merge.map(|at| module.inst(at)).filter(|&merge| asks_unrolling(merge));
            unrolled_until = unrolled_until.filter(|&end| end != block.label).or(merge.map(|merge| merge.id(1)));
            self.is_unrolled = is_called_unrolled || unrolled_until.is_some();
            let mut accesses =
                rest.split_off(..rest.partition_point(|access| access.at < block.body.end)).unwrap_or_default();
            let splits = |inst| {
                !left_by(handovers, inst).is_empty() || self.shadow.is_some_and(|it| it.ordering(inst).is_some())
            };
            let will_split = has_code(accesses) || module.span(&block.body).any(splits);
            self.numbering.clear();
            let phis = self.carried.phis(self.code.builder, block.label);
            let body = self.code.open_with(block, will_split, &phis);
            if self.is_entry_point() && block.label == function.blocks[0].label {
                self.shadow.inspect(|shadow| self.start_shadow(shadow, all.iter().flat_map(|it| &it.accesses)));
                let at_start = accesses.partition_point(|access| access.at == function.span.start);
                self.watch(module.inst(function.span.start), &accesses[..at_start], None);
            }
            for inst in body {
                if may_exit(inst) || (calls_may_exit && inst.is(Op::FunctionCall)) {
                    self.end_region();
                }
                let passed = accesses.split_off(..accesses.iter().take_while(|access| access.at <= inst.at()).count());
                let passed = passed.unwrap_or_default();
                let own = &passed[passed.partition_point(|access| access.at < inst.at())..];
                self.fence_shadow(inst);
                if has_code(own) || push::is_copy_from_block(module, inst) {
                    self.guard(inst, own);
                } else {
                    self.code.copy(inst);
                }
                self.order_shadow(inst);
                match inst.op() {
                    Some(Op::Select) => self.carry_selection(inst),
                    Some(Op::FunctionCall) => self.take_over(left_by(handovers, inst)),
                    _ => {}
                }
                if will_split {
                    self.observe(inst);
                }
            }
            self.carry_onwards(block.label);
            self.count_steps(function, block, loops.get(&block.label).map_or(&[], Vec::as_slice));
            if last.is_some_and(|last| last.label == block.label) {
                unreported = self.hand_over();
            }
            self.end_region();
            let end = module.inst(block.terminator);
            if end.is(Op::EmitMeshTasksEXT) || (end.is(Op::Return) && self.is_entry_point()) {
                self.end_shadow();
            }
            self.code.close(block);
        }
        self.code.finish();
        unreported
    }
}

/// Whether this starts a loop that a driver unrolls however large it grows.
pub(crate) fn asks_unrolling(inst: Inst<'_>) -> bool {
    inst.is(Op::LoopMerge) && inst.word(3) & LoopControl::UNROLL.bits() != 0
}

/// Whether the invocation may stop here, or lose the right to write.
pub(crate) fn may_exit(inst: Inst<'_>) -> bool {
    matches!(
        inst.op(),
        None | Some(
            Op::Kill
                | Op::TerminateInvocation
                | Op::DemoteToHelperInvocation
                | Op::IgnoreIntersectionKHR
                | Op::IgnoreIntersectionNV
                | Op::TerminateRayKHR
                | Op::TerminateRayNV
                | Op::ReportIntersectionKHR
                | Op::EmitMeshTasksEXT
        )
    )
}
