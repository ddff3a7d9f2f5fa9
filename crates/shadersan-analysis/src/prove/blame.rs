//! Finds the value that keeps an index from being proven, for the explanation alone.

use shadersan_spirv::Id;
use smallvec::SmallVec;

use super::evaluate::MAX_INPUTS;
use super::facts::{Relation, Solver};
use crate::range::Range;
use crate::ssa::{Kind, Node};

const MAX_STEPS: usize = 32;

impl Solver<'_> {
    /// Follows the widest operand to a value that is not computed from others. There is none to blame if that is
    /// narrower than the bound, since the arithmetic is then at fault.
    pub(super) fn blame(&mut self, mut node: Node, bound: Range) -> Option<Id> {
        let bound = bound.view(false).low;
        for _ in 0..MAX_STEPS {
            self.refuel();
            let limits = self.relations(node).into_iter().filter_map(|(relation, other)| {
                matches!(relation, Relation::Order { greater: false, .. }).then_some(other)
            });
            let sources: SmallVec<[Node; 4]> = match self.graph.nodes[node].kind {
                Kind::Select(_, a, b) => [a, b].into_iter().collect(),
                Kind::Phi(block, inputs) => {
                    let edges = self.entrances(block).take(MAX_INPUTS);
                    edges.map(|edge| self.graph.inputs[self.slot(block, inputs, edge)]).collect()
                }
                Kind::Carried(at) => limits.chain([self.graph.carried[at as usize].first]).collect(),
                Kind::Part(..) | Kind::Query(..) => SmallVec::new(),
                kind => kind.operands().collect(),
            };
            let mut extent = |node| self.range(node).map_or(0, |range| range.arc().extent());
            let sources = sources.into_iter().map(|source| (extent(source), source)).filter(|&(it, _)| it >= bound);
            match sources.max() {
                Some((_, widest)) => node = widest,
                None if matches!(
                    self.graph.nodes[node].kind,
                    Kind::Unary(..) | Kind::Binary(..) | Kind::Select(..)
                ) =>
                {
                    break;
                }
                None => return self.graph.nodes[node].origin.filter(|_| self.graph.nodes.value(node).is_none()),
            }
        }
        None
    }
}
