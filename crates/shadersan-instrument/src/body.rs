//! The walk through one function's code.

use shadersan_analysis::Access;
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Block, Function, Inst};

use crate::emitter::{Emitter, is_emitted};
use crate::handover::{Handovers, Unreported, left_by};
use crate::push;

impl Emitter<'_, '_, '_> {
    /// Writes the function. The checks at the end of `last` may be left for its callers to report.
    pub(crate) fn rewrite(
        mut self,
        function: &Function,
        last: Option<&Block>,
        calls_may_exit: bool,
        handovers: &Handovers,
    ) -> Vec<Unreported> {
        let (module, options) = (self.module, self.options);
        let has_code = |accesses: &[Access]| {
            accesses.iter().flat_map(|access| &access.checks).any(|check| is_emitted(check, options))
        };
        let (mut rest, mut unreported) = (self.plan.accesses.as_slice(), Vec::new());
        for block in &function.blocks {
            let mut accesses =
                rest.split_off(..rest.partition_point(|access| access.at < block.body.end)).unwrap_or_default();
            let will_split =
                has_code(accesses) || module.span(&block.body).any(|inst| !left_by(handovers, inst).is_empty());
            self.numbering.clear();
            let phis = self.carried.phis(self.code.builder, block.label);
            for inst in self.code.open_with(block, will_split, &phis) {
                if may_exit(inst) || (calls_may_exit && inst.is(Op::FunctionCall)) {
                    self.end_region();
                }
                let passed = accesses.split_off(..accesses.iter().take_while(|access| access.at <= inst.at()).count());
                let passed = passed.unwrap_or_default();
                let own = &passed[passed.partition_point(|access| access.at < inst.at())..];
                if has_code(own) || push::is_copy_from_block(module, inst) {
                    self.guard(inst, own);
                } else {
                    self.code.copy(inst);
                }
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
            if last.is_some_and(|last| last.label == block.label) {
                unreported = self.hand_over();
            }
            self.end_region();
            self.code.close(block);
        }
        self.code.finish();
        unreported
    }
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
