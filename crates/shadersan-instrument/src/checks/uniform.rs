//! `nonuniform`: `failed = index != subgroupBroadcastFirst(index)`.

use shadersan_analysis::Index;
use shadersan_spirv::spirv::{Capability, Op, Scope};

use super::{Harm, Outcome};
use crate::Witness;
use crate::emitter::Emitter;

impl Emitter<'_, '_, '_> {
    pub(super) fn use_subgroups(&mut self, capability: Capability) {
        self.code.builder.require_capability(capability);
        self.code.builder.require_version((1, 3));
    }

    pub(super) fn test_uniform(&mut self, index: Index) -> Outcome {
        self.use_subgroups(Capability::GroupNonUniformBallot);
        let (own, subgroup) = (self.resize(index.id, 32), self.uint(Scope::Subgroup as u32));
        let first = self.word(Op::GroupNonUniformBroadcastFirst, &[subgroup, own]);
        let (failed, facts) = (self.compare(Op::INotEqual, &[own, first]), self.facts(own, first));
        Outcome { failed, witness: Witness::Pair, facts, harm: Harm::None, member: None }
    }
}
