//! `runaway-loop`: where a loop is counted, and how it can be left.

use rustc_hash::{FxHashMap, FxHashSet};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{BlockId, Function, Id, InstId};

use super::{Check, Deriver, Test};
use crate::cfg::{Cfg, block_of, successors};
use crate::dominators::Dominators;
use crate::{Error, Kind, Reason};

/// The steps that a loop may take each time it is entered, unless the options say otherwise.
pub const LOOP_LIMIT: u32 = 1 << 24;

/// A loop, by the labels of its blocks.
#[derive(Clone, Debug)]
pub struct LoopTest {
    /// The blocks outside it that lead to its header.
    pub entrances: Vec<Id>,
    /// A block that every step runs once.
    pub counted: Id,
    /// The value of that block's condition that leaves the loop. With none, the function must return.
    pub leaves_when: Option<bool>,
}

/// The block that closes the loop of a header, and all its blocks. `None` if it never repeats.
pub(crate) fn members(cfg: &Cfg, dominators: &Dominators, header: BlockId) -> Option<(BlockId, FxHashSet<BlockId>)> {
    let latch = *cfg.predecessors(header).iter().find(|&&from| dominators.dominates(header, from))?;
    let (mut members, mut work) = (FxHashSet::from_iter([header]), vec![latch]);
    while let Some(block) = work.pop() {
        if members.insert(block) {
            work.extend(cfg.predecessors(block));
        }
    }
    Some((latch, members))
}

impl Deriver<'_> {
    /// The check of each loop, by its `OpLoopMerge`.
    pub(crate) fn loops(&self, function: &Function) -> Result<FxHashMap<InstId, Check>, Error> {
        let (module, blocks, mut checks) = (self.module, &function.blocks, FxHashMap::default());
        if !self.options.checks.contains(Kind::RunawayLoop) {
            return Ok(checks);
        }
        let edges =
            blocks.iter().map(|block| successors(module, self.constants, function, module.inst(block.terminator)));
        let cfg = Cfg::new(&edges.collect::<Result<Vec<_>, _>>()?);
        let dominators = Dominators::new(&cfg).ok_or(Error::Unsupported("a loop has two ways in"))?;
        let block = |label| block_of(module, function, label);
        let loop_merge = |at: BlockId| Some(module.inst(blocks[at.index()].merge?)).filter(|it| it.is(Op::LoopMerge));
        let of_header = |&header: &BlockId| Some((header, loop_merge(header)?, members(&cfg, &dominators, header)?));
        let loops = || dominators.preorder().iter().filter_map(of_header);
        // For each block the header of its innermost loop, and for each header that of the loop around its own.
        let (mut innermost, mut around) = (vec![None; blocks.len()], vec![None; blocks.len()]);
        for (header, _, (_, members)) in loops() {
            around[header.index()] = innermost[header.index()];
            members.iter().for_each(|member| innermost[member.index()] = Some(header));
        }

        for (header, merge, (latch, members)) in loops() {
            let exit = |at: BlockId| {
                let branch = module.inst(blocks[at.index()].terminator);
                let leaves = |position| Some(!members.contains(&block(branch.id(position))?));
                let is_exit = branch.is(Op::BranchConditional)
                    && leaves(2)? != leaves(3)?
                    && innermost[at.index()] == Some(header);
                // A constant may keep the loop from an exit that nothing else reaches.
                (is_exit && self.constants.get(branch.id(1)).is_none()).then_some((at, leaves(2)?))
            };
            let every_step =
                std::iter::successors(Some(latch), |&at| dominators.parent(at)).take_while(|at| members.contains(at));
            let exit = every_step.filter_map(exit).last();
            let is_after = |label| block(label).is_some_and(|it| dominators.dominates(it, header));
            let is_in_continue = || {
                let outer = std::iter::successors(around[header.index()], |outer| around[outer.index()]);
                outer.filter_map(loop_merge).any(|merge| is_after(merge.id(2)) && !is_after(merge.id(1)))
            };
            let outside = cfg.predecessors(header).iter().filter(|from| !members.contains(from));
            let test = LoopTest {
                entrances: outside.map(|from| blocks[from.index()].label).collect(),
                counted: blocks[exit.map_or(header, |(at, _)| at).index()].label,
                leaves_when: exit.map(|(_, when)| when),
            };
            let mut check = Check::new(
                Kind::RunawayLoop,
                Reason::RunTime("its steps are known only at run time"),
                Test::Loop(Box::new(test)),
                0,
            );
            if exit.is_none() && (self.has_barriers || is_in_continue()) {
                check.obstacle =
                    Some("the loop has no exit that every step passes, and its function cannot return from it");
            }
            checks.insert(merge.at(), check);
        }
        Ok(checks)
    }
}
