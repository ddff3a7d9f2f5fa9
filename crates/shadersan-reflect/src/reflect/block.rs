//! The bytes of explicitly laid out structures.

use serde::Serialize;
use shadersan_spirv::spirv::Decoration;
use shadersan_spirv::{Decorated, Id, Inst, Layout, Step, Type};

use crate::context::Context;

/// A structure with offsets: a block, or a structure inside one.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Block {
    /// The type's id.
    pub id: u32,
    /// The type's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The bytes up to the end of its last member, or to the start of its run-time array.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u32>,
    /// Its members, in the order of their offsets.
    pub members: Vec<Member>,
}

/// One member of a [`Block`]. A figure that only the device or the pipeline knows is left out.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Member {
    /// Its position in the declaration.
    pub index: u32,
    /// Its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its type, as GLSL writes it.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Where it starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u32>,
    /// The bytes from there to the end of its last scalar.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u32>,
    /// The unused bytes between its end and the next member.
    pub padding: u32,
    /// For an array, the stride of each dimension, outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub array_strides: Vec<u32>,
    /// For matrices, the bytes between their columns, or between their rows if they are row-major.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix_stride: Option<u32>,
    /// Whether it holds matrices that are stored row by row.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub row_major: bool,
    /// The id of the [`Block`] that it is, is an array of, or points to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<u32>,
}

impl Block {
    pub(super) fn all(context: &Context<'_>) -> Vec<Self> {
        let structures = context.module.structures().map(|inst| inst.id(1));
        let mut blocks = Vec::with_capacity(structures.len());
        blocks.extend(structures.filter(|&ty| has_offsets(context, ty)).map(|ty| Self::of(context, ty)));
        blocks
    }

    /// Finds a type among the blocks of [`all`](Self::all), which are in the order of their definitions.
    pub(super) fn find<'b>(context: &Context<'_>, all: &'b [Self], ty: Id) -> Option<&'b Self> {
        let place = |id| context.module.definition(id).map(Inst::at);
        all.binary_search_by_key(&place(ty), |block| place(Id(block.id))).ok().map(|at| &all[at])
    }

    pub(crate) fn of(context: &Context<'_>, ty: Id) -> Self {
        let steps = context.members_by_offset(ty);
        let mut members = Vec::<Member>::with_capacity(steps.len());
        for (at, &(index, Step { inner, bytes })) in steps.iter().enumerate() {
            // Neighbours often have one type.
            let typed = match members.last() {
                Some(last) if steps[at - 1].1.inner == inner => last.clone(),
                _ => Member::of_type(context, inner),
            };
            members.push(Member { index, name: context.name(ty, Some(index)), offset: bytes, ..typed });
        }
        for at in 1..members.len() {
            let gap = || members[at].offset?.checked_sub(members[at - 1].end()?);
            members[at - 1].padding = gap().unwrap_or(0);
        }
        let least = || Layout::of(ty).least_extent(context.module, &context.constants);
        let size = members.last().and_then(Member::end).or_else(least);
        Self { id: ty.0, name: context.name(ty, None), size, members }
    }
}

impl Member {
    /// A member with no name or place yet.
    fn of_type(context: &Context<'_>, inner: Layout) -> Self {
        let Context { module, constants, .. } = context;
        let step_in = |outer: Layout| module.is_array(outer.ty).then(|| outer.element(module, constants))?;
        let levels = std::iter::successors(step_in(inner), |step| step_in(step.inner));
        let innermost = module.innermost(inner.ty);
        let (is_matrix, block) = match module.ty(innermost) {
            Type::Pointer { pointee, .. } => (false, pointee),
            ty => (matches!(ty, Type::Matrix { .. }), Some(innermost)),
        };
        Self {
            index: 0,
            name: None,
            type_name: context.type_name(inner.ty),
            offset: None,
            size: inner.extent(module, constants),
            padding: 0,
            array_strides: levels.map_while(|step| step.bytes).collect(),
            matrix_stride: inner.matrix_stride().filter(|_| is_matrix),
            row_major: is_matrix && inner.is_row_major(),
            block: block.filter(|&block| has_offsets(context, block)).map(|block| block.0),
        }
    }

    /// The byte after its last.
    pub fn end(&self) -> Option<u32> {
        self.offset?.checked_add(self.size?)
    }
}

fn has_offsets(context: &Context<'_>, ty: Id) -> bool {
    let is_offset = |it: Decorated<'_>| it.is(Decoration::Offset) || it.is(Decoration::OffsetIdEXT);
    !context.module.members(ty).is_empty() && context.module.decorations(ty, Some(0)).any(is_offset)
}
