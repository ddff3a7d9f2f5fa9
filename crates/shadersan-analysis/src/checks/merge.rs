//! Variable pointers: an `OpSelect` or an `OpPhi` of pointers has no one path.
//!
//! Two numbers travel beside such a pointer instead: where it points, and its limit. In a storage buffer they are bytes
//! of the bound range, and in shared memory elements of the innermost array. Forming a pointer is no access, so one
//! that has failed a check on the way only gets a limit of 0, and faults where it is used.

use std::cell::RefCell;
use std::collections::BTreeMap;

use shadersan_spirv::spirv::{Op, StorageClass};
use shadersan_spirv::{Id, Inst, Type};

use super::{Check, Deriver, Length, Limit, RangeSource, Size, SpanTest, Test};
use crate::{Kind, Path, Use, Verdict, origin};

/// A pointer that is one of several.
#[derive(Clone, Debug)]
pub struct Merge {
    /// The `OpSelect` or `OpPhi`.
    pub pointer: Id,
    /// What it chooses from, in the order of its operands.
    pub arms: Vec<Arm>,
}

/// One pointer that a [`Merge`] may choose.
#[derive(Clone, Debug)]
pub struct Arm {
    /// The way to it.
    pub path: Path,
    /// What must hold on the way.
    pub checks: Vec<Check>,
    /// Where it points, and its limit.
    pub place: SpanTest,
}

/// The merges of one function that accesses have asked about, each with whether all its arms can be followed.
#[derive(Default)]
pub(crate) struct Merges(RefCell<BTreeMap<Id, Option<Merge>>>);

impl Merges {
    /// Those that can be followed.
    pub(crate) fn into_vec(self) -> Vec<Merge> {
        self.0.into_inner().into_values().flatten().collect()
    }
}

impl Deriver<'_> {
    /// The limit of a root that is a merge of logical pointers.
    pub(super) fn merged(&self, root: Id) -> Option<Limit> {
        self.module.definition(root).filter(|inst| inst.is(Op::Phi) || inst.is(Op::Select))?;
        match self.module.value_type(root) {
            Type::Pointer { class: class @ (StorageClass::StorageBuffer | StorageClass::Workgroup), .. } => {
                Some(Limit::Merged { pointer: root, bytes: class == StorageClass::StorageBuffer })
            }
            _ => None,
        }
    }

    /// Whether every pointer that can reach a merge can be followed to its variable.
    pub(super) fn can_follow(&self, pointer: Id) -> bool {
        let (mut found, mut work) = (BTreeMap::new(), vec![pointer]);
        let mut known = self.merges.0.borrow_mut();
        while let Some(next) = work.pop() {
            let merge = match known.get(&next) {
                Some(Some(_)) => continue,
                _ if found.contains_key(&next) => continue,
                Some(None) => None,
                None => self.module.definition(next).and_then(|inst| self.merge(inst)),
            };
            let Some(merge) = merge else {
                known.insert(pointer, None);
                return false;
            };
            work.extend(merge.arms.iter().map(|arm| arm.path.root).filter(|&root| self.merged(root).is_some()));
            found.insert(next, Some(merge));
        }
        known.extend(found);
        true
    }

    fn merge(&self, inst: Inst<'_>) -> Option<Merge> {
        let positions = if inst.is(Op::Phi) { (3..inst.words().len()).step_by(2) } else { (4..6).step_by(1) };
        let arms = positions.map(|position| self.arm(inst, position)).collect::<Option<_>>()?;
        Some(Merge { pointer: inst.id(2), arms })
    }

    fn arm(&self, merge: Inst<'_>, position: usize) -> Option<Arm> {
        let path = origin::paths_to(self.module, merge.id(position))?.into_iter().next()?;
        let root = self.module.definition(path.root)?;
        if root.is(Op::ConstantNull) || root.is(Op::Undef) {
            let place = self.element_span(&[], Size::Known(0), Limit::Elements(Length::Known(0)));
            return Some(Arm { path, checks: Vec::new(), place });
        }
        let mut checks = self.checks(merge, position, &path, Use::Escape, true).into_vec();
        let Test::Span(place) = checks.pop()?.test? else { return None };
        // Only the table may be asked about a descriptor that the program might never use.
        let needs_query = matches!(place.limit, Limit::Heap(_) | Limit::Binding { source: RangeSource::Alias, .. });
        if needs_query || checks.iter().any(|check| check.test.is_none()) {
            return None;
        }
        checks.retain(|check| self.options.checks.contains(check.kind) && check.reason.verdict() != Verdict::Proven);
        Some(Arm { path, checks, place: *place })
    }

    /// The check that stands for all others at an access through a merge that cannot be followed.
    pub(super) fn unfollowed(limit: Limit) -> Check {
        let kind = if limit.buffer().is_some() { Kind::BufferBounds } else { Kind::ArrayBounds };
        Check::unsupported(kind, "the pointer is chosen among several, which cannot all be followed")
    }
}
