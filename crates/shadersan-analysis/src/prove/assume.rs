//! Adds a guard to the facts, with what follows from it for the nodes that it is made of. `None` is a contradiction.

use smallvec::SmallVec;

use super::evaluate::MAX_INPUTS;
use super::facts::{Relation, Solver};
use crate::range::{Binary, Range};
use crate::ssa::{Guard, Kind, Node};

/// How many branches before an edge are assumed again when it turns out to have been taken.
const MAX_RETRACED: usize = 16;

/// One of several ways in which a fact can be true.
#[derive(Clone, Copy)]
pub(super) enum Case {
    Holds(Guard),
    Took(usize),
}

impl Solver<'_> {
    pub(super) fn assume_case(&mut self, case: Case) -> Option<()> {
        match case {
            Case::Holds((node, range)) => self.assume(node, range),
            Case::Took(edge) => self.retrace(edge),
        }
    }

    /// Assumes that a block was entered by an edge, and so the branches between its dominator and that edge.
    pub(super) fn retrace(&mut self, edge: usize) -> Option<()> {
        let (dominators, to) = (&self.flow.dominators, self.graph.edges[edge].to);
        let mut guards = SmallVec::<[usize; 4]>::from_elem(edge, 1);
        let between = std::iter::successors(Some(self.graph.edges[edge].from), |&block| dominators.parent(block));
        for block in between.take_while(|&block| Some(block) != dominators.parent(to)).take(MAX_RETRACED) {
            let entrances = &self.graph.blocks[block.index()].entrances;
            guards.extend((entrances.len() == 1).then_some(entrances.start));
        }
        self.set_entered(to, edge);
        for edge in guards.into_iter().rev() {
            if let Some((node, range)) = self.graph.edges[edge].guard {
                self.assume(node, range)?;
            }
        }
        Some(())
    }

    pub(super) fn assume(&mut self, node: Node, range: Range) -> Option<()> {
        let known = self.range(node)?;
        let range = known.meet(range)?;
        if range.contains(known) {
            return Some(());
        }
        self.set_narrowed(node, range);
        self.descend(|this| this.narrow_operands(node, range)).unwrap_or(Some(()))
    }

    fn narrow_operands(&mut self, node: Node, range: Range) -> Option<()> {
        match self.graph.nodes[node].kind {
            Kind::Unary(op, a) => {
                let operand = op.operand(range, self.range(a)?)?;
                self.assume(a, operand)
            }
            Kind::Binary(op, a, b) => self.narrow_binary(op, range, a, b),
            Kind::Select(condition, a, b) => {
                let cases = [(true, a), (false, b)].into_iter().filter_map(|(holds, arm)| {
                    self.arm(condition, holds, arm)?.meet(range)?;
                    Some((Case::Holds((condition, Range::truth(holds))), (arm, range)))
                });
                let cases: SmallVec<[_; 2]> = cases.collect();
                self.one_of(&cases)
            }
            Kind::Phi(block, inputs) => {
                // Most inputs of a wide phi are ruled out by their own edges.
                let entrances = self.entrances(block);
                let is_possible = |edge: &usize| {
                    self.is_taken[*edge] && self.passed[self.slot(block, inputs, *edge)].meet(range).is_some()
                };
                self.budget.spend(entrances.len());
                let edges: SmallVec<[_; 4]> = entrances.filter(is_possible).take(MAX_INPUTS + 1).collect();
                if edges.len() > MAX_INPUTS {
                    return Some(());
                }
                let cases = edges.into_iter().filter_map(|edge| {
                    self.input(block, inputs, edge)?.meet(range)?;
                    Some((Case::Took(edge), (self.graph.inputs[self.slot(block, inputs, edge)], range)))
                });
                let cases: SmallVec<[_; 2]> = cases.collect();
                self.one_of(&cases)
            }
            _ => Some(()),
        }
    }

    fn narrow_binary(&mut self, op: Binary, result: Range, a: Node, b: Node) -> Option<()> {
        let (x, y) = (self.range(a)?, self.range(b)?);
        let varies = x.value().is_none() && y.value().is_none();
        match (op, result.value()) {
            (Binary::And, Some(0)) | (Binary::Or, Some(1)) if varies && result.width() == 1 => {
                return self.one_of(&[a, b].map(|side| (Case::Holds((side, result)), (side, result))));
            }
            (Binary::Less { signed }, Some(holds)) if varies => {
                self.relate(a, Relation::Order { greater: holds == 0, strict: holds != 0, signed }, b);
            }
            (Binary::Equal, Some(0)) if varies => self.relate(a, Relation::Differs, b),
            (Binary::Equal, Some(_)) if varies => {
                for (greater, signed) in [(false, false), (true, false), (false, true), (true, true)] {
                    self.set_related(a, Relation::Order { greater, strict: false, signed }, b);
                }
            }
            _ => {}
        }
        let (x, y) = op.operands(result, x, y)?;
        self.assume(a, x)?;
        self.assume(b, y)
    }

    /// Notes a relation. A node that is at most another, and differs from it, is less.
    pub(super) fn relate(&mut self, a: Node, relation: Relation, b: Node) {
        let known = self.relations(a);
        if known.contains(&(relation, b)) {
            return;
        }
        let known = known.into_iter().filter(|&(_, other)| other == b);
        let combined = known.filter_map(|(known, _)| match (known, relation) {
            (Relation::Differs, Relation::Order { greater, signed, .. })
            | (Relation::Order { greater, signed, .. }, Relation::Differs) => {
                Some(Relation::Order { greater, strict: true, signed })
            }
            _ => None,
        });
        let combined: SmallVec<[_; 2]> = combined.collect();
        if combined.is_empty() {
            self.set_related(a, relation, b);
        }
        combined.into_iter().for_each(|relation| self.set_related(a, relation, b));
    }

    /// Assumes that one of the cases holds, with its guard. Of several, what they all say is kept.
    fn one_of(&mut self, cases: &[(Case, Guard)]) -> Option<()> {
        let assume =
            |this: &mut Self, (case, (node, range))| this.assume_case(case).and_then(|()| this.assume(node, range));
        if let &[only] = cases {
            return assume(self, only);
        }
        let (mark, mut shared) = (self.mark(), None);
        for &case in cases {
            if self.supposing(|this| assume(this, case).map(|()| this.share(mark, &mut shared))).is_none() {
                return Some(());
            }
        }
        self.assume_shared(shared?)
    }

    /// Assumes what [`Self::share`] has gathered.
    pub(super) fn assume_shared(&mut self, shared: Vec<Guard>) -> Option<()> {
        for (node, range) in shared {
            let known = self.narrowed(node).unwrap_or(self.base(node));
            if !range.contains(known) {
                self.set_narrowed(node, known.meet(range)?);
            }
        }
        Some(())
    }
}
