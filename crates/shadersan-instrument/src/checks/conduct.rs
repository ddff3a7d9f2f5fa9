//! The checks that are not about bounds. They hide no other check, and their instruction still runs.

use std::collections::BTreeMap;

use shadersan_analysis::{Access, Check, Index, Test};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Id, Inst};

use super::{Outcome, Target};
use crate::emitter::{Emitter, is_emitted};
use crate::region::Pending;
use crate::{Kind, Severity};

pub(crate) fn is_conduct(check: &Check) -> bool {
    check.kind >= Kind::ClampedIndex
}

impl Emitter<'_, '_, '_> {
    /// Adds an instruction's checks of this sort to the region. Gives the operands to use in place of bad ones.
    pub(crate) fn watch(&mut self, inst: Inst<'_>, accesses: &[Access]) -> Vec<(Index, Id)> {
        let (options, mut replacements) = (self.options, BTreeMap::new());
        for access in accesses {
            for check in access.checks.iter().filter(|check| is_conduct(check) && is_emitted(check, options)) {
                let Some(test) = &check.test else { continue };
                let operand = inst.id(access.operand);
                let target = Target { root: access.root, indices: &access.indices, unusable: None, operand };
                let outcome = self.test(target, check.kind, test);
                let mut is_error = check.kind != Kind::ClampedIndex;
                if let Test::Operands(test) = test {
                    is_error = test.breach.is_error();
                    for &replacement in &test.replacements {
                        replacements.entry(replacement).or_insert_with(Vec::new).push(outcome.failed);
                    }
                }
                self.report(access, check, if is_error { Severity::Error } else { Severity::Warning }, outcome);
            }
        }
        let replace = |((position, value), failures): ((usize, u32), Vec<Id>)| {
            let (id, failed) = (inst.id(position), self.any(failures)?);
            let (ty, chosen) = (self.module.type_of(id)?, self.code.builder.fresh_id());
            if value == 0 {
                self.zero_if(failed, ty, id, chosen);
            } else {
                let value = self.code.builder.intern(Op::Constant, Some(ty), &[value]);
                self.code.define(Op::Select, ty, chosen, &[failed.0, value.0, id.0]);
            }
            Some((Index { id, user: inst.at(), position }, chosen))
        };
        replacements.into_iter().filter_map(replace).collect()
    }

    pub(super) fn report(&mut self, access: &Access, check: &Check, severity: Severity, outcome: Outcome) {
        let site = self.add_site(access, check, severity, outcome.witness);
        self.region.push(Pending { site, failed: outcome.failed, facts: outcome.facts, hidden_by: None, member: None });
    }
}
