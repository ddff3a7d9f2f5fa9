//! `descriptor-unset`, `descriptor-stale` and `descriptor-type`:
//!
//! ```glsl
//! failed = (states[min(index, count)] & NEEDED) != NEEDED;      // states[count] is 0
//! ```
//!
//! The word itself is the witness, and tells the host which of the three it was.

use std::mem::offset_of;

use shadersan_abi::{Binding, NO_ELEMENT};
use shadersan_analysis::StateTest;
use shadersan_spirv::Id;
use shadersan_spirv::spirv::Op;

use super::{Harm, Outcome, StandIn};
use crate::emitter::{Emitter, Invariant};
use crate::{Slot, Witness};

impl Emitter<'_, '_, '_> {
    pub(super) fn test_state(&mut self, StateTest { slot, element, needed, .. }: StateTest) -> Outcome {
        let (zero, wanted) = (self.uint(0), self.uint(needed));
        let (state, index, harm) = match element {
            None => {
                let state = self.invariant(Invariant::State(slot, zero), |this| this.load_state(slot, zero));
                (state, self.uint(NO_ELEMENT), Harm::LoneDescriptor)
            }
            Some(element) => {
                let at = self.resize(element.id, 32);
                let state = self.once_in_block(Invariant::State(slot, at), |this| this.load_state(slot, at));
                (state, at, Harm::Descriptor(self.number(element), StandIn::Fitting(slot, needed)))
            }
        };
        let facts = self.facts(index, state);
        Outcome { failed: self.lacks(state, wanted), witness: Witness::State { needed }, facts, harm, member: None }
    }

    fn load_state(&mut self, slot: Slot, element: Id) -> Id {
        let count = self.binding_field(slot, offset_of!(Binding, count));
        let first = self.invariant(Invariant::States(slot), |this| {
            let ranges = this.binding_field(slot, offset_of!(Binding, ranges));
            this.word(Op::IAdd, &[ranges, count])
        });
        let (table, element) = (self.table(slot), self.least(element, count));
        let word = self.word(Op::IAdd, &[first, element]);
        self.channel.views.words.load(&mut self.code, table, word)
    }

    fn lacks(&mut self, state: Id, wanted: Id) -> Id {
        let present = self.word(Op::BitwiseAnd, &[state, wanted]);
        self.compare(Op::INotEqual, &[present, wanted])
    }

    /// The element that stands in for a bad one, and when even that may not be used.
    pub(crate) fn stand_in(&mut self, stand_in: StandIn) -> (Id, Option<Id>) {
        let (slot, needed) = match stand_in {
            StandIn::First => return (self.uint(0), None),
            StandIn::Valid(slot) => (slot, None),
            StandIn::Fitting(slot, needed) => (slot, Some(needed)),
        };
        let fallback = self.binding_field(slot, offset_of!(Binding, fallback));
        let is_unfit = self.invariant(Invariant::UnfitFallback(slot, needed), |this| match needed {
            Some(needed) => {
                let (state, wanted) = (this.load_state(slot, fallback), this.uint(needed));
                this.lacks(state, wanted)
            }
            None => {
                let none = this.uint(NO_ELEMENT);
                this.compare(Op::IEqual, &[fallback, none])
            }
        });
        let zero = self.uint(0);
        (self.word(Op::Select, &[is_unfit, zero, fallback]), Some(is_unfit))
    }
}
