//! Where the shadow words are, and what happens to them at the start, at barriers and at the end.
//!
//! They are in shared memory if that has room. If not, the workgroup borrows a slot of scratch memory: its first
//! invocation writes the workgroup's key to a free slot, the others find it there, and the last to end gives it back.

use std::mem::offset_of;

use shadersan_abi::Context;
use shadersan_abi::shadow::{ACTOR, EPOCH, SLOT_WORDS, SLOTS, TICKS, WRITTEN};
use shadersan_analysis::{Access, Check, Ordering, Plane, SharedMemory};
use shadersan_spirv::spirv::{BuiltIn, Capability, GroupOperation, MemorySemantics, Op, Scope, StorageClass};
use shadersan_spirv::{Builder, Function, Id, Inst};

use super::{Code, with};
use crate::checks::{Harm, Outcome};
use crate::context::{Channel, View, device_scope};
use crate::emitter::{Emitter, is_emitted};
use crate::interface::Interface;
use crate::loops::do_while;
use crate::{Options, Severity, Stage, Witness};

/// The distance between two neighbouring actors.
pub(super) const ONE_ACTOR: u32 = 1 << ACTOR.trailing_zeros();

/// The shared memory that every device has.
const LEAST_SHARED_BYTES: u32 = 16_384;

/// An odd number that spreads a workgroup's coordinates over a key.
const SCATTER: u32 = 0x9e37_79b1;

enum Home {
    Shared(Id),
    /// Private variables hold the memory's address and the slot, which is [`SLOTS`] if none was free.
    Scratch {
        view: View,
        address: Id,
        slot: Id,
    },
}

pub(crate) struct Shadow<'p> {
    home: Home,
    pub(super) scope: Id,
    /// Private variables: the epoch with the actor, the reach, and the distance from which actors are in different subgroups.
    pub(super) stamp: Id,
    pub(super) reach: Id,
    pub(super) subgroup: Id,
    /// Where the entry point's accesses start in the site table.
    pub(super) first_access: u32,
    pub(super) memory: &'p SharedMemory,
    /// Whether some invocations may have ended before a barrier.
    returns_early: bool,
}

impl<'p> Shadow<'p> {
    pub(crate) fn new(
        builder: &mut Builder<'_>,
        (channel, options): (&Channel, &Options),
        (memory, stage, function): (&'p SharedMemory, Stage, &Function),
        first_access: u32,
        interface: &mut Interface,
    ) -> Self {
        let (module, room) = (builder.module(), options.shared_bytes.unwrap_or(LEAST_SHARED_BYTES));
        // Task and mesh shaders share their memory with the payload and the outputs.
        let fits =
            stage == Stage::Compute && memory.bytes.is_some_and(|own| own.saturating_add(4 * memory.words()) <= room);
        let (home, scope) = if fits {
            let (uint, cells) = (builder.uint_type(32), builder.uint(memory.words()));
            let array = builder.define(Op::TypeArray, None, &[uint.0, cells.0]);
            let pointer = builder.pointer_type(StorageClass::Workgroup, array);
            let variable = builder.define(Op::Variable, Some(pointer), &[StorageClass::Workgroup as u32]);
            interface.variables.extend((module.version() >= (1, 4)).then_some(variable));
            (Home::Shared(variable), builder.uint(Scope::Workgroup as u32))
        } else {
            let [address, slot] = [2, 1].map(|words| interface.private(builder, words));
            (Home::Scratch { view: channel.views.writable_words, address, slot }, device_scope(builder))
        };
        let [stamp, reach, subgroup] = [(); 3].map(|()| interface.private(builder, 1));
        let returns_early = module.span(&function.span).filter(|inst| inst.is(Op::Return)).count() > 1;
        Self { home, scope, stamp, reach, subgroup, first_access, memory, returns_early }
    }

    pub(crate) fn uses_scratch(&self) -> bool {
        matches!(self.home, Home::Scratch { .. })
    }

    pub(crate) fn ordering(&self, inst: Inst<'_>) -> Option<Ordering> {
        self.memory.orderings.get(&inst.at()).copied()
    }

    /// The bits of the epoch that count subgroup barriers.
    pub(super) fn ticks(&self) -> u32 {
        if self.memory.planes.contains(&Plane::Ticks) { TICKS } else { 0 }
    }

    pub(super) fn is_homeless(&self, code: &mut Code<'_, '_>) -> Option<Id> {
        let Home::Scratch { slot, .. } = self.home else { return None };
        let slot = code.word(Op::Load, &[slot]);
        Some(with(code, Op::IEqual, slot, SLOTS))
    }

    /// A word of the shared array, or of the whole scratch memory.
    fn word(&self, code: &mut Code<'_, '_>, index: Id) -> Id {
        let (uint, pair) = (code.builder.uint_type(32), code.builder.words_type(2));
        match self.home {
            Home::Shared(variable) => {
                let pointer = code.builder.pointer_type(StorageClass::Workgroup, uint);
                code.value(Op::AccessChain, pointer, &[variable.0, index.0])
            }
            Home::Scratch { view, address, .. } => {
                let address = code.value(Op::Load, pair, &[address.0]);
                view.element(code, address, index)
            }
        }
    }

    /// A workgroup with no slot reads another's, and writes nothing.
    pub(super) fn pointer(&self, code: &mut Code<'_, '_>, cell: Id) -> Id {
        let Home::Scratch { slot, .. } = self.home else { return self.word(code, cell) };
        let steps = [(Op::UMod, SLOTS), (Op::IMul, SLOT_WORDS), (Op::IAdd, 2 * SLOTS)];
        let slot = code.word(Op::Load, &[slot]);
        let first = steps.into_iter().fold(slot, |word, (op, constant)| with(code, op, word, constant));
        let index = code.word(Op::IAdd, &[first, cell]);
        self.word(code, index)
    }

    fn semantics(&self, code: &mut Code<'_, '_>) -> Id {
        let class =
            if self.uses_scratch() { MemorySemantics::UNIFORM_MEMORY } else { MemorySemantics::WORKGROUP_MEMORY };
        code.builder.uint((MemorySemantics::ACQUIRE_RELEASE | class).bits())
    }

    fn barrier(&self, code: &mut Code<'_, '_>) {
        let (workgroup, semantics) = (code.builder.uint(Scope::Workgroup as u32), self.semantics(code));
        code.emit(Op::ControlBarrier, &[workgroup.0, workgroup.0, semantics.0]);
    }

    /// Leaves only the bits `kept` of every `stride`-th word from `first` on, and waits for the workgroup.
    fn clear(&self, code: &mut Code<'_, '_>, (first, stride): (Id, u32), kept: u32) {
        let (uint, relaxed) = (code.builder.uint_type(32), code.builder.uint(0));
        let mut has_work = with(code, Op::ULessThan, first, self.memory.words());
        if let Some(is_homeless) = self.is_homeless(code) {
            let has_slot = code.test(Op::LogicalNot, &[is_homeless]);
            has_work = code.test(Op::LogicalAnd, &[has_work, has_slot]);
        }
        code.selection(has_work, true, |code| {
            do_while(code, uint, first, |code, cell| {
                let (pointer, mut word) = (self.pointer(code, cell), code.builder.uint(0));
                if kept != 0 {
                    word = code.word(Op::AtomicLoad, &[pointer, self.scope, relaxed]);
                    word = with(code, Op::BitwiseAnd, word, kept);
                }
                code.emit(Op::AtomicStore, &[pointer.0, self.scope.0, relaxed.0, word.0]);
                let next = with(code, Op::IAdd, cell, stride);
                (next, with(code, Op::ULessThan, next, self.memory.words()))
            })
        });
        self.barrier(code);
    }

    /// The first slot whose owner `is_it` accepts, or [`SLOTS`].
    fn search(&self, code: &mut Code<'_, '_>, is_it: impl FnOnce(&mut Code<'_, '_>, Id) -> Id) -> Id {
        let (uint, zero) = (code.builder.uint_type(32), code.builder.uint(0));
        do_while(code, uint, zero, |code, slot| {
            let owner = self.word(code, slot);
            let (is_found, next) = (is_it(code, owner), with(code, Op::IAdd, slot, 1));
            let goes_on = [code.test(Op::LogicalNot, &[is_found]), with(code, Op::ULessThan, next, SLOTS)];
            (code.word(Op::Select, &[is_found, slot, next]), code.test(Op::LogicalAnd, &goes_on))
        })
    }
}

impl Emitter<'_, '_, '_> {
    fn local_index(&mut self) -> Id {
        self.interface.load(&mut self.code, BuiltIn::LocalInvocationIndex, 1)[0]
    }

    /// Comes first in the entry point. `accesses` are its own.
    pub(crate) fn start_shadow<'p>(&mut self, shadow: &Shadow<'_>, mut accesses: impl Iterator<Item = &'p Access>) {
        let (local, one) = (self.local_index(), self.uint(1));
        let (mut actor, mut size) = (local, one);
        if shadow.memory.has(Ordering::Subgroup) {
            self.use_subgroups(Capability::GroupNonUniform);
            let [group, own, lanes] = [BuiltIn::SubgroupId, BuiltIn::SubgroupLocalInvocationId, BuiltIn::SubgroupSize]
                .map(|built_in| self.interface.load(&mut self.code, built_in, 1)[0]);
            let before = self.code.word(Op::IMul, &[group, lanes]);
            (actor, size) = (self.code.word(Op::IAdd, &[before, own]), lanes);
        }
        let code = &mut self.code;
        let steps = [(Op::IMul, ONE_ACTOR), (Op::BitwiseAnd, ACTOR), (Op::BitwiseOr, shadow.ticks() + EPOCH)];
        let stamp = steps.into_iter().fold(actor, |word, (op, constant)| with(code, op, word, constant));
        let (subgroup, reach) = (with(code, Op::IMul, size, ONE_ACTOR), code.builder.uint(ONE_ACTOR));
        for (variable, value) in [(shadow.stamp, stamp), (shadow.subgroup, subgroup), (shadow.reach, reach)] {
            code.emit(Op::Store, &[variable.0, value.0]);
        }
        self.borrow_slot(shadow, local);
        shadow.clear(&mut self.code, (local, shadow.memory.invocations.unwrap_or(1)), 0);

        let options = self.options;
        let is_shared = |check: &&Check| check.is_shared() && is_emitted(check, options);
        if let Some(is_homeless) = shadow.is_homeless(&mut self.code)
            && let Some((access, check)) = accesses.find_map(|it| Some((it, it.checks.iter().find(is_shared)?)))
        {
            let is_first = with(&mut self.code, Op::IEqual, local, 0);
            let (failed, facts) = (self.compare(Op::LogicalAnd, &[is_homeless, is_first]), self.facts(one, one));
            self.report(
                access,
                check,
                Severity::Notice,
                Outcome { failed, witness: Witness::NoRoom, facts, harm: Harm::None, member: None },
            );
        }
    }

    fn borrow_slot(&mut self, shadow: &Shadow<'_>, local: Id) {
        let Home::Scratch { address, slot, .. } = shadow.home else { return };
        let group = self.interface.load(&mut self.code, BuiltIn::WorkgroupId, 3);
        let code = &mut self.code;
        let scratch = self.channel.address_at(code, offset_of!(Context, scratch));
        code.emit(Op::Store, &[address.0, scratch.0]);
        // Each command has a context of its own.
        let (context, uint, zero) = (self.channel.slot.load(code), code.builder.uint_type(32), code.builder.uint(0));
        let command = code.value(Op::CompositeExtract, uint, &[context.0, 0]);
        let hash = group.into_iter().rev().fold(command, |hash, coordinate| {
            let scattered = with(code, Op::IMul, hash, SCATTER);
            code.word(Op::IAdd, &[scattered, coordinate])
        });
        let doubled = with(code, Op::IMul, hash, 2);
        let (key, is_first) = (with(code, Op::BitwiseOr, doubled, 1), with(code, Op::IEqual, local, 0));
        let ordered = shadow.semantics(code);
        code.selection(is_first, true, |code| {
            shadow.search(code, |code, owner| {
                let earlier = code.word(Op::AtomicCompareExchange, &[owner, shadow.scope, ordered, zero, key, zero]);
                code.test(Op::IEqual, &[earlier, zero])
            })
        });
        shadow.barrier(code);
        let found = shadow.search(code, |code, owner| {
            let owner = code.word(Op::AtomicLoad, &[owner, shadow.scope, zero]);
            code.test(Op::IEqual, &[owner, key])
        });
        code.emit(Op::Store, &[slot.0, found.0]);
    }

    /// Comes last in an invocation.
    pub(crate) fn end_shadow(&mut self) {
        let Some(shadow @ &Shadow { home: Home::Scratch { slot, .. }, scope, .. }) = self.shadow else { return };
        let code = &mut self.code;
        let (slot, ordered) = (code.word(Op::Load, &[slot]), shadow.semantics(code));
        let (has_slot, [zero, one]) = (with(code, Op::ULessThan, slot, SLOTS), [0, 1].map(|it| code.builder.uint(it)));
        code.selection(has_slot, true, |code| {
            let ended = with(code, Op::IAdd, slot, SLOTS);
            let [owner, ended] = [slot, ended].map(|index| shadow.word(code, index));
            let earlier = code.word(Op::AtomicIAdd, &[ended, scope, ordered, one]);
            let is_last = with(code, Op::IEqual, earlier, shadow.memory.invocations.unwrap_or(1).wrapping_sub(1));
            code.selection(is_last, true, |code| {
                for word in [ended, owner] {
                    code.word(Op::AtomicExchange, &[word, scope, ordered, zero]);
                }
            });
        });
    }

    /// Comes before an instruction that orders accesses, and again after it, so that it orders scratch memory too.
    pub(crate) fn fence_shadow(&mut self, inst: Inst<'_>) {
        if let Some(shadow) = self.shadow.filter(|shadow| shadow.uses_scratch() && shadow.ordering(inst).is_some()) {
            let (workgroup, semantics) = (self.uint(Scope::Workgroup as u32), shadow.semantics(&mut self.code));
            self.code.emit(Op::MemoryBarrier, &[workgroup.0, semantics.0]);
        }
    }

    /// Comes after each instruction.
    pub(crate) fn order_shadow(&mut self, inst: Inst<'_>) {
        let Some((shadow, ordering)) = self.shadow.and_then(|it| Some((it, it.ordering(inst)?))) else { return };
        self.fence_shadow(inst);
        if ordering == Ordering::Subgroup {
            self.next_tick(shadow);
        }
        let reach = match ordering {
            Ordering::Workgroup => {
                self.next_epoch(shadow);
                self.uint(ONE_ACTOR)
            }
            // What one invocation has acquired, a subgroup barrier passes on.
            Ordering::Subgroup if !shadow.memory.has(Ordering::Acquire) => self.code.word(Op::Load, &[shadow.subgroup]),
            _ => self.uint(u32::MAX),
        };
        self.code.emit(Op::Store, &[shadow.reach.0, reach.0]);
    }

    /// Two accesses with the same tick have no subgroup barrier between them. So the count stops, at a value that says
    /// nothing, when it runs out or when invocations meet that have passed different numbers of barriers.
    fn next_tick(&mut self, shadow: &Shadow<'_>) {
        let stamp = self.code.word(Op::Load, &[shadow.stamp]);
        let mut next = with(&mut self.code, Op::BitwiseOr, stamp, TICKS);
        if !self.options.lacks_ballots {
            self.use_subgroups(Capability::GroupNonUniformBallot);
            let (subgroup, code) = (self.uint(Scope::Subgroup as u32), &mut self.code);
            let (tick, quad) = (with(code, Op::BitwiseAnd, stamp, TICKS), code.builder.words_type(4));
            let first = code.word(Op::GroupNonUniformBroadcastFirst, &[subgroup, tick]);
            let stops = [code.test(Op::INotEqual, &[tick, first]), with(code, Op::IEqual, tick, TICKS)];
            let stops = code.test(Op::LogicalOr, &stops);
            let votes = code.value(Op::GroupNonUniformBallot, quad, &[subgroup.0, stops.0]);
            let reduce = Id(GroupOperation::Reduce as u32);
            let stopped = code.word(Op::GroupNonUniformBallotBitCount, &[subgroup, reduce, votes]);
            let (goes_on, later) = (with(code, Op::IEqual, stopped, 0), with(code, Op::IAdd, stamp, EPOCH));
            next = code.word(Op::Select, &[goes_on, later, next]);
        }
        self.code.emit(Op::Store, &[shadow.stamp.0, next.0]);
    }

    /// When the epochs run out, the words forget theirs.
    fn next_epoch(&mut self, shadow: &Shadow<'_>) {
        let share = match shadow.memory.invocations {
            Some(invocations) if !shadow.returns_early => (self.local_index(), invocations),
            _ => (self.uint(0), 1),
        };
        let code = &mut self.code;
        let stamp = code.word(Op::Load, &[shadow.stamp]);
        let last_tick = with(code, Op::BitwiseOr, stamp, shadow.ticks());
        let next = with(code, Op::IAdd, last_tick, EPOCH);
        let (wraps, first) =
            (with(code, Op::ULessThan, next, EPOCH), with(code, Op::BitwiseOr, next, shadow.ticks() + EPOCH));
        let stamp = code.word(Op::Select, &[wraps, first, next]);
        code.emit(Op::Store, &[shadow.stamp.0, stamp.0]);
        code.selection(wraps, true, |code| shadow.clear(code, share, WRITTEN));
    }
}
