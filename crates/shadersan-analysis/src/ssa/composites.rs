//! Constants, and the parts of composites by constant and by dynamic indices.

use shadersan_spirv::spirv::{Decoration, Op};
use shadersan_spirv::{Id, Inst, Type, mask};

use super::lower::Lanes;
use super::{Kind, Lowering, Node};
use crate::range::{Binary, Range};

const BELOW: Binary = Binary::Less { signed: false };

impl Lowering<'_, '_> {
    /// The lanes of a constant whose type has some.
    pub(super) fn constant(&mut self, inst: Inst<'_>) -> Lanes {
        let (ty, id) = (inst.id(1), inst.id(2));
        let widths = self.shapes.widths(ty).to_vec();
        let width = widths[0].into();
        // One that names a later one is invalid, and must not make this recurse.
        let is_ordered =
            |ids: &[Id]| ids.iter().all(|&id| self.module.definition(id).is_none_or(|it| it.at() < inst.at()));
        let node = match (inst.op(), self.constants.get(id), self.module.decoration(id, Decoration::SpecId)) {
            (_, Some(value), _) => self.graph.nodes.constant(value, width),
            (Some(op), _, Some(number)) if width > 0 => {
                let default = u64::from(inst.word(3)) | u64::from(inst.word(4)) << 32;
                self.graph.nodes.pure(Kind::Specialized(number, default | u64::from(op == Op::SpecConstantTrue)), width)
            }
            _ if width == 0 && self.shapes.is_whole(ty) => self.graph.nodes.pure(Kind::Global(id), 0),
            (Some(Op::ConstantNull), ..) => {
                return widths.into_iter().map(|width| self.graph.nodes.constant(0, width.into())).collect();
            }
            (Some(Op::ConstantComposite | Op::SpecConstantComposite), ..) if is_ordered(inst.ids_from(3)) => {
                return self.compute(0, Op::CompositeConstruct, ty, inst.ids_from(3));
            }
            (Some(Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT), ..)
                if is_ordered(inst.ids_from(3)) =>
            {
                return self.compute(0, Op::CompositeConstructReplicateEXT, ty, inst.ids_from(3));
            }
            (Some(Op::SpecConstantOp), ..) if let Some(op) = Op::from_u32(inst.word(3)) => {
                let operands = inst.ids_from(4);
                let literals_from = match op {
                    Op::CompositeExtract => 1,
                    Op::CompositeInsert | Op::VectorShuffle => 2,
                    _ => operands.len(),
                };
                let is_ordered = operands.get(..literals_from).is_some_and(is_ordered);
                return if is_ordered { self.compute(0, op, ty, operands) } else { Lanes::new() };
            }
            _ => Node::NONE,
        };
        Lanes::from_elem(node, 1)
    }

    /// The part of a value that some indices lead to. It has no lanes where nothing is known.
    pub(super) fn extract(&mut self, ty: Id, lanes: &[Node], indices: &[Node]) -> Lanes {
        let [index, rest @ ..] = indices else { return Lanes::from_slice(lanes) };
        match (lanes, self.graph.nodes.value(*index)) {
            _ if lanes.is_empty() || lanes.len() != self.shapes.widths(ty).len() => Lanes::new(),
            (&[whole], _) if self.shapes.is_whole(ty) => self.read(whole, ty, indices),
            (_, Some(index)) => match self.shapes.part(ty, index) {
                Some((part, range)) => self.extract(part, &lanes[range], rest),
                None => Lanes::new(),
            },
            (_, None) => {
                let parts: Vec<_> = (0..self.shapes.part_count(ty)).map_while(|at| self.shapes.part(ty, at)).collect();
                let parts: Vec<_> =
                    parts.into_iter().map(|(ty, range)| self.extract(ty, &lanes[range], rest)).collect();
                let is_inside = self.graph.nodes.with(BELOW, *index, parts.len() as u64);
                let count = parts.iter().map(Lanes::len).min().unwrap_or(0);
                let lane = |lane| {
                    let chosen = self.choose(*index, 0, &parts.iter().map(|part| part[lane]).collect::<Lanes>());
                    self.graph.nodes.provided(is_inside, chosen)
                };
                (0..count).map(lane).collect()
            }
        }
    }

    /// One of `nodes`, whose first has the index `first`.
    fn choose(&mut self, index: Node, first: usize, nodes: &[Node]) -> Node {
        if let [only] = nodes {
            return *only;
        }
        let half = nodes.len() / 2;
        let is_low = self.graph.nodes.with(BELOW, index, (first + half) as u64);
        let (low, high) = (self.choose(index, first, &nodes[..half]), self.choose(index, first + half, &nodes[half..]));
        self.graph.nodes.select(is_low, low, high)
    }

    /// Replaces the part that some indices lead to, where `condition` holds.
    pub(super) fn insert(&mut self, ty: Id, lanes: &mut [Node], indices: &[Node], part: &[Node], condition: Node) {
        match indices {
            [] if lanes.len() == part.len() => {
                for (lane, &new) in lanes.iter_mut().zip(part) {
                    *lane = self.graph.nodes.select(condition, new, *lane);
                }
            }
            [index, rest @ ..] if lanes.len() == self.shapes.widths(ty).len() && !self.shapes.is_whole(ty) => {
                let known = self.graph.nodes.value(*index);
                for at in known.map_or(0..self.shapes.part_count(ty), |at| at..at.saturating_add(1)) {
                    let Some((ty, range)) = self.shapes.part(ty, at).filter(|it| !it.1.is_empty()) else { continue };
                    let is_hit = self.graph.nodes.with(Binary::Equal, *index, at);
                    let condition = self.graph.nodes.binary(Binary::And, condition, is_hit);
                    self.insert(ty, &mut lanes[range], rest, part, condition);
                }
            }
            _ => lanes.fill(Node::NONE),
        }
    }

    /// The lanes of a part of something that does not change, which `node` stands for as a whole.
    pub(super) fn read(&mut self, mut node: Node, mut ty: Id, indices: &[Node]) -> Lanes {
        let table = match self.graph.nodes[node].kind {
            Kind::Global(id) if self.module.definition(id).is_some_and(|it| !it.is(Op::Variable)) => Some(id),
            _ => None,
        };
        let mut is_inside = self.graph.nodes.constant(1, 1);
        for &index in indices {
            let Some(part) = self.shapes.part_type(ty, self.graph.nodes.value(index)) else { return Lanes::new() };
            if table.is_some() && !matches!(self.module.ty(ty), Type::Struct { .. }) {
                let length = match self.module.ty(ty) {
                    Type::Array { length, .. } => self.constants.get(length).unwrap_or(0),
                    _ => self.module.components(ty).1.into(),
                };
                let is_below = self.graph.nodes.with(BELOW, index, length);
                is_inside = self.graph.nodes.binary(Binary::And, is_inside, is_below);
            }
            (node, ty) = (self.part(node, index, part), part);
        }
        let mut lanes = Lanes::new();
        self.spread(node, ty, &mut lanes);
        for lane in &mut lanes {
            let width = self.graph.nodes[*lane].width;
            if let Some(range) = table.filter(|_| width > 0).and_then(|table| self.table_range(table, width)) {
                // This node is used only where the indices are inside, so the range is its own.
                let entry = self.graph.nodes.pure(Kind::Part(*lane, is_inside), width);
                self.graph.nodes.ranges[entry.index()] = range;
                *lane = self.graph.nodes.provided(is_inside, entry);
            }
        }
        lanes
    }

    /// The node for a part of type `ty`.
    pub(super) fn part(&mut self, whole: Node, index: Node, ty: Id) -> Node {
        if whole == Node::NONE || index == Node::NONE {
            return Node::NONE;
        }
        self.graph.nodes.pure(Kind::Part(whole, index), self.scalar_width(ty))
    }

    /// 0 unless the type is an integer or a boolean.
    pub(super) fn scalar_width(&self, ty: Id) -> u32 {
        if self.shapes.is_whole(ty) { self.shapes.widths(ty)[0].into() } else { 0 }
    }

    fn spread(&mut self, node: Node, ty: Id, lanes: &mut Lanes) {
        if self.shapes.is_whole(ty) {
            return lanes.push(node);
        }
        for at in (0..self.shapes.part_count(ty)).take_while(|_| self.budget.spend(1).is_some()) {
            if let Some(ty) = self.shapes.part_type(ty, Some(at)).filter(|&ty| !self.shapes.widths(ty).is_empty()) {
                let index = self.graph.nodes.constant(at, 32);
                let part = self.part(node, index, ty);
                self.spread(part, ty, lanes);
            }
        }
    }

    /// All the scalars of one width in a composite constant.
    fn table_range(&mut self, table: Id, width: u32) -> Option<Range> {
        if let Some(&range) = self.tables.get(&(table, width)) {
            return range;
        }
        let scan = || {
            let (mut work, mut range) = (vec![self.module.definition(table)?], None::<Range>);
            while let Some(inst) = work.pop() {
                self.budget.spend(1)?;
                let own = self.scalar_width(inst.id(1));
                let value = match inst.op()? {
                    _ if self.shapes.widths(inst.id(1)).is_empty() || (own != 0 && own != width) => continue,
                    Op::ConstantNull => 0,
                    Op::ConstantComposite | Op::SpecConstantComposite => {
                        for position in 3..inst.words().len() {
                            work.push(self.module.operand(inst, position)?);
                        }
                        continue;
                    }
                    _ => self.constants.get(inst.id(2))?,
                };
                let value = Range::exact(value & mask(width), width);
                range = Some(range.map_or(value, |range| range.join(value)));
            }
            range
        };
        let range = scan();
        self.tables.insert((table, width), range);
        range
    }
}
