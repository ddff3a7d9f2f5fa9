//! The faults of one type in one storage class.

use std::fmt::Write;

use rustc_hash::FxHashSet;
use shadersan_spirv::spirv::{Decoration, StorageClass};
use shadersan_spirv::{Aligner, Alignment, Id, Layout, Step, Type};

use super::RuleSet;
use super::fault::{Fault, Violation};
use super::roots::Root;
use crate::context::Context;

/// Of a value's position, only its place between two multiples of this matters.
const LINE: u64 = 16;

#[derive(Clone, Copy)]
enum Link {
    Member(Id, u32),
    Element(u32),
}

/// The way from a root to the part that is being visited, and the faults so far.
struct Trail<'c> {
    context: &'c Context<'c>,
    root: &'c Root<'c>,
    links: Vec<Link>,
    violations: Vec<Violation>,
}

impl Trail<'_> {
    fn report(&mut self, ty: Id, fault: Fault) {
        let (mut path, mut member) = (self.root.name(self.context), None);
        for &link in &self.links {
            if let Link::Member(structure, index) = link {
                member = Some((structure, index));
            }
            _ = match link {
                Link::Element(index) => write!(path, "[{index}]"),
                Link::Member(structure, _) if self.context.wrapped(structure).is_some() => Ok(()),
                Link::Member(structure, index) => {
                    write!(path, ".{}", self.context.name(structure, Some(index)).unwrap_or_else(|| index.to_string()))
                }
            };
        }
        self.violations.push(Violation { ty, member, path, fault });
    }
}

/// The faults of a root that must have no layout: one for each type that has some.
pub(super) fn bare(context: &Context<'_>, root: &Root<'_>) -> Vec<Violation> {
    fn visit(trail: &mut Trail<'_>, seen: &mut FxHashSet<Id>, ty: Id) {
        use Decoration::*;
        let (context, module) = (trail.context, trail.context.module);
        if !(module.is_array(ty) || matches!(module.ty(ty), Type::Struct { .. })) || !seen.insert(ty) {
            return;
        }
        let members = (0..).zip(module.members(ty));
        let own = [Block, BufferBlock, ArrayStride, ArrayStrideIdEXT].into_iter().find(|&it| context.has(ty, None, it));
        let of_member = |(index, _)| {
            let kinds = [Offset, OffsetIdEXT, MatrixStride, RowMajor, ColMajor];
            kinds.into_iter().find(|&it| context.has(ty, Some(index), it))
        };
        if let Some(decoration) = own.or_else(|| members.clone().find_map(of_member)) {
            trail.report(ty, Fault::Forbidden(decoration, trail.root.class));
        }
        let element = module.element(ty).map(|element| (Link::Element(0), element));
        for (link, part) in members.map(|(index, &member)| (Link::Member(ty, index), member)).chain(element) {
            trail.links.push(link);
            visit(trail, seen, part);
            trail.links.pop();
        }
    }
    let mut trail = Trail { context, root, links: Vec::new(), violations: Vec::new() };
    visit(&mut trail, &mut FxHashSet::default(), root.ty);
    trail.violations
}

/// The faults of a root that must have a layout.
pub(super) fn laid_out(
    context: &Context<'_>,
    aligner: &mut Aligner<'_>,
    root: &Root<'_>,
    rules: RuleSet,
) -> Vec<Violation> {
    let trail = Trail { context, root, links: Vec::new(), violations: Vec::new() };
    let mut walk = Walk { context, aligner, rules, trail, seen: FxHashSet::default() };
    walk.value(Layout::of(root.ty), Some(0));
    walk.trail.violations
}

struct Walk<'c, 'a> {
    context: &'c Context<'c>,
    aligner: &'c mut Aligner<'a>,
    rules: RuleSet,
    trail: Trail<'c>,
    /// The structures that were visited, each with its place in a line.
    seen: FxHashSet<(Id, Option<u64>)>,
}

impl Walk<'_, '_> {
    /// `start` is the value's position in the root. It is unknown if the value itself is out of place, so that one
    /// fault is not reported again for all that lies inside.
    fn value(&mut self, layout: Layout, start: Option<u64>) {
        match self.context.module.ty(layout.ty) {
            Type::Struct { .. } if self.seen.insert((layout.ty, start.map(|start| start % LINE))) => {
                self.structure(layout.ty, start);
            }
            Type::Array { length, .. } => self.array(layout, self.context.constants.word(length).unwrap_or(1), start),
            Type::RuntimeArray { .. } => {
                self.runtime_array(layout.ty);
                self.array(layout, u32::MAX, start);
            }
            Type::Matrix { column, count } => {
                let (component, rows) = self.context.module.components(column);
                let size =
                    self.size(Layout::of(component)).saturating_mul(if layout.is_row_major() { count } else { rows });
                self.stride(layout, Decoration::MatrixStride, layout.matrix_stride(), size);
            }
            Type::Bool => self.trail.report(layout.ty, Fault::Boolean),
            Type::Vector { component, .. } if self.context.module.ty(component) == Type::Bool => {
                self.trail.report(layout.ty, Fault::Boolean);
            }
            _ => {}
        }
    }

    fn size(&self, layout: Layout) -> u32 {
        layout.least_extent(self.context.module, &self.context.constants).unwrap_or(0)
    }

    /// Whether a stride is known and right.
    fn stride(&mut self, layout: Layout, kind: Decoration, stride: Option<u32>, size: u32) -> bool {
        let Some(stride) = stride else { return false };
        let (alignment, before) = (self.aligner.alignment(layout, self.rules.alignment), self.trail.violations.len());
        if stride % alignment != 0 {
            self.trail.report(layout.ty, Fault::MisalignedStride { kind, stride, alignment });
        }
        if stride == 0 {
            self.trail.report(layout.ty, Fault::ZeroStride(kind));
        } else if stride < size {
            self.trail.report(layout.ty, Fault::SmallStride { kind, stride, size });
        }
        self.trail.violations.len() == before
    }

    fn runtime_array(&mut self, ty: Id) {
        let (context, class) = (self.context, self.trail.root.class);
        let is_buffer = !matches!(class, StorageClass::PushConstant | StorageClass::Workgroup);
        match self.trail.links[..] {
            [] => {}
            [Link::Member(block, _)] if is_buffer && context.is_block(block) => {}
            _ => self.trail.report(ty, Fault::RuntimeArrayOutsideBuffer),
        }
    }

    fn array(&mut self, layout: Layout, length: u32, start: Option<u64>) {
        let context = self.context;
        let Some(Step { inner, bytes }) = layout.element(context.module, &context.constants) else { return };
        if bytes.is_none() && !context.has(layout.ty, None, Decoration::ArrayStrideIdEXT) {
            self.trail.report(layout.ty, Fault::Missing("ArrayStride"));
        }
        let is_right = self.stride(layout, Decoration::ArrayStride, bytes, self.size(inner));
        // Later elements differ from the first only in where their vectors fall in a line, and that soon repeats.
        let stride = bytes.filter(|_| is_right && self.rules.alignment != Alignment::Scalar).map_or(0, u64::from);
        let holds_structures = !context.module.members(context.module.innermost(inner.ty)).is_empty();
        let is_new = |&index: &u32| index == 0 || (holds_structures && u64::from(index) * stride % LINE != 0);
        for index in (0..length.max(1)).take_while(is_new) {
            let start = start.map(|start| start + u64::from(index) * stride);
            if index == 0 || self.seen.insert((layout.ty, start.map(|start| start % LINE))) {
                self.trail.links.push(Link::Element(index));
                self.value(inner, start);
                self.trail.links.pop();
            }
        }
    }

    fn structure(&mut self, ty: Id, start: Option<u64>) {
        let (module, members) = (self.context.module, self.context.members_by_offset(ty));
        let last_offset = members.iter().filter_map(|(_, member)| member.bytes).max();
        // The furthest that an earlier member reaches, without and with its padding.
        let (mut end, mut padding_end) = (0, 0);
        for &(index, Step { inner, bytes }) in &members {
            self.trail.links.push(Link::Member(ty, index));
            self.decorations(ty, index, inner);
            let is_last = index as usize + 1 == members.len() && bytes.is_none_or(|offset| Some(offset) == last_offset);
            if matches!(module.ty(inner.ty), Type::RuntimeArray { .. }) && !is_last {
                self.trail.report(inner.ty, Fault::RuntimeArrayNotLast);
            }
            let mut position = None;
            if let Some(offset) = bytes {
                position = self.position(inner, offset, start);
                if u64::from(offset) < end {
                    self.trail.report(inner.ty, Fault::Overlaps { offset, earlier_end: end });
                } else if u64::from(offset) < padding_end {
                    self.trail.report(inner.ty, Fault::InPadding { offset, padding_end });
                }
                let own_end = u64::from(offset) + u64::from(self.size(inner));
                end = end.max(own_end);
                let is_padded =
                    matches!(module.ty(inner.ty), Type::Struct { .. } | Type::Array { .. } | Type::Matrix { .. });
                let alignment = self.aligner.alignment(inner, self.rules.alignment);
                if is_padded && self.rules.alignment != Alignment::Scalar && offset % alignment == 0 {
                    padding_end = padding_end.max(own_end.next_multiple_of(alignment.into()));
                }
            }
            self.value(inner, position);
            self.trail.links.pop();
        }
    }

    fn decorations(&mut self, structure: Id, index: u32, member: Layout) {
        let (context, module) = (self.context, self.context.module);
        let has = |decoration| context.has(structure, Some(index), decoration);
        if !has(Decoration::Offset) && !has(Decoration::OffsetIdEXT) {
            self.trail.report(member.ty, Fault::Missing("Offset"));
        }
        if matches!(module.ty(module.innermost(member.ty)), Type::Matrix { .. }) {
            if member.matrix_stride().is_none() {
                self.trail.report(member.ty, Fault::Missing("MatrixStride"));
            }
            match (member.is_row_major(), has(Decoration::ColMajor)) {
                (false, false) => self.trail.report(member.ty, Fault::Missing("RowMajor or ColMajor")),
                (true, true) => self.trail.report(member.ty, Fault::BothMajors),
                _ => {}
            }
        }
    }

    /// Checks a member's own offset, and gives its position in the root if that is known and aligned.
    fn position(&mut self, member: Layout, offset: u32, start: Option<u64>) -> Option<u64> {
        let is_vector = matches!(self.context.module.ty(member.ty), Type::Vector { .. } | Type::LongVector { .. });
        let kind = if is_vector && self.rules.relaxed { Alignment::Scalar } else { self.rules.alignment };
        let alignment = self.aligner.alignment(member, kind);
        if !offset.is_multiple_of(alignment) {
            self.trail.report(member.ty, Fault::Misaligned { offset, alignment });
            return None;
        }
        let (start, size) = (start? + u64::from(offset), self.size(member));
        // A vector must lie in one line, or start at one if it is longer.
        let straddles = start % LINE + u64::from(size).min(LINE) > LINE;
        if is_vector && straddles && self.rules.alignment != Alignment::Scalar {
            self.trail.report(member.ty, Fault::Straddles { start, size });
        }
        Some(start)
    }
}
