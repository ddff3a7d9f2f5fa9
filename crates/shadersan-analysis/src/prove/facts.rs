//! What is known at one point of the walk, in scopes that can be undone.

use shadersan_spirv::BlockId;
use smallvec::SmallVec;

use super::induction::{Loop, Progress};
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
pub(super) struct Mark {
    changes: usize,
    epoch: u32,
}

pub(super) struct Solver<'a> {
    pub graph: Graph,
    pub flow: &'a Flow<'a>,
    pub budget: &'a Budget,
    /// For each edge, whether it may be taken. For each input of a phi, its range on its edge.
    pub is_taken: Vec<bool>,
    pub passed: Vec<Range>,
    /// For each block, the edge by which it is known to have been entered last.
    pub entered: Vec<Option<usize>>,
    pub loops: Vec<Loop>,
    pub progress: Vec<Progress>,
    /// The range of each node, as it was computed in an epoch. Each change of the facts starts a new one.
    pub cache: Vec<(u32, Option<Range>)>,
    pub epoch: u32,
    /// How many hypotheses are open inside the current question.
    pub hypotheses: u32,
    changes: Vec<Change>,
    /// For each node, the last change that narrowed it and the last that related it.
    latest: Vec<[u32; 2]>,
    last_epoch: u32,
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
            cache: vec![(0, None); nodes],
            epoch: 1,
            hypotheses: 0,
            changes: Vec::new(),
            latest: vec![[NO_LINK; 2]; nodes],
            last_epoch: 1,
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

    /// Lets the ranges of nodes be computed anew.
    pub(super) fn refresh(&mut self) {
        self.last_epoch += 1;
        self.epoch = self.last_epoch;
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { changes: self.changes.len(), epoch: self.epoch }
    }

    pub(super) fn undo(&mut self, mark: Mark) {
        for change in self.changes.drain(mark.changes..).rev() {
            match change {
                Change::Narrowed { node, before, .. } => self.latest[node.index()][0] = before,
                Change::Related { node, before, .. } => self.latest[node.index()][1] = before,
                Change::Entered { block, before } => self.entered[block.index()] = before,
            }
        }
        self.epoch = mark.epoch;
    }

    /// Runs `ask` with whatever it assumes, and then forgets that. What it computes is cached apart.
    pub(super) fn scoped<T>(&mut self, ask: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.mark();
        self.refresh();
        let result = ask(self);
        self.undo(mark);
        result
    }

    /// What guards have said about a node itself.
    pub(super) fn narrowed(&self, node: Node) -> Option<Range> {
        match self.changes.get(self.latest[node.index()][0] as usize)? {
            Change::Narrowed { range, .. } => Some(*range),
            _ => None,
        }
    }

    pub(super) fn set_narrowed(&mut self, node: Node, range: Range) {
        let before = std::mem::replace(&mut self.latest[node.index()][0], self.changes.len() as u32);
        self.changes.push(Change::Narrowed { node, range, before });
        self.cache[node.index()] = (self.epoch, Some(range));
    }

    /// The latest relations of a node.
    pub(super) fn relations(&self, node: Node) -> SmallVec<[(Relation, Node); MAX_FACTS]> {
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
        }
    }

    pub(super) fn set_entered(&mut self, block: BlockId, edge: usize) {
        let before = self.entered[block.index()].replace(edge);
        self.changes.push(Change::Entered { block, before });
    }

    /// Adds the present case to `shared`, which keeps what all cases have said since `mark`.
    pub(super) fn share(&self, mark: Mark, shared: &mut Option<Vec<Guard>>) {
        if let Some(shared) = shared {
            return shared
                .retain_mut(|(node, range)| self.narrowed(*node).map(|own| *range = range.join(own)).is_some());
        }
        let latest = self.changes[mark.changes..].iter().enumerate().rev().take(4 * MAX_SHARED);
        let narrowed = latest.filter_map(|(at, change)| match *change {
            Change::Narrowed { node, range, .. } if self.latest[node.index()][0] as usize == mark.changes + at => {
                Some((node, range))
            }
            _ => None,
        });
        *shared = Some(narrowed.take(MAX_SHARED).collect());
    }
}
