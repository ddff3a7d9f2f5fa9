//! What `shared-race` and `shared-uninit` need to know of a whole entry point.
//!
//! - `cells` divides shared memory into the cells that get a shadow word each.
//! - `orderings` finds the barriers and acquires, and `phases` the accesses that no barrier separates.

mod cells;
mod orderings;
mod phases;

use rustc_hash::{FxHashMap, FxHashSet};
use shadersan_spirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};
use shadersan_spirv::{Constants, Function, Id, Inst, InstId, Module, Type};

pub(crate) use self::cells::{Area, Grain, is_followed};
use self::phases::{Barriers, Phases};
use crate::{Error, Operation, Path, Use, access, origin};

/// How an access touches shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Touch {
    /// An atomic load.
    Peek,
    /// A plain load.
    Read,
    /// An atomic that modifies.
    Atomic,
    /// A plain store.
    Write,
}

impl Touch {
    const ALL: [Self; 4] = [Self::Peek, Self::Read, Self::Atomic, Self::Write];

    pub(crate) fn of(inst: Inst<'_>, operation: Operation, usage: Use) -> Self {
        match operation {
            _ if usage == Use::Escape => Self::Write,
            Operation::Atomic if inst.is(Op::AtomicLoad) => Self::Peek,
            Operation::Atomic => Self::Atomic,
            Operation::Load => Self::Read,
            Operation::Store => Self::Write,
        }
    }

    /// Whether it changes the memory.
    pub fn modifies(self) -> bool {
        matches!(self, Self::Atomic | Self::Write)
    }

    fn races_with(self, other: Self) -> bool {
        matches!(
            (self, other),
            (Self::Write, _) | (_, Self::Write) | (Self::Read, Self::Atomic) | (Self::Atomic, Self::Read)
        )
    }
}

/// What an instruction may order an invocation's later accesses after.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ordering {
    /// All that the workgroup did before it.
    Workgroup,
    /// All that the subgroup did before it.
    Subgroup,
    /// Anything that another invocation has released.
    Acquire,
}

/// A shadow word for each cell. One word cannot remember all that a race may be with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plane {
    /// What has been done since the last workgroup barrier, but for atomic loads.
    Epochs,
    /// The atomic loads and plain stores since then.
    Peeks,
    /// What has been done since the last subgroup barrier.
    Ticks,
}

/// What an access touches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Target {
    /// A variable and its aliases, by their first cell if they have cells.
    Area(Option<u32>),
    Anywhere,
}

/// An entry point's use of shared memory.
#[derive(Default)]
pub struct SharedMemory {
    /// How many cells there are.
    pub cells: u32,
    /// The shadow words that each has.
    pub planes: Vec<Plane>,
    /// No fewer bytes than the shader's own variables take. `None` if no other variable may stand beside them.
    pub bytes: Option<u32>,
    /// The size of a workgroup, if it is known.
    pub invocations: Option<u32>,
    /// The instructions that order accesses.
    pub orderings: FxHashMap<InstId, Ordering>,
    pub(crate) areas: FxHashMap<Id, Area>,
    /// Whether a store goes through a pointer that may be in any variable.
    pub(crate) has_stray_stores: bool,
    /// The kinds among `orderings`.
    kinds: FxHashSet<Ordering>,
    /// The barriers after which memory is touched in each way.
    touched: FxHashMap<(Target, Touch), Barriers>,
    phases: Phases,
}

pub(crate) fn is_shared(module: &Module, pointer: Id) -> bool {
    matches!(module.value_type(pointer), Type::Pointer { class: StorageClass::Workgroup, .. })
}

impl SharedMemory {
    /// `functions` are all that the entry point reaches, its own first.
    pub(crate) fn new(module: &Module, constants: &Constants<'_>, functions: &[&Function]) -> Result<Self, Error> {
        let code = || functions.iter().flat_map(|function| module.span(&function.span));
        let (mut shared, mut uses) = (Self::default(), Vec::new());
        for inst in code() {
            access::find(module, inst, |operand, operation, usage| {
                let paths = is_shared(module, inst.id(operand)).then(|| origin::paths(module, inst, operand));
                let touch = Touch::of(inst, operation, usage);
                uses.extend(paths.flatten().into_iter().flatten().map(|path| (inst, usage, touch, path)));
            });
        }
        if uses.is_empty() {
            return Ok(shared);
        }
        shared.lay_out(module, constants, &uses);
        shared.invocations = invocations(module, constants, functions[0].id);
        shared.orderings = orderings::find(module, constants, functions)?;
        let barriers = shared.orderings.iter().filter(|&(_, &it)| it == Ordering::Workgroup).map(|(&at, _)| at);
        shared.phases = Phases::new(module, constants, functions, barriers)?;
        shared.kinds = shared.orderings.values().copied().collect();
        let variable = |path: &Path| module.definition(path.root).is_some_and(Inst::is_variable).then_some(path.root);
        for (inst, _, touch, path) in &uses {
            let target = variable(path).map_or(Target::Anywhere, |it| shared.target(it));
            *shared.touched.entry((target, *touch)).or_default() |= shared.phases.before(inst.at());
            shared.has_stray_stores |= target == Target::Anywhere && touch.modifies();
        }
        let mut peeks = uses.iter().filter(|(_, _, touch, _)| *touch == Touch::Peek);
        let peeks_race =
            peeks.any(|(inst, _, touch, path)| variable(path).is_some_and(|it| shared.may_race(inst.at(), it, *touch)));
        let extra = [(Plane::Peeks, peeks_race), (Plane::Ticks, shared.has(Ordering::Subgroup))];
        shared.planes.push(Plane::Epochs);
        shared.planes.extend(extra.into_iter().filter_map(|(plane, is_needed)| is_needed.then_some(plane)));
        Ok(shared)
    }

    /// How many shadow words there are.
    pub fn words(&self) -> u32 {
        self.cells.saturating_mul(self.planes.len() as u32)
    }

    /// Whether any instruction orders accesses in this way.
    pub fn has(&self, ordering: Ordering) -> bool {
        self.kinds.contains(&ordering)
    }

    pub(crate) fn is_used(&self) -> bool {
        !self.touched.is_empty()
    }

    fn target(&self, variable: Id) -> Target {
        Target::Area(self.areas.get(&variable).map(|area| area.first))
    }

    /// Whether an access can run between the same two barriers as one that it would race with.
    pub(crate) fn may_race(&self, at: InstId, variable: Id, touch: Touch) -> bool {
        let rivals = Touch::ALL.into_iter().filter(|&other| touch.races_with(other));
        let rivals = rivals.flat_map(|other| [(self.target(variable), other), (Target::Anywhere, other)]);
        let barriers = rivals.filter_map(|rival| self.touched.get(&rival)).fold(0, |all, own| all | own);
        self.invocations != Some(1) && barriers & self.phases.before(at) != 0
    }
}

fn invocations(module: &Module, constants: &Constants<'_>, entry: Id) -> Option<u32> {
    let is_size = |id: &Id| module.decoration(*id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32);
    let constant = module.globals().filter_map(Inst::result).find(is_size);
    (0..3).try_fold(1_u32, |product, axis| {
        let mode = |mode| module.execution_mode(entry, mode)?.get(axis as usize).copied();
        let size = match (constant, mode(ExecutionMode::LocalSizeId)) {
            (Some(constant), _) => constants.component(constant, axis)?,
            (_, Some(id)) => constants.get(Id(id))?,
            _ => mode(ExecutionMode::LocalSize)?.into(),
        };
        product.checked_mul(size.try_into().ok()?)
    })
}
