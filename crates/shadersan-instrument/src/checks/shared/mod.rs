//! `shared-race` and `shared-uninit`. Each cell of shared memory has a shadow word, laid out in `shadersan-abi`, in each
//! plane that the shader needs. `shadow` keeps the words, and `visit` compares an access with them.
//!
//! An invocation's reach says whose accesses may have been ordered before its own since the last workgroup barrier: no
//! other's, its subgroup's after a subgroup barrier, or anyone's after an acquire.

mod shadow;
mod visit;

use shadersan_abi::shadow::{ACCESS, ATOMIC, CLASS, READ, SPREAD, TICKS, WRITTEN};
use shadersan_analysis::{Access, Check, Plane, SharedTest, SiteVerdict, Test, Touch};
use shadersan_spirv::spirv::{Capability, Op, Scope};
use shadersan_spirv::{FunctionWriter, Id};

pub(crate) use self::shadow::Shadow;
use self::visit::{Cells, Visit};
use super::{Harm, Outcome};
use crate::emitter::{Emitter, is_emitted};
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

/// What a shadow word says of an access.
fn bits(touch: Touch) -> u32 {
    match touch {
        Touch::Peek => 0,
        Touch::Read => READ,
        Touch::Atomic => ATOMIC | WRITTEN,
        Touch::Write => CLASS | SPREAD | WRITTEN,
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
        let number = if race.is_some() || test.touch.modifies() { self.number_access(access, check) } else { 0 };
        let (cells, is_real) = self.cells(shadow, test, dropped);
        let code = &mut self.code;
        let (zero, stamp) = (code.builder.uint(0), code.word(Op::Load, &[shadow.stamp]));
        let (mut racing, mut history) = (zero, zero);
        // The first plane comes last, so that its word is the witness where several race.
        for (at, &plane) in shadow.memory.planes.iter().enumerate().rev() {
            let touch = match (plane, test.touch) {
                (Plane::Epochs, touch) => touch,
                _ if race.is_none() => continue,
                (Plane::Peeks, Touch::Peek) => Touch::Read,
                (Plane::Peeks, Touch::Read | Touch::Atomic) => continue,
                (_, touch) => touch,
            };
            let is_recorded = touch.modifies() || (race.is_some() && touch == Touch::Read);
            let (mine, reach) =
                (with(code, Op::BitwiseOr, stamp, bits(touch) | number), code.word(Op::Load, &[shadow.reach]));
            let mut visit = Visit { shadow, touch, mine, reach, is_real, is_recorded };
            if plane == Plane::Ticks {
                let (tick, has_acquired) =
                    (with(code, Op::BitwiseAnd, stamp, TICKS), with(code, Op::IEqual, reach, u32::MAX));
                let (is_counted, neighbour) =
                    (with(code, Op::INotEqual, tick, TICKS), code.builder.uint(shadow::ONE_ACTOR));
                visit.is_real = code.test(Op::LogicalAnd, &[is_real, is_counted]);
                visit.reach = code.word(Op::Select, &[has_acquired, reach, neighbour]);
            } else {
                visit.mine = with(code, Op::BitwiseAnd, mine, !shadow.ticks());
            }
            let first = with(code, Op::IAdd, cells.first, at as u32 * shadow.memory.cells);
            let [found, all] = visit.cells(code, Cells { first, ..cells });
            let races = with(code, Op::INotEqual, found, 0);
            (racing, history) = (code.word(Op::Select, &[races, found, racing]), all);
        }

        let report = |this: &mut Self, check, holds, witness| {
            let (failed, facts) = (this.compare(Op::LogicalAnd, &[holds, is_real]), this.facts(stamp, racing));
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
            let written = with(&mut self.code, Op::BitwiseAnd, history, WRITTEN);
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

    /// Cells of which the first exists, and whether this invocation accesses them. One does so for a subgroup's matrix.
    fn cells(&mut self, shadow: &Shadow<'_>, test: &SharedTest, dropped: Option<Id>) -> (Cells, Id) {
        let mut cell = self.uint(test.first);
        for &(index, step) in &test.terms {
            let (index, step) = (self.resize(index.id, 32), self.uint(step));
            let offset = self.word(Op::IMul, &[index, step]);
            cell = self.word(Op::IAdd, &[cell, offset]);
        }
        let (last, zero) = (self.uint(test.end - test.count), self.uint(0));
        let mut is_inside = self.compare(Op::ULessThanEqual, &[cell, last]);
        let lines = test.lines.map(|lines| {
            let (stride, most) = (self.resize(lines.stride, 32), self.uint(test.end / lines.element + 1));
            let stride = self.least(stride, most);
            let stride = with(&mut self.code, Op::IMul, stride, lines.element);
            let (ahead, room) =
                (with(&mut self.code, Op::IMul, stride, lines.count - 1), self.word(Op::ISub, &[last, cell]));
            self.use_subgroups(Capability::GroupNonUniform);
            let subgroup = self.uint(Scope::Subgroup as u32);
            for more in [
                self.compare(Op::ULessThanEqual, &[ahead, room]),
                self.code.test(Op::GroupNonUniformElect, &[subgroup]),
            ] {
                is_inside = self.compare(Op::LogicalAnd, &[is_inside, more]);
            }
            (lines.count, stride)
        });
        let is_homeless = shadow.is_homeless(&mut self.code);
        let is_skipped = self.any(dropped.into_iter().chain(is_homeless));
        let first = self.word(Op::Select, &[is_inside, cell, zero]);
        (Cells { first, count: test.count, lines }, self.unless(is_inside, is_skipped))
    }
}
