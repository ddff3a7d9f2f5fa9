//! What is known at one point of the walk, in scopes that can be undone.

use std::ops::Range as Indices;

use shadersan_spirv::BlockId;
use smallvec::SmallVec;

use super::induction::{Loop, Progress};
use super::memo::{Memo, Subjects};
use crate::range::Range;
use crate::ssa::{Budget, Flow, Graph, Guard, Node};

/// How deep one question may go. It keeps the stack small on the program's own threads.
const MAX_DEPTH: u32 = 28;

/// The steps that one question may take.
const FUEL: u32 = 1500;

/// How many relations of one node are looked at, and how many narrowed nodes are carried past a join.
const MAX_FACTS: usize = 8;
const MAX_SHARED: usize = 24;

const NO_LINK: u32 = u32::MAX;

/// How a node compares with another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Relation {
    /// It is the greater one or the lesser one, and with `strict` not equal.
    Order {
        greater: bool,
        strict: bool,
        signed: bool,
    },
    Differs,
}

impl Relation {
    /// The same, seen from the other node.
    pub(super) fn mirrored(self) -> Self {
        match self {
            Self::Order { greater, strict, signed } => Self::Order { greater: !greater, strict, signed },
            Self::Differs => self,
        }
    }
}

/// A change, with what it replaced.
enum Change {
    Narrowed { node: Node, range: Range, before: u32 },
    Related { node: Node, relation: Relation, other: Node, before: u32 },
    Entered { block: BlockId, before: Option<usize> },
}

/// A state to go back to.
#[derive(Clone, Copy)]
pub(super) struct Mark(usize);

pub(super) struct Solver<'a> {
    pub graph: Graph,
    pub flow: &'a Flow<'a>,
    pub budget: &'a Budget,
    /// For each edge, whether it may be taken. For each input of a phi, its range on its edge.
    pub is_taken: Vec<bool>,
    pub passed: Vec<Range>,
    pub loops: Vec<Loop>,
    pub progress: Vec<Progress>,
    pub memo: Memo,
    /// How many hypotheses are open inside the current question.
    pub hypotheses: u32,
    changes: Vec<Change>,
    /// For each node, the last change that narrowed it and the last that related it.
    latest: Vec<[u32; 2]>,
    /// For each block, the edge by which it is known to have been entered last.
    entered: Vec<Option<usize>>,
    depth: u32,
    fuel: u32,
}

impl<'a> Solver<'a> {
    pub(super) fn new(graph: Graph, flow: &'a Flow<'a>, budget: &'a Budget) -> Self {
        let nodes = graph.nodes.count() as usize;
        Self {
            flow,
            budget,
            is_taken: vec![false; graph.edges.len()],
            passed: graph.inputs.iter().map(|input| graph.nodes.ranges[input.index()]).collect(),
            entered: vec![None; graph.blocks.len()],
            loops: vec![Loop::default(); graph.blocks.len()],
            progress: vec![Progress::default(); graph.carried.len()],
            memo: Memo::new(nodes),
            hypotheses: 0,
            changes: Vec::new(),
            latest: vec![[NO_LINK; 2]; nodes],
            depth: 0,
            fuel: 0,
            graph,
        }
    }

    /// Starts a question.
    pub(super) fn refuel(&mut self) {
        self.fuel = FUEL;
    }

    /// Takes one step deeper, unless that is past a limit.
    pub(super) fn descend<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.fuel = self.fuel.checked_sub(1).filter(|_| self.depth < MAX_DEPTH)?;
        self.budget.spend(1)?;
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        Some(result)
    }

    pub(super) fn mark(&self) -> Mark {
        Mark(self.changes.len())
    }

    pub(super) fn undo(&mut self, mark: Mark) {
        for change in self.changes.drain(mark.0..).rev() {
            match change {
                Change::Narrowed { node, before, .. } => self.latest[node.index()][0] = before,
                Change::Related { node, before, .. } => self.latest[node.index()][1] = before,
                Change::Entered { block, before } => self.entered[block.index()] = before,
            }
        }
        self.memo.keep_facts(mark.0);
    }

    /// Runs `ask` with whatever it assumes, and then forgets that.
    pub(super) fn scoped<T>(&mut self, ask: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.mark();
        let result = ask(self);
        self.undo(mark);
        result
    }

    /// What guards have said about a node itself.
    pub(super) fn narrowed(&mut self, node: Node) -> Option<Range> {
        self.memo.ask(Subjects::node(node));
        match self.changes.get(self.latest[node.index()][0] as usize)? {
            Change::Narrowed { range, .. } => Some(*range),
            _ => None,
        }
    }

    pub(super) fn set_narrowed(&mut self, node: Node, range: Range) {
        let before = std::mem::replace(&mut self.latest[node.index()][0], self.changes.len() as u32);
        self.changes.push(Change::Narrowed { node, range, before });
        self.memo.add_fact(Subjects::node(node));
    }

    pub(super) fn has_relations(&mut self, node: Node) -> bool {
        self.memo.ask(Subjects::node(node));
        self.latest[node.index()][1] != NO_LINK
    }

    /// The latest relations of a node.
    pub(super) fn relations(&mut self, node: Node) -> SmallVec<[(Relation, Node); MAX_FACTS]> {
        self.memo.ask(Subjects::node(node));
        let (mut found, mut at) = (SmallVec::new(), self.latest[node.index()][1]);
        while found.len() < MAX_FACTS
            && let Some(&Change::Related { relation, other, before, .. }) = self.changes.get(at as usize)
        {
            found.push((relation, other));
            at = before;
        }
        found
    }

    pub(super) fn set_related(&mut self, a: Node, relation: Relation, b: Node) {
        for (node, relation, other) in [(a, relation, b), (b, relation.mirrored(), a)] {
            let before = std::mem::replace(&mut self.latest[node.index()][1], self.changes.len() as u32);
            self.changes.push(Change::Related { node, relation, other, before });
            self.memo.add_fact(Subjects::node(node));
        }
    }

    pub(super) fn set_entered(&mut self, block: BlockId, edge: usize) {
        let before = self.entered[block.index()].replace(edge);
        self.changes.push(Change::Entered { block, before });
        self.memo.add_fact(Subjects::block(block));
    }

    /// The edges by which a block may have been entered last.
    pub(super) fn entrances(&mut self, block: BlockId) -> Indices<usize> {
        self.memo.ask(Subjects::block(block));
        self.entered[block.index()].map_or(self.graph.blocks[block.index()].entrances.clone(), |edge| edge..edge + 1)
    }

    /// Adds the present case to `shared`, which keeps what all cases have said since `mark`.
    pub(super) fn share(&mut self, mark: Mark, shared: &mut Option<Vec<Guard>>) {
        if let Some(shared) = shared {
            return shared
                .retain_mut(|(node, range)| self.narrowed(*node).map(|own| *range = range.join(own)).is_some());
        }
        let latest = self.changes[mark.0..].iter().enumerate().rev().take(4 * MAX_SHARED);
        let narrowed = latest.filter_map(|(at, change)| match *change {
            Change::Narrowed { node, range, .. } if self.latest[node.index()][0] as usize == mark.0 + at => {
                Some((node, range))
            }
            _ => None,
        });
        *shared = Some(narrowed.take(MAX_SHARED).collect());
    }
}
