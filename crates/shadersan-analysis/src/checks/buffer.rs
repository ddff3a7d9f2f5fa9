//! `buffer-bounds`: the bytes of an access must lie inside the range that the buffer is bound with.

use shadersan_spirv::spirv::{Decoration, Op, StorageClass};
use shadersan_spirv::{Id, Layout, Type};
use smallvec::SmallVec;

use super::footprint::{Footprint, NO_LAYOUT};
use super::walk::{Level, Walk};
use super::{Check, Deriver, Length, Limit, Size, Test};
use crate::{Index, Kind, Reason, Slot};

/// The bytes of a buffer that an access touches. They end at
/// `outer.offset + outer.index * outer.stride + sum(inner index * stride) + end`.
#[derive(Clone, Debug)]
pub struct RangeTest {
    /// The binding.
    pub slot: Slot,
    /// Whether it is a uniform buffer and not a storage buffer.
    pub uniform: bool,
    /// The element of the descriptor array, if there is one.
    pub element: Option<Index>,
    /// Where the range comes from.
    pub source: RangeSource,
    /// The array in whose elements a fault is told: the run-time array, or else the first with a dynamic index.
    pub outer: Option<Dimension>,
    /// The other dynamic indices, with their strides.
    pub inner: SmallVec<[(Index, u32); 1]>,
    /// The constant part. With `outer`, it and the inner indices stay within one stride.
    pub end: u32,
}

/// An array inside a buffer.
#[derive(Clone, Copy, Debug)]
pub struct Dimension {
    /// The index into it.
    pub index: Index,
    /// Its first byte.
    pub offset: u32,
    /// The distance between its elements.
    pub stride: u32,
    /// Whether it is a run-time array.
    pub run_time: bool,
}

/// Where a shader learns a buffer's range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeSource {
    /// The set's table has it in bytes.
    Table,
    /// `OpArrayLength` of this member of the variable is exact for this access, and costs less.
    ArrayLength {
        /// The variable.
        variable: Id,
        /// The member that is the run-time array.
        member: u32,
    },
    /// The host cannot see the descriptor, so `OpArrayLength` is asked through another variable of the same binding.
    Alias,
}

const OPAQUE: &str = "the host cannot see the uniform buffer's descriptor, and a shader cannot ask for its range";

impl Deriver<'_> {
    /// The check of the bytes that an access touches. With no footprint, the span of a pointer that is only formed.
    pub(super) fn buffer(&self, root: Id, walk: &Walk, footprint: Option<Footprint>) -> Result<Check, &'static str> {
        let (module, constants) = (self.module, self.constants);
        let (descriptor, levels) = walk.levels.split_at_checked(module.descriptor_arrays(root)).ok_or(NO_LAYOUT)?;
        let limit = self.buffer_limit(root, descriptor)?;
        if let Some(Footprint::Value(accessed)) = footprint
            && !walk.reinterprets
            && walk.end.is_some_and(|end| end.ty == accessed.ty)
            && !levels.iter().any(|level| self.strays(level))
            && let Some(check) = self.range(root, limit, (descriptor, levels), accessed)
        {
            return Ok(check);
        }
        let extent = |value: Layout| value.extent(module, constants).map(Size::Known).ok_or(NO_LAYOUT);
        let size = match footprint {
            None => Size::Known(0),
            Some(Footprint::Value(value) | Footprint::Displaced(_, value)) => extent(value)?,
            Some(Footprint::Sized(bytes)) => Size::Value(bytes),
            Some(Footprint::Matrix(matrix)) => Size::Matrix(matrix),
        };
        let mut span = self.byte_span(levels, size, limit)?;
        if let Some(Footprint::Displaced(offset, _)) = footprint {
            span.terms.push((offset, 1));
        }
        Ok(span.check(walk.levels.len()))
    }

    fn buffer_limit(&self, root: Id, descriptor: &[Level]) -> Result<Limit, &'static str> {
        let module = self.module;
        let in_uniform = matches!(module.value_type(root), Type::Pointer { class: StorageClass::Uniform, .. });
        match module.definition(root).and_then(|inst| inst.op()) {
            _ if let Some(limit) = self.merged(root) => Ok(limit),
            Some(Op::BufferPointerEXT) if in_uniform => Err(OPAQUE),
            Some(Op::BufferPointerEXT) => Ok(Limit::Heap(root)),
            Some(Op::Variable | Op::UntypedVariableKHR) if descriptor.len() <= 1 => {
                let (slot, info) = self.binding(root)?;
                let block = module.data_type(root).map(|ty| module.innermost(ty));
                let uniform =
                    in_uniform && !block.is_some_and(|block| module.is_decorated(block, Decoration::BufferBlock));
                let source = match info {
                    Some(info) if info.table_word.is_none() && uniform => return Err(OPAQUE),
                    Some(info) if info.table_word.is_none() => RangeSource::Alias,
                    _ => RangeSource::Table,
                };
                Ok(Limit::Binding { slot, uniform, element: descriptor.first().map(|level| level.index), source })
            }
            _ => Err("the pointer cannot be followed to one buffer"),
        }
    }

    /// The usual test, which compares one index, unless the access does not have its shape.
    fn range(
        &self,
        variable: Id,
        limit: Limit,
        (descriptor, levels): (&[Level], &[Level]),
        accessed: Layout,
    ) -> Option<Check> {
        let (module, constants) = (self.module, self.constants);
        let Limit::Binding { slot, uniform, element, source } = limit else { return None };
        let info = self.binding(variable).ok()?.1;
        let mut test = RangeTest { slot, uniform, element, source, outer: None, inner: SmallVec::new(), end: 0 };
        let mut depth = descriptor.len() + levels.len();
        for (at, &Level { index, container, bytes, .. }) in levels.iter().enumerate().filter(|(_, level)| !level.moves)
        {
            let bytes = bytes?;
            match (module.ty(container.ty), constants.get(index.id)) {
                (Type::Struct { .. }, _) => test.end = test.end.saturating_add(bytes),
                (ty @ Type::RuntimeArray { .. }, _) | (ty @ Type::Array { .. }, None)
                    if test.outer.is_none() && test.inner.is_empty() =>
                {
                    let run_time = matches!(ty, Type::RuntimeArray { .. });
                    test.outer =
                        Some(Dimension { index, offset: std::mem::take(&mut test.end), stride: bytes, run_time });
                    depth = descriptor.len() + at;
                }
                // A constant past its array is that array's fault, and has no place in the buffer.
                (_, Some(value)) if matches!(self.length(container.ty), Some(Length::Known(length)) if value >= length.into()) =>
                    {}
                (_, Some(value)) => {
                    test.end = test.end.saturating_add(u32::try_from(value).unwrap_or(u32::MAX).saturating_mul(bytes));
                }
                (_, None) => test.inner.push((index, bytes)),
            }
        }
        test.end = test.end.saturating_add(accessed.extent(module, constants)?);
        if let Some(outer) = test.outer {
            if outer.stride == 0 || test.end > outer.stride {
                return None;
            }
            // The length counts whole elements, and drivers may round a range up to a whole word.
            let is_exact = test.end == outer.stride && test.inner.is_empty() && (outer.stride | outer.offset) % 4 == 0;
            if is_exact
                && outer.run_time
                && !test.uniform
                && depth == 1
                && descriptor.is_empty()
                && module.pointee(variable).is_some()
                && info.is_some_and(|info| info.always_valid)
                && let Some(member) = constants.get(levels[0].index.id)
            {
                test.source = RangeSource::ArrayLength { variable, member: member as u32 };
            }
        }
        Some(Check::new(Kind::BufferBounds, Reason::BoundRange, Test::Range(test), depth))
    }
}
