//! The walk that builds a [`Graph`]: blocks in the order of the dominator tree, with each cell's current node.

use std::ops::Range as Indices;

use rustc_hash::FxHashMap;
use shadersan_spirv::spirv::{Op, StorageClass};
use shadersan_spirv::{BlockId, Constants, Id, Inst, Module, Type, mask};
use smallvec::SmallVec;

use super::shape::Shapes;
use super::variables::{Pointer, Variables};
use super::{Block, Budget, Calls, Carried, Edge, Flow, Graph, Guard, Kind, Node};
use crate::cfg::cases;
use crate::range::Range;
use crate::{FunctionPlan, Limits, Stage};

/// The scalars of one value.
pub(crate) type Lanes = SmallVec<[Node; 4]>;

pub(crate) struct Lowering<'a, 'm> {
    pub module: &'m Module,
    pub graph: Graph,
    pub(super) constants: &'a Constants<'m>,
    pub(super) calls: &'a Calls<'m>,
    pub(super) flow: &'a Flow<'m>,
    pub(super) budget: &'a Budget,
    pub(super) limits: &'a Limits,
    pub(super) entry: Id,
    pub(super) stage: Stage,
    pub(super) shapes: Shapes<'m>,
    pub(super) variables: Variables,
    pub(super) workgroup_size: [Node; 3],
    /// The least and greatest scalar of each composite constant that has been indexed, by width.
    pub(super) tables: FxHashMap<(Id, u32), Option<Range>>,
    /// What each cell holds now, and what to put back when the walk leaves a block.
    pub(super) cells: Vec<Node>,
    pub(super) overwritten: Vec<(usize, Node)>,
    /// Where in `lanes` each result is, by the word of its instruction.
    results: Vec<(u32, u32)>,
    globals: FxHashMap<Id, (u32, u32)>,
    lanes: Vec<Node>,
    /// For each block the cells that meet there, and for each edge their nodes followed by the lanes of the phis.
    joins: Vec<Vec<usize>>,
    passed: Vec<Lanes>,
}

impl<'a, 'm> Lowering<'a, 'm> {
    /// Lowers a flow of the entry point that starts in `entry`. `None` if the budget runs out.
    pub(crate) fn run(
        module: &'m Module,
        constants: &'a Constants<'m>,
        (calls, flow): (&'a Calls<'m>, &'a Flow<'m>),
        entry: &FunctionPlan,
        limits: &'a Limits,
        budget: &'a Budget,
    ) -> Option<Self> {
        let mut this = Self {
            module,
            graph: Graph::default(),
            constants,
            calls,
            flow,
            budget,
            limits,
            entry: entry.id,
            stage: entry.stage,
            shapes: Shapes::new(module),
            variables: Variables::default(),
            workgroup_size: [Node::NONE; 3],
            tables: FxHashMap::default(),
            cells: Vec::new(),
            overwritten: Vec::new(),
            results: vec![(0, 0); flow.words],
            globals: FxHashMap::default(),
            lanes: Vec::new(),
            joins: Vec::new(),
            passed: Vec::new(),
        };
        let privates = this.lower_globals()?;
        this.joins = this.find_joins()?;
        this.cells = vec![Node::NONE; this.variables.cell_count()];
        privates.into_iter().for_each(|variable| this.initialize(0, variable));
        this.lay_edges();

        let mut open: Vec<(BlockId, usize)> = Vec::new();
        for &block in flow.dominators.preorder() {
            while let Some((_, mark)) = open.pop_if(|(top, _)| Some(*top) != flow.dominators.parent(block)) {
                this.overwritten.drain(mark..).rev().for_each(|(cell, node)| this.cells[cell] = node);
            }
            open.push((block, this.overwritten.len()));
            this.lower_block(block)?;
        }
        Some(this)
    }

    /// Gives the private variables.
    fn lower_globals(&mut self) -> Option<Vec<Inst<'m>>> {
        let (mut privates, mut workgroup_size) = (Vec::new(), None);
        for inst in self.module.globals() {
            self.budget.spend(1)?;
            match inst.op() {
                Some(Op::Variable) if inst.word(3) == StorageClass::Private as u32 && self.flow.is_complete => {
                    self.declare(0, inst, BlockId::ENTRY);
                    self.escape(0, inst.id(4));
                    privates.push(inst);
                }
                // These may form chains of any length, so they are lowered in order and not on demand.
                Some(op) if op.is_constant() && op != Op::Constant => {
                    self.lanes_of(0, inst.id(2));
                    workgroup_size = workgroup_size.or(self.is_workgroup_size(inst.id(2)).then_some(inst.id(2)));
                }
                Some(op) if op.is_type() => {
                    self.shapes.add(self.constants, inst.id(1));
                    if let Type::Array { length, .. } = self.module.ty(inst.id(1)) {
                        self.limit_to_positive(length);
                    }
                }
                _ => {}
            }
        }
        self.find_workgroup_size(workgroup_size);
        Some(privates)
    }

    fn limit_to_positive(&mut self, length: Id) {
        if let Type::Int { width, signed } = self.module.value_type(length) {
            let (node, greatest) = (self.scalar(0, length), (mask(width) >> u32::from(signed)).max(1));
            if self.graph.nodes[node].width == width && self.graph.nodes.value(node).is_none() {
                self.graph.axioms.push((node, Range::between(1, greatest, width)));
            }
        }
    }

    fn lay_edges(&mut self) {
        let (Flow { cfg, dominators, .. }, Graph { blocks, edges, .. }) = (self.flow, &mut self.graph);
        blocks.resize(cfg.block_count(), Block::default());
        for &to in dominators.preorder() {
            for closes_loop in [false, true] {
                let start = edges.len();
                for &from in cfg.predecessors(to).iter().filter(|&&from| dominators.dominates(to, from) == closes_loop)
                {
                    blocks[from.index()].exits.push(edges.len());
                    edges.push(Edge { from, to, guard: None, closes_loop });
                }
                if !closes_loop {
                    blocks[to.index()].entrances = start..edges.len();
                }
            }
        }
        self.passed = vec![Lanes::new(); edges.len()];
    }

    fn lower_block(&mut self, block: BlockId) -> Option<()> {
        let piece = &self.flow.pieces[block.index()];
        // The entry block takes the global nodes as its own.
        let first = if block == BlockId::ENTRY { 0 } else { self.graph.nodes.count() };
        self.graph.nodes.rank = self.flow.dominators.rank(block);
        self.enter(block);
        for inst in self.module.span(&piece.span) {
            self.lower(piece.instance, inst);
        }
        self.guard_exits(block);
        for exit in self.graph.blocks[block.index()].exits.clone() {
            self.pass(exit)?;
        }
        self.graph.blocks[block.index()].nodes = first..self.graph.nodes.count();
        self.budget.spend((self.graph.nodes.count() - first) as usize)
    }

    /// The instructions whose results depend on the way into a block: its phis, or the call that returns to it.
    fn merged_results(&self, block: BlockId) -> impl Iterator<Item = Inst<'m>> + use<'m> {
        let (module, piece) = (self.module, &self.flow.pieces[block.index()]);
        let leading = module.span(&piece.span).take_while(|&inst| inst.is(Op::Phi) || module.is_non_semantic(inst));
        piece.resumes.map(|call| module.inst(call)).into_iter().chain(leading.filter(|inst| inst.is(Op::Phi)))
    }

    /// Notes what an edge brings to the merged values of its target.
    fn pass(&mut self, edge: usize) -> Option<()> {
        let Edge { from, to, closes_loop, .. } = self.graph.edges[edge];
        let source = &self.flow.pieces[from.index()];
        let mut passed: Lanes = self.joins[to.index()].iter().map(|&cell| self.cells[cell]).collect();
        for inst in self.merged_results(to).collect::<SmallVec<[_; 8]>>() {
            let count = self.shapes.widths(inst.id(1)).len();
            self.budget.spend(1 + if count > 0 { inst.words().len() / 16 } else { 0 })?;
            let value = match inst.op() {
                _ if count == 0 => continue,
                Some(Op::Phi) => {
                    inst.ids_from(3).as_chunks().0.iter().find(|[_, it]| *it == source.label).map(|it| it[0])
                }
                _ => Some(self.module.inst(source.last).id(1)),
            };
            let mut lanes = value.map(|value| self.lanes_of(source.instance, value)).unwrap_or_default();
            lanes.resize(count, Node::NONE);
            passed.extend(lanes);
        }
        self.budget.spend(passed.len())?;
        if closes_loop {
            for (at, node) in self.graph.blocks[to.index()].carried.clone().zip(passed) {
                self.graph.carried[at].next = self.valid(node, self.graph.nodes[self.graph.carried[at].node].width);
            }
        } else {
            self.passed[edge] = passed;
        }
        Some(())
    }

    /// Gives the merged cells and results of a block their nodes.
    fn enter(&mut self, block: BlockId) {
        let (start, mut slot) = (self.graph.carried.len(), 0..);
        let mut merge = |this: &mut Self, width: u8, origin| this.merge(block, slot.next().unwrap_or(0), width, origin);
        for at in 0..self.joins[block.index()].len() {
            let cell = self.joins[block.index()][at];
            let (variable, ty, lane) = self.variables.describe(cell);
            let node = merge(self, self.shapes.widths(ty).get(lane).copied().unwrap_or(0), variable);
            self.overwritten.push((cell, std::mem::replace(&mut self.cells[cell], node)));
        }
        for inst in self.merged_results(block) {
            let widths = SmallVec::<[u8; 16]>::from_slice(self.shapes.widths(inst.id(1)));
            let lanes = widths.into_iter().map(|width| merge(self, width, inst.id(2))).collect();
            self.define(self.flow.pieces[block.index()].instance, inst, lanes);
        }
        self.graph.blocks[block.index()].carried = start..self.graph.carried.len();
    }

    /// The node of what each edge into a block passes in one slot.
    fn merge(&mut self, block: BlockId, slot: usize, width: u8, origin: Id) -> Node {
        let (entrances, width) = (self.graph.blocks[block.index()].entrances.clone(), width.into());
        let back_edges = self.flow.cfg.predecessors(block).len() - entrances.len();
        let inputs: Lanes = entrances.map(|edge| self.passed[edge][slot]).collect();
        let mut node = match inputs.as_slice() {
            _ if back_edges > 1 => Node::NONE,
            [first, rest @ ..] if rest.iter().all(|input| input == first) => *first,
            [_, ..] if width > 0 => {
                let start = self.graph.inputs.len() as u32;
                for input in inputs {
                    let input = self.valid(input, width);
                    self.graph.inputs.push(input);
                }
                let phi = self.graph.nodes.leaf(Kind::Phi(block, start), width);
                self.graph.nodes[phi].origin = Some(origin);
                self.graph.blocks[block.index()].phis.push(phi);
                phi
            }
            _ => Node::NONE,
        };
        if back_edges == 1 {
            let first = self.valid(node, width);
            let kind = if width > 0 { Kind::Carried(self.graph.carried.len() as u32) } else { Kind::Unknown };
            node = self.graph.nodes.leaf(kind, width);
            self.graph.nodes[node].origin = Some(origin);
            self.graph.carried.push(Carried { header: block, node, first, next: node });
        }
        node
    }

    fn guard_exits(&mut self, block: BlockId) {
        let piece = &self.flow.pieces[block.index()];
        let (last, exits) = (self.module.inst(piece.last), self.graph.blocks[block.index()].exits.clone());
        if exits.len() < 2 {
            return;
        }
        let selector = self.scalar(piece.instance, last.id(1));
        let guards = match (last.op(), self.graph.nodes[selector].width) {
            (Some(Op::BranchConditional), 1) => {
                [(last.id(2), true), (last.id(3), false)].into_iter().map(|(to, it)| (to, Range::truth(it))).collect()
            }
            (Some(Op::Switch), width @ 2..) => self.switch_guards(last, width),
            _ => return,
        };
        for exit in exits {
            let edge = &mut self.graph.edges[exit];
            edge.guard = guards.get(&self.flow.pieces[edge.to.index()].label).map(|&it| -> Guard { (selector, it) });
        }
    }

    /// The values that lead to each label.
    fn switch_guards(&self, switch: Inst<'_>, width: u32) -> FxHashMap<Id, Range> {
        let mut cases: Vec<_> = cases(self.module, switch).filter(|&(_, label)| label != switch.id(2)).collect();
        cases.sort_unstable();
        let mut guards = FxHashMap::<Id, Range>::default();
        for &(value, label) in &cases {
            let value = Range::exact(value, width);
            guards.entry(label).and_modify(|range| *range = range.join(value)).or_insert(value);
        }
        // The default is whatever lies outside the longest run of cases.
        let run = cases.chunk_by(|a, b| b.0 - a.0 == 1).max_by_key(|run| run.len());
        if let Some(run) = run.filter(|run| run.len() as u64 <= mask(width)) {
            let first = i128::from(run[0].0);
            guards.insert(switch.id(2), Range::between(first + run.len() as i128, first + (1 << width) - 1, width));
        }
        guards
    }

    /// The node, if it is a value of this width, or else an unknown one.
    pub(super) fn valid(&mut self, node: Node, width: u32) -> Node {
        if node != Node::NONE && self.graph.nodes[node].width == width { node } else { self.graph.nodes.unknown(width) }
    }

    /// Makes lanes into a value of a type.
    fn complete(&mut self, ty: Id, mut lanes: Lanes, origin: Id) -> Lanes {
        let count = self.shapes.widths(ty).len();
        if lanes.len() != count {
            lanes = Lanes::from_elem(Node::NONE, count);
        }
        for (at, lane) in lanes.iter_mut().enumerate() {
            *lane = self.valid(*lane, self.shapes.widths(ty)[at].into());
            self.graph.nodes[*lane].origin.get_or_insert(origin);
        }
        lanes
    }

    /// Gives an instruction its result. Lanes that are missing or ill-typed are unknown.
    pub(super) fn define(&mut self, instance: usize, inst: Inst<'_>, lanes: Lanes) -> Lanes {
        let lanes = self.complete(inst.id(1), lanes, inst.id(2));
        let place = (self.lanes.len() as u32, lanes.len() as u32);
        self.lanes.extend_from_slice(&lanes);
        match self.flow.word(instance, inst.at()) {
            Some(word) => self.results[word] = place,
            None => _ = self.globals.insert(inst.id(2), place),
        }
        lanes
    }

    /// The lanes of a value of an instance.
    pub(crate) fn lanes_of(&mut self, mut instance: usize, mut id: Id) -> Lanes {
        let (inst, place) = loop {
            let Some(inst) = self.module.definition(id) else { return Lanes::new() };
            match self.flow.word(instance, inst.at()) {
                Some(_)
                    if inst.is(Op::FunctionParameter)
                        && let Some(argument) = self.flow.argument(instance, id) =>
                {
                    (instance, id) = argument;
                }
                Some(word) => break (inst, Some(self.results[word]).filter(|&(_, count)| count > 0)),
                None => break (inst, self.globals.get(&id).copied()),
            }
        };
        match (place, inst.op(), inst.result_type()) {
            (Some((start, count)), ..) => Lanes::from_slice(&self.lanes[start as usize..][..count as usize]),
            (_, _, None) => Lanes::new(),
            (_, Some(op), Some(ty)) if op.is_constant() && self.module.is_global(inst) => {
                // A constant that names itself finds nothing.
                self.globals.insert(id, (0, 0));
                let lanes = if self.shapes.widths(ty).is_empty() { Lanes::new() } else { self.constant(inst) };
                self.define(instance, inst, lanes)
            }
            (_, Some(Op::FunctionParameter), _) => self.define_parameter(instance, inst),
            (_, _, Some(ty)) => self.complete(ty, Lanes::new(), id),
        }
    }

    /// A parameter of the root has one value from the entry block on.
    fn define_parameter(&mut self, instance: usize, inst: Inst<'_>) -> Lanes {
        let rank = std::mem::take(&mut self.graph.nodes.rank);
        let lanes = self.define(instance, inst, Lanes::new());
        self.graph.nodes.rank = rank;
        lanes
    }

    /// The node of a scalar value, or [`Node::NONE`].
    pub(crate) fn scalar(&mut self, instance: usize, id: Id) -> Node {
        match *self.lanes_of(instance, id) {
            [node] => node,
            _ => Node::NONE,
        }
    }

    /// Starts a variable's life.
    pub(super) fn initialize(&mut self, owner: usize, variable: Inst<'m>) {
        let pointer = Pointer { variable, owner, indices: SmallVec::new() };
        if let Some((_, cells)) = self.variables.promoted(&pointer) {
            let lanes = self.lanes_of(owner, variable.id(4));
            self.write_cells(cells, &lanes);
        }
    }

    /// Cells for which there are no lanes become undefined.
    pub(super) fn write_cells(&mut self, cells: Indices<usize>, lanes: &[Node]) {
        for (cell, &node) in cells.zip(lanes.iter().chain(std::iter::repeat(&Node::NONE))) {
            if self.cells[cell] != node {
                self.overwritten.push((cell, std::mem::replace(&mut self.cells[cell], node)));
            }
        }
    }
}
