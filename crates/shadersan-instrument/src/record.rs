//! The function that writes a fault to its site's record. Each entry point has its own.
//!
//! ```glsl
//! void report(Records records, uint command, uint site, uint index, uint bound, uint element, uint index_high, uvec4 details) {
//!     uint earlier = atomicAdd(records.counts[site], 1);
//!     if (earlier == 0 || reaches_limit(earlier)) {
//!         records.of[site][earlier != 0] = Record(index, bound, command, element, invocation, index_high, details);
//!     }
//! }
//! ```
//!
//! Drivers inline this in every region, and each store in it shows in their compile times. So it has one atomic, no loop
//! and no flag. Only the first fault writes the witness, so its words belong together.
//!
//! A helper invocation's atomics and stores have no effect, so it reports nothing.

use std::mem::offset_of;

use shadersan_abi::{COUNT_LIMIT, Context, Record};
use shadersan_spirv::spirv::{Capability, GroupOperation, Op, Scope};
use shadersan_spirv::{Builder, FunctionWriter, Id};

use crate::context::Channel;
use crate::emitter::{Emitter, Invariant};
use crate::interface::Interface;
use crate::loops::do_while;
use crate::{Options, Stage, invocation, record_slot};

/// The facts of one fault, as 32-bit words.
#[derive(Clone, Copy)]
pub(crate) struct Facts {
    pub index: Id,
    pub bound: Id,
    pub element: Id,
    pub index_high: Id,
    pub details: [Id; 4],
}

impl Facts {
    pub(crate) const WORDS: usize = 8;

    pub(crate) fn from_array([index, bound, element, index_high, details @ ..]: [Id; Self::WORDS]) -> Self {
        Self { index, bound, element, index_high, details }
    }

    pub(crate) fn to_array(self) -> [Id; Self::WORDS] {
        let [a, b, c, d] = self.details;
        [self.index, self.bound, self.element, self.index_high, a, b, c, d]
    }
}

/// Finds a shader's records in a directory, and returns from the function if they are not there.
fn look_up(code: &mut FunctionWriter<'_, '_>, channel: &Channel, directory: Id, key: u64) -> Id {
    let [zero, one, low, high] = [0, 1, key as u32, (key >> 32) as u32].map(|value| code.builder.uint(value));
    let (uint, pair) = (code.builder.uint_type(32), code.builder.words_type(2));
    let mask = channel.views.words.load(code, directory, zero);
    let mut last = (zero, zero);
    do_while(code, uint, high, |code, probe| {
        let at = code.word(Op::BitwiseAnd, &[probe, mask]);
        let next = code.word(Op::IAdd, &[at, one]);
        let entry = channel.views.quads.load(code, directory, next);
        let [own_low, own_high] = [0, 1].map(|half| code.value(Op::CompositeExtract, uint, &[entry.0, half]));
        let differs = [(own_low, low), (own_high, high)].map(|(own, wanted)| code.test(Op::INotEqual, &[own, wanted]));
        let (differs, is_used) = (code.test(Op::LogicalOr, &differs), code.test(Op::INotEqual, &[own_low, zero]));
        last = (entry, is_used);
        (next, code.test(Op::LogicalAnd, &[differs, is_used]))
    });
    let (entry, is_found) = last;
    let [missing, found] = [(); 2].map(|()| code.builder.fresh_id());
    code.emit(Op::SelectionMerge, &[found.0, 0]);
    code.emit(Op::BranchConditional, &[is_found.0, found.0, missing.0]);
    code.start_piece(missing);
    code.emit(Op::Return, &[]);
    code.start_piece(found);
    code.value(Op::VectorShuffle, pair, &[entry.0, entry.0, 2, 3])
}

/// What this invocation adds to its site's count. The first of a subgroup speaks for all that have the same site.
fn subgroup_step(code: &mut FunctionWriter<'_, '_>, site: Id) -> Id {
    code.builder.require_version((1, 3));
    code.builder.require_capability(Capability::GroupNonUniform);
    code.builder.require_capability(Capability::GroupNonUniformBallot);
    let [zero, one, subgroup] = [0, 1, Scope::Subgroup as u32].map(|value| code.builder.uint(value));
    let (uint, quad) = (code.builder.uint_type(32), code.builder.words_type(4));
    let first_site = code.word(Op::GroupNonUniformBroadcastFirst, &[subgroup, site]);
    let is_same = code.test(Op::IEqual, &[site, first_site]);
    let votes = code.value(Op::GroupNonUniformBallot, quad, &[subgroup.0, is_same.0]);
    let all =
        code.value(Op::GroupNonUniformBallotBitCount, uint, &[subgroup.0, GroupOperation::Reduce as u32, votes.0]);
    let is_speaker = code.test(Op::GroupNonUniformElect, &[subgroup]);
    let own = code.word(Op::Select, &[is_same, zero, one]);
    code.word(Op::Select, &[is_speaker, all, own])
}

impl Emitter<'_, '_, '_> {
    /// The address of the records and the number of the command. They are read at the function's start: lavapipe may
    /// run a cold branch with no lane active, and a uniform load there goes through a null address.
    pub(crate) fn destination(&mut self) -> [Id; 2] {
        let slot = offset_of!(Context, records) + record_slot(self.plan.stage) * size_of::<u64>();
        let records = self.invariant(Invariant::Records, |this| this.channel.address_at(&mut this.code, slot));
        let command = self.invariant(Invariant::Command, |this| {
            let context = this.channel.slot.load(&mut this.code);
            this.channel.views.words.load_at(&mut this.code, context, offset_of!(Context, command))
        });
        [records, command]
    }
}

pub(crate) struct Reporter {
    function: Id,
}

impl Reporter {
    /// Writes the function. The built-ins that it reads are added to `interface`. It writes the details only
    /// if some site has them.
    pub(crate) fn new(
        builder: &mut Builder<'_>,
        channel: &Channel,
        stage: Stage,
        has_details: bool,
        Options { record_key: key, subgroups, .. }: &Options,
        interface: &mut Interface,
    ) -> Self {
        let (views, uses_subgroups) = (channel.views, *subgroups && stage == Stage::Compute);
        let scope = crate::context::device_scope(builder);
        let [zero, one] = [0, 1].map(|value| builder.uint(value));
        let (relaxed, uint) = (zero, builder.uint_type(32));

        let mut parameters = [uint; 3 + Facts::WORDS];
        parameters[0] = builder.words_type(2);
        let (mut code, [records, command, site, index, bound, element, index_high, details @ ..]) =
            FunctionWriter::create(builder, parameters);
        let records = key.map_or(records, |key| look_up(&mut code, channel, records, key));
        let mut write = |code: &mut FunctionWriter<'_, '_>, step: Id| {
            let count = views.writable_words.element(code, records, site);
            let earlier = code.word(Op::AtomicIAdd, &[count, scope, relaxed, step]);
            // The count leaves 0 or the limit.
            let (below_limit, ahead) = (code.builder.uint(COUNT_LIMIT - 1), code.word(Op::SNegate, &[earlier]));
            let ahead = code.word(Op::BitwiseAnd, &[if step == one { earlier } else { ahead }, below_limit]);
            let is_first = code.test(Op::ULessThan, &[ahead, step]);
            code.selection(is_first, true, |code| {
                let [x, y, z] = invocation::load(code, stage, interface);
                let quads =
                    |code: &mut FunctionWriter<'_, '_>, bytes| code.builder.uint(views.writable_quads.index(bytes));
                let (stride, overflow) = (quads(code, size_of::<[Record; 2]>()), quads(code, size_of::<Record>()));
                let (scaled, is_fresh) =
                    (code.word(Op::IMul, &[site, stride]), code.test(Op::IEqual, &[earlier, zero]));
                let (record, copy) = (
                    code.word(Op::IAdd, &[scaled, channel.first_record]),
                    code.word(Op::Select, &[is_fresh, zero, overflow]),
                );
                let record = code.word(Op::IAdd, &[record, copy]);
                // From an address of its own, a driver reaches each quad by a constant offset.
                // It goes by way of its words, since SwiftShader cannot cast one pointer to another.
                let (record, pair) = (views.writable_quads.element(code, records, record), code.builder.words_type(2));
                let record = code.value(Op::Bitcast, pair, &[record.0]);
                // The command comes last, since it tells the host that the record is whole.
                let all = [
                    (offset_of!(Record, details), details),
                    (offset_of!(Record, invocation), [x, y, z, index_high]),
                    (offset_of!(Record, index), [index, bound, command, element]),
                ];
                for (offset, words) in all.into_iter().skip(usize::from(!has_details)) {
                    let (quad, at) = (code.builder.words_type(4), quads(code, offset));
                    let value = code.value(Op::CompositeConstruct, quad, &words.map(|id| id.0));
                    views.writable_quads.store(code, record, at, value);
                }
            });
        };
        if uses_subgroups {
            let step = subgroup_step(&mut code, site);
            let has_step = code.test(Op::INotEqual, &[step, zero]);
            code.selection(has_step, true, |code| write(code, step));
        } else {
            write(&mut code, one);
        }
        code.emit(Op::Return, &[]);
        Self { function: code.finish() }
    }

    /// `facts` are in the order of [`Facts::to_array`].
    pub(crate) fn call(
        &self,
        code: &mut FunctionWriter<'_, '_>,
        [records, command]: [Id; 2],
        site: Id,
        facts: [Id; Facts::WORDS],
    ) {
        let void = code.builder.void_type();
        let operands: Vec<_> =
            [self.function, records, command, site].into_iter().chain(facts).map(|id| id.0).collect();
        code.value(Op::FunctionCall, void, &operands);
    }
}
