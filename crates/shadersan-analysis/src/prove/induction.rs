//! What holds for the values that a loop carries. All of it is found at the loop's back edge, from the facts there.
//!
//! - **Ranges.** Guess ranges that hold the first values. If the next values then stay inside them, they hold in every
//!   iteration. If not, widen the guess.
//! - **Nests.** A value that an inner loop takes over from an outer one has no range until the outer one has. So the
//!   inner loop also looks for ranges that hold if they held at first, starting from the outer loop's first value.
//! - **Counting.** If one value moves in one direction and cannot wrap, it tells how many iterations have passed. That
//!   bounds every other value whose step is bounded.
//! - **Relations.** If `i <= n` gives `next i <= n`, and the loop does not change `n`, it holds whenever it held at first.

use shadersan_spirv::BlockId;
use smallvec::SmallVec;

use super::evaluate::MAX_INPUTS;
use super::facts::{Relation, Solver};
use crate::range::{Binary, Range, Span};
use crate::ssa::{Carried, Kind, Node};

/// How often a guess is widened before the search ends with no result.
const MAX_ROUNDS: u32 = 10;

/// Through how many loops a value is followed to its first one.
const MAX_NESTING: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Loop {
    /// The carried values that matter to some check or branch.
    pub live: SmallVec<[usize; 2]>,
    counter: Option<Counter>,
    /// Ranges of the values that it takes over, which hold if all of them hold when it is entered.
    closed: SmallVec<[(usize, Range); 1]>,
}

/// A carried value whose every step has one sign and stays on an arc.
#[derive(Clone, Copy)]
struct Counter {
    at: usize,
    arc: Span,
    step: Span,
}

/// What is known of one carried value.
#[derive(Clone, Default)]
pub(super) struct Progress {
    /// Its range when the loop is entered.
    first: Option<Range>,
    /// What one iteration adds to it.
    step: Option<Span>,
    /// The relations that an iteration keeps.
    kept: SmallVec<[(Relation, Node); 2]>,
    /// Whether a proof has come to it and found no way on, and whether its relations have been looked for since.
    pub is_wanted: bool,
    is_searched: bool,
}

impl Progress {
    pub(super) fn is_awaited(&self) -> bool {
        self.is_wanted && !self.is_searched
    }
}

impl Counter {
    fn most_iterations(self) -> i128 {
        self.arc.extent() / self.step.low.abs().min(self.step.high.abs())
    }
}

impl Solver<'_> {
    /// Assumes, at a loop's header, what earlier passes have found.
    pub(super) fn enter_loop(&mut self, header: BlockId) -> Option<()> {
        for at in self.loops[header.index()].live.clone() {
            let Carried { node, first, .. } = self.graph.carried[at];
            self.refuel();
            self.progress[at].first = Some(self.range(first)?);
            for (relation, other) in self.progress[at].kept.clone() {
                if self.is_related(first, relation, other) {
                    self.relate(node, relation, other);
                }
            }
        }
        Some(())
    }

    /// Learns from the facts at a back edge. Says whether that was news.
    pub(super) fn close_loop(&mut self, header: BlockId) -> bool {
        let live = self.loops[header.index()].live.clone();
        let mut is_news = false;
        for &at in &live {
            let Carried { node, next, .. } = self.graph.carried[at];
            self.refuel();
            if let Some(step) = self.distance(node, next).and_then(|step| step.unbroken(true)) {
                is_news |= self.progress[at].step.replace(step) != Some(step);
            }
        }
        is_news &= live.len() > 1;
        let firsts: Vec<_> = live.iter().map(|&at| self.progress[at].first).collect::<Option<_>>().unwrap_or_default();
        for ((&at, first), (_, next)) in live.iter().zip(&firsts).zip(self.invariant_ranges(&live, &firsts)) {
            let (node, range) = (self.graph.carried[at].node, first.join(next));
            if let Some(range) = range.meet(self.base(node)).filter(|range| !range.contains(self.base(node))) {
                self.graph.nodes.ranges[node.index()] = range;
                is_news = true;
            }
        }
        self.revise(&live);
        self.close_nest(header, &live, &firsts);
        for &at in &live {
            self.consider_counter(header, at);
            is_news |= self.find_relations(at);
        }
        self.revise(&live);
        is_news
    }

    fn revise(&mut self, live: &[usize]) {
        live.iter().for_each(|&at| self.memo.revise(self.graph.carried[at].node));
    }

    fn close_nest(&mut self, header: BlockId, live: &[usize], firsts: &[Range]) {
        let outer = |&at: &usize| match self.graph.nodes[self.graph.carried[at].first].kind {
            Kind::Carried(outer) => Some(outer as usize),
            _ => None,
        };
        let seed = |(&at, &first): (&usize, &Range)| {
            let outermost = std::iter::successors(Some(at), outer).take(MAX_NESTING).last();
            let seed = outermost.and_then(|at| self.progress[at].first);
            seed.filter(|_| self.progress[at].step.is_none()).unwrap_or(first)
        };
        let seeds: Vec<_> = live.iter().zip(firsts).map(seed).collect();
        if seeds != firsts {
            let ranges = live.iter().zip(firsts).zip(self.invariant_ranges(live, &seeds));
            let taken_over = ranges.filter(|((_, first), (guess, _))| !guess.contains(**first));
            self.loops[header.index()].closed = taken_over.map(|((&at, _), (guess, _))| (at, guess)).collect();
        }
    }

    /// The range that a value keeps in a loop, if what the loop takes over starts inside its ranges.
    pub(super) fn enclosed(&mut self, at: usize) -> Option<Range> {
        let closed = &self.loops[self.graph.carried[at].header.index()].closed;
        let &(_, own) = closed.iter().find(|&&(it, _)| it == at)?;
        let closed = closed.clone();
        let starts_inside =
            |(at, range): (usize, Range)| self.range(self.graph.carried[at].first).is_some_and(|it| range.contains(it));
        closed.into_iter().all(starts_inside).then_some(own)
    }

    /// For each value, a range around its first one that the loop keeps, and what the next one then is. It is empty if
    /// none is found.
    fn invariant_ranges(&mut self, live: &[usize], firsts: &[Range]) -> Vec<(Range, Range)> {
        let carried: SmallVec<[_; 4]> = live.iter().map(|&at| self.graph.carried[at]).collect();
        // The next values, if the present ones are in the guesses. If they cannot be, the loop does not come round.
        let advance = |this: &mut Self, guesses: &[Range]| -> Option<Vec<Range>> {
            this.scoped(|this| {
                this.assume_shared(carried.iter().map(|it| it.node).zip(guesses.iter().copied()).collect())?;
                let next = |it: &Carried| {
                    this.refuel();
                    this.range(it.node)?;
                    this.range(it.next)
                };
                carried.iter().map(next).collect()
            })
        };
        let Some(hints) = advance(self, &[]).filter(|_| firsts.len() == live.len()) else { return Vec::new() };
        let mut guesses = firsts.to_vec();
        for round in 0..MAX_ROUNDS {
            let nexts = advance(self, &guesses).unwrap_or_else(|| guesses.clone());
            if guesses.iter().zip(&nexts).all(|(guess, &next)| guess.contains(next)) {
                return guesses.into_iter().zip(nexts).collect();
            }
            for (((guess, next), &hint), &at) in guesses.iter_mut().zip(nexts).zip(&hints).zip(live) {
                // A value with no step often takes the values of a counter, so it waits for those.
                let wait = if self.progress[at].step.is_some() { 0 } else { 2 };
                *guess = match round.checked_sub(wait) {
                    _ if guess.contains(next) => continue,
                    None => guess.join(next),
                    Some(round @ ..5) => guess.widen(next, hint, round > 0),
                    Some(_) => Range::full(guess.width()),
                };
            }
        }
        Vec::new()
    }

    /// `to - from`, if `to` is `from` with things added.
    fn distance(&mut self, from: Node, to: Node) -> Option<Range> {
        let (nodes, width) = (&self.graph.nodes, self.graph.nodes[from].width);
        if to == from {
            return Some(Range::exact(0, width));
        }
        let kind = (nodes[to].rank >= nodes[from].rank && to > from).then_some(nodes[to].kind)?;
        self.descend(|this| match kind {
            Kind::Binary(op @ (Binary::Add | Binary::Subtract), a, b) => match this.distance(from, a) {
                Some(distance) => Some(op.apply(distance, this.range(b)?)),
                None if op == Binary::Add => Some(op.apply(this.distance(from, b)?, this.range(a)?)),
                None => None,
            },
            Kind::Select(_, a, b) => Some(this.distance(from, a)?.join(this.distance(from, b)?)),
            Kind::Phi(block, inputs) if this.entrances(block).len() <= MAX_INPUTS => {
                let edges = this.entrances(block).filter(|&edge| this.is_taken[edge]);
                let inputs: SmallVec<[_; 4]> =
                    edges.map(|it| this.graph.inputs[this.slot(block, inputs, it)]).collect();
                let mut distances = inputs.into_iter().map(|input| this.distance(from, input));
                let first = distances.next()??;
                distances.try_fold(first, |all, distance| Some(all.join(distance?)))
            }
            Kind::Carried(at) if this.graph.nodes[to].rank > this.graph.nodes[from].rank => {
                let before = this.distance(from, this.graph.carried[at as usize].first)?;
                Some(Binary::Add.apply(before, this.travelled(at as usize)?))
            }
            _ => None,
        })?
    }

    fn consider_counter(&mut self, header: BlockId, at: usize) {
        let range = self.base(self.graph.carried[at].node);
        let Some(step) = self.progress[at].step.filter(|step| step.low > 0 || step.high < 0) else { return };
        let (candidate, chosen) = (Counter { at, arc: range.arc(), step }, &mut self.loops[header.index()].counter);
        let can_wrap = candidate.arc.extent() + step.low.abs().max(step.high.abs()) >= 1 << range.width();
        if !can_wrap && chosen.is_none_or(|it| it.at == at || candidate.most_iterations() < it.most_iterations()) {
            *chosen = Some(candidate);
        }
    }

    /// How many iterations of a loop have ended.
    fn iterations(&mut self, header: BlockId) -> Option<Span> {
        let Counter { at, arc, step } = self.loops[header.index()].counter?;
        let Carried { node, first, .. } = self.graph.carried[at];
        let mut place = |node| {
            let range = self.range(node)?;
            Range::wrapped(range.arc().shifted(-arc.low), range.width()).view(false).clipped(0, arc.extent())
        };
        let distance = place(node)?.plus(place(first)?.negated());
        let (distance, step) = if step.low > 0 { (distance, step) } else { (distance.negated(), step.negated()) };
        Span::between((distance.low.max(0) + step.high - 1) / step.high, distance.high.div_euclid(step.low))
    }

    /// What the iterations so far have added to a carried value.
    fn travelled(&mut self, at: usize) -> Option<Range> {
        let (Carried { header, node, .. }, step) = (self.graph.carried[at], self.progress[at].step?);
        let sum = if step == Span::exact(0) { step } else { step.repeated(self.iterations(header)?)? };
        Some(Range::wrapped(sum, self.graph.nodes[node].width))
    }

    /// The range of a carried value that follows from the loop's counter, if there is one.
    pub(super) fn counted(&mut self, at: usize) -> Option<Range> {
        let Carried { header, first, .. } = self.graph.carried[at];
        if self.loops[header.index()].counter.is_some_and(|counter| counter.at == at) {
            return None;
        }
        Some(Binary::Add.apply(self.travelled(at)?, self.range(first)?))
    }

    /// Tries the first value, and the values that the loop's tests compare with. Says whether one is new.
    fn find_relations(&mut self, at: usize) -> bool {
        let Carried { header, node, first, next } = self.graph.carried[at];
        let mut tests = self.relations(node);
        tests.extend(self.relations(next));
        let mut candidates = SmallVec::<[_; 8]>::new();
        let order = |greater, signed| Relation::Order { greater, strict: false, signed };
        let rises = self.progress[at].step.map(|step| step.low >= 0);
        // A value with no step seldom stays on one side of its first, so that search waits until a proof needs it.
        let is_worth_trying = rises.is_some() || self.progress[at].is_wanted;
        self.progress[at].is_searched = is_worth_trying;
        for signed in [false, true] {
            if is_worth_trying && self.base(first).value().is_none() {
                candidates.push((order(rises.unwrap_or(false), signed), first));
            }
            let differing = tests.iter().filter(|(relation, _)| *relation == Relation::Differs);
            candidates.extend(differing.map(|&(_, other)| (order(rises == Some(false), signed), other)));
        }
        candidates.extend(self.relations(next).into_iter().filter(|(relation, _)| *relation != Relation::Differs));

        let (dominators, count) = (&self.flow.dominators, self.progress[at].kept.len());
        for candidate @ (relation, other) in candidates {
            let rank = self.graph.nodes[other].rank;
            let is_fixed =
                rank < dominators.rank(header) && dominators.dominates(dominators.preorder()[rank as usize], header);
            let is_kept = |this: &mut Self| {
                this.relate(node, relation, other);
                this.is_related(next, relation, other)
            };
            if (is_fixed || other == first) && !self.progress[at].kept.contains(&candidate) && self.scoped(is_kept) {
                self.progress[at].kept.push(candidate);
            }
        }
        self.progress[at].kept.len() > count
    }
}
