//! `shared-race` and `shared-uninit`: the cells that an access to shared memory touches.

use shadersan_abi::shadow::SLOT_WORDS;
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Id, Inst, Layout, Type};
use smallvec::SmallVec;

use super::{Check, CheckList, Deriver, MatrixSpan, Test};
use crate::shared::{Area, Grain, is_followed};
use crate::{Index, Kind, Path, Reason, Touch, Use};

/// A run of cells, and what is done to them.
#[derive(Clone, Debug)]
pub struct SharedTest {
    /// What is done.
    pub touch: Touch,
    /// Whether the result depends on what the cells held.
    pub reads: bool,
    /// The first cell, where all indices are 0.
    pub first: u32,
    /// The indices, each with the cells that it steps by.
    pub terms: SmallVec<[(Index, u32); 2]>,
    /// How many cells there are, in each line if there are several.
    pub count: u32,
    /// For a cooperative matrix, which its whole subgroup accesses.
    pub lines: Option<Lines>,
    /// The cell after the variable's last.
    pub end: u32,
}

/// Runs of cells at equal distances.
#[derive(Clone, Copy, Debug)]
pub struct Lines {
    /// How many there are.
    pub count: u32,
    /// The distance, in elements.
    pub stride: Id,
    /// The cells of an element.
    pub element: u32,
}

impl Deriver<'_> {
    pub(super) fn shared_memory(&self, inst: Inst<'_>, (touch, usage): (Touch, Use), path: &Path) -> CheckList {
        let (shared, depth) = (self.shared, path.indices.len());
        let area = shared.areas.get(&path.root);
        let reads = touch != Touch::Write && !inst.is(Op::AtomicStore) && !inst.is(Op::AtomicExchange);
        let test = match area {
            _ if usage == Use::Escape => return CheckList::new(),
            _ if !is_followed(self.module, self.constants, inst, usage, path) => {
                Err("the cells of shared memory that it touches are not known")
            }
            _ if shared.invocations.is_none() => Err("the workgroup's size is not known until the pipeline is made"),
            _ if shared.words() > SLOT_WORDS => Err("the shader has too much shared memory"),
            _ => area
                .and_then(|area| self.cells(area, inst, path, (touch, reads)))
                .ok_or("the layout of its shared memory is not followed"),
        };
        let check = |kind, reason, test: Result<SharedTest, _>| match test {
            Ok(test) => Check::new(kind, reason, Test::Shared(Box::new(test)), depth),
            Err(cause) => Check { depth, ..Check::unsupported(kind, cause) },
        };
        let race = match shared.may_race(inst.at(), path.root, touch) {
            true => Some(check(
                Kind::SharedRace,
                Reason::RunTime("no barrier separates it from an access that it could race with"),
                test.clone(),
            )),
            false => test.is_ok().then(|| check(Kind::SharedRace, Reason::Inside, test.clone())),
        };
        let is_blind = shared.has_stray_stores || area.is_some_and(|area| area.has_unseen_stores);
        let uninit = match (reads, is_blind) {
            _ if area.is_some_and(|area| area.is_initialized) => None,
            (true, true) => {
                Some(check(Kind::SharedUninit, Reason::Inside, Err("some stores to its variable cannot be followed")))
            }
            (true, false) => {
                Some(check(Kind::SharedUninit, Reason::RunTime("what has been stored is known only at run time"), test))
            }
            (false, true) => None,
            (false, false) => {
                Some(check(Kind::SharedUninit, Reason::RunTime("later loads must know of the store"), test))
            }
        };
        race.into_iter().chain(uninit).collect()
    }

    fn cells(&self, area: &Area, inst: Inst<'_>, path: &Path, (touch, reads): (Touch, bool)) -> Option<SharedTest> {
        let (module, constants, walk) = (self.module, self.constants, self.walk(path)?);
        let cells = |ty| area.grain.cells(module, constants, Layout::of(ty));
        let element = area.grain.cells(module, constants, walk.end?)?;
        let (count, lines) = match MatrixSpan::of(module, constants, inst).transpose().ok()? {
            None => (element, None),
            Some(span) => {
                let (count, line) = span.shape(constants)?;
                (line.checked_mul(element)?, Some(Lines { count, stride: span.stride, element }))
            }
        };
        let mut test =
            SharedTest { touch, reads, first: area.first, terms: SmallVec::new(), count, lines, end: area.end };
        for level in &walk.levels {
            let container = module.ty(level.container.ty);
            let step = match (area.grain, container) {
                (Grain::Bytes(grain), _) => level.bytes? / grain,
                (_, Type::Struct { members }) => members
                    .get(..self.constants.word(level.index.id)? as usize)?
                    .iter()
                    .map(|&member| cells(member))
                    .sum::<Option<u32>>()?,
                _ => cells(level.container.element(module, constants)?.inner.ty)?,
            };
            match container {
                Type::Struct { .. } => test.first = test.first.checked_add(step)?,
                _ if self.is_integer(level.index.id) => test.terms.push((level.index, step)),
                _ => return None,
            }
        }
        (count > 0 && count <= area.end).then_some(test)
    }
}
