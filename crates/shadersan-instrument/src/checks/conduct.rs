//! The checks that are not about bounds. They hide no other check, and their instruction still runs.

use std::collections::BTreeMap;

use shadersan_analysis::{Access, Check, Index, Test};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Id, Inst};

use super::{Harm, Outcome};
use crate::emitter::{Emitter, is_emitted};
use crate::region::Pending;
use crate::{Kind, Severity, Witness};

pub(crate) fn is_conduct(check: &Check) -> bool {
    check.kind >= Kind::ClampedIndex
}

impl Emitter<'_, '_, '_> {
    /// Adds an instruction's checks of this sort to the region. Gives the operands to use in place of bad ones.
    pub(crate) fn watch(&mut self, inst: Inst<'_>, accesses: &[Access], dropped: Option<Id>) -> Vec<(Index, Id)> {
        let (options, mut replacements) = (self.options, BTreeMap::new());
        for access in accesses {
            self.watch_shared(access, dropped);
            for check in access.checks.iter().filter(|check| is_conduct(check) && is_emitted(check, options)) {
                let Some((severity, outcome)) = self.judge(access, check) else { continue };
                if let Some(Test::Operands(test)) = &check.test {
                    for &replacement in &test.replacements {
                        replacements.entry(replacement).or_insert_with(Vec::new).push(outcome.failed);
                    }
                }
                self.report(access, check, severity, outcome);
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

    fn judge(&mut self, access: &Access, check: &Check) -> Option<(Severity, Outcome)> {
        let error_if = |is_error| if is_error { Severity::Error } else { Severity::Warning };
        Some(match check.test.as_ref()? {
            &Test::Index(index, length) => (Severity::Warning, self.test_array(index, length)),
            Test::Operands(test) => (error_if(test.breach.is_error()), self.test_operands(test)),
            &Test::Uniform(index) => (Severity::Error, self.test_uniform(index)),
            Test::Fetch(locations) => (error_if(!self.options.robust_vertex_inputs), self.test_fetch(locations)),
            Test::Print => (Severity::Notice, self.print(access, check)),
            Test::Never => {
                let zero = self.uint(0);
                let (failed, facts) = (self.compare(Op::IEqual, &[zero, zero]), self.facts(zero, zero));
                (Severity::Error, Outcome { failed, witness: Witness::Reached, facts, harm: Harm::None, member: None })
            }
            _ => return None,
        })
    }

    pub(super) fn report(&mut self, access: &Access, check: &Check, severity: Severity, outcome: Outcome) {
        let site = self.add_site(access, check, severity, outcome.witness);
        self.region.push(Pending { site, failed: outcome.failed, facts: outcome.facts, hidden_by: None, member: None });
    }
}
