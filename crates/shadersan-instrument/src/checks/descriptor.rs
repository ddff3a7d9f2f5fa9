//! `descriptor-index`: `failed = uint(index) >= min(declared length, descriptors in the set)`.

use std::mem::offset_of;

use shadersan_abi::Binding;
use shadersan_analysis::{Index, Length};
use shadersan_spirv::Id;

use super::{Harm, Outcome, StandIn};
use crate::emitter::Emitter;
use crate::{Slot, StateCheck};

impl Emitter<'_, '_, '_> {
    pub(super) fn test_descriptor(&mut self, root: Id, index: Index, length: Length) -> Outcome {
        // Only the table knows which element may stand in for a bad one, unless all may.
        let may_have_holes = |slot: &Slot| match &self.options.analysis.bindings {
            Some(bindings) => bindings
                .get(slot)
                .is_some_and(|info| info.state != StateCheck::None && !(info.always_valid && info.count.is_some())),
            None => true,
        };
        let table = Slot::of(self.module, root).filter(may_have_holes);
        let (number, length) = (self.number(index), self.length(length));
        self.below(number, length, Harm::Descriptor(number, table.map_or(StandIn::First, StandIn::Valid)))
    }

    pub(super) fn descriptor_count(&mut self, slot: Slot, declared: Option<Id>) -> Id {
        let count = self.binding_field(slot, offset_of!(Binding, count));
        let Some(declared) = declared else { return count };
        let declared = self.resize(declared, 32);
        self.least(count, declared)
    }
}
