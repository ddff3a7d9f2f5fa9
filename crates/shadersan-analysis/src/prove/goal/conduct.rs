//! The goals of the checks that are not about bounds.

use rustc_hash::FxHashSet;
use shadersan_spirv::spirv::{BuiltIn, Decoration, Op, StorageClass};
use shadersan_spirv::{BlockId, Id, Type};

use super::Builder;
use crate::checks::runaway::members;
use crate::range::Binary;
use crate::ssa::{Carried, Flow, Kind, Node};
use crate::{Condition, LOOP_LIMIT, OperandTest};

/// The most values that are followed to show that an index is uniform.
const MAX_UNIFORM_NODES: usize = 1024;

impl Builder<'_, '_, '_> {
    fn never(&mut self, condition: Node) -> Option<()> {
        let nodes = &mut self.lowering.graph.nodes;
        let (value, one) = (nodes.resize(condition, 32, false), nodes.constant(1, 32));
        self.below(value, one)
    }

    pub(super) fn operands(&mut self, test: &OperandTest) -> Option<()> {
        for (path, _) in &test.parts {
            let mut operands = Vec::new();
            for &operand in &test.operands {
                let lane = *self.lowering.lanes_of(self.instance, operand).get(*path.first().unwrap_or(&0) as usize)?;
                let nodes = &mut self.lowering.graph.nodes;
                operands.push(nodes.resize(lane, nodes[lane].width.max(32), test.signed));
            }
            let fails = self.condition(&test.fails, &operands)?;
            self.never(fails)?;
        }
        Some(())
    }

    fn condition(&mut self, condition: &Condition, operands: &[Node]) -> Option<Node> {
        let nodes = &mut self.lowering.graph.nodes;
        let (op, [a, b]) = match *condition {
            Condition::Operand(at) => return Some(operands[at]),
            Condition::Integer(value) => return Some(nodes.constant(value.cast_unsigned(), nodes[operands[0]].width)),
            Condition::Binary(op, ref sides) => (op, &**sides),
            _ => return None,
        };
        let op = match op {
            Op::LogicalOr => Binary::Or,
            Op::LogicalAnd | Op::BitwiseAnd => Binary::And,
            Op::IAdd => Binary::Add,
            Op::IEqual => Binary::Equal,
            Op::ULessThan | Op::SLessThan => Binary::Less { signed: op == Op::SLessThan },
            _ => return None,
        };
        let (a, b) = (self.condition(a, operands)?, self.condition(b, operands)?);
        Some(self.lowering.graph.nodes.binary(op, a, b))
    }

    /// A counter that moves one way at each step, and is small at the end of each, takes few steps.
    pub(super) fn steps(&mut self, flow: &Flow<'_>) -> Option<()> {
        let (graph, header) = (&mut self.lowering.graph, self.goal.block);
        let (latch, members) = members(&flow.cfg, &flow.dominators, header)?;
        let edges = members.iter().flat_map(|member| &graph.blocks[member.index()].exits);
        let exits = edges.map(|&edge| &graph.edges[edge]).filter(|edge| !members.contains(&edge.to));
        let mut tested: FxHashSet<_> = exits.filter_map(|edge| Some(edge.guard?.0)).collect();
        for _ in 0..4 {
            tested.extend(tested.iter().flat_map(|&node| graph.nodes[node].kind.operands()).collect::<Vec<_>>());
        }
        let counter = |&Carried { node, next, .. }: &Carried| {
            let Kind::Binary(op, from, by) = graph.nodes[next].kind else { return None };
            let by = graph.nodes.value(by).filter(|_| from == node && graph.nodes[node].width == 32)?;
            match (op, by) {
                (Binary::Add, 1..) => Some((node, 0)),
                (Binary::Multiply, 2..256)
                | (Binary::Divide { .. }, 2..0x8000_0000)
                | (Binary::ShiftRight { .. }, 1..32) => Some((node, 1)),
                _ => None,
            }
        };
        let carried = graph.carried[graph.blocks[header.index()].carried.clone()].iter();
        let (node, least) = carried.filter(|carried| tested.contains(&carried.node)).find_map(counter)?;
        let (above, limit) =
            (graph.nodes.with(Binary::Subtract, node, least), graph.nodes.constant(u64::from(LOOP_LIMIT) - 1, 32));
        self.goal.block = latch;
        self.below(above, limit)
    }

    /// Invocations that run one instance of an instruction are in the same step of each loop around it. So a value is
    /// the same for all if it comes from what they share, by way of those loops' counters and no other merge.
    pub(super) fn uniform(&mut self, flow: &Flow<'_>, index: Id) -> Option<()> {
        let mut work: Vec<(Node, BlockId)> = vec![(self.lowering.scalar(self.instance, index), self.goal.block)];
        let (graph, mut seen) = (&self.lowering.graph, FxHashSet::default());
        while let Some((node, user)) = work.pop() {
            match graph.nodes[node].kind {
                _ if !seen.insert((node, user)) => {}
                _ if seen.len() > MAX_UNIFORM_NODES => return None,
                Kind::Global(variable) => self.is_shared_by_all(variable).then_some(())?,
                Kind::Carried(at) => {
                    let Carried { header, first, next, .. } = graph.carried[at as usize];
                    let (latch, _) = members(&flow.cfg, &flow.dominators, header).filter(|it| it.1.contains(&user))?;
                    work.extend([(first, flow.dominators.parent(header)?), (next, latch)]);
                }
                kind @ (Kind::Constant(_)
                | Kind::Specialized(..)
                | Kind::Part(..)
                | Kind::Query(..)
                | Kind::Unary(..)
                | Kind::Binary(..)
                | Kind::Select(..)) => {
                    work.extend(kind.operands().map(|operand| (operand, user)));
                }
                _ => return None,
            }
        }
        let never = self.lowering.graph.nodes.constant(0, 1);
        self.never(never)
    }

    fn is_shared_by_all(&self, global: Id) -> bool {
        let module = self.lowering.module;
        match module.value_type(global) {
            Type::Pointer { class: StorageClass::Input, .. } => matches!(
                module.decoration(global, Decoration::BuiltIn).and_then(BuiltIn::from_u32),
                Some(BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups | BuiltIn::DrawIndex)
            ),
            Type::Pointer { class, .. } => class != StorageClass::ShaderRecordBufferKHR,
            _ => true,
        }
    }
}
