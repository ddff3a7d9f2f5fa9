//! Control-flow graphs.

use shadersan_spirv::spirv::Op;
use shadersan_spirv::{BlockId, Constants, Function, Id, Inst, Module, mask};
use smallvec::SmallVec;

use crate::Error;

pub(crate) type Edges = SmallVec<[BlockId; 2]>;

/// The edges between the blocks that can be reached.
pub(crate) struct Cfg {
    predecessors: Vec<Edges>,
    reverse_postorder: Vec<BlockId>,
    ranks: Vec<u32>,
}

/// The block that a label starts, if it is in this function.
pub(crate) fn block_of(module: &Module, function: &Function, label: Id) -> Option<BlockId> {
    function.block_at(module.definition(label).filter(|inst| inst.is(Op::Label))?.at())
}

/// The blocks that a terminator can lead to, each once. A branch on a constant has only one.
pub(crate) fn successors(
    module: &Module,
    constants: &Constants<'_>,
    function: &Function,
    terminator: Inst<'_>,
) -> Result<Edges, Error> {
    let mut labels = SmallVec::<[Id; 2]>::new();
    match (terminator.op(), constants.get(terminator.id(1))) {
        (Some(Op::Branch), _) => labels.push(terminator.id(1)),
        (Some(Op::BranchConditional), Some(holds)) => labels.push(terminator.id(if holds != 0 { 2 } else { 3 })),
        (Some(Op::BranchConditional), None) => labels.extend([terminator.id(2), terminator.id(3)]),
        (Some(Op::Switch), Some(selector)) => {
            let taken = cases(module, terminator).find(|&(value, _)| value == selector);
            labels.push(taken.map_or(terminator.id(2), |(_, label)| label));
        }
        (Some(Op::Switch), None) => {
            labels.extend(cases(module, terminator).map(|(_, label)| label).chain([terminator.id(2)]));
        }
        (
            Some(
                Op::Return
                | Op::ReturnValue
                | Op::Kill
                | Op::Unreachable
                | Op::TerminateInvocation
                | Op::IgnoreIntersectionKHR
                | Op::TerminateRayKHR
                | Op::EmitMeshTasksEXT,
            ),
            _,
        ) => {}
        _ => return Err(Error::at(terminator, "ends a block in an unknown way")),
    }
    let targets: Option<Edges> = labels.into_iter().map(|label| block_of(module, function, label)).collect();
    let mut targets = targets.ok_or_else(|| Error::at(terminator, "branches to no block of its function"))?;
    targets.sort_unstable();
    targets.dedup();
    Ok(targets)
}

/// The bit pattern and the label of each case of an `OpSwitch`.
pub(crate) fn cases<'m>(module: &Module, switch: Inst<'m>) -> impl Iterator<Item = (u64, Id)> + use<'m> {
    let width = module.type_of(switch.id(1)).and_then(|ty| module.int_width(ty)).unwrap_or(32);
    let words = width.div_ceil(32) as usize;
    switch.words_from(3).chunks_exact(words + 1).map(move |case| {
        let value = case[..words].iter().rev().fold(0, |value, &word| value << 32 | u64::from(word));
        (value & mask(width), Id(case[words]))
    })
}

impl Cfg {
    pub(crate) fn new(successors: &[Edges]) -> Self {
        let mut predecessors = vec![Edges::new(); successors.len()];
        let mut postorder = Vec::with_capacity(successors.len());
        let mut stack = Vec::from_iter(successors.first().map(|edges| (BlockId::ENTRY, edges.iter().rev())));
        while let Some((block, rest)) = stack.last_mut() {
            match rest.next() {
                // No edge may lead to the entry block.
                Some(&BlockId::ENTRY) => {}
                Some(&next) => {
                    let edges = &mut predecessors[next.index()];
                    edges.push(*block);
                    if edges.len() == 1 {
                        stack.push((next, successors[next.index()].iter().rev()));
                    }
                }
                None => postorder.extend(stack.pop().map(|(block, _)| block)),
            }
        }
        postorder.reverse();
        let mut ranks = vec![u32::MAX; successors.len()];
        postorder.iter().zip(0..).for_each(|(block, rank)| ranks[block.index()] = rank);
        Self { predecessors, reverse_postorder: postorder, ranks }
    }

    pub(crate) fn reaches(&self, block: BlockId) -> bool {
        self.rank(block) != u32::MAX
    }

    /// A block's place in the reverse postorder.
    pub(crate) fn rank(&self, block: BlockId) -> u32 {
        self.ranks[block.index()]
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
