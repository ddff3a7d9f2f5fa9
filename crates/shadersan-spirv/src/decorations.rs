//! Decorations, whether they are given directly, by id or through a group.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Decoration, Op};

use crate::id::Target;
use crate::{Id, Inst, InstId, Module, ReadError, limits};

#[derive(Clone, Default)]
pub(crate) struct Decorations {
    /// Every annotation, in order.
    pub instructions: Vec<InstId>,
    /// The decorating instructions, by target and member.
    by_target: FxHashMap<Target, SmallVec<[InstId; 4]>>,
}

/// One decoration of an id or a member.
#[derive(Clone, Copy)]
pub struct Decorated<'m> {
    inst: Inst<'m>,
}

impl<'m> Decorated<'m> {
    /// The decoration followed by its operands.
    #[inline]
    pub fn words(self) -> &'m [u32] {
        self.inst.words_from(if decorates_member(self.inst) { 3 } else { 2 })
    }

    /// Whether this is `decoration`.
    #[inline]
    pub fn is(self, decoration: Decoration) -> bool {
        self.words()[0] == decoration as u32
    }

    /// The first operand: a literal, or an id for decorations such as `OffsetIdEXT`.
    #[inline]
    pub fn value(self) -> Option<u32> {
        self.words().get(1).copied()
    }

    /// The opcode that puts this decoration on an id, or on a member.
    pub(crate) fn op(self, member: bool) -> Op {
        match (self.inst.op(), member) {
            (Some(Op::DecorateId | Op::MemberDecorateIdEXT), false) => Op::DecorateId,
            (Some(Op::DecorateId | Op::MemberDecorateIdEXT), true) => Op::MemberDecorateIdEXT,
            (Some(Op::DecorateString | Op::MemberDecorateString), false) => Op::DecorateString,
            (Some(Op::DecorateString | Op::MemberDecorateString), true) => Op::MemberDecorateString,
            (_, false) => Op::Decorate,
            (_, true) => Op::MemberDecorate,
        }
    }
}

#[inline]
fn decorates_member(inst: Inst<'_>) -> bool {
    inst.is(Op::MemberDecorate) || inst.is(Op::MemberDecorateIdEXT) || inst.is(Op::MemberDecorateString)
}

impl Module {
    pub(crate) fn index_decorations(&mut self) -> Result<(), ReadError> {
        let mut by_target = FxHashMap::<_, SmallVec<[InstId; 4]>>::default();
        by_target.reserve(self.decorations.instructions.len());
        for inst in self.decorations.instructions.iter().map(|&at| self.inst(at)) {
            let targets: SmallVec<[_; 4]> = match inst.op() {
                Some(Op::DecorationGroup) => continue,
                Some(Op::GroupDecorate) => inst.ids_from(2).iter().map(|&id| Target::new(id, None)).collect(),
                Some(Op::GroupMemberDecorate) => inst
                    .words_from(2)
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&[id, member]| Target::new(Id(id), Some(member)))
                    .collect(),
                _ => {
                    let member = decorates_member(inst).then(|| inst.word(2));
                    let own = by_target.entry(Target::new(inst.id(1), member)).or_default();
                    own.push(inst.at);
                    limits::DECORATIONS.check(own.len())?;
                    continue;
                }
            };
            let group = by_target.get(&Target::new(inst.id(1), None)).cloned().unwrap_or_default();
            // A group that decorated groups could double its list with every instruction.
            let is_group = |id| self.definition(id).is_some_and(|target| target.is(Op::DecorationGroup));
            if is_group(inst.id(1)) {
                for target in targets.into_iter().filter(|target| !is_group(target.id())) {
                    let own = by_target.entry(target).or_default();
                    own.extend_from_slice(&group);
                    limits::DECORATIONS.check(own.len())?;
                }
            }
        }
        self.decorations.by_target = by_target;
        Ok(())
    }

    /// The decorations of an id, or of one member of a structure type.
    #[inline]
    pub fn decorations(&self, target: Id, member: Option<u32>) -> impl Iterator<Item = Decorated<'_>> {
        let found = self.decorations.by_target.get(&Target::new(target, member));
        found.map_or(&[][..], SmallVec::as_slice).iter().map(|&at| Decorated { inst: self.inst(at) })
    }

    /// Each `OpDecorate` that gives a decoration, in order.
    pub fn decorating(&self, decoration: Decoration) -> impl Iterator<Item = Inst<'_>> {
        let all = self.decorations.instructions.iter().map(|&at| self.inst(at));
        all.filter(move |inst| inst.is(Op::Decorate) && inst.word(2) == decoration as u32)
    }

    /// Whether an id has a decoration.
    pub fn is_decorated(&self, target: Id, decoration: Decoration) -> bool {
        self.decorations(target, None).any(|found| found.is(decoration))
    }

    /// The first operand of a decoration of an id.
    pub fn decoration(&self, target: Id, decoration: Decoration) -> Option<u32> {
        self.decorations(target, None).find(|found| found.is(decoration))?.value()
    }
}
