//! `shared-race` and `shared-uninit`. Each cell of shared memory has a shadow word, laid out in `shadersan-abi`.
//!
//! ```glsl
//! uint seen = atomicLoad(shadow[cell]);
//! while ((want = merge(seen, mine)) != seen && (old = atomicCompSwap(shadow[cell], seen, want)) != seen) seen = old;
//! races = same_epoch(seen, mine) && clash(seen, mine) && distance(seen, mine) >= reach;
//! ```
//!
//! The exchange puts the accesses of a cell in some order, and the word then says what has been done to the cell since
//! the last barrier, and by how many. So of two accesses that race the later one sees it, whichever that is.
//!
//! `reach` says whose accesses may have been ordered before ours since that barrier: our own only, our subgroup's after
//! a subgroup barrier, or anyone's after an acquire.

mod shadow;

use shadersan_abi::shadow::{ACCESS, ACTOR, ATOMIC, CLASS, EPOCH, FAR, NEAR, READ, SPREAD, WRITTEN};
use shadersan_analysis::{Access, Check, SharedTest, SiteVerdict, Test, Touch};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{FunctionWriter, Id};

pub(crate) use self::shadow::Shadow;
use super::{Harm, Outcome};
use crate::emitter::{Emitter, is_emitted};
use crate::loops::do_while;
use crate::{Kind, Severity, Witness};

type Code<'b, 'm> = FunctionWriter<'b, 'm>;

/// An operation on a word and a constant.
fn with(code: &mut Code<'_, '_>, op: Op, word: Id, constant: u32) -> Id {
    let constant = code.builder.uint(constant);
    match op {
        Op::IEqual | Op::INotEqual | Op::ULessThan => code.test(op, &[word, constant]),
        _ => code.word(op, &[word, constant]),
    }
}

fn is_all_set(code: &mut Code<'_, '_>, word: Id, bits: u32) -> Id {
    let masked = with(code, Op::BitwiseAnd, word, bits);
    with(code, Op::IEqual, masked, bits)
}

/// One access, as it meets each of its cells.
#[derive(Clone, Copy)]
struct Visit<'s> {
    shadow: &'s Shadow<'s>,
    touch: Touch,
    /// The word that it leaves in a cell that is new to this epoch.
    mine: Id,
    /// Whether it takes place.
    is_real: Id,
    is_recorded: bool,
}

impl Visit<'_> {
    /// Whether a word is of this epoch, and how far its actor is from ours.
    fn compare(self, code: &mut Code<'_, '_>, seen: Id) -> (Id, Id) {
        let difference = code.word(Op::BitwiseXor, &[seen, self.mine]);
        (with(code, Op::ULessThan, difference, EPOCH), with(code, Op::BitwiseAnd, difference, ACTOR))
    }

    fn merge(self, code: &mut Code<'_, '_>, seen: Id) -> Id {
        let (is_current, distance) = self.compare(code, seen);
        if self.touch == Touch::Write {
            let is_stored = is_all_set(code, seen, SPREAD);
            let stays = code.test(Op::LogicalAnd, &[is_current, is_stored]);
            return code.word(Op::Select, &[stays, seen, self.mine]);
        }
        let [none, near, far] = [0, NEAR, FAR].map(|bits| code.builder.uint(bits));
        let subgroup = code.word(Op::Load, &[self.shadow.subgroup]);
        let (is_own, is_near) = (with(code, Op::IEqual, distance, 0), code.test(Op::ULessThan, &[distance, subgroup]));
        let spread = code.word(Op::Select, &[is_near, near, far]);
        let spread = code.word(Op::Select, &[is_own, none, spread]);
        let earlier = with(code, Op::BitwiseAnd, seen, SPREAD);
        let widens = code.test(Op::ULessThan, &[earlier, spread]);
        // The first to touch a cell is often the one that goes on to store to it, so a newcomer is the one to name.
        let history = with(code, Op::BitwiseAnd, seen, CLASS | WRITTEN);
        let widened =
            [self.mine, spread].into_iter().fold(history, |word, more| code.word(Op::BitwiseOr, &[word, more]));
        let own = with(code, Op::BitwiseAnd, self.mine, CLASS | WRITTEN);
        let kept = code.word(Op::BitwiseOr, &[seen, own]);
        let current = code.word(Op::Select, &[widens, widened, kept]);
        let written = with(code, Op::BitwiseAnd, seen, WRITTEN);
        let fresh = code.word(Op::BitwiseOr, &[self.mine, written]);
        code.word(Op::Select, &[is_current, current, fresh])
    }

    fn races(self, code: &mut Code<'_, '_>, seen: Id) -> Id {
        let (is_current, distance) = self.compare(code, seen);
        let both = code.word(Op::BitwiseOr, &[seen, self.mine]);
        let clashes =
            if self.touch == Touch::Peek { is_all_set(code, seen, SPREAD) } else { is_all_set(code, both, CLASS) };
        let [reach, subgroup] = [self.shadow.reach, self.shadow.subgroup].map(|it| code.word(Op::Load, &[it]));
        let (spread, neighbour) = (with(code, Op::BitwiseAnd, seen, SPREAD), code.builder.uint(shadow::ONE_ACTOR));
        let mut is_apart = code.test(Op::UGreaterThanEqual, &[distance, reach]);
        for (bits, width) in [(NEAR, neighbour), (FAR, subgroup)] {
            let holds = [with(code, Op::IEqual, spread, bits), code.test(Op::UGreaterThanEqual, &[width, reach])];
            let is_too_wide = code.test(Op::LogicalAnd, &holds);
            is_apart = code.test(Op::LogicalOr, &[is_apart, is_too_wide]);
        }
        [clashes, is_apart].into_iter().fold(is_current, |all, more| code.test(Op::LogicalAnd, &[all, more]))
    }

    /// Gives the cell's word as it was just before.
    fn cell(self, code: &mut Code<'_, '_>, cell: Id) -> Id {
        let (uint, pointer) = (code.builder.uint_type(32), self.shadow.pointer(code, cell));
        let (scope, relaxed) = (self.shadow.scope, code.builder.uint(0));
        let first = code.word(Op::AtomicLoad, &[pointer, scope, relaxed]);
        if !self.is_recorded {
            return first;
        }
        do_while(code, uint, first, |code, seen| {
            let want = self.merge(code, seen);
            let differs = code.test(Op::INotEqual, &[want, seen]);
            let changes = code.test(Op::LogicalAnd, &[differs, self.is_real]);
            let exchange = [pointer, scope, relaxed, relaxed, want, seen];
            let (old, [inside, around]) =
                code.selection(changes, true, |code| code.word(Op::AtomicCompareExchange, &exchange));
            let old = code.word(Op::Phi, &[old, inside, seen, around]);
            (old, code.test(Op::INotEqual, &[old, seen]))
        })
    }

    /// Gives a word that races, or else 0, and all the words or-ed together.
    fn cells(self, code: &mut Code<'_, '_>, first: Id, count: u32) -> [Id; 2] {
        let zero = code.builder.uint(0);
        let step = |code: &mut Code<'_, '_>, cell, [racing, all]: [Id; 2]| {
            let seen = self.cell(code, cell);
            let races = self.races(code, seen);
            [code.word(Op::Select, &[races, seen, racing]), code.word(Op::BitwiseOr, &[all, seen])]
        };
        if count == 1 {
            return step(code, first, [zero; 2]);
        }
        let (uint, triple) = (code.builder.uint_type(32), code.builder.words_type(3));
        let (start, mut found) = (code.builder.null(triple), [zero; 2]);
        do_while(code, triple, start, |code, state| {
            let [done, so_far @ ..] = [0, 1, 2].map(|lane| code.value(Op::CompositeExtract, uint, &[state.0, lane]));
            let cell = code.word(Op::IAdd, &[first, done]);
            found = step(code, cell, so_far);
            let done = with(code, Op::IAdd, done, 1);
            (
                code.value(Op::CompositeConstruct, triple, &[done.0, found[0].0, found[1].0]),
                with(code, Op::ULessThan, done, count),
            )
        });
        found
    }
}

impl Emitter<'_, '_, '_> {
    /// Both checks of an access, which does not take place if it is `dropped`.
    pub(super) fn watch_shared(&mut self, access: &Access, dropped: Option<Id>) {
        let options = self.options;
        let find = |kind| {
            let check = access.checks.iter().find(|check| check.kind == kind && is_emitted(check, options))?;
            if let Some(Test::Shared(test)) = &check.test { Some((check, &**test)) } else { None }
        };
        let (race, uninit) = (find(Kind::SharedRace), find(Kind::SharedUninit));
        let (Some(shadow), Some((check, test))) = (self.shadow, race.or(uninit)) else { return };
        let is_recorded = test.touch.modifies() || (race.is_some() && test.touch == Touch::Read);
        let number = if is_recorded { self.number_access(access, check) } else { 0 };
        let bits = match test.touch {
            Touch::Peek => 0,
            Touch::Read => READ,
            Touch::Atomic => ATOMIC | WRITTEN,
            Touch::Write => CLASS | SPREAD | WRITTEN,
        };
        let (cell, is_real) = self.first_cell(shadow, test, dropped);
        let code = &mut self.code;
        let stamp = code.word(Op::Load, &[shadow.stamp]);
        let mine = with(code, Op::BitwiseOr, stamp, bits | number);
        let [racing, all] =
            Visit { shadow, touch: test.touch, mine, is_real, is_recorded }.cells(code, cell, test.count);

        let report = |this: &mut Self, check, holds, witness| {
            let (failed, facts) = (this.compare(Op::LogicalAnd, &[holds, is_real]), this.facts(mine, racing));
            this.report(
                access,
                check,
                Severity::Error,
                Outcome { failed, witness, facts, harm: Harm::None, member: None },
            );
        };
        if let Some((check, _)) = race {
            let races = with(&mut self.code, Op::INotEqual, racing, 0);
            report(self, check, races, Witness::Race { first: shadow.first_access });
        }
        // A part of a value may be left unwritten, and never be used.
        if let Some((check, _)) = uninit.filter(|_| test.reads) {
            let written = with(&mut self.code, Op::BitwiseAnd, all, WRITTEN);
            let is_unwritten = with(&mut self.code, Op::IEqual, written, 0);
            report(self, check, is_unwritten, Witness::Reached);
        }
    }

    /// The bits by which a shadow word names an access.
    fn number_access(&mut self, access: &Access, check: &Check) -> u32 {
        let (collected, first) = (&mut *self.collected, self.shadow.map_or(0, |shadow| shadow.first_access));
        let bits = (collected.shared_accesses.len() as u32 - first) << ACCESS.trailing_zeros();
        if bits < ACCESS {
            collected.shared_accesses.push(collected.describer.place(SiteVerdict {
                function: self.plan,
                access,
                check,
            }));
        }
        bits
    }

    /// A cell that exists, and whether the access takes place there.
    fn first_cell(&mut self, shadow: &Shadow<'_>, test: &SharedTest, dropped: Option<Id>) -> (Id, Id) {
        let mut cell = self.uint(test.first);
        for &(index, step) in &test.terms {
            let (index, step) = (self.resize(index.id, 32), self.uint(step));
            let offset = self.word(Op::IMul, &[index, step]);
            cell = self.word(Op::IAdd, &[cell, offset]);
        }
        let (last, zero) = (self.uint(test.end - test.count), self.uint(0));
        let is_inside = self.compare(Op::ULessThanEqual, &[cell, last]);
        let is_homeless = shadow.is_homeless(&mut self.code);
        let is_skipped = self.any(dropped.into_iter().chain(is_homeless));
        (self.word(Op::Select, &[is_inside, cell, zero]), self.unless(is_inside, is_skipped))
    }
}
