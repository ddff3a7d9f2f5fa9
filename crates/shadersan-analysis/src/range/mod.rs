//! Bounds on integer values, computed on demand.
//!
//! The range of a value holds every bit pattern that it takes in any execution. At a use, it is narrowed by the
//! guards that hold there. Loads from memory, parameters and the results of calls may be anything.
//!
//! A value that a loop carries is bounded by induction. Guess an interval, assume that all earlier iterations kept
//! to it, and evaluate what flows into the next. If that lies inside the guess, it holds for every iteration.
//! Whatever was computed under a guess is forgotten afterwards.
//!
//! When the function's budget or the depth limit is reached, a value is taken to be anything, so the answer can only
//! get weaker.

mod built_ins;
mod guards;
mod interval;

use rustc_hash::FxHashMap;
use shadersan_spirv::spirv::{GlslStd450Op, Op};
use shadersan_spirv::{BlockId, Id, Inst};

pub(crate) use self::built_ins::BuiltIns;
use self::guards::{Guards, Point};
use self::interval::{Binary, Interval};
use crate::ssa::{Incoming, Lane, Value, Values};

/// How many definitions deep a question may go. It keeps the stack small on the program's own threads.
const MAX_DEPTH: u32 = 48;

pub(crate) struct Ranges<'a> {
    values: Values<'a>,
    guards: Guards,
    built_ins: BuiltIns,
    known: FxHashMap<Value, Interval>,
    /// The keys of `known` in order, so that the latest can be forgotten.
    trail: Vec<Value>,
    depth: u32,
}

impl<'a> Ranges<'a> {
    pub(crate) fn new(mut values: Values<'a>, built_ins: BuiltIns) -> Self {
        let guards = Guards::new(&mut values);
        Self { values, guards, built_ins, known: FxHashMap::default(), trail: Vec::new(), depth: 0 }
    }

    /// The least and greatest value of an index that is used in a block, if it cannot be negative.
    pub(crate) fn index(&mut self, id: Id, block: BlockId) -> Option<(u64, u64)> {
        let range = self.lane_at(Lane::scalar(id), block.into())?;
        range.is_non_negative().then_some((range.low, range.high))
    }

    fn lane_at(&mut self, lane: Lane, point: Point) -> Option<Interval> {
        let value = self.values.resolve(lane);
        self.value_at(value, point)
    }

    fn value_at(&mut self, value: Value, point: Point) -> Option<Interval> {
        let mut range = self.range(value)?;
        if range.low != range.high {
            let guards = self.guards.at(&self.values, value, point);
            // A signed upper limit counts only after a lower one, which may come later in the list.
            for guard in guards.iter().chain(&guards) {
                range = range.given(guard.relation, guard.signed, self.range(guard.other)?);
            }
        }
        Some(range)
    }

    /// The range of a value wherever it is used. Only integers have one.
    fn range(&mut self, value: Value) -> Option<Interval> {
        if let Some(&range) = self.known.get(&value) {
            return Some(range);
        }
        let width = self.values.width(value)?;
        if self.depth == MAX_DEPTH || self.values.step().is_none() {
            return Some(Interval::full(width));
        }
        self.depth += 1;
        let range = match (self.values.incoming(value), value) {
            (Some((block, incoming)), _) => self.join(value, width, block, incoming),
            (None, Value::Result(lane)) => self.result(lane, width),
            (None, Value::Join { .. }) => None,
        };
        self.depth -= 1;
        let range = range.filter(|range| range.width == width).unwrap_or(Interval::full(width));
        self.remember(value, range);
        Some(range)
    }

    fn remember(&mut self, value: Value, range: Interval) {
        self.known.insert(value, range);
        self.trail.push(value);
    }

    fn join(&mut self, value: Value, width: u32, block: BlockId, incoming: Incoming) -> Option<Interval> {
        let (back, forward): (Incoming, Incoming) =
            incoming.into_iter().partition(|&(from, _)| self.values.dominators.dominates(block, from));
        let start = self.union(&forward, block)?;
        if back.is_empty() {
            return Some(start);
        }
        let mut guesses =
            [Interval { low: 0, ..start }, Interval::non_negative(width), Interval::full(width)].into_iter();
        guesses.find_map(|guess| {
            let mark = self.trail.len();
            self.remember(value, guess);
            let carried = self.union(&back, block);
            for forgotten in self.trail.drain(mark..) {
                self.known.remove(&forgotten);
            }
            Some(carried?.union(start)).filter(|&all| guess.contains(all))
        })
    }

    fn union(&mut self, incoming: &Incoming, to: BlockId) -> Option<Interval> {
        let mut ranges =
            incoming.iter().map(|&(block, value)| self.value_at(value?, Point { block, leaving_to: Some(to) }));
        let first = ranges.next()??;
        ranges.try_fold(first, |all, range| Some(all.union(range?)))
    }

    fn result(&mut self, Lane { id, lane }: Lane, width: u32) -> Option<Interval> {
        let Values { module, constants, function, .. } = self.values;
        if let Some(constant) = constants.get(id).or_else(|| constants.component(id, lane)) {
            return Some(Interval::exact(constant, width));
        }
        let inst = module.definition(id)?;
        let point = function.block_at(inst.at())?.into();
        if inst.is(Op::Load) {
            let limit = self.built_ins.limit(module, constants, inst, lane)?;
            return Some(Interval::wrapped(0, limit.checked_sub(1)?.into(), width));
        }
        let operand = |position| self.lane_at(Lane { id: inst.id(position), lane }, point);
        match module.extended(inst) {
            Some(("GLSL.std.450", number)) => extended(GlslStd450Op::from_u32(number)?, operand),
            _ => core(inst, width, operand),
        }
    }
}

fn core(inst: Inst<'_>, width: u32, mut operand: impl FnMut(usize) -> Option<Interval>) -> Option<Interval> {
    let (op, signed) = match inst.op()? {
        Op::UConvert => return Some(operand(3)?.convert(width, false)),
        Op::SConvert => return Some(operand(3)?.convert(width, true)),
        Op::Select => return Some(operand(4)?.union(operand(5)?)),
        Op::IAdd => (Binary::Add, false),
        Op::ISub => (Binary::Subtract, false),
        Op::IMul => (Binary::Multiply, false),
        Op::UDiv => (Binary::Divide, false),
        Op::SDiv => (Binary::Divide, true),
        Op::UMod => (Binary::Remainder, false),
        Op::SMod | Op::SRem => (Binary::Remainder, true),
        Op::ShiftLeftLogical => (Binary::ShiftLeft, false),
        Op::ShiftRightLogical => (Binary::ShiftRight, false),
        Op::ShiftRightArithmetic => (Binary::ShiftRight, true),
        Op::BitwiseAnd => (Binary::And, false),
        Op::BitwiseOr => (Binary::Or, false),
        Op::BitwiseXor => (Binary::Xor, false),
        _ => return None,
    };
    Some(operand(3)?.binary(op, signed, operand(4)?))
}

fn extended(op: GlslStd450Op, mut operand: impl FnMut(usize) -> Option<Interval>) -> Option<Interval> {
    let signed = matches!(op, GlslStd450Op::SMin | GlslStd450Op::SMax | GlslStd450Op::SClamp);
    match op {
        GlslStd450Op::UMin | GlslStd450Op::SMin => Some(operand(5)?.binary(Binary::Min, signed, operand(6)?)),
        GlslStd450Op::UMax | GlslStd450Op::SMax => Some(operand(5)?.binary(Binary::Max, signed, operand(6)?)),
        GlslStd450Op::UClamp | GlslStd450Op::SClamp => {
            let (value, low, high) = (operand(5)?, operand(6)?, operand(7)?);
            // The result is undefined if the limits are the wrong way round.
            (low.high <= high.low).then(|| value.binary(Binary::Max, signed, low).binary(Binary::Min, signed, high))
        }
        _ => None,
    }
}
