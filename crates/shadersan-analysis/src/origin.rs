//! Following a pointer or a descriptor's handle back to its variable.

use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Id, Inst, InstId, Module, Type};
use smallvec::SmallVec;

/// The most instructions that may lie between an access and its variable.
const MAX_LINKS: usize = 128;

/// An index, and the operand that it stands in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Index {
    /// Its value.
    pub id: Id,
    /// The instruction that has the operand, such as an access chain.
    pub user: InstId,
    /// The operand's position.
    pub position: usize,
}

impl Index {
    pub(crate) fn at(user: Inst<'_>, position: usize) -> Self {
        Self { id: user.id(position), user: user.at(), position }
    }
}

/// The way from a variable to a pointer or a handle.
#[derive(Clone, Debug)]
pub struct Path {
    /// The variable, or whatever else the walk ended at.
    pub root: Id,
    /// The indices from there on.
    pub indices: SmallVec<[Index; 4]>,
}

/// The positions of the operands from which an instruction derives a pointer or a handle, without accessing memory.
pub fn derived_from(module: &Module, inst: Inst<'_>) -> &'static [usize] {
    match inst.op() {
        Some(Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject | Op::Image | Op::ImageTexelPointer) => &[3],
        Some(Op::SampledImage) => &[3, 4],
        Some(Op::Load) if module.ty(inst.id(1)) == Type::Handle => &[3],
        _ => &[],
    }
}

pub(crate) fn is_chain(inst: Inst<'_>) -> bool {
    inst.is(Op::AccessChain) || inst.is(Op::InBoundsAccessChain)
}

/// The paths to one operand: one, or two for an image that was combined with a sampler. `None` if they are too long.
pub(crate) fn paths(module: &Module, user: Inst<'_>, position: usize) -> Option<SmallVec<[Path; 1]>> {
    let mut paths = SmallVec::new();
    let mut work = SmallVec::<[_; 2]>::from_elem((user, position, SmallVec::<[Index; 4]>::new()), 1);
    for _ in 0..MAX_LINKS {
        let Some((user, position, mut indices)) = work.pop() else { return Some(paths) };
        match module.operand(user, position).map(|link| (link, derived_from(module, link))) {
            Some((link, [first, rest @ ..])) => {
                if is_chain(link) {
                    indices.insert_many(0, (4..link.words().len()).map(|position| Index::at(link, position)));
                }
                work.extend(rest.iter().map(|&position| (link, position, indices.clone())));
                work.push((link, *first, indices));
            }
            _ => paths.push(Path { root: user.id(position), indices }),
        }
    }
    None
}
