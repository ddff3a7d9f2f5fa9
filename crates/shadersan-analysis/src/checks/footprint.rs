//! How much memory an instruction touches, from its pointer on.

use shadersan_spirv::spirv::{CooperativeMatrixLayout, Op};
use shadersan_spirv::{Id, Inst, Layout};

use super::Deriver;
use crate::Index;

/// The memory that a cooperative-matrix load or store touches: `lines` runs of `line` components each.
#[derive(Clone, Copy, Debug)]
pub struct MatrixSpan {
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
            Op::CooperativeMatrixLoadKHR => return self.matrix(inst.id(1), pointee, inst.id(4), inst.id(5)),
            Op::CooperativeMatrixLoadNV => return self.matrix(inst.id(1), pointee, inst.id(5), inst.id(4)),
            Op::CooperativeMatrixStoreKHR => return self.matrix(value(2)?, pointee, inst.id(3), inst.id(4)),
            Op::CooperativeMatrixStoreNV => return self.matrix(value(2)?, pointee, inst.id(4), inst.id(3)),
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

    /// `order` is a layout's number, or NV's boolean for column-major, which has the same values.
    fn matrix(&self, ty: Id, pointee: Option<Id>, order: Id, stride: Id) -> Result<Footprint, &'static str> {
        let ty = self.module.definition(ty).ok_or(NO_LAYOUT)?;
        let (lines, line) = match self.word(order).and_then(CooperativeMatrixLayout::from_u32) {
            Some(CooperativeMatrixLayout::RowMajorKHR) => (ty.id(4), ty.id(5)),
            Some(CooperativeMatrixLayout::ColumnMajorKHR) => (ty.id(5), ty.id(4)),
            _ => return Err("the cooperative matrix is not known to be row-major or column-major"),
        };
        let size = |ty| Layout::of(ty).extent(self.module, self.constants).filter(|&size| size > 0).ok_or(NO_LAYOUT);
        let (component_bytes, element_bytes) = (size(ty.id(2))?, size(pointee.unwrap_or(ty.id(2)))?);
        if ![lines, line, stride].into_iter().all(|id| self.is_integer(id)) {
            return Err(NO_LAYOUT);
        }
        Ok(Footprint::Matrix(MatrixSpan { lines, line, stride, component_bytes, element_bytes }))
    }
}
