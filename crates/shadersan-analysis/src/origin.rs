//! Following a pointer or a descriptor's handle back to its variable.

use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Id, Inst, InstId, Module, Type};
use smallvec::SmallVec;

/// The most instructions that may lie between an access and its variable.
pub(crate) const MAX_LINKS: usize = 128;

/// More indices than those and the deepest type can need.
const MAX_INDICES: usize = 512;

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
        _ if let Some(chain) = Chain::of(inst) => {
            if chain.base == 3 {
                &[3]
            } else {
                &[4]
            }
        }
        Some(Op::CopyObject | Op::Image | Op::ImageTexelPointer) => &[3],
        Some(Op::UntypedImageTexelPointerEXT) => &[4],
        Some(Op::SampledImage) => &[3, 4],
        Some(Op::Load) if module.ty(inst.id(1)) == Type::Handle => &[3],
        _ => &[],
    }
}

/// An access chain of any form. Its indices follow its base.
#[derive(Clone, Copy)]
pub struct Chain {
    /// The position of the pointer that it starts from.
    pub base: usize,
    /// What an untyped chain takes that to point to.
    pub base_type: Option<Id>,
    /// Whether its first index moves the pointer to a neighbour.
    pub moves: bool,
}

impl Chain {
    /// Decodes an instruction, if it is an access chain.
    pub fn of(inst: Inst<'_>) -> Option<Self> {
        let (is_untyped, moves) = match inst.op()? {
            Op::AccessChain | Op::InBoundsAccessChain => (false, false),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => (false, true),
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => (true, false),
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => (true, true),
            _ => return None,
        };
        Some(Self { base: 3 + usize::from(is_untyped), base_type: is_untyped.then(|| inst.id(3)), moves })
    }
}

/// The paths to one operand: one, or two for an image that was combined with a sampler. `None` if they are too long.
pub(crate) fn paths(module: &Module, user: Inst<'_>, position: usize) -> Option<SmallVec<[Path; 1]>> {
    follow(module, user.id(position), module.operand(user, position))
}

/// The paths to a value that may be defined after its use, as a phi's operands are.
pub(crate) fn paths_to(module: &Module, value: Id) -> Option<SmallVec<[Path; 1]>> {
    follow(module, value, module.definition(value))
}

fn follow(module: &Module, value: Id, definition: Option<Inst<'_>>) -> Option<SmallVec<[Path; 1]>> {
    let mut paths = SmallVec::new();
    let mut work = SmallVec::<[_; 2]>::from_elem((value, definition, SmallVec::<[Index; 4]>::new()), 1);
    for _ in 0..MAX_LINKS {
        let Some((root, link, mut indices)) = work.pop() else { return Some(paths) };
        match link.map(|link| (link, derived_from(module, link))) {
            Some((link, &[first, ref rest @ ..])) => {
                if Chain::of(link).is_some() {
                    (indices.len() + link.words().len() <= MAX_INDICES).then_some(())?;
                    indices.insert_many(0, (first + 1..link.words().len()).map(|position| Index::at(link, position)));
                }
                work.extend(rest.iter().map(|&at| (link.id(at), module.operand(link, at), indices.clone())));
                work.push((link.id(first), module.operand(link, first), indices));
            }
            _ => paths.push(Path { root, indices }),
        }
    }
    None
}
