//! The function that writes a fault to its site's record. Each entry point has its own.
//!
//! ```glsl
//! void report(uint site, uint index, uint bound, uint element, uint index_high, uvec4 details) {
//!     Record record = context.records[SLOT].record[site];
//!     if (atomicAdd(record.count, atomicLoad(record.count) < COUNT_LIMIT ? 1 : 0) == 0) {
//!         record = Record(index, bound, context.command, element, invocation, index_high, details);
//!         context.records[SLOT].faulted = 1;
//!     }
//! }
//! ```
//!
//! Only the first fault writes the witness, so its words belong together. A helper invocation's atomics and stores
//! have no effect, so it reports nothing.

use std::mem::offset_of;

use shadersan_abi::{COUNT_LIMIT, Context, Header, Record};
use shadersan_spirv::spirv::{MemoryModel, Op, Scope};
use shadersan_spirv::{Builder, FunctionWriter, Id};

use crate::context::{Channel, View};
use crate::interface::Interface;
use crate::loops::do_while;
use crate::{Stage, invocation, record_slot};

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
        key: Option<u64>,
        interface: &mut Interface,
    ) -> Self {
        let views = channel.views;
        let is_vulkan_model =
            builder.module().memory_model().is_some_and(|it| it.word(2) == MemoryModel::Vulkan as u32);
        let scope = builder.uint(if is_vulkan_model { Scope::QueueFamily } else { Scope::Device } as u32);
        let [zero, one, limit] = [0, 1, COUNT_LIMIT].map(|value| builder.uint(value));
        let (relaxed, uint, quad) = (zero, builder.uint_type(32), builder.words_type(4));

        let (mut code, [site, index, bound, element, index_high, details @ ..]) =
            FunctionWriter::create(builder, [uint; 1 + Facts::WORDS]);
        let slot = offset_of!(Context, records) + record_slot(stage) * size_of::<u64>();
        let records = channel.address_at(&mut code, slot);
        let records = key.map_or(records, |key| look_up(&mut code, channel, records, key));
        let field = |code: &mut FunctionWriter<'_, '_>, view: View, offset| {
            let stride = code.builder.uint(view.index(size_of::<Record>()));
            let first = code.builder.uint(view.index(size_of::<Header>() + offset));
            let scaled = code.word(Op::IMul, &[site, stride]);
            code.word(Op::IAdd, &[scaled, first])
        };

        let count = field(&mut code, views.writable_words, offset_of!(Record, count));
        let count = views.writable_words.element(&mut code, records, count);
        let seen = code.word(Op::AtomicLoad, &[count, scope, relaxed]);
        let has_room = code.test(Op::ULessThan, &[seen, limit]);
        let step = code.word(Op::Select, &[has_room, one, zero]);
        let earlier = code.word(Op::AtomicIAdd, &[count, scope, relaxed, step]);
        let is_first = code.test(Op::IEqual, &[earlier, zero]);
        code.selection(is_first, true, |code| {
            let context = channel.slot.load(code);
            let command = views.words.load_at(code, context, offset_of!(Context, command));
            let [x, y, z] = invocation::load(code, stage, interface);
            let quads = [
                (offset_of!(Record, index), [index, bound, command, element]),
                (offset_of!(Record, invocation), [x, y, z, index_high]),
            ];
            for (offset, words) in
                quads.into_iter().chain(has_details.then_some((offset_of!(Record, details), details)))
            {
                let value = code.value(Op::CompositeConstruct, quad, &words.map(|id| id.0));
                let at = field(code, views.writable_quads, offset);
                views.writable_quads.store(code, records, at, value);
            }
            let faulted = code.builder.uint(views.writable_words.index(offset_of!(Header, faulted)));
            views.writable_words.store(code, records, faulted, one);
        });
        code.emit(Op::Return, &[]);
        Self { function: code.finish() }
    }

    /// `facts` are in the order of [`Facts::to_array`].
    pub(crate) fn call(&self, code: &mut FunctionWriter<'_, '_>, site: Id, facts: [Id; Facts::WORDS]) {
        let void = code.builder.void_type();
        let operands: Vec<_> = [self.function, site].into_iter().chain(facts).map(|id| id.0).collect();
        code.value(Op::FunctionCall, void, &operands);
    }
}
