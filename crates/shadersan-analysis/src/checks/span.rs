//! The general test, for what is more than one index into one array: cooperative matrices, pointer arithmetic and
//! memory that is viewed as another type. It costs more, since it adds up in 64 bits.

use shadersan_spirv::{Id, Type};
use smallvec::SmallVec;

use super::footprint::NO_LAYOUT;
use super::walk::Level;
use super::{Check, Deriver, Length, MatrixSpan, RangeSource, Test};
use crate::{Index, Kind, Reason, Slot};

/// `size` units from `offset + sum(index * scale)` on must lie between 0 and `limit`. The limit says whether the units
/// are bytes or elements. Indices are signed, and nothing wraps.
#[derive(Clone, Debug)]
pub struct SpanTest {
    /// Each index with its scale.
    pub terms: SmallVec<[(Index, u32); 2]>,
    /// The constant part.
    pub offset: u32,
    /// How much is touched.
    pub size: Size,
    /// How much there is.
    pub limit: Limit,
}

/// How many units an access touches.
#[derive(Clone, Copy, Debug)]
pub enum Size {
    /// This many.
    Known(u32),
    /// The value of this unsigned integer.
    Value(Id),
    /// Those from a matrix's first component to its last.
    Matrix(MatrixSpan),
}

/// Where a span must end.
#[derive(Clone, Copy, Debug)]
pub enum Limit {
    /// With the elements of an array.
    Elements(Length),
    /// With the bytes of a binding's range.
    Binding {
        /// The binding.
        slot: Slot,
        /// Whether it is a uniform buffer and not a storage buffer.
        uniform: bool,
        /// The element of the descriptor array, if there is one.
        element: Option<Index>,
        /// Where the range comes from.
        source: RangeSource,
    },
    /// With the bytes of the storage buffer in a descriptor heap that this `OpBufferPointerEXT` points to.
    Heap(Id),
    /// Where this [`Merge`](super::Merge) of pointers says. The span then starts from the place that it points to.
    Merged {
        /// The pointer.
        pointer: Id,
        /// Whether it counts a buffer's bytes, and not an array's elements.
        bytes: bool,
    },
}

impl Limit {
    /// If it is a buffer's, whether that is a uniform buffer.
    pub fn buffer(self) -> Option<bool> {
        match self {
            Self::Elements(_) | Self::Merged { bytes: false, .. } => None,
            Self::Binding { uniform, .. } => Some(uniform),
            Self::Heap(_) | Self::Merged { bytes: true, .. } => Some(false),
        }
    }
}

impl SpanTest {
    pub(super) fn check(self, depth: usize) -> Check {
        let (kind, reason) = match self.limit.buffer() {
            Some(_) => (Kind::BufferBounds, Reason::BoundRange),
            None => (Kind::ArrayBounds, Reason::RunTime("how far the access reaches is known only at run time")),
        };
        Check::new(kind, reason, Test::Span(Box::new(self)), depth)
    }
}

impl Deriver<'_> {
    /// The span in bytes that some levels lead to.
    pub(super) fn byte_span(&self, levels: &[Level], size: Size, limit: Limit) -> Result<SpanTest, &'static str> {
        let mut span = SpanTest { terms: SmallVec::new(), offset: 0, size, limit };
        for level in levels.iter().filter(|level| !level.moves || self.strays(level)) {
            let bytes = level.bytes.filter(|&bytes| i32::try_from(bytes).is_ok()).ok_or(NO_LAYOUT)?;
            match self.module.ty(level.container.ty) {
                Type::Struct { .. } if !level.moves => span.offset = span.offset.saturating_add(bytes),
                _ if self.constants.get(level.index.id) == Some(0) => {}
                _ => span.terms.push((level.index, bytes)),
            }
        }
        Ok(span)
    }

    /// The span in elements of an index and the moves that follow it.
    pub(super) fn element_span(&self, levels: &[Level], size: Size, limit: Limit) -> SpanTest {
        SpanTest { terms: levels.iter().map(|level| (level.index, 1)).collect(), offset: 0, size, limit }
    }

    /// Lets a span of the innermost of some nested arrays run on through all of them, as a matrix's rows may.
    pub(super) fn flatten(&self, span: &mut SpanTest, outer: &[Level]) -> Option<()> {
        for level in outer.iter().rev() {
            let Limit::Elements(Length::Known(inner)) = span.limit else { return None };
            let Length::Known(length) = self.length(level.container.ty)? else { return None };
            span.terms.push((level.index, inner));
            span.limit = Limit::Elements(Length::Known(inner.checked_mul(length)?));
        }
        Some(())
    }
}
