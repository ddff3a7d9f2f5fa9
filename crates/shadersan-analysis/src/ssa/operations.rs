//! The nodes of each instruction. The result of one that is not listed is unknown.

use shadersan_spirv::spirv::{GlslStd450Op, GroupOperation, Op};
use shadersan_spirv::{Id, Inst, mask};
use smallvec::SmallVec;

use super::lower::Lanes;
use super::variables::BUFFERS;
use super::{Kind, Lowering, Node, Nodes};
use crate::range::{Binary, Unary};

impl<'m> Lowering<'_, 'm> {
    pub(super) fn lower(&mut self, instance: usize, inst: Inst<'m>) {
        if self.cells[BUFFERS] != Node::NONE && self.may_write_buffers(inst) {
            self.write_cells(BUFFERS..BUFFERS + 1, &[]);
        }
        let Some(op) = inst.op() else { return };
        let lanes = match op {
            Op::Variable => return self.initialize(instance, inst),
            Op::Store => return self.store(instance, inst.id(1), |this| this.lanes_of(instance, inst.id(2))),
            Op::CopyMemory => {
                // Which side the memory operands belong to does not matter if both are taken as volatile.
                let operands = if inst.words().len() > 3 { u32::MAX } else { 0 };
                let load = |this: &mut Self| this.load(instance, inst.id(2), operands).unwrap_or_default();
                return self.store(instance, inst.id(1), load);
            }
            Op::Phi | Op::Undef | Op::AccessChain => return,
            Op::FunctionCall if self.calls.inlines(inst) => return,
            _ if inst.result_type().is_none_or(|ty| self.shapes.widths(ty).is_empty()) => return,
            Op::Load => self.load(instance, inst.id(3), inst.word(4)),
            Op::ArrayLength
            | Op::CooperativeMatrixLengthKHR
            | Op::ImageQuerySize
            | Op::ImageQuerySizeLod
            | Op::ImageQueryLevels
            | Op::ImageQuerySamples
            | Op::TensorQuerySizeARM => self.lower_query(instance, op, inst),
            Op::ExtInst => self.extended(instance, inst),
            _ if (Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&op) => {
                self.subgroup(instance, op, inst)
            }
            _ => Some(self.compute(instance, op, inst.id(1), inst.ids_from(3))),
        };
        self.define(instance, inst, lanes.unwrap_or_default());
    }

    /// An operation whose result is a function of its operands. Some of those may be literals.
    pub(super) fn compute(&mut self, instance: usize, op: Op, ty: Id, operands: &[Id]) -> Lanes {
        let (module, count) = (self.module, self.shapes.widths(ty).len());
        let type_of = |id| module.type_of(id).unwrap_or(id);
        let literals = |nodes: &mut Nodes, path: &[Id]| -> Lanes {
            path.iter().map(|literal| nodes.constant(literal.0.into(), 32)).collect()
        };
        match (op, operands) {
            (Op::CopyObject | Op::CopyLogical | Op::Image | Op::SampledImage | Op::ExpectKHR, &[value, ..]) => {
                self.lanes_of(instance, value)
            }
            (Op::CompositeConstruct | Op::CompositeConstructReplicateEXT, _) if self.shapes.is_whole(ty) => {
                Lanes::new()
            }
            (Op::CompositeConstruct, _) => operands.iter().flat_map(|&id| self.lanes_of(instance, id)).collect(),
            (Op::CompositeConstructReplicateEXT, &[part]) => {
                self.lanes_of(instance, part).iter().copied().cycle().take(count).collect()
            }
            (Op::CompositeExtract | Op::VectorExtractDynamic, &[whole, ref path @ ..]) => {
                let lanes = self.lanes_of(instance, whole);
                let indices = match op {
                    Op::CompositeExtract => literals(&mut self.graph.nodes, path),
                    _ => path.iter().map(|&index| self.index(instance, index)).collect(),
                };
                self.extract(type_of(whole), &lanes, &indices)
            }
            (Op::CompositeInsert | Op::VectorInsertDynamic, &[first, second, ref path @ ..]) => {
                let (whole, part, indices) = match op {
                    Op::CompositeInsert => (second, first, literals(&mut self.graph.nodes, path)),
                    _ => (first, second, path.iter().map(|&index| self.index(instance, index)).collect()),
                };
                let (mut lanes, part) = (self.lanes_of(instance, whole), self.lanes_of(instance, part));
                let always = self.graph.nodes.constant(1, 1);
                self.insert(ty, &mut lanes, &indices, &part, always);
                lanes
            }
            (Op::VectorShuffle, &[a, b, ref picks @ ..]) => {
                let (first, second) = (self.lanes_of(instance, a), self.lanes_of(instance, b));
                let split = module.components(type_of(a)).1;
                let pick = |&Id(at)| at.checked_sub(split).map_or(first.get(at as usize), |at| second.get(at as usize));
                picks.iter().map(|at| pick(at).copied().unwrap_or(Node::NONE)).collect()
            }
            (Op::Any | Op::All, &[vector]) => {
                let op = if op == Op::Any { Binary::Or } else { Binary::And };
                let lanes = self.lanes_of(instance, vector).into_iter();
                lanes.reduce(|a, b| self.graph.nodes.binary(op, a, b)).into_iter().collect()
            }
            (Op::Bitcast, &[value]) => {
                let lanes = self.lanes_of(instance, value);
                bitcast(&mut self.graph.nodes, &lanes, self.shapes.widths(ty)).unwrap_or_default()
            }
            _ if (Op::ConvertFToU..=Op::BitCount).contains(&op) => {
                self.each_lane(instance, ty, operands, |nodes, operands, width| scalar(nodes, op, operands, width))
            }
            _ => Lanes::new(),
        }
    }

    /// Applies a function lane by lane. A scalar operand serves every lane.
    fn each_lane(
        &mut self,
        instance: usize,
        ty: Id,
        operands: &[Id],
        apply: impl Fn(&mut Nodes, &[Node], u32) -> Node,
    ) -> Lanes {
        let is_opaque = |id| self.module.type_of(id).is_some_and(|ty| self.shapes.widths(ty) == [0]);
        if operands.iter().any(|&id| is_opaque(id)) {
            return Lanes::new();
        }
        let operands: SmallVec<[Lanes; 4]> = operands.iter().map(|&id| self.lanes_of(instance, id)).collect();
        let lane = |(at, &width): (usize, &u8)| {
            let pick = |lanes: &Lanes| lanes.get(if lanes.len() == 1 { 0 } else { at }).copied().unwrap_or(Node::NONE);
            apply(&mut self.graph.nodes, &operands.iter().map(pick).collect::<Lanes>(), width.into())
        };
        self.shapes.widths(ty).iter().enumerate().map(lane).collect()
    }

    fn extended(&mut self, instance: usize, inst: Inst<'_>) -> Option<Lanes> {
        let op = self.module.glsl(inst)?;
        Some(self.each_lane(instance, inst.id(1), inst.ids_from(5), |nodes, it, width| glsl(nodes, op, it, width)))
    }

    /// A shuffle or a broadcast is not here, since the invocation that it names may be inactive.
    fn subgroup(&mut self, instance: usize, op: Op, inst: Inst<'_>) -> Option<Lanes> {
        let is_exclusive = inst.word(4) == GroupOperation::ExclusiveScan as u32;
        let value = match op {
            Op::GroupNonUniformBroadcastFirst => inst.id(4),
            Op::GroupNonUniformUMin | Op::GroupNonUniformUMax | Op::GroupNonUniformSMin | Op::GroupNonUniformSMax
                if !is_exclusive && inst.word(4) <= GroupOperation::ClusteredReduce as u32 =>
            {
                inst.id(5)
            }
            Op::GroupNonUniformBallotBitCount => {
                let (count, most) = (self.graph.nodes.unknown(32), self.limits.subgroup_size.1);
                let most = most.saturating_sub(is_exclusive.into());
                return Some(Lanes::from_elem(self.graph.nodes.limit(count, 0, most.into()), 1));
            }
            _ => return None,
        };
        let shared = |nodes: &mut Nodes, operands: &[Node], width| match operands[0] {
            own if width > 0 && nodes[own].width == width => nodes.leaf(Kind::Shared(own), width),
            _ => Node::NONE,
        };
        Some(self.each_lane(instance, inst.id(1), &[value], shared))
    }
}

/// Integers as integers of other widths, lowest bits first.
fn bitcast(nodes: &mut Nodes, lanes: &[Node], widths: &[u8]) -> Option<Lanes> {
    let (from, to) = (nodes[*lanes.first()?].width, u32::from(*widths.first()?));
    if from.min(to) == 0 || from as usize * lanes.len() != to as usize * widths.len() {
        return None;
    }
    let mut result = Lanes::new();
    for group in lanes.chunks((to / from).max(1) as usize) {
        let mut bits = nodes.resize(group[0], to.max(from), false);
        for (&lane, at) in group.iter().zip(0..).skip(1) {
            let lane = nodes.resize(lane, to, false);
            let lane = nodes.with(Binary::ShiftLeft, lane, (at * from).into());
            bits = nodes.binary(Binary::Or, bits, lane);
        }
        for at in 0..(from / to).max(1) {
            let shifted = nodes.with(Binary::ShiftRight { signed: false }, bits, (at * to).into());
            result.push(nodes.resize(shifted, to, false));
        }
    }
    Some(result)
}

fn scalar(nodes: &mut Nodes, op: Op, operands: &[Node], width: u32) -> Node {
    let signed = matches!(
        op,
        Op::SConvert
            | Op::SDiv
            | Op::SRem
            | Op::ShiftRightArithmetic
            | Op::SLessThan
            | Op::SLessThanEqual
            | Op::SGreaterThan
            | Op::SGreaterThanEqual
    );
    match (op, operands) {
        (Op::UConvert | Op::SConvert, &[a]) => nodes.resize(a, width, signed),
        (Op::Not | Op::LogicalNot, &[a]) => nodes.not(a),
        (Op::BitCount, &[a]) => nodes.unary(Unary::BitCount, a, width),
        (Op::SNegate, &[a]) => {
            let zero = nodes.constant(0, width);
            nodes.binary(Binary::Subtract, zero, a)
        }
        (Op::Select, &[condition, a, b]) => nodes.select(condition, a, b),
        (Op::BitFieldUExtract, &[base, offset, count]) if width > 0 => bit_field(nodes, base, offset, count, width),
        (Op::BitFieldInsert, &[base, field, offset, count])
            if let (Some(offset @ ..64), Some(count @ 1..=64)) = (nodes.value(offset), nodes.value(count))
                && offset + count <= width.into() =>
        {
            let bits = mask(count as u32);
            let (kept, field) =
                (nodes.with(Binary::And, base, !(bits << offset)), nodes.with(Binary::And, field, bits));
            let field = nodes.with(Binary::ShiftLeft, field, offset);
            nodes.binary(Binary::Or, kept, field)
        }
        (_, &[a, b]) => {
            let (op, swaps, negates) = match op {
                Op::IAdd => (Binary::Add, false, false),
                Op::ISub => (Binary::Subtract, false, false),
                Op::IMul => (Binary::Multiply, false, false),
                Op::UDiv | Op::SDiv => (Binary::Divide { signed }, false, false),
                Op::UMod | Op::SRem => (Binary::Remainder { signed }, false, false),
                Op::SMod => (Binary::Modulo, false, false),
                Op::ShiftLeftLogical => (Binary::ShiftLeft, false, false),
                Op::ShiftRightLogical | Op::ShiftRightArithmetic => (Binary::ShiftRight { signed }, false, false),
                Op::BitwiseAnd | Op::LogicalAnd => (Binary::And, false, false),
                Op::BitwiseOr | Op::LogicalOr => (Binary::Or, false, false),
                Op::BitwiseXor | Op::LogicalNotEqual => (Binary::Xor, false, false),
                Op::LogicalEqual => (Binary::Xor, false, true),
                Op::IEqual => (Binary::Equal, false, false),
                Op::INotEqual => (Binary::Equal, false, true),
                Op::ULessThan | Op::SLessThan => (Binary::Less { signed }, false, false),
                Op::UGreaterThan | Op::SGreaterThan => (Binary::Less { signed }, true, false),
                Op::UGreaterThanEqual | Op::SGreaterThanEqual => (Binary::Less { signed }, false, true),
                Op::ULessThanEqual | Op::SLessThanEqual => (Binary::Less { signed }, true, true),
                _ => return Node::NONE,
            };
            let result = if swaps { nodes.binary(op, b, a) } else { nodes.binary(op, a, b) };
            if negates { nodes.not(result) } else { result }
        }
        _ => Node::NONE,
    }
}

/// The result is undefined if the field does not fit.
fn bit_field(nodes: &mut Nodes, base: Node, offset: Node, count: Node, width: u32) -> Node {
    const BELOW: Binary = Binary::Less { signed: false };
    let (all, one) = (nodes.constant(width.into(), nodes[count].width), nodes.constant(1, width));
    let (room, power) = (nodes.binary(Binary::Subtract, all, count), nodes.binary(Binary::ShiftLeft, one, count));
    let (is_narrow, overhangs) = (nodes.binary(BELOW, count, all), nodes.binary(BELOW, room, offset));
    let (bits, fits) = (nodes.with(Binary::Subtract, power, 1), nodes.not(overhangs));
    let shifted = nodes.binary(Binary::ShiftRight { signed: false }, base, offset);
    let (field, is_defined) = (nodes.binary(Binary::And, shifted, bits), nodes.binary(Binary::And, is_narrow, fits));
    nodes.provided(is_defined, field)
}

fn glsl(nodes: &mut Nodes, op: GlslStd450Op, operands: &[Node], width: u32) -> Node {
    use GlslStd450Op as Glsl;
    let signed = matches!(op, Glsl::SMin | Glsl::SMax | Glsl::SClamp | Glsl::FindSMsb);
    match (op, operands) {
        (Glsl::SAbs, &[a]) => nodes.unary(Unary::Abs, a, width),
        (Glsl::SSign, &[a]) => nodes.unary(Unary::Sign, a, width),
        (Glsl::FindILsb, &[a]) => nodes.unary(Unary::LowestBit, a, width),
        (Glsl::FindUMsb | Glsl::FindSMsb, &[a]) => nodes.unary(Unary::HighestBit { signed }, a, width),
        (Glsl::UMin | Glsl::SMin, &[a, b]) => nodes.binary(Binary::Min { signed }, a, b),
        (Glsl::UMax | Glsl::SMax, &[a, b]) => nodes.binary(Binary::Max { signed }, a, b),
        // The result is undefined if the limits are the wrong way round.
        (Glsl::UClamp | Glsl::SClamp, &[value, low, high]) => {
            let is_reversed = nodes.binary(Binary::Less { signed }, high, low);
            let (is_ordered, raised) = (nodes.not(is_reversed), nodes.binary(Binary::Max { signed }, value, low));
            let clamped = nodes.binary(Binary::Min { signed }, raised, high);
            nodes.provided(is_ordered, clamped)
        }
        _ => Node::NONE,
    }
}
