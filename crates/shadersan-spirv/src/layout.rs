//! Where things lie inside an explicitly laid out block.

use spirv::Decoration;

use crate::{Constants, Id, Module, Type};

/// A type at some place in a block. A matrix takes its layout from the member that holds it, so the type alone does
/// not say where its parts are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// The type.
    pub ty: Id,
    matrix_stride: Option<u32>,
    row_major: bool,
}

/// One step into a composite.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// What the step arrives at.
    pub inner: Layout,
    /// A member's offset, or the distance between two elements. Types with no explicit layout have none.
    pub bytes: Option<u32>,
}

impl Layout {
    /// The layout of a variable's own type.
    pub fn of(ty: Id) -> Self {
        Self { ty, matrix_stride: None, row_major: false }
    }

    /// The bytes between the columns of the matrices in it, or between their rows if they are row-major.
    pub fn matrix_stride(self) -> Option<u32> {
        self.matrix_stride
    }

    /// Whether the matrices in it are stored row by row.
    pub fn is_row_major(self) -> bool {
        self.row_major
    }

    /// Steps to each member in turn, if this is a structure.
    pub fn members(self, module: &Module, constants: &Constants<'_>) -> impl Iterator<Item = Step> {
        (0..).map_while(move |member| self.member(module, constants, member))
    }

    /// Steps to a member, if this is a structure that has it.
    pub fn member(self, module: &Module, constants: &Constants<'_>, member: u32) -> Option<Step> {
        let mut step = Step { inner: Self::of(*module.members(self.ty).get(member as usize)?), bytes: None };
        for decorated in module.decorations(self.ty, Some(member)) {
            if decorated.is(Decoration::Offset) {
                step.bytes = decorated.value();
            } else if decorated.is(Decoration::OffsetIdEXT) {
                step.bytes = by_id(constants, decorated.value());
            } else if decorated.is(Decoration::MatrixStride) {
                step.inner.matrix_stride = decorated.value();
            } else if decorated.is(Decoration::RowMajor) {
                step.inner.row_major = true;
            }
        }
        Some(step)
    }

    /// Steps to an element, column or component, if this type has them.
    pub fn element(self, module: &Module, constants: &Constants<'_>) -> Option<Step> {
        let (ty, bytes) = match module.ty(self.ty) {
            Type::Array { element, .. } | Type::RuntimeArray { element } => {
                let stride = module.decoration(self.ty, Decoration::ArrayStride);
                (element, stride.or_else(|| by_id(constants, module.decoration(self.ty, Decoration::ArrayStrideIdEXT))))
            }
            Type::Matrix { column, .. } if self.row_major => (column, scalar_size(module, module.components(column).0)),
            Type::Matrix { column, .. } => (column, self.matrix_stride),
            // A column of a row-major matrix has one component in each row. The decoration means nothing on a
            // member that is no matrix, and then it comes without a stride.
            Type::Vector { component, .. } if self.row_major && self.matrix_stride.is_some() => {
                (component, self.matrix_stride)
            }
            Type::Vector { component, .. } | Type::LongVector { component, .. } => {
                (component, scalar_size(module, component))
            }
            Type::CooperativeMatrix { component } => (component, None),
            _ => return None,
        };
        Some(Step { inner: Self { ty, ..self }, bytes })
    }

    /// The bytes from the start of the value to the end of its last part. Padding after that is not counted, since
    /// an access does not touch it.
    pub fn extent(self, module: &Module, constants: &Constants<'_>) -> Option<u32> {
        self.measure(module, constants, false)
    }

    /// The least that [`extent`](Self::extent) can be: a run-time array counts as empty, and an array of unknown
    /// length as one element.
    pub fn least_extent(self, module: &Module, constants: &Constants<'_>) -> Option<u32> {
        self.measure(module, constants, true)
    }

    fn measure(self, module: &Module, constants: &Constants<'_>, least: bool) -> Option<u32> {
        let count = match module.ty(self.ty) {
            Type::RuntimeArray { .. } | Type::Struct { members: [] } if least => return Some(0),
            Type::Struct { .. } => {
                // Members do not overlap, so the one that starts last ends last.
                let last = self.members(module, constants).max_by_key(|step| step.bytes)?;
                return last.bytes?.checked_add(last.inner.measure(module, constants, least)?);
            }
            Type::Vector { count, .. } | Type::Matrix { count, .. } => count,
            Type::Array { length: count, .. } | Type::LongVector { count, .. } => {
                constants.word(count).or(least.then_some(1))?
            }
            _ => return scalar_size(module, self.ty),
        };
        let step = self.element(module, constants)?;
        count.checked_sub(1)?.checked_mul(step.bytes?)?.checked_add(step.inner.measure(module, constants, least)?)
    }
}

fn by_id(constants: &Constants<'_>, id: Option<u32>) -> Option<u32> {
    constants.word(Id(id?))
}

pub(crate) fn scalar_size(module: &Module, ty: Id) -> Option<u32> {
    match module.ty(ty) {
        Type::Int { width, .. } | Type::Float { width, .. } => Some(width / 8),
        Type::Pointer { .. } => Some(8),
        _ => None,
    }
}
