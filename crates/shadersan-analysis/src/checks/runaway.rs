//! `runaway-loop`: where a loop is counted, and how it can be left.

use rustc_hash::FxHashMap;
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

/// For each block, whether it is in the loop of a header. `None` if that never repeats.
pub(crate) fn members(cfg: &Cfg, dominators: &Dominators, header: BlockId) -> Option<(BlockId, Vec<bool>)> {
    let latch = *cfg.predecessors(header).iter().find(|&&from| dominators.dominates(header, from))?;
    let (mut is_member, mut work) = (vec![false; cfg.block_count()], vec![latch]);
    is_member[header.index()] = true;
    while let Some(block) = work.pop() {
        if !std::mem::replace(&mut is_member[block.index()], true) {
            work.extend(cfg.predecessors(block));
        }
    }
    Some((latch, is_member))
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
        let of_header = |&header: &BlockId| {
            let merge = module.inst(blocks[header.index()].merge?);
            Some((header, merge, members(&cfg, &dominators, header).filter(|_| merge.is(Op::LoopMerge))?))
        };
        let loops: Vec<_> = dominators.preorder().iter().filter_map(of_header).collect();
        let innermost =
            |block: BlockId| loops.iter().rfind(|(.., (_, is_member))| is_member[block.index()]).map(|it| it.0);
        let has_barriers = module.instructions().any(|inst| inst.is(Op::ControlBarrier));

        for (header, merge, (latch, is_member)) in &loops {
            let exit = |at: BlockId| {
                let branch = module.inst(blocks[at.index()].terminator);
                let leaves = |position| Some(!is_member[block(branch.id(position))?.index()]);
                let is_exit =
                    branch.is(Op::BranchConditional) && leaves(2)? != leaves(3)? && innermost(at) == Some(*header);
                // A constant may keep the loop from an exit that nothing else reaches.
                (is_exit && self.constants.get(branch.id(1)).is_none()).then_some((at, leaves(2)?))
            };
            let every_step =
                std::iter::successors(Some(*latch), |&at| dominators.parent(at)).take_while(|at| is_member[at.index()]);
            let exit = every_step.filter_map(exit).last();
            let is_after = |label| block(label).is_some_and(|it| dominators.dominates(it, *header));
            let is_in_continue = || {
                loops.iter().any(|(other, merge, _)| other != header && is_after(merge.id(2)) && !is_after(merge.id(1)))
            };
            let outside = cfg.predecessors(*header).iter().filter(|from| !is_member[from.index()]);
            let test = LoopTest {
                entrances: outside.map(|from| blocks[from.index()].label).collect(),
                counted: blocks[exit.map_or(*header, |(at, _)| at).index()].label,
                leaves_when: exit.map(|(_, when)| when),
            };
            let mut check = Check::new(
                Kind::RunawayLoop,
                Reason::RunTime("its steps are known only at run time"),
                Test::Loop(Box::new(test)),
                0,
            );
            if exit.is_none() && (has_barriers || is_in_continue()) {
                check.obstacle =
                    Some("the loop has no exit that every step passes, and its function cannot return from it");
            }
            checks.insert(merge.at(), check);
        }
        Ok(checks)
    }
}
