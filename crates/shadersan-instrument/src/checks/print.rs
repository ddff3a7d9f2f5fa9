//! `printf`: adds a message to the context's buffer. The site counts those that find no room.

use std::hash::BuildHasher;
use std::mem::offset_of;

use shadersan_abi::Context;
use shadersan_abi::messages::{CAPACITY, Message};
use shadersan_analysis::{Access, Check, SiteVerdict};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Id, Type};

use super::{Harm, Outcome};
use crate::context::device_scope;
use crate::emitter::Emitter;
use crate::{Format, Scalar, Witness, invocation};

impl Emitter<'_, '_, '_> {
    pub(super) fn print(&mut self, access: &Access, check: &Check) -> Outcome {
        let (inst, mut values) = (self.module.inst(access.at), Vec::new());
        let arguments: Vec<_> = inst.ids_from(6).iter().map(|&value| self.argument(value, &mut values)).collect();
        let text = self.module.definition(inst.id(5)).map(|string| string.string(2)).unwrap_or_default();
        let place = self.collected.describer.place(SiteVerdict { function: self.plan, access, check });
        let id = rustc_hash::FxBuildHasher.hash_one(format!("{text}{arguments:?}{place:?}")) as u32;
        self.collected.formats.push(Format { id, text, arguments, place });

        let size = (size_of::<Message>() / 4 + values.len()) as u32;
        let [zero, id, words, last] = [0, id, size, CAPACITY.saturating_sub(size)].map(|value| self.uint(value));
        let who = invocation::load(&mut self.code, self.plan.stage, self.interface);
        let (code, view) = (&mut self.code, self.channel.views.writable_words);
        let (buffer, scope) =
            (self.channel.address_at(code, offset_of!(Context, messages)), device_scope(code.builder));
        let taken = view.element(code, buffer, zero);
        // Once the buffer is full the count stands still, so it cannot wrap.
        let seen = code.word(Op::AtomicLoad, &[taken, scope, zero]);
        let is_full = code.test(Op::UGreaterThan, &[seen, last]);
        let step = code.word(Op::Select, &[is_full, zero, words]);
        let start = code.word(Op::AtomicIAdd, &[taken, scope, zero, step]);
        let failed = code.test(Op::UGreaterThan, &[start, last]);
        code.selection(failed, false, |code| {
            for (offset, word) in (1..).zip([words, id].into_iter().chain(who).chain(values)) {
                let offset = code.builder.uint(offset);
                let at = code.word(Op::IAdd, &[start, offset]);
                view.store(code, buffer, at, word);
            }
        });
        Outcome { failed, witness: Witness::NoRoom, facts: self.facts(zero, zero), harm: Harm::None, member: None }
    }

    /// Adds the words of a scalar or a vector, and gives its type and its number of components.
    fn argument(&mut self, value: Id, words: &mut Vec<Id>) -> (Scalar, u32) {
        let (ty, count) = self.module.components(self.module.type_of(value).unwrap_or(value));
        let mut scalar = Scalar::U32;
        for at in 0..count {
            if self.module.ty(ty) == Type::Bool {
                let own = if count == 1 { value } else { self.pure(Op::CompositeExtract, ty, &[value.0, at]) };
                let [one, zero] = [1, 0].map(|it| self.uint(it));
                words.push(self.word(Op::Select, &[own, one, zero]));
                continue;
            }
            let lane = self.widen(
                value,
                (&[at][..usize::from(count > 1)], ty),
                matches!(self.module.ty(ty), Type::Int { signed: true, .. }),
            );
            scalar = lane.scalar;
            words.extend(&self.halves(lane)[..scalar.words()]);
        }
        (scalar, count)
    }
}
