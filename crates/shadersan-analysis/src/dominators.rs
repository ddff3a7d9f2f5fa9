//! Dominators and dominance frontiers, by the iterative method of Cooper, Harvey and Kennedy.

use std::ops::Range;

use shadersan_spirv::BlockId;
use smallvec::SmallVec;

use crate::cfg::Cfg;

/// The dominator tree. An unreachable block dominates nothing, and nothing dominates it.
pub(crate) struct Dominators {
    parents: Vec<Option<BlockId>>,
    /// The preorder numbers of each block's subtree; its own is the first.
    subtrees: Vec<Range<u32>>,
    frontiers: Vec<SmallVec<[BlockId; 2]>>,
}

impl Dominators {
    pub(crate) fn new(cfg: &Cfg) -> Self {
        let parents = immediate_dominators(cfg);
        let order = cfg.reverse_postorder();

        let mut sizes = vec![1; cfg.block_count()];
        for block in order.iter().rev() {
            if let Some(parent) = parents[block.index()] {
                sizes[parent.index()] += sizes[block.index()];
            }
        }
        // A subtree's end grows as its children claim their numbers.
        let mut subtrees = vec![0..0; cfg.block_count()];
        for block in order {
            let start = parents[block.index()].map_or(0, |parent| {
                let end = &mut subtrees[parent.index()].end;
                std::mem::replace(end, *end + sizes[block.index()])
            });
            subtrees[block.index()] = start..start + 1;
        }

        let mut frontiers = vec![SmallVec::new(); cfg.block_count()];
        for &join in order {
            for &predecessor in cfg.predecessors(join) {
                let mut runner = Some(predecessor);
                while runner != parents[join.index()]
                    && let Some(block) = runner
                    && frontiers[block.index()].last() != Some(&join)
                {
                    frontiers[block.index()].push(join);
                    runner = parents[block.index()];
                }
            }
        }
        Self { parents, subtrees, frontiers }
    }

    pub(crate) fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.parents[block.index()]
    }

    /// Whether every path to `block` passes `dominator`. A reachable block dominates itself.
    pub(crate) fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        let inner = &self.subtrees[block.index()];
        !inner.is_empty() && self.subtrees[dominator.index()].contains(&inner.start)
    }

    /// The joins at which the dominance of a block ends.
    pub(crate) fn frontier(&self, block: BlockId) -> &[BlockId] {
        &self.frontiers[block.index()]
    }
}

fn immediate_dominators(cfg: &Cfg) -> Vec<Option<BlockId>> {
    let order = cfg.reverse_postorder();
    let mut ranks = vec![0; cfg.block_count()];
    for (rank, block) in order.iter().enumerate() {
        ranks[block.index()] = rank;
    }
    let mut parents = vec![None; cfg.block_count()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in order.iter().skip(1) {
            let common = |mut a: BlockId, mut b: BlockId| {
                while a != b {
                    let deeper = if ranks[a.index()] > ranks[b.index()] { &mut a } else { &mut b };
                    *deeper = parents[deeper.index()].unwrap_or(BlockId::ENTRY);
                }
                a
            };
            let is_placed = |from: &BlockId| *from == BlockId::ENTRY || parents[from.index()].is_some();
            let parent = cfg.predecessors(block).iter().copied().filter(is_placed).reduce(common);
            changed |= std::mem::replace(&mut parents[block.index()], parent) != parent;
        }
    }
    parents
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const BLOCKS: u32 = 9;

    /// Whether `target` can be reached without passing `removed`.
    fn reaches(edges: &[Vec<u32>], removed: Option<u32>, target: u32) -> bool {
        let (mut seen, mut work) = (Vec::new(), vec![0]);
        while let Some(block) = work.pop() {
            if Some(block) != removed && !seen.contains(&block) {
                seen.push(block);
                work.extend(&edges[block as usize]);
            }
        }
        seen.contains(&target)
    }

    proptest! {
        #[test]
        fn agree_with_their_definitions(
            edges in prop::collection::vec(prop::collection::vec(1..BLOCKS, 0..3), BLOCKS as usize),
        ) {
            let successors: Vec<_> = edges.iter().map(|to| to.iter().map(|&block| BlockId(block)).collect()).collect();
            let tree = Dominators::new(&Cfg::from_successors(&successors));
            let dominates = |a, b| reaches(&edges, None, b) && !reaches(&edges, Some(a), b);
            for (a, b) in (0..BLOCKS).flat_map(|a| (0..BLOCKS).map(move |b| (a, b))) {
                prop_assert_eq!(tree.dominates(BlockId(a), BlockId(b)), dominates(a, b));
                let enters = (0..BLOCKS).any(|from| edges[from as usize].contains(&b) && dominates(a, from));
                let in_frontier = enters && (a == b || !dominates(a, b));
                prop_assert_eq!(tree.frontier(BlockId(a)).contains(&BlockId(b)), in_frontier);
            }
        }
    }
}
