//! The ways in which a layout can be wrong.

use std::fmt;
use std::mem::{Discriminant, discriminant};

use shadersan_spirv::Id;
use shadersan_spirv::spirv::{Decoration, StorageClass};

/// A structure, and the number of one of its members.
type MemberOf = (Id, u32);

/// A fault, and where it is.
pub(super) struct Violation {
    /// The type at fault.
    pub ty: Id,
    /// The structure and member that it is, or is an element of.
    pub member: Option<MemberOf>,
    /// The way there from the variable, as in `scene.lights[0].colour`.
    pub path: String,
    pub fault: Fault,
}

#[derive(Clone, Copy)]
pub(super) enum Fault {
    Missing(&'static str),
    BothMajors,
    Misaligned {
        offset: u32,
        alignment: u32,
    },
    /// The bytes are counted from the start of the root.
    Straddles {
        start: u64,
        size: u32,
    },
    Overlaps {
        offset: u32,
        earlier_end: u64,
    },
    InPadding {
        offset: u32,
        padding_end: u64,
    },
    ZeroStride(Decoration),
    MisalignedStride {
        kind: Decoration,
        stride: u32,
        alignment: u32,
    },
    SmallStride {
        kind: Decoration,
        stride: u32,
        size: u32,
    },
    RuntimeArrayNotLast,
    RuntimeArrayOutsideBuffer,
    Boolean,
    NotBlock(StorageClass),
    Forbidden(Decoration, StorageClass),
    StrideOfDescriptors,
    PointerWithoutStride,
}

impl Violation {
    /// For a fault that depends on the rules: its place, and whether it is about a stride.
    pub(super) fn misplaced(&self) -> Option<(Id, Option<MemberOf>, bool)> {
        match self.fault {
            Fault::Misaligned { .. } | Fault::Straddles { .. } | Fault::InPadding { .. } | Fault::Overlaps { .. } => {
                Some((self.ty, self.member, false))
            }
            Fault::MisalignedStride { .. } => Some((self.ty, self.member, true)),
            _ => None,
        }
    }
}

impl Fault {
    /// What tells two faults of one place apart.
    pub(super) fn identity(self) -> (Discriminant<Self>, &'static str) {
        (discriminant(&self), if let Self::Missing(what) = self { what } else { "" })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Missing(what) => write!(f, "has no {what}"),
            Self::BothMajors => write!(f, "is both RowMajor and ColMajor"),
            Self::Misaligned { offset, alignment } => {
                write!(f, "is at offset {offset}, which is no multiple of its alignment, {alignment}")
            }
            Self::Straddles { start, size } => {
                let end = start + u64::from(size);
                write!(f, "is a vector at bytes {start}..{end}, which straddles a 16-byte boundary")
            }
            Self::Overlaps { offset, earlier_end } => {
                write!(f, "is at offset {offset}, and overlaps a member that ends at {earlier_end}")
            }
            Self::InPadding { offset, padding_end } => {
                write!(f, "is at offset {offset}, in the padding of the member before it, which ends at {padding_end}")
            }
            Self::ZeroStride(kind) => write!(f, "has {kind:?} 0"),
            Self::MisalignedStride { kind, stride, alignment } => {
                write!(f, "has {kind:?} {stride}, which is no multiple of its alignment, {alignment}")
            }
            Self::SmallStride { kind, stride, size } => {
                write!(f, "has {kind:?} {stride}, but each of its parts takes {size} bytes")
            }
            Self::RuntimeArrayNotLast => write!(f, "is a run-time array, but not the last member"),
            Self::RuntimeArrayOutsideBuffer => write!(f, "is a run-time array, which only a buffer's block can end in"),
            Self::Boolean => write!(f, "is a boolean, which has no size or layout"),
            Self::NotBlock(class) => write!(f, "is in {class:?} storage, and must be a structure decorated as a Block"),
            Self::Forbidden(decoration, class) => {
                write!(f, "has the decoration {decoration:?}, but {class:?} storage allows no explicit layout here")
            }
            Self::StrideOfDescriptors => write!(f, "is an array of descriptors, and must have no ArrayStride"),
            Self::PointerWithoutStride => write!(f, "is indexed as an array, but its pointer type has no ArrayStride"),
        }
    }
}
