//! The range of a node under the present facts. `None` means that the facts contradict each other.
//!
//! An expression is computed anew where it is used, so a guard on `i` bounds an `i * 4` that was computed before it.

use shadersan_spirv::BlockId;

use super::facts::{Relation, Solver};
use crate::range::{Binary, Range};
use crate::ssa::{Kind, Node};

/// How many choices inside each other are each looked at under their own condition.
const MAX_HYPOTHESES: u32 = 2;

/// A phi with more inputs than this keeps the range that it had at its block.
pub(super) const MAX_INPUTS: usize = 4;

/// At least the members of two sets that may be empty.
pub(super) fn either(a: Option<Range>, b: Option<Range>) -> Option<Range> {
    a.into_iter().chain(b).reduce(Range::join)
}

impl Solver<'_> {
    /// The range of a node wherever it is used.
    pub(super) fn base(&self, node: Node) -> Range {
        self.graph.nodes.ranges[node.index()]
    }

    #[inline]
    pub(super) fn range(&mut self, node: Node) -> Option<Range> {
        if self.base(node).value().is_some() {
            return Some(self.base(node));
        }
        match self.memo.get(node) {
            Some(&range) => range,
            None => self.evaluate(node),
        }
    }

    fn evaluate(&mut self, node: Node) -> Option<Range> {
        let outer = self.memo.open();
        let known = self.narrowed(node).map_or(Some(self.base(node)), |range| range.meet(self.base(node)));
        let computed = match known {
            Some(known) if known.value().is_none() => self.descend(|this| this.compute(node, known)),
            _ => Some(known),
        };
        let range = computed.unwrap_or(known);
        self.memo.close(outer, node, range, computed.is_some());
        range
    }

    fn compute(&mut self, node: Node, known: Range) -> Option<Range> {
        let kind = self.graph.nodes[node].kind;
        let mut range = match kind {
            Kind::Unary(op, a) => op.apply(self.range(a)?, known.width()),
            Kind::Binary(op, a, b) => self.binary(op, a, b)?,
            Kind::Select(condition, a, b) => either(self.arm(condition, true, a), self.arm(condition, false, b))?,
            Kind::Phi(block, inputs) if self.entrances(block).len() <= MAX_INPUTS => {
                self.entrances(block).fold(None, |all, edge| either(all, self.input(block, inputs, edge)))?
            }
            Kind::Carried(at) => self.enclosed(at as usize).or_else(|| self.counted(at as usize)).unwrap_or(known),
            _ => known,
        }
        .meet(known)?;
        if self.has_relations(node) {
            self.memo.sketch(node, range);
            for (relation, other) in self.relations(node) {
                range = constrain(range, relation, self.range(other)?)?;
            }
        }
        Some(range)
    }

    fn binary(&mut self, op: Binary, a: Node, b: Node) -> Option<Range> {
        let (x, y) = (self.range(a)?, self.range(b)?);
        let mut range = op.apply(x, y);
        if !(op == Binary::Subtract || op.compares()) || y.value().is_some() || !self.has_relations(a) {
            return Some(range);
        }
        for (relation, _) in self.relations(a).into_iter().filter(|&(_, other)| other == b) {
            range = range.meet(match (op, relation) {
                (Binary::Subtract, Relation::Order { greater, strict, signed }) => {
                    let (difference, gap) = (x.view(signed).plus(y.view(signed).negated()), i128::from(strict));
                    let (low, high) = if greater { (gap, i128::MAX) } else { (i128::MIN, -gap) };
                    Range::wrapped(difference.clipped(low, high)?, x.width())
                }
                (Binary::Equal, Relation::Differs | Relation::Order { strict: true, .. }) => Range::truth(false),
                (Binary::Less { signed }, Relation::Order { greater, strict, signed: same })
                    if signed == same && (greater || strict) =>
                {
                    Range::truth(!greater)
                }
                _ => continue,
            })?;
        }
        Some(range)
    }

    /// The range of one side of a selection, where that side is chosen.
    pub(super) fn arm(&mut self, condition: Node, holds: bool, arm: Node) -> Option<Range> {
        match self.range(condition)?.value() {
            Some(value) => self.range(arm).filter(|_| (value != 0) == holds),
            None if self.base(arm).value().is_some() || self.graph.nodes[arm].kind == Kind::Unknown => self.range(arm),
            None => self
                .supposing(|this| this.assume(condition, Range::truth(holds)).and_then(|()| this.range(arm)))
                .unwrap_or_else(|| self.range(arm)),
        }
    }

    /// Asks under a hypothesis, unless too many are open.
    pub(super) fn supposing<T>(&mut self, ask: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.hypotheses < MAX_HYPOTHESES).then(|| {
            self.hypotheses += 1;
            let result = self.scoped(ask);
            self.hypotheses -= 1;
            result
        })
    }

    /// Where the input of a phi for one edge is kept.
    pub(super) fn slot(&self, block: BlockId, inputs: u32, edge: usize) -> usize {
        inputs as usize + edge - self.graph.blocks[block.index()].entrances.start
    }

    /// The range of a phi if its block was entered by this edge.
    ///
    /// Nothing that the input depends on has run again since, or the block would have too. So the present facts apply.
    pub(super) fn input(&mut self, block: BlockId, inputs: u32, edge: usize) -> Option<Range> {
        let slot = self.slot(block, inputs, edge);
        self.is_taken[edge].then_some(())?;
        self.range(self.graph.inputs[slot])?.meet(self.passed[slot])
    }
}

/// The members of `range` that can be in a relation with one of `other`.
fn constrain(range: Range, relation: Relation, other: Range) -> Option<Range> {
    match relation {
        Relation::Differs => range.without(other),
        Relation::Order { greater: true, strict, signed } => {
            range.clipped(signed, other.view(signed).low + i128::from(strict), i128::MAX)
        }
        Relation::Order { greater: false, strict, signed } => {
            range.clipped(signed, i128::MIN, other.view(signed).high - i128::from(strict))
        }
    }
}
