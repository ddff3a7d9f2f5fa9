//! The value model: an entry point as one graph of integer and boolean scalars. It serves the analysis alone.
//!
//! - `inline` lays out the control flow with each call replaced by its callee.
//! - `variables` finds the function and private variables that can be promoted, and where their values meet.
//! - `lower` walks the blocks, and `operations`, `memory`, `composites` and `built_ins` turn instructions into nodes.
//! - `node` gives equal computations one node, and `shape` says which scalars a type holds.
//!
//! Two uses of one [`Node`] see the same bits as long as the definitions of its leaves have not run again. So a branch
//! on a node says something about every use that the branch dominates. Whatever can differ between two uses, such as
//! a load from writable memory or an undefined value, gets a node of its own each time.

mod built_ins;
mod composites;
mod inline;
mod lower;
mod memory;
mod node;
mod operations;
mod shape;
mod variables;

use std::cell::Cell;
use std::ops::Range as Indices;

use shadersan_spirv::BlockId;
use smallvec::SmallVec;

pub(crate) use self::inline::{Calls, Flow};
pub(crate) use self::lower::Lowering;
pub(crate) use self::node::{Kind, Node, Nodes, Query};
use crate::range::Range;

/// Work that may still be done.
pub(crate) struct Budget(Cell<u64>);

impl Budget {
    pub(crate) fn new(steps: u64) -> Self {
        Self(Cell::new(steps))
    }

    /// `None` once the budget is spent, and ever after.
    pub(crate) fn spend(&self, steps: usize) -> Option<()> {
        self.0.set(self.0.get().saturating_sub(steps as u64));
        (!self.is_spent()).then_some(())
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}

/// A node and the values that it must have.
pub(crate) type Guard = (Node, Range);

/// The values of a [`Flow`].
#[derive(Default)]
pub(crate) struct Graph {
    pub nodes: Nodes,
    pub blocks: Vec<Block>,
    pub edges: Vec<Edge>,
    /// What the phis merge: for each, one node for each of its block's entrances.
    pub inputs: Vec<Node>,
    pub carried: Vec<Carried>,
    /// What holds in every execution.
    pub axioms: Vec<Guard>,
}

#[derive(Clone, Default)]
pub(crate) struct Block {
    /// The edges that lead here, without those that close a loop.
    pub entrances: Indices<usize>,
    /// The edges that leave.
    pub exits: SmallVec<[usize; 2]>,
    /// The nodes that were made here. The phis come first.
    pub nodes: Indices<u32>,
    pub phis: Vec<Node>,
    /// What the loop that starts here carries.
    pub carried: Indices<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub from: BlockId,
    pub to: BlockId,
    /// What holds when it is taken.
    pub guard: Option<Guard>,
    pub closes_loop: bool,
}

/// A value that a loop carries from one iteration to the next.
#[derive(Clone, Copy)]
pub(crate) struct Carried {
    pub header: BlockId,
    /// The value in the current iteration.
    pub node: Node,
    pub first: Node,
    pub next: Node,
}
