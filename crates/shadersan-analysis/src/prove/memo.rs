//! The ranges that have been computed, each kept for as long as the facts that it rests on.
//!
//! An entry notes which nodes and blocks its computation asked about. It must go when a fact about one of those is
//! undone. It also goes when there is a new one, which may make it narrower.

use shadersan_spirv::BlockId;

use crate::range::Range;
use crate::ssa::Node;

/// How many facts are looked at for one entry. Those beyond count as if they concerned it.
const MAX_SCAN: usize = 160;

/// At least some nodes and blocks. Several share each bit.
#[derive(Clone, Copy, Default)]
pub(super) struct Subjects([u64; 4]);

impl Subjects {
    fn numbered(number: u32) -> Self {
        Self(std::array::from_fn(|word| u64::from(number as usize / 64 % 4 == word) << (number % 64)))
    }

    pub(super) fn node(node: Node) -> Self {
        Self::numbered(node.0)
    }

    pub(super) fn block(block: BlockId) -> Self {
        Self::numbered(!block.0)
    }

    fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    fn meets(self, other: Self) -> bool {
        self.0.iter().zip(other.0).fold(0, |common, (own, its)| common | own & its) != 0
    }
}

struct Fact {
    subject: Subjects,
    added: u32,
}

#[derive(Clone, Default)]
struct Entry {
    range: Option<Range>,
    asked: Subjects,
    /// When it was last known to be current.
    seen: u32,
    /// How many of the facts it needs, from the first.
    support: u32,
}

pub(super) struct Memo {
    entries: Vec<Entry>,
    facts: Vec<Fact>,
    /// It advances with each change. Entries from before `dawn` are void.
    now: u32,
    dawn: u32,
    /// What has been revised since then, and when that last happened.
    revised: (Subjects, u32),
    /// What the innermost open computation has asked about.
    asked: Subjects,
}

impl Memo {
    pub(super) fn new(nodes: usize) -> Self {
        Self {
            entries: vec![Entry::default(); nodes],
            facts: Vec::new(),
            now: 1,
            dawn: 1,
            revised: Default::default(),
            asked: Subjects::default(),
        }
    }

    pub(super) fn add_fact(&mut self, subject: Subjects) {
        self.now += 1;
        self.facts.push(Fact { subject, added: self.now });
    }

    /// Undoes all facts but the first few.
    pub(super) fn keep_facts(&mut self, count: usize) {
        self.now += u32::from(count < self.facts.len());
        self.facts.truncate(count);
    }

    /// Lets every range be computed anew.
    pub(super) fn clear(&mut self) {
        self.now += 1;
        (self.dawn, self.revised) = (self.now, Default::default());
    }

    /// Lets the ranges be computed anew that depend on a node of which more is now known everywhere.
    pub(super) fn revise(&mut self, node: Node) {
        self.now += 1;
        self.revised = (self.revised.0.and(Subjects::node(node)), self.now);
    }

    /// Each reading of a fact must be told here, whether or not there is one.
    pub(super) fn ask(&mut self, subject: Subjects) {
        self.asked = self.asked.and(subject);
    }

    #[inline]
    pub(super) fn get(&mut self, node: Node) -> Option<&Option<Range>> {
        let entry = &mut self.entries[node.index()];
        if entry.seen != self.now {
            let is_older = |fact: &Fact| fact.added <= entry.seen;
            let is_supported = entry.support == 0 || self.facts.get(entry.support as usize - 1).is_some_and(is_older);
            let mut newer = self.facts.iter().rev().take_while(|fact| !is_older(fact)).enumerate();
            if entry.seen < self.dawn
                || (entry.seen < self.revised.1 && self.revised.0.meets(entry.asked))
                || !is_supported
                || newer.any(|(count, fact)| count == MAX_SCAN || fact.subject.meets(entry.asked))
            {
                return None;
            }
            entry.seen = self.now;
        }
        self.asked = self.asked.and(entry.asked);
        Some(&entry.range)
    }

    /// Starts the computation of a node, and gives what [`Self::close`] needs.
    pub(super) fn open(&mut self) -> Subjects {
        std::mem::take(&mut self.asked)
    }

    /// Notes what is known of a node so far, for when its own computation asks for it.
    pub(super) fn sketch(&mut self, node: Node, range: Range) {
        let asked = self.asked;
        self.entries[node.index()] =
            Entry { range: Some(range), asked, seen: self.now, support: self.facts.len() as u32 };
    }

    /// Ends a computation. Unless it is whole, its result is not kept.
    pub(super) fn close(&mut self, outer: Subjects, node: Node, range: Option<Range>, is_whole: bool) {
        let asked = self.asked;
        let unused = self.facts.iter().rev().take(MAX_SCAN).take_while(|fact| !fact.subject.meets(asked)).count();
        let (seen, support) = (if is_whole { self.now } else { 0 }, (self.facts.len() - unused) as u32);
        self.entries[node.index()] = Entry { range, asked, seen, support };
        self.ask(outer);
    }
}
