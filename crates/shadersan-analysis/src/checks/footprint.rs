//! How much memory an instruction touches, from its pointer on.

use shadersan_spirv::spirv::{CooperativeMatrixLayout, Op, Scope};
use shadersan_spirv::{Constants, Id, Inst, Layout, Module, Type};

use super::Deriver;
use crate::Index;

/// With no more lines than this, sums of cells of shared memory cannot wrap.
const MAX_LINES: u32 = 1024;

/// The memory that a cooperative-matrix load or store touches: `lines` runs of `line` components each.
#[derive(Clone, Copy, Debug)]
pub struct MatrixSpan {
    /// The constant that says which invocations hold the matrix.
    pub scope: Id,
    /// The constant that counts the rows, or for a column-major layout the columns.
    pub lines: Id,
    /// The constant that counts the components in each.
    pub line: Id,
    /// The distance from one to the next, in elements.
    pub stride: Id,
    /// The size of a component.
    pub component_bytes: u32,
    /// The size of an element, which is what the pointer points to.
    pub element_bytes: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Footprint {
    /// One value.
    Value(Layout),
    /// One value, that many bytes further on.
    Displaced(Index, Layout),
    /// That many bytes.
    Sized(Id),
    Matrix(MatrixSpan),
}

pub(super) const NO_LAYOUT: &str = "the offset or the size of the access is not known";

impl Deriver<'_> {
    /// `end` is what the pointer's path arrives at.
    pub(super) fn footprint(
        &self,
        inst: Inst<'_>,
        operand: usize,
        end: Option<Layout>,
    ) -> Result<Footprint, &'static str> {
        let module = self.module;
        let pointee = module.pointee(inst.id(operand));
        let value = |position| module.type_of(inst.id(position)).ok_or(NO_LAYOUT);
        let ty = match inst.op().ok_or(NO_LAYOUT)? {
            _ if let Some(matrix) = MatrixSpan::of(module, self.constants, inst) => {
                return matrix.map(Footprint::Matrix);
            }
            Op::CooperativeVectorLoadNV => return Ok(Footprint::Displaced(Index::at(inst, 4), Layout::of(inst.id(1)))),
            Op::CooperativeVectorStoreNV => return Ok(Footprint::Displaced(Index::at(inst, 2), Layout::of(value(3)?))),
            Op::CopyMemorySized => return Ok(Footprint::Sized(inst.id(3))),
            _ if let Some(pointee) = pointee => pointee,
            // Through an untyped pointer, the instruction says what it accesses.
            Op::Store => value(2)?,
            Op::AtomicStore => value(4)?,
            Op::CopyMemory => module.pointee(inst.id(3 - operand)).ok_or(NO_LAYOUT)?,
            _ => inst.result_type().ok_or(NO_LAYOUT)?,
        };
        Ok(Footprint::Value(end.filter(|end| end.ty == ty).unwrap_or(Layout::of(ty))))
    }
}

impl MatrixSpan {
    /// Decodes an instruction, if it loads or stores a cooperative matrix.
    pub(crate) fn of(module: &Module, constants: &Constants<'_>, inst: Inst<'_>) -> Option<Result<Self, &'static str>> {
        // The order is a layout's number, or NV's boolean for column-major, which has the same values.
        let (ty, [pointer, order, stride]) = match inst.op()? {
            Op::CooperativeMatrixLoadKHR => (inst.result_type(), [3, 4, 5]),
            Op::CooperativeMatrixLoadNV => (inst.result_type(), [3, 5, 4]),
            Op::CooperativeMatrixStoreKHR => (module.type_of(inst.id(2)), [1, 3, 4]),
            Op::CooperativeMatrixStoreNV => (module.type_of(inst.id(2)), [1, 4, 3]),
            _ => return None,
        };
        let decode = |ty: Inst<'_>| {
            let (lines, line) = match constants.word(inst.id(order)).and_then(CooperativeMatrixLayout::from_u32) {
                Some(CooperativeMatrixLayout::RowMajorKHR) => (ty.id(4), ty.id(5)),
                Some(CooperativeMatrixLayout::ColumnMajorKHR) => (ty.id(5), ty.id(4)),
                _ => return Err("the cooperative matrix is not known to be row-major or column-major"),
            };
            let size = |ty| Layout::of(ty).extent(module, constants).filter(|&size| size > 0).ok_or(NO_LAYOUT);
            let (element, stride) = (module.pointee(inst.id(pointer)).unwrap_or(ty.id(2)), inst.id(stride));
            let (component_bytes, element_bytes) = (size(ty.id(2))?, size(element)?);
            let is_integer = |id| matches!(module.value_type(id), Type::Int { .. });
            let span = Self { scope: ty.id(3), lines, line, stride, component_bytes, element_bytes };
            [lines, line, stride].into_iter().all(is_integer).then_some(span).ok_or(NO_LAYOUT)
        };
        Some(ty.and_then(|ty| module.definition(ty)).ok_or(NO_LAYOUT).and_then(decode))
    }

    /// How many lines there are, and how many whole elements each has, if one subgroup holds the matrix.
    pub(crate) fn shape(self, constants: &Constants<'_>) -> Option<(u32, u32)> {
        let (lines, bytes) =
            (constants.word(self.lines)?, constants.word(self.line)?.checked_mul(self.component_bytes)?);
        let is_plain =
            constants.word(self.scope)? == Scope::Subgroup as u32 && bytes.is_multiple_of(self.element_bytes);
        (is_plain && (1..=MAX_LINES).contains(&lines)).then_some((lines, bytes / self.element_bytes))
    }
}
