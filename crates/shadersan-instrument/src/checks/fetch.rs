//! `vertex-fetch`: the vertex and the instance must be below the numbers that the context gives.

use std::mem::offset_of;

use shadersan_abi::Context;
use shadersan_spirv::spirv::{BuiltIn, Op};

use super::{Harm, Outcome};
use crate::Witness;
use crate::emitter::Emitter;

impl Emitter<'_, '_, '_> {
    pub(super) fn test_fetch(&mut self, locations: &[u32]) -> Outcome {
        self.collected.attributes.extend(locations);
        let (context, zero, one, pair) =
            (self.channel.slot.load(&mut self.code), self.uint(0), self.uint(1), self.code.builder.words_type(2));
        let both = self.channel.views.addresses.load_at(&mut self.code, context, offset_of!(Context, fetchable));
        let [vertex, instance] = [(0, BuiltIn::VertexIndex), (1, BuiltIn::InstanceIndex)].map(|(half, built_in)| {
            let (index, given) =
                (self.interface.load(&mut self.code, built_in, 1)[0], self.component(both, pair, half));
            let bound = self.word(Op::ISub, &[given, one]);
            let holds =
                [self.compare(Op::UGreaterThanEqual, &[index, bound]), self.compare(Op::INotEqual, &[given, zero])];
            [self.compare(Op::LogicalAnd, &holds), index, bound]
        });
        let [index, bound] = [1, 2].map(|at| self.word(Op::Select, &[vertex[0], vertex[at], instance[at]]));
        let mut facts = self.facts(index, bound);
        facts.index_high = self.word(Op::Select, &[vertex[0], zero, one]);
        let failed = self.compare(Op::LogicalOr, &[vertex[0], instance[0]]);
        Outcome { failed, witness: Witness::Fetch, facts, harm: Harm::None, member: None }
    }
}
