//! What conditional branches say about values.
//!
//! A comparison holds on the edge that it chooses. If that edge is the only way into its target, the comparison holds
//! in every block that the target dominates: the value's definition dominates the branch, so the value cannot change
//! without passing the branch again.

use rustc_hash::FxHashMap;
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{BlockId, Id};
use smallvec::SmallVec;

use super::interval::Relation;
use crate::cfg::block_of;
use crate::ssa::{Lane, Value, Values};

/// A place at which a value is used: inside a block, or on one of the edges that leave it.
#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub block: BlockId,
    pub leaving_to: Option<BlockId>,
}

impl From<BlockId> for Point {
    fn from(block: BlockId) -> Self {
        Self { block, leaving_to: None }
    }
}

/// On the edge `from`-`to`, a value stands in `relation` to `other`.
#[derive(Clone, Copy)]
pub(crate) struct Guard {
    from: BlockId,
    to: BlockId,
    pub relation: Relation,
    pub signed: bool,
    pub other: Value,
}

pub(crate) struct Guards(FxHashMap<Value, Vec<Guard>>);

impl Guards {
    pub(crate) fn new(values: &mut Values<'_>) -> Self {
        let (module, function) = (values.module, values.function);
        let mut guards = Self(FxHashMap::default());
        for &from in values.cfg.reverse_postorder() {
            let branch = module.inst(function.blocks[from.index()].terminator);
            if branch.is(Op::BranchConditional) && branch.id(2) != branch.id(3) {
                for (label, truth) in [(branch.id(2), true), (branch.id(3), false)] {
                    if let Some(to) = block_of(module, function, label) {
                        guards.learn(values, (from, to), branch.id(1), truth);
                    }
                }
            }
        }
        guards
    }

    fn learn(&mut self, values: &mut Values<'_>, (from, to): (BlockId, BlockId), condition: Id, truth: bool) {
        let mut known = SmallVec::<[_; 4]>::from_elem((condition, truth), 1);
        while let Some((condition, truth)) = known.pop()
            && values.step().is_some()
        {
            let Some(inst) = values.module.definition(condition) else { continue };
            match (inst.op(), truth) {
                (Some(Op::LogicalNot), _) => known.push((inst.id(3), !truth)),
                (Some(Op::LogicalAnd), true) | (Some(Op::LogicalOr), false) => {
                    known.extend([(inst.id(3), truth), (inst.id(4), truth)]);
                }
                (op, _) => {
                    let Some((relation, signed)) = op.and_then(comparison) else { continue };
                    let relation = if truth { relation } else { relation.negated() };
                    let [left, right] = [3, 4].map(|position| values.resolve(Lane::scalar(inst.id(position))));
                    for (value, relation, other) in [(left, relation, right), (right, relation.mirrored(), left)] {
                        self.0.entry(value).or_default().push(Guard { from, to, relation, signed, other });
                    }
                }
            }
        }
    }

    /// The guards on a value that hold at a point.
    pub(crate) fn at(&self, values: &Values<'_>, value: Value, point: Point) -> SmallVec<[Guard; 4]> {
        let holds = |guard: &&Guard| {
            (guard.from == point.block && Some(guard.to) == point.leaving_to)
                || (values.cfg.predecessors(guard.to).len() == 1 && values.dominators.dominates(guard.to, point.block))
        };
        let guards = self.0.get(&value).into_iter().flatten();
        guards.take_while(|_| values.step().is_some()).filter(holds).copied().collect()
    }
}

fn comparison(op: Op) -> Option<(Relation, bool)> {
    Some(match op {
        Op::IEqual => (Relation::Equal, false),
        Op::INotEqual => (Relation::NotEqual, false),
        Op::ULessThan => (Relation::Less, false),
        Op::SLessThan => (Relation::Less, true),
        Op::ULessThanEqual => (Relation::LessOrEqual, false),
        Op::SLessThanEqual => (Relation::LessOrEqual, true),
        Op::UGreaterThan => (Relation::Greater, false),
        Op::SGreaterThan => (Relation::Greater, true),
        Op::UGreaterThanEqual => (Relation::GreaterOrEqual, false),
        Op::SGreaterThanEqual => (Relation::GreaterOrEqual, true),
        _ => return None,
    })
}
