//! A function's control-flow graph.

use shadersan_spirv::spirv::Op;
use shadersan_spirv::{BlockId, Function, Id, Module};
use smallvec::SmallVec;

use crate::Error;

type Edges = SmallVec<[BlockId; 2]>;

/// The edges between the blocks that can be reached.
pub(crate) struct Cfg {
    predecessors: Vec<Edges>,
    reverse_postorder: Vec<BlockId>,
}

/// The block that a label starts, if it is in this function.
pub(crate) fn block_of(module: &Module, function: &Function, label: Id) -> Option<BlockId> {
    function.block_at(module.definition(label).filter(|inst| inst.is(Op::Label))?.at())
}

impl Cfg {
    pub(crate) fn new(module: &Module, function: &Function) -> Result<Self, Error> {
        let mut successors = Vec::with_capacity(function.blocks.len());
        for block in &function.blocks {
            let terminator = module.inst(block.terminator);
            let first_target = match terminator.op() {
                Some(Op::Branch) => 1,
                Some(Op::BranchConditional | Op::Switch) => 2,
                Some(
                    Op::Return
                    | Op::ReturnValue
                    | Op::Kill
                    | Op::Unreachable
                    | Op::TerminateInvocation
                    | Op::IgnoreIntersectionKHR
                    | Op::TerminateRayKHR
                    | Op::EmitMeshTasksEXT,
                ) => usize::MAX,
                _ => return Err(Error::at(terminator, "ends a block in an unknown way")),
            };
            let mut targets = SmallVec::<[_; 2]>::new();
            module.id_operands(terminator, |position| {
                if position >= first_target {
                    targets.push(block_of(module, function, terminator.id(position)));
                }
            });
            let targets: Option<Edges> = targets.into_iter().collect();
            successors.push(targets.ok_or_else(|| Error::at(terminator, "branches to no block of its function"))?);
        }
        Ok(Self::from_successors(&successors))
    }

    pub(crate) fn from_successors(successors: &[Edges]) -> Self {
        let mut predecessors = vec![Edges::new(); successors.len()];
        let mut postorder = Vec::with_capacity(successors.len());
        let mut stack = Vec::from_iter(successors.first().map(|edges| (BlockId::ENTRY, edges.iter())));
        while let Some((block, rest)) = stack.last_mut() {
            match rest.next() {
                // No edge may lead to the entry block.
                Some(&BlockId::ENTRY) => {}
                Some(&next) => {
                    let edges = &mut predecessors[next.index()];
                    edges.push(*block);
                    if edges.len() == 1 {
                        stack.push((next, successors[next.index()].iter()));
                    }
                }
                None => postorder.extend(stack.pop().map(|(block, _)| block)),
            }
        }
        postorder.reverse();
        Self { predecessors, reverse_postorder: postorder }
    }

    pub(crate) fn block_count(&self) -> usize {
        self.predecessors.len()
    }

    /// One entry for each edge that leads to a block.
    pub(crate) fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block.index()]
    }

    /// The reachable blocks, each before its successors except along back edges.
    pub(crate) fn reverse_postorder(&self) -> &[BlockId] {
        &self.reverse_postorder
    }
}
