//! Dominators and dominance frontiers of a graph whose every loop has one way in, as Vulkan demands.
//!
//! Back edges then change no dominator, so one pass of the method of Cooper, Harvey and Kennedy finds them all.

use std::ops::Range;

use shadersan_spirv::BlockId;
use smallvec::SmallVec;

use crate::cfg::Cfg;

/// The dominator tree. An unreachable block dominates nothing, and nothing dominates it.
pub(crate) struct Dominators {
    parents: Vec<Option<BlockId>>,
    /// The preorder numbers of each block's subtree; its own is the first.
    subtrees: Vec<Range<u32>>,
    preorder: Vec<BlockId>,
}

impl Dominators {
    /// `None` if a loop has two ways in.
    pub(crate) fn new(cfg: &Cfg) -> Option<Self> {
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

        let mut preorder = order.to_vec();
        order.iter().for_each(|&block| preorder[subtrees[block.index()].start as usize] = block);

        let tree = Self { parents, subtrees, preorder };
        let is_natural = |&to: &BlockId| {
            cfg.predecessors(to).iter().all(|&from| cfg.rank(from) < cfg.rank(to) || tree.dominates(to, from))
        };
        order.iter().all(is_natural).then_some(tree)
    }

    /// The reachable blocks, each followed by those that it dominates. Only back edges lead backwards in it.
    pub(crate) fn preorder(&self) -> &[BlockId] {
        &self.preorder
    }

    /// A block's place in the preorder.
    pub(crate) fn rank(&self, block: BlockId) -> u32 {
        self.subtrees[block.index()].start
    }

    pub(crate) fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.parents[block.index()]
    }

    /// Whether every path to `block` passes `dominator`. A reachable block dominates itself.
    pub(crate) fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        let inner = &self.subtrees[block.index()];
        !inner.is_empty() && self.subtrees[dominator.index()].contains(&inner.start)
    }

    /// For each block, the joins at which its dominance ends.
    pub(crate) fn frontiers(&self, cfg: &Cfg) -> Vec<SmallVec<[BlockId; 2]>> {
        let mut frontiers = vec![SmallVec::new(); cfg.block_count()];
        for &join in cfg.reverse_postorder() {
            for &predecessor in cfg.predecessors(join) {
                let mut runner = Some(predecessor);
                while runner != self.parent(join)
                    && let Some(block) = runner
                    && frontiers[block.index()].last() != Some(&join)
                {
                    frontiers[block.index()].push(join);
                    runner = self.parent(block);
                }
            }
        }
        frontiers
    }
}

fn immediate_dominators(cfg: &Cfg) -> Vec<Option<BlockId>> {
    let mut parents = vec![None; cfg.block_count()];
    // The last join for which a block was passed. No block is passed twice for one, however many edges it has.
    let mut passed = vec![BlockId::ENTRY; cfg.block_count()];
    for &block in cfg.reverse_postorder().iter().skip(1) {
        let common = |mut known: BlockId, mut next: BlockId| {
            while known != next && passed[next.index()] != block {
                let deeper = if cfg.rank(known) > cfg.rank(next) { &mut known } else { &mut next };
                passed[deeper.index()] = block;
                *deeper = parents[deeper.index()].unwrap_or(BlockId::ENTRY);
            }
            known
        };
        let forward = cfg.predecessors(block).iter().copied().filter(|&from| cfg.rank(from) < cfg.rank(block));
        parents[block.index()] = forward.reduce(common);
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
            let cfg = Cfg::new(&successors);
            let dominates = |a, b| reaches(&edges, None, b) && !reaches(&edges, Some(a), b);
            let Some(tree) = Dominators::new(&cfg) else {
                let enters_sideways = |&to: &BlockId| {
                    cfg.predecessors(to).iter().any(|&from| cfg.rank(from) > cfg.rank(to) && !dominates(to.0, from.0))
                };
                prop_assert!(cfg.reverse_postorder().iter().any(enters_sideways));
                return Ok(());
            };
            let frontiers = tree.frontiers(&cfg);
            for (a, b) in (0..BLOCKS).flat_map(|a| (0..BLOCKS).map(move |b| (a, b))) {
                prop_assert_eq!(tree.dominates(BlockId(a), BlockId(b)), dominates(a, b));
                let enters = (0..BLOCKS).any(|from| edges[from as usize].contains(&b) && dominates(a, from));
                let in_frontier = enters && (a == b || !dominates(a, b));
                prop_assert_eq!(frontiers[a as usize].contains(&BlockId(b)), in_frontier);
            }
        }
    }
}
