//! The functions that write a fault to its site's record. Each entry point has its own.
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
//! and no flag, and leaves out the words that are always 0. Only the first fault writes the witness, so its words belong
//! together.
//!
//! A helper invocation's atomics and stores have no effect, so it reports nothing.

use std::collections::BTreeMap;
use std::mem::offset_of;

use shadersan_abi::{COUNT_LIMIT, Context, Record};
use shadersan_spirv::spirv::{Capability, GroupOperation, Op, Scope};
use shadersan_spirv::{Builder, FunctionWriter, Id};

use crate::context::{Channel, Views, device_scope};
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
    /// Where each word lies in a record.
    const OFFSETS: [usize; Self::WORDS] = {
        let details = offset_of!(Record, details);
        [
            offset_of!(Record, index),
            offset_of!(Record, bound),
            offset_of!(Record, element),
            offset_of!(Record, index_high),
            details,
            details + 4,
            details + 8,
            details + 12,
        ]
    };

    /// The facts in a record, in the order of [`to_array`](Self::to_array).
    pub(crate) fn read(record: &Record) -> [u32; Self::WORDS] {
        let Record { index, bound, element, index_high, details: [a, b, c, d], .. } = *record;
        [index, bound, element, index_high, a, b, c, d]
    }

    /// A record with other facts.
    pub(crate) fn replace(record: Record, facts: [u32; Self::WORDS]) -> Record {
        let [index, bound, element, index_high, details @ ..] = facts;
        Record { index, bound, element, index_high, details, ..record }
    }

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

/// A bit for each word of the facts that is not always 0.
type Shape = u8;

/// The reporting functions of one entry point, one for each shape of facts. They are written once all calls are.
#[derive(Default)]
pub(crate) struct Reporters(BTreeMap<Shape, Id>);

impl Reporters {
    /// `facts` are in the order of [`Facts::to_array`].
    pub(crate) fn call(
        &mut self,
        code: &mut FunctionWriter<'_, '_>,
        [records, command]: [Id; 2],
        site: Id,
        facts: [Id; Facts::WORDS],
    ) {
        let (void, zero) = (code.builder.void_type(), code.builder.uint(0));
        let shape = facts.iter().rev().fold(0, |shape, &fact| shape << 1 | Shape::from(fact != zero));
        let function = *self.0.entry(shape).or_insert_with(|| code.builder.fresh_id());
        let operands: Vec<_> = [function, records, command, site].into_iter().chain(facts).map(|id| id.0).collect();
        code.value(Op::FunctionCall, void, &operands);
    }

    /// Writes the functions. The built-ins that they read are added to `interface`.
    pub(crate) fn write(
        self,
        builder: &mut Builder<'_>,
        channel: &Channel,
        (stage, options): (Stage, &Options),
        interface: &mut Interface,
    ) {
        for (shape, function) in self.0 {
            let mut parameters = [builder.uint_type(32); 3 + Facts::WORDS];
            parameters[0] = builder.words_type(2);
            let (mut code, [records, command, site, facts @ ..]) =
                FunctionWriter::create_as(builder, function, parameters);
            let records = options.record_key.map_or(records, |key| look_up(&mut code, channel, records, key));
            let mut report = |code: &mut FunctionWriter<'_, '_>, step| {
                count(code, channel, [records, site, step], |code, record| {
                    let invocation = (offset_of!(Record, invocation)..).step_by(size_of::<u32>());
                    let invocation = invocation.zip(invocation::load(code, stage, interface));
                    let facts = Facts::OFFSETS.into_iter().zip(facts).enumerate();
                    let facts = facts.filter_map(|(bit, fact)| (shape >> bit & 1 != 0).then_some(fact));
                    // The command comes last, since it tells the host that the record is whole.
                    for (offset, word) in invocation.chain(facts).chain([(offset_of!(Record, command), command)]) {
                        let at = code.builder.uint(channel.views.writable_words.index(offset));
                        channel.views.writable_words.store(code, record, at, word);
                    }
                });
            };
            if options.subgroups && stage == Stage::Compute {
                let (step, zero) = (subgroup_step(&mut code, site), code.builder.uint(0));
                let has_step = code.test(Op::INotEqual, &[step, zero]);
                code.selection(has_step, true, |code| report(code, step));
            } else {
                let one = code.builder.uint(1);
                report(&mut code, one);
            }
            code.emit(Op::Return, &[]);
            code.finish();
        }
    }
}

/// Adds `step` to a site's count. If that takes it from 0 or past the limit, `fill` gets the address of a record.
fn count(
    code: &mut FunctionWriter<'_, '_>,
    channel: &Channel,
    [records, site, step]: [Id; 3],
    fill: impl FnOnce(&mut FunctionWriter<'_, '_>, Id),
) {
    let (Views { writable_words: words, quads, .. }, scope) = (channel.views, device_scope(code.builder));
    let [zero, one, below_limit] = [0, 1, COUNT_LIMIT - 1].map(|value| code.builder.uint(value));
    let (count, relaxed) = (words.element(code, records, site), zero);
    let earlier = code.word(Op::AtomicIAdd, &[count, scope, relaxed, step]);
    let ahead = if step == one { earlier } else { code.word(Op::SNegate, &[earlier]) };
    let ahead = code.word(Op::BitwiseAnd, &[ahead, below_limit]);
    let is_first = code.test(Op::ULessThan, &[ahead, step]);
    code.selection(is_first, true, |code| {
        let [stride, overflow] =
            [size_of::<[Record; 2]>(), size_of::<Record>()].map(|bytes| code.builder.uint(quads.index(bytes)));
        let (scaled, is_fresh) = (code.word(Op::IMul, &[site, stride]), code.test(Op::IEqual, &[earlier, zero]));
        let first = code.word(Op::IAdd, &[scaled, channel.first_record]);
        let copy = code.word(Op::Select, &[is_fresh, zero, overflow]);
        let record = code.word(Op::IAdd, &[first, copy]);
        // From an address of its own, a driver reaches each word by a constant offset.
        // It goes by way of a pair, since SwiftShader cannot cast one pointer to another.
        let (record, pair) = (quads.element(code, records, record), code.builder.words_type(2));
        let record = code.value(Op::Bitcast, pair, &[record.0]);
        fill(code, record);
    });
}
