//! What `shared-race` and `shared-uninit` need to know of a whole entry point.
//!
//! - `cells` divides shared memory into the cells that get a shadow word each.
//! - `phases` finds the accesses that no barrier separates.

mod cells;
mod phases;

use rustc_hash::FxHashMap;
use shadersan_spirv::spirv::{
    BuiltIn, Decoration, ExecutionMode, MemoryModel, MemorySemantics, Op, Scope, StorageClass,
};
use shadersan_spirv::{Constants, Function, Id, Inst, InstId, Module, Type};

pub(crate) use self::cells::{Area, Grain, is_followed};
use self::phases::Phases;
use crate::{Error, Operation, Use, access, origin};

/// How an access touches shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordering {
    /// All that the workgroup did before it.
    Workgroup,
    /// All that the subgroup did before it.
    Subgroup,
    /// Anything that another invocation has released.
    Acquire,
}

/// An entry point's use of shared memory.
#[derive(Default)]
pub struct SharedMemory {
    /// How many cells there are.
    pub cells: u32,
    /// No fewer bytes than the shader's own variables take. `None` if no other variable may stand beside them.
    pub bytes: Option<u32>,
    /// The size of a workgroup, if it is known.
    pub invocations: Option<u32>,
    /// The instructions that order accesses.
    pub orderings: FxHashMap<InstId, Ordering>,
    pub(crate) areas: FxHashMap<Id, Area>,
    /// Whether a store goes through a pointer that may be in any variable.
    pub(crate) has_stray_stores: bool,
    /// Each access, with its variable if that is known.
    touches: Vec<(InstId, Option<Id>, Touch)>,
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
        shared.orderings = orderings(module, constants, code().collect());
        shared.phases = Phases::new(module, constants, functions, &shared.orderings)?;
        Ok(shared)
    }

    pub(crate) fn is_used(&self) -> bool {
        !self.touches.is_empty()
    }

    /// Whether an access can run between the same two barriers as one that it would race with.
    pub(crate) fn may_race(&self, at: InstId, variable: Id, touch: Touch) -> bool {
        let first = |variable| self.areas.get(&variable).map(|area| area.first);
        self.invocations != Some(1)
            && self.touches.iter().any(|&(other, its_variable, its_touch)| {
                touch.races_with(its_touch)
                    && its_variable.is_none_or(|it| first(it) == first(variable))
                    && self.phases.overlap(at, other)
            })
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

/// In doubt an instruction is taken to order more, which can hide a race but not invent one.
fn orderings(module: &Module, constants: &Constants<'_>, code: Vec<Inst<'_>>) -> FxHashMap<InstId, Ordering> {
    let has = |id, bits: MemorySemantics| constants.get(id).is_none_or(|it| it as u32 & bits.bits() != 0);
    let covers = |id| has(id, MemorySemantics::WORKGROUP_MEMORY);
    let is_subgroup = |id| constants.get(id) == Some(Scope::Subgroup as u64);
    let has_fences = code.iter().any(|inst| inst.is(Op::MemoryBarrier) && covers(inst.id(2)));
    let has_atomics = code.iter().any(|&inst| access::is_atomic(inst));
    // Before the Vulkan memory model, compilers wrote a full barrier with no semantics.
    let is_old = module.memory_model().is_none_or(|it| it.word(2) != MemoryModel::Vulkan as u32);
    let acquires =
        MemorySemantics::ACQUIRE | MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT;
    let ordering = |inst: Inst<'_>| match inst.op()? {
        Op::ControlBarrier if covers(inst.id(3)) || has_fences || (is_old && constants.get(inst.id(3)) == Some(0)) => {
            Some(if is_subgroup(inst.id(1)) { Ordering::Subgroup } else { Ordering::Workgroup })
        }
        Op::ControlBarrierWaitINTEL => Some(Ordering::Acquire),
        Op::MemoryBarrier if covers(inst.id(2)) && has_atomics => Some(Ordering::Acquire),
        Op::MemoryBarrier if covers(inst.id(2)) && is_subgroup(inst.id(1)) => Some(Ordering::Subgroup),
        op => {
            let semantics = inst.id(access::atomic_pointer(op)? + 2);
            (covers(semantics) && has(semantics, acquires)).then_some(Ordering::Acquire)
        }
    };
    code.iter().filter_map(|&inst| Some((inst.at(), ordering(inst)?))).collect()
}
