//! Random blocks as trees, and a second, plain reading of the layout rules on those trees. It lays the blocks out, and
//! tells why spirv-val differs from us where it does.

use fastrand::Rng;
use shadersan_spirv::Alignment;

pub(crate) enum Ty {
    /// A scalar is a vector of one.
    Vector {
        bytes: u32,
        count: u32,
    },
    Matrix {
        bytes: u32,
        columns: u32,
        rows: u32,
    },
    Array {
        element: Box<Ty>,
        length: Length,
        stride: Option<u32>,
    },
    Struct(Vec<Member>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Length {
    Fixed(u32),
    Specialized(u32),
    Runtime,
}

pub(crate) struct Member {
    pub ty: Ty,
    pub offset: Option<u32>,
    pub matrix: MatrixLayout,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct MatrixLayout {
    pub stride: Option<u32>,
    pub row_major: Option<bool>,
}

/// A place where spirv-val departs from the specification's "Offset and Stride Assignment".
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Quirk {
    RelaxedStructures,
    NoMatrixPadding,
    WholeLastColumn,
    EmptySpecializedArrays,
    FirstRuntimeElement,
}

pub(crate) const QUIRKS: [(Quirk, &str); 5] = [
    (Quirk::RelaxedStructures, "spirv-val relaxes the alignment of a structure along with that of its vectors"),
    (Quirk::NoMatrixPadding, "spirv-val lets a member lie in the padding after a row-major matrix"),
    (Quirk::WholeLastColumn, "spirv-val counts a whole stride for the last column of a matrix"),
    (Quirk::EmptySpecializedArrays, "spirv-val takes an array whose length is a specialization constant as empty"),
    (Quirk::FirstRuntimeElement, "spirv-val looks for straddling only in the first element of a run-time array"),
];

#[derive(Clone, Copy)]
pub(crate) struct Rules<'q> {
    pub alignment: Alignment,
    pub relaxed: bool,
    pub quirks: &'q [Quirk],
}

impl Ty {
    fn random(rng: &mut Rng, depth: u32) -> Self {
        let bytes = [1, 2, 4, 4, 4, 4, 8][rng.usize(..7)];
        match rng.u32(..if depth < 3 { 10 } else { 6 }) {
            0..=1 => Self::Vector { bytes, count: 1 },
            2..=4 => Self::Vector { bytes, count: rng.u32(2..=4) },
            5 => Self::Matrix { bytes: bytes.max(2), columns: rng.u32(2..=4), rows: rng.u32(2..=4) },
            6..=7 => {
                let length = if rng.u32(..12) == 0 { Length::Specialized } else { Length::Fixed }(rng.u32(1..=5));
                Self::Array { element: Box::new(Self::random(rng, depth + 1)), length, stride: None }
            }
            _ => Self::structure(rng, depth + 1, false),
        }
    }

    pub(crate) fn structure(rng: &mut Rng, depth: u32, has_tail: bool) -> Self {
        let mut types: Vec<_> = (0..rng.u32(1..=4)).map(|_| Self::random(rng, depth)).collect();
        if has_tail {
            types.push(Self::Array { element: Box::new(Self::random(rng, 1)), length: Length::Runtime, stride: None });
        }
        Self::Struct(types.into_iter().map(|ty| Member { ty, offset: None, matrix: MatrixLayout::default() }).collect())
    }

    /// Changes one decoration of one member, at any depth.
    pub(crate) fn mutate(&mut self, rng: &mut Rng) {
        let nudge = |rng: &mut Rng, value: Option<u32>| match rng.u32(..16) {
            0 => None,
            1 => Some(0),
            2 => Some(value? * 2),
            3..=9 => Some(value? + (1 << rng.u32(..5))),
            _ => Some(value?.saturating_sub(1 << rng.u32(..5))),
        };
        match self {
            Self::Array { element, .. } if rng.bool() && !matches!(**element, Self::Vector { .. }) => {
                element.mutate(rng)
            }
            Self::Array { stride, .. } => *stride = nudge(rng, *stride),
            Self::Struct(members) if rng.u32(..12) == 0 => rng.shuffle(members),
            Self::Struct(members) => {
                let at = rng.usize(..members.len());
                let Member { ty, offset, matrix } = &mut members[at];
                match rng.u32(..6) {
                    0..=1 if matrix.stride.is_some() => matrix.stride = nudge(rng, matrix.stride),
                    2 if matrix.stride.is_some() => matrix.row_major = [None, Some(true), Some(false)][rng.usize(..3)],
                    0..=3 if matches!(ty, Self::Array { .. } | Self::Struct(_)) => ty.mutate(rng),
                    _ => *offset = nudge(rng, *offset),
                }
            }
            _ => {}
        }
    }
}

/// The vectors that a matrix is stored as: how many, and the components of each.
fn vectors(columns: u32, rows: u32, matrix: MatrixLayout) -> (u32, u32) {
    if matrix.row_major == Some(true) { (rows, columns) } else { (columns, rows) }
}

impl Rules<'_> {
    fn has(self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }

    fn align(self, ty: &Ty, matrix: MatrixLayout) -> u32 {
        let inner = match *ty {
            Ty::Vector { bytes, .. } if self.alignment == Alignment::Scalar => return bytes,
            Ty::Vector { bytes, count } => return bytes * count.next_power_of_two(),
            Ty::Matrix { bytes, columns, rows } => {
                self.align(&Ty::Vector { bytes, count: vectors(columns, rows, matrix).1 }, matrix)
            }
            Ty::Array { ref element, .. } => self.align(element, matrix),
            Ty::Struct(ref members) if self.has(Quirk::RelaxedStructures) => {
                members.iter().map(|member| self.align_member(member)).max().unwrap()
            }
            Ty::Struct(ref members) => {
                members.iter().map(|member| self.align(&member.ty, member.matrix)).max().unwrap()
            }
        };
        if self.alignment == Alignment::Extended { inner.max(16) } else { inner }
    }

    fn align_member(self, member: &Member) -> u32 {
        match member.ty {
            Ty::Vector { bytes, .. } if self.relaxed => bytes,
            _ => self.align(&member.ty, member.matrix),
        }
    }

    fn size(self, ty: &Ty, matrix: MatrixLayout) -> Option<u32> {
        Some(match *ty {
            Ty::Vector { bytes, count } => bytes * count,
            Ty::Matrix { columns, .. } if self.has(Quirk::WholeLastColumn) && !matrix.row_major? => {
                columns * matrix.stride?
            }
            Ty::Matrix { bytes, columns, rows } => {
                let (count, components) = vectors(columns, rows, matrix);
                (count - 1) * matrix.stride? + components * bytes
            }
            Ty::Array { length: Length::Runtime, .. } => 0,
            Ty::Array { length: Length::Specialized(_), .. } if self.has(Quirk::EmptySpecializedArrays) => 0,
            Ty::Array { length: Length::Specialized(_), ref element, .. } => self.size(element, matrix)?,
            Ty::Array { length: Length::Fixed(length), ref element, stride } => {
                (length - 1) * stride? + self.size(element, matrix)?
            }
            Ty::Struct(ref members) => {
                let last = members.iter().max_by_key(|member| member.offset)?;
                last.offset? + self.size(&last.ty, last.matrix)?
            }
        })
    }

    /// Where the member after this one may start.
    fn next(self, member: &Member) -> Option<u32> {
        let end = member.offset? + self.size(&member.ty, member.matrix)?;
        Some(match member.ty {
            Ty::Vector { .. } => end,
            Ty::Matrix { .. } if self.has(Quirk::NoMatrixPadding) => end,
            _ if self.alignment == Alignment::Scalar => end,
            _ => end.next_multiple_of(self.align(&member.ty, member.matrix)),
        })
    }

    fn straddles(self, ty: &Ty, first: u32) -> bool {
        match *ty {
            _ if self.alignment == Alignment::Scalar => false,
            Ty::Vector { bytes, count } if bytes * count > 16 => !first.is_multiple_of(16),
            Ty::Vector { bytes, count } => first / 16 != (first + bytes * count - 1) / 16,
            _ => false,
        }
    }

    /// Gives a type the tightest decorations that these rules allow.
    pub(crate) fn lay_out(self, ty: &mut Ty, matrix: &mut MatrixLayout, rng: &mut Rng) {
        match ty {
            Ty::Vector { .. } => {}
            &mut Ty::Matrix { bytes, columns, rows } => {
                matrix.row_major = Some(rng.bool());
                matrix.stride =
                    Some((vectors(columns, rows, *matrix).1 * bytes).next_multiple_of(self.align(ty, *matrix)));
            }
            Ty::Array { element, stride, .. } => {
                self.lay_out(element, matrix, rng);
                let least = if self.alignment == Alignment::Extended { 16 } else { 1 };
                let alignment = self.align(element, *matrix).max(least);
                *stride = self.size(element, *matrix).map(|size| size.next_multiple_of(alignment));
            }
            Ty::Struct(members) => {
                let mut free = 0u32;
                for member in members {
                    self.lay_out(&mut member.ty, &mut member.matrix, rng);
                    let offset = free.next_multiple_of(self.align_member(member));
                    let straddles = self.straddles(&member.ty, offset);
                    member.offset = Some(if straddles { offset.next_multiple_of(16) } else { offset });
                    free = self.next(member).unwrap();
                }
            }
        }
    }

    /// `Some` if a type that starts at a byte is laid out legally.
    pub(crate) fn legal(self, ty: &Ty, matrix: MatrixLayout, start: u32) -> Option<()> {
        let fits = |stride: u32, size| {
            (stride > 0 && stride >= size && stride.is_multiple_of(self.align(ty, matrix))).then_some(())
        };
        match *ty {
            Ty::Vector { .. } => (!self.straddles(ty, start) || !self.relaxed).then_some(()),
            Ty::Matrix { bytes, columns, rows } => {
                matrix.row_major.and(fits(matrix.stride?, vectors(columns, rows, matrix).1 * bytes))
            }
            Ty::Array { ref element, length, stride } => {
                fits(stride?, self.size(element, matrix)?)?;
                let length = match length {
                    Length::Fixed(length) => length,
                    Length::Runtime if !self.has(Quirk::FirstRuntimeElement) => 16,
                    _ => 1,
                };
                (0..length).try_for_each(|index| self.legal(element, matrix, start + index * stride?))
            }
            Ty::Struct(ref members) => {
                let mut sorted: Vec<_> = members.iter().collect();
                sorted.sort_by_key(|member| member.offset);
                let is_runtime = |member: &Member| matches!(member.ty, Ty::Array { length: Length::Runtime, .. });
                let is_early = members.iter().rev().skip(1).chain(sorted.iter().copied().rev().skip(1)).any(is_runtime);
                let mut free = (!is_early).then_some(0)?;
                sorted.into_iter().try_for_each(|member| {
                    let offset = member.offset.filter(|&it| it >= free && it % self.align_member(member) == 0)?;
                    free = self.next(member)?;
                    self.legal(&member.ty, member.matrix, start + offset)
                })
            }
        }
    }
}
