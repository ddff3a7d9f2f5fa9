//! A check as comparisons between nodes, and what became of it.

mod conduct;

use shadersan_spirv::spirv::Dim;
use shadersan_spirv::{BlockId, Id, Type};
use smallvec::SmallVec;

use crate::range::{Binary, Range};
use crate::ssa::{Flow, Guard, Lowering, Node, Query};
use crate::{
    Access, Check, ImagePart, Index, Length, Limit, MipLevel, RangeTest, Reason, Size, SpanTest, Test, TexelOffset,
    TextureOp, Verdict,
};

/// The most indices that a span may add up.
const MAX_TERMS: usize = 16;

/// What one instance of a check needs.
pub(super) struct Goal {
    pub block: BlockId,
    /// Each index must be below its bound, both read as unsigned. If there are none, it holds only where it cannot run.
    pub limits: SmallVec<[(Node, Node); 1]>,
    /// What may be assumed, because otherwise the check reports nothing.
    pub given: Vec<Guard>,
}

/// What is known of a check.
#[derive(Clone, Copy)]
pub(super) enum Outcome {
    Unreached,
    OverBudget,
    Reached {
        /// The values of its first index.
        range: Option<Range>,
        holds: bool,
        always_fails: bool,
        /// The value that is most to blame if it does not hold.
        cause: Option<Id>,
    },
}

impl Goal {
    /// Whether a proof is worth trying. `asks_lengths` says if the code asks any buffer or tensor for its size.
    pub(super) fn exists(check: &Check, asks_lengths: bool) -> bool {
        match check.test {
            Some(Test::Index(_, Length::Descriptors(..))) => false,
            Some(Test::Index(..) | Test::Image(..) | Test::Loop(_) | Test::Uniform(_) | Test::Never) => true,
            Some(Test::Operands(ref test)) => test.is_integer,
            Some(Test::Span(ref span)) => matches!(span.limit, Limit::Elements(_)),
            Some(Test::Range(_) | Test::Tensor(_)) => asks_lengths,
            _ => false,
        }
    }

    pub(super) fn new(
        lowering: &mut Lowering<'_, '_>,
        flow: &Flow<'_>,
        instance: usize,
        block: BlockId,
        access: &Access,
        place: usize,
    ) -> Self {
        let mut builder =
            Builder { lowering, instance, goal: Self { block, limits: SmallVec::new(), given: Vec::new() } };
        let is_stated = match &access.checks[place].test {
            Some(Test::Index(index, length)) => builder.element(*index, *length),
            Some(Test::Range(test)) => builder.bytes(access, test),
            Some(Test::Span(span)) => builder.span(span),
            Some(Test::Operands(test)) => builder.operands(test),
            Some(Test::Loop(_)) => builder.steps(flow),
            Some(Test::Uniform(index)) => builder.uniform(flow, index.id),
            Some(Test::Image(texture, part)) => builder.image(texture, *part),
            Some(Test::Tensor(test)) if test.elements == 1 => builder.tensor(access, test.coordinates, test.axis),
            _ => None,
        };
        if is_stated.is_none() {
            builder.goal.limits.clear();
        }
        builder.goal
    }
}

struct Builder<'l, 'a, 'm> {
    lowering: &'l mut Lowering<'a, 'm>,
    instance: usize,
    goal: Goal,
}

impl Builder<'_, '_, '_> {
    fn below(&mut self, index: Node, bound: Node) -> Option<()> {
        let nodes = &self.lowering.graph.nodes;
        (nodes[index].width > 0 && nodes[bound].width > 0).then(|| self.goal.limits.push((index, bound)))
    }

    fn length(&mut self, length: Length) -> Option<Node> {
        Some(match length {
            Length::Known(length) => self.lowering.graph.nodes.constant(length.into(), 32),
            Length::Constant(constant) => self.lowering.scalar(self.instance, constant),
            Length::MatrixShare(ty) => self.lowering.matrix_share(ty),
            _ => return None,
        })
    }

    fn element(&mut self, index: Index, length: Length) -> Option<()> {
        let (index, bound) = (self.lowering.index(self.instance, index.id), self.length(length)?);
        self.below(index, bound)
    }

    /// The last element is computed with 64 bits, from parts that must be small enough for that not to wrap.
    fn span(&mut self, span: &SpanTest) -> Option<()> {
        let (Limit::Elements(length), ..=MAX_TERMS) = (span.limit, span.terms.len()) else { return None };
        let mut last = self.lowering.graph.nodes.constant(u64::from(span.offset).wrapping_sub(1), 64);
        let mut add = |this: &mut Self, part| last = this.lowering.graph.nodes.binary(Binary::Add, last, part);
        for &(index, scale) in &span.terms {
            let index = self.small(index.id)?;
            let term = self.lowering.graph.nodes.with(Binary::Multiply, index, scale.into());
            add(self, term);
        }
        let size = match span.size {
            Size::Known(size @ 1..) => self.lowering.graph.nodes.constant(size.into(), 64),
            Size::Matrix(matrix) => {
                let [lines, line, stride] = [matrix.lines, matrix.line, matrix.stride].map(|id| self.small(id));
                let (nodes, element) = (&mut self.lowering.graph.nodes, u64::from(matrix.element_bytes));
                let steps = nodes.with(Binary::Subtract, lines?, 1);
                let bytes = nodes.with(Binary::Multiply, line?, matrix.component_bytes.into());
                let bytes = nodes.with(Binary::Add, bytes, element.checked_sub(1)?);
                let before = nodes.binary(Binary::Multiply, steps, stride?);
                let line = nodes.with(Binary::Divide { signed: false }, bytes, element);
                nodes.binary(Binary::Add, before, line)
            }
            _ => return None,
        };
        add(self, size);
        let bound = self.length(length)?;
        self.below(last, bound)?;
        self.goal.limits.rotate_right(1);
        Some(())
    }

    /// A value as 64 bits, which the goal then also needs to be small and not negative.
    fn small(&mut self, id: Id) -> Option<Node> {
        let (value, bound) = (self.lowering.index(self.instance, id), self.lowering.graph.nodes.constant(1 << 24, 32));
        self.below(value, bound)?;
        Some(self.lowering.graph.nodes.resize(value, 64, true))
    }

    /// The bytes lie in the range if they lie in an element that the run-time array has, or before its first.
    fn bytes(&mut self, access: &Access, test: &RangeTest) -> Option<()> {
        let module = self.lowering.module;
        let outer = test.outer.filter(|outer| outer.run_time);
        let index = match outer {
            Some(outer) => self.lowering.index(self.instance, outer.index.id),
            None => self.lowering.graph.nodes.constant(0, 32),
        };
        let length = self.lowering.array_length(self.instance, module.inst(access.at).id(access.operand), 32)?;
        self.below(index, length)?;
        // An index that leaves an inner array may leave the range too.
        let others = test.outer.filter(|outer| !outer.run_time).map(|outer| outer.index);
        for inner in test.inner.iter().map(|&(index, _)| index).chain(others) {
            let length = access.checks.iter().find_map(|check| match check.test {
                Some(Test::Index(index, length)) if index == inner => Some(length),
                _ => None,
            });
            self.element(inner, length?)?;
        }
        Some(())
    }

    /// Only a null descriptor has no level, sample or texel, and nothing is reported for one.
    fn positive(&mut self, count: Node) -> Node {
        if self.lowering.graph.nodes[count].width == 32 {
            self.goal.given.push((count, Range::between(1, i32::MAX, 32)));
        }
        count
    }

    fn count(&mut self, image: Node, query: Query, index: Index) -> Option<()> {
        let (index, count) = (self.lowering.index(self.instance, index.id), self.lowering.query(query, image, 32));
        self.positive(count);
        self.below(index, count)
    }

    fn image(&mut self, texture: &TextureOp, part: ImagePart) -> Option<()> {
        let (ty, image) = (texture.ty, self.lowering.handle(self.instance, texture.operand.id));
        match part {
            ImagePart::Level(level) => return self.count(image, Query::Levels, level),
            ImagePart::Sample(sample) => return self.count(image, Query::Samples, sample),
            ImagePart::Texel => {}
        }
        let level = match texture.level {
            MipLevel::Explicit(level) => Some(level),
            _ => None,
        };
        let level_node = level.map(|level| self.lowering.index(self.instance, level.id));
        let coordinate = texture.coordinate?;
        let at = self.lowering.lanes_of(self.instance, coordinate.value.id);
        let offset = match texture.offset {
            Some(TexelOffset::One(offset)) => Some(self.lowering.lanes_of(self.instance, offset)),
            Some(_) => return None,
            None => None,
        };
        for axis in 0..coordinate.axes + u32::from(coordinate.layer.is_some()) {
            let is_faces = ty.dim == Dim::DimCube && axis == coordinate.axes;
            let mut extent = match is_faces && !ty.arrayed {
                true => self.lowering.graph.nodes.constant(1, 32),
                false => self.lowering.extent(image, ty, level_node, axis),
            };
            // A view of a buffer may be empty.
            if ty.dim != Dim::DimBuffer {
                self.positive(extent);
            }
            let nodes = &mut self.lowering.graph.nodes;
            let mut index = nodes.widened(*at.get(axis as usize)?);
            if let Some(offset) = offset.as_ref().filter(|_| axis < coordinate.axes) {
                let offset = nodes.widened(*offset.get(axis as usize)?);
                index = nodes.binary(Binary::Add, index, offset);
            }
            if is_faces {
                extent = nodes.with(Binary::Multiply, extent, 6);
            }
            self.below(index, extent)?;
        }
        // The extent of a missing level means nothing.
        level.map_or(Some(()), |level| self.count(image, Query::Levels, level))
    }

    fn tensor(&mut self, access: &Access, coordinates: Id, axis: u32) -> Option<()> {
        let module = self.lowering.module;
        let Type::Array { .. } = module.value_type(coordinates) else { return None };
        let index = *self.lowering.lanes_of(self.instance, coordinates).get(axis as usize)?;
        let tensor = self.lowering.handle(self.instance, module.inst(access.at).id(access.operand));
        let nodes = &mut self.lowering.graph.nodes;
        let (index, axis) = (nodes.widened(index), nodes.constant(axis.into(), 32));
        let size = self.lowering.query(Query::Shape(axis), tensor, self.lowering.graph.nodes[index].width);
        self.below(index, size)
    }
}

impl Outcome {
    pub(super) fn is_settled(self) -> bool {
        matches!(self, Self::Unreached | Self::Reached { holds: true, .. })
    }

    /// What is known of two instances of one check together.
    pub(super) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unreached, only) | (only, Self::Unreached) => only,
            (
                Self::Reached { range, holds, always_fails, cause },
                Self::Reached { range: its_range, holds: it_holds, always_fails: it_fails, cause: its_cause },
            ) => Self::Reached {
                range: range.zip(its_range).filter(|(a, b)| a.width() == b.width()).map(|(a, b)| a.join(b)),
                holds: holds && it_holds,
                always_fails: always_fails && it_fails,
                cause: cause.or(its_cause),
            },
            _ => Self::OverBudget,
        }
    }

    pub(super) fn reason(self, check: &Check) -> Reason {
        let (range, holds, always_fails, cause) = match self {
            Self::Unreached => return Reason::Unreachable,
            Self::OverBudget if check.reason.always_fails() => return check.reason,
            Self::OverBudget => return Reason::OverBudget,
            Self::Reached { range, holds, always_fails, cause } => (range, holds, always_fails, cause),
        };
        let length = match &check.test {
            Some(Test::Index(_, length)) => Some(*length),
            Some(Test::Span(span)) if let Limit::Elements(length) = span.limit => Some(length),
            _ => None,
        };
        let by_range = match length {
            Some(Length::Known(length)) => Reason::Index { range: range.and_then(limits), length, cause },
            _ => check.reason,
        };
        match (holds, by_range.verdict() == Verdict::Proven) {
            (true, false) => Reason::Inside,
            (false, true) => check.reason,
            _ if check.kind > crate::Kind::ClampedIndex => check.reason,
            _ if always_fails && !by_range.always_fails() => Reason::Outside,
            _ => by_range,
        }
    }
}

/// The least and greatest member as a person would read them, unless it can be nearly anything.
fn limits(range: Range) -> Option<(i64, i64)> {
    let span = range.unbroken(true).or(range.unbroken(false))?;
    let (least, greatest) = Range::extremes(range.width(), false);
    let is_limited = span.extent() < (greatest - least) / 4 * 3;
    Some((span.low.try_into().ok()?, span.high.try_into().ok()?)).filter(|_| is_limited)
}
