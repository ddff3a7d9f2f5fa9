//! Passes over the blocks, in the order of the dominator tree.
//!
//! The first pass knows nothing of what loops carry. Each pass is sound by itself, and the next one starts from what it
//! learned. They end when no check is open or nothing is new.

use shadersan_spirv::BlockId;

use super::evaluate::either;
use super::facts::{Mark, Relation, Solver};
use super::goal::{Goal, Outcome};
use super::induction::Progress;
use crate::range::{Binary, Range};
use crate::ssa::{Edge, Guard, Kind, Node};

/// A loop whose start depends on another's counter needs one more pass than that one.
const MAX_PASSES: u32 = 8;

struct Walk<'g> {
    goals: &'g [Goal],
    outcomes: Vec<Outcome>,
    /// The goals of each block that are not yet settled.
    open: Vec<Vec<usize>>,
    /// The nodes that a goal or a branch depends on.
    is_live: Vec<bool>,
    /// For each block, the facts at its end, and what all the edges into it say.
    ends: Vec<Mark>,
    shared: Vec<Option<Vec<Guard>>>,
    is_news: bool,
    /// Whether the pass will surely not be the last, so that what is costly can wait.
    is_early: bool,
    only_faults: bool,
}

impl Solver<'_> {
    pub(super) fn solve(mut self, goals: &[Goal], only_faults: bool) -> Vec<Outcome> {
        let blocks = self.graph.blocks.len();
        let mut walk = Walk {
            goals,
            outcomes: vec![Outcome::OverBudget; goals.len()],
            open: vec![Vec::new(); blocks],
            is_live: self.find_live(goals),
            ends: vec![self.mark(); blocks],
            shared: vec![None; blocks],
            is_news: false,
            is_early: false,
            only_faults,
        };
        goals.iter().enumerate().for_each(|(at, goal)| walk.open[goal.block.index()].push(at));
        for (at, carried) in self.graph.carried.iter().enumerate().filter(|(_, it)| walk.is_live[it.node.index()]) {
            self.loops[carried.header.index()].live.push(at);
            walk.is_early = true;
        }
        for _ in 0..MAX_PASSES {
            if walk.open.iter().all(Vec::is_empty) || self.budget.is_spent() {
                break;
            }
            self.scoped(|this| this.pass(&mut walk));
            let is_awaited = self.progress.iter().any(Progress::is_awaited);
            if !(std::mem::take(&mut walk.is_news) | std::mem::take(&mut walk.is_early) | is_awaited) {
                break;
            }
        }
        if self.budget.is_spent() {
            walk.open.iter().flatten().for_each(|&goal| walk.outcomes[goal] = Outcome::OverBudget);
        }
        walk.outcomes
    }

    fn find_live(&self, goals: &[Goal]) -> Vec<bool> {
        let graph = &self.graph;
        let mut is_live = vec![false; graph.nodes.count() as usize];
        let mut work: Vec<_> = goals.iter().flat_map(|goal| &goal.limits).flat_map(|&(a, b)| [a, b]).collect();
        work.extend(
            graph.edges.iter().filter_map(|edge| Some(edge.guard?.0)).chain(graph.axioms.iter().map(|it| it.0)),
        );
        while let Some(node) = work.pop() {
            if graph.nodes[node].width == 0 || std::mem::replace(&mut is_live[node.index()], true) {
                continue;
            }
            match graph.nodes[node].kind {
                Kind::Phi(block, inputs) => {
                    work.extend(&graph.inputs[inputs as usize..][..graph.blocks[block.index()].entrances.len()]);
                }
                Kind::Carried(at) => work.extend([graph.carried[at as usize].first, graph.carried[at as usize].next]),
                Kind::Part(..) | Kind::Query(..) => {}
                kind => work.extend(kind.operands()),
            }
        }
        is_live
    }

    fn pass(&mut self, walk: &mut Walk<'_>) {
        self.is_taken.fill(false);
        self.memo.clear();
        let dominators = &self.flow.dominators;
        // The last block that matters to an open goal is its own, or the end of a loop round it.
        let rank = |block| dominators.rank(block);
        let mut last =
            dominators.preorder().iter().rposition(|block| !walk.open[block.index()].is_empty()).unwrap_or(0) as u32;
        for edge in self.graph.edges.iter().filter(|edge| edge.closes_loop) {
            last = if rank(edge.to) <= last { last.max(rank(edge.from)) } else { last };
        }
        for &block in &dominators.preorder()[..=last as usize] {
            self.refuel();
            let is_reached = self.enter(walk, block).is_some();
            if self.budget.spend(1).is_none() {
                return;
            }
            let mut open = std::mem::take(&mut walk.open[block.index()]);
            open.retain(|&at| {
                let outcome = if is_reached { self.judge(walk, &walk.goals[at]) } else { None };
                walk.outcomes[at] = outcome.unwrap_or(Outcome::Unreached);
                !walk.outcomes[at].is_settled()
            });
            walk.open[block.index()] = open;
            walk.ends[block.index()] = self.mark();
            for exit in (0..self.graph.blocks[block.index()].exits.len()).filter(|_| is_reached) {
                self.leave(walk, self.graph.blocks[block.index()].exits[exit]);
            }
        }
    }

    /// Sets up the facts of a block. `None` if it cannot be reached.
    fn enter(&mut self, walk: &mut Walk<'_>, block: BlockId) -> Option<()> {
        let (shared, entrances) =
            (walk.shared[block.index()].take(), self.graph.blocks[block.index()].entrances.clone());
        if let Some(parent) = self.flow.dominators.parent(block) {
            let mut taken = entrances.clone().filter(|&edge| self.is_taken[edge]);
            let (first, is_only) = (taken.next()?, taken.next().is_none());
            self.undo(walk.ends[parent.index()]);
            match self.graph.edges[first].guard {
                Some((node, range)) if entrances.len() == 1 => self.assume(node, range)?,
                _ if entrances.len() == 1 => {}
                _ if is_only => self.retrace(first)?,
                _ => self.assume_shared(shared.unwrap_or_default())?,
            }
        }
        for node in self.graph.blocks[block.index()].nodes.clone().map(Node).filter(|node| walk.is_live[node.index()]) {
            self.refuel();
            let range = self.anywhere(node).and_then(|range| range.meet(self.base(node)));
            self.graph.nodes.ranges[node.index()] = range.unwrap_or(self.base(node));
        }
        for at in (0..self.graph.axioms.len()).filter(|_| block == BlockId::ENTRY) {
            self.refuel();
            let (node, range) = self.graph.axioms[at];
            self.assume(node, range)?;
        }
        self.enter_loop(block)
    }

    /// The range of a node wherever it is used. Other blocks may share a pure node, so the facts do not apply to one.
    fn anywhere(&mut self, node: Node) -> Option<Range> {
        self.budget.spend(1)?;
        match self.graph.nodes[node].kind {
            Kind::Unary(op, a) => Some(op.apply(self.base(a), self.graph.nodes[node].width)),
            Kind::Binary(op, a, b) => Some(op.apply(self.base(a), self.base(b))),
            Kind::Select(condition, a, b) => Some(match self.base(condition).value() {
                Some(holds) => self.base(if holds != 0 { a } else { b }),
                None => self.base(a).join(self.base(b)),
            }),
            Kind::Shared(own) => self.range(own),
            Kind::Phi(block, inputs) => {
                let edges = self.graph.blocks[block.index()].entrances.clone().filter(|&edge| self.is_taken[edge]);
                edges.fold(None, |all, edge| either(all, Some(self.passed[self.slot(block, inputs, edge)])))
            }
            _ => None,
        }
    }

    fn leave(&mut self, walk: &mut Walk<'_>, edge: usize) {
        let Edge { to, guard, closes_loop, .. } = self.graph.edges[edge];
        if !closes_loop && self.graph.blocks[to.index()].entrances.len() == 1 {
            return self.is_taken[edge] = true;
        }
        self.refuel();
        self.scoped(|this| {
            guard.map_or(Some(()), |(node, range)| this.assume(node, range))?;
            if closes_loop {
                walk.is_news |= this.close_loop(to);
                return Some(());
            }
            for at in 0..this.graph.blocks[to.index()].phis.len() {
                let phi = this.graph.blocks[to.index()].phis[at];
                if let Kind::Phi(_, inputs) = this.graph.nodes[phi].kind
                    && walk.is_live[phi.index()]
                {
                    let slot = this.slot(to, inputs, edge);
                    this.refuel();
                    this.passed[slot] = this.range(this.graph.inputs[slot])?;
                }
            }
            this.is_taken[edge] = true;
            this.share(walk.ends[this.flow.dominators.parent(to)?.index()], &mut walk.shared[to.index()]);
            Some(())
        });
    }

    /// `None` if the facts turn out to contradict each other.
    fn judge(&mut self, walk: &Walk<'_>, goal: &Goal) -> Option<Outcome> {
        if goal.given.is_empty() {
            return self.compare(walk, goal);
        }
        self.refuel();
        let vacuous = Outcome::Reached { range: None, holds: true, always_fails: false, cause: None };
        Some(
            self.scoped(|this| this.assume_shared(goal.given.clone()).and_then(|()| this.compare(walk, goal)))
                .unwrap_or(vacuous),
        )
    }

    fn compare(&mut self, &Walk { is_early, only_faults, .. }: &Walk<'_>, goal: &Goal) -> Option<Outcome> {
        let order = |greater: bool| Relation::Order { greater, strict: !greater, signed: false };
        let mut range = None;
        for (at, &(index, bound)) in goal.limits.iter().enumerate() {
            self.refuel();
            let (own, limit) = (self.range(index)?, self.range(bound)?);
            range = range.or(Some(own));
            let is_below = Binary::Less { signed: false }.apply(own, limit).value();
            let is_open = is_below.is_none() && !is_early;
            let may_be_beyond = is_open && limit.value().is_none() && own.view(false).low >= limit.view(false).low;
            let is_beyond = is_below == Some(0) || (may_be_beyond && self.is_related(index, order(true), bound));
            let matters = is_beyond || !only_faults;
            if is_below == Some(1) || (is_open && matters && self.is_related(index, order(false), bound)) {
                continue;
            }
            let cause = if matters && !is_early { self.blame(index, limit) } else { None };
            return Some(Outcome::Reached { range, holds: false, always_fails: is_beyond && at == 0, cause });
        }
        Some(Outcome::Reached { range, holds: !goal.limits.is_empty(), always_fails: false, cause: None })
    }
}
