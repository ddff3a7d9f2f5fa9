//! Finds the instructions that order accesses to shared memory.
//!
//! In doubt an instruction is taken to order more, which can hide a race but not invent one.

use rustc_hash::{FxHashMap, FxHashSet};
use shadersan_spirv::spirv::{MemoryModel, MemorySemantics, Op, Scope};
use shadersan_spirv::{Constants, Function, Inst, InstId, Module};

use super::Ordering;
use super::phases::Phases;
use crate::{Error, access};

pub(super) fn find(
    module: &Module,
    constants: &Constants<'_>,
    functions: &[&Function],
) -> Result<FxHashMap<InstId, Ordering>, Error> {
    let code = || functions.iter().flat_map(|function| module.span(&function.span));
    let has = |id, bits: MemorySemantics| constants.get(id).is_none_or(|it| it as u32 & bits.bits() != 0);
    let covers = |id| has(id, MemorySemantics::WORKGROUP_MEMORY);
    let is_subgroup = |id| constants.get(id) == Some(Scope::Subgroup as u64);
    let has_fences = code().any(|inst| inst.is(Op::MemoryBarrier) && covers(inst.id(2)));
    // Before the Vulkan memory model, compilers wrote a full barrier with no semantics.
    let is_old = module.memory_model().is_none_or(|it| it.word(2) != MemoryModel::Vulkan as u32);
    let orders = |atomic: Inst<'_>, way: MemorySemantics| {
        let both = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        let semantics = atomic.op().and_then(access::atomic_pointer).map(|pointer| atomic.id(pointer + 2));
        semantics.is_some_and(|semantics| covers(semantics) && has(semantics, way | both))
    };
    let ordering = |inst: Inst<'_>, can_acquire: bool| match inst.op()? {
        Op::ControlBarrier if covers(inst.id(3)) || has_fences || (is_old && constants.get(inst.id(3)) == Some(0)) => {
            Some(if is_subgroup(inst.id(1)) { Ordering::Subgroup } else { Ordering::Workgroup })
        }
        Op::ControlBarrierWaitINTEL => Some(Ordering::Acquire),
        Op::MemoryBarrier if covers(inst.id(2)) && can_acquire => Some(Ordering::Acquire),
        Op::MemoryBarrier if covers(inst.id(2)) && is_subgroup(inst.id(1)) => Some(Ordering::Subgroup),
        _ => (can_acquire && orders(inst, MemorySemantics::ACQUIRE)).then_some(Ordering::Acquire),
    };
    let all = |can_acquire| -> FxHashMap<_, _> {
        code().filter_map(|inst| Some((inst.at(), ordering(inst, can_acquire)?))).collect()
    };

    // An acquire orders nothing unless some atomic publishes, and the result of one is looked at.
    if !is_any_atomic_heard(module, code) {
        return Ok(all(false));
    }
    let orderings = all(true);
    let phases = Phases::new(module, constants, functions, orderings.keys().copied())?;
    let fences = orderings.iter().filter(|&(_, &it)| it != Ordering::Workgroup);
    let fences = fences.filter_map(|(&at, _)| phases.bit(at)).fold(0, |all, bit| all | bit);
    let publishes = |inst| orders(inst, MemorySemantics::RELEASE) || phases.before(inst.at()) & fences != 0;
    let can_acquire = code().filter(|&inst| access::is_atomic(inst) && !inst.is(Op::AtomicLoad)).any(publishes);
    Ok(if can_acquire { orderings } else { all(false) })
}

fn is_any_atomic_heard<'m, I: Iterator<Item = Inst<'m>>>(module: &Module, code: impl Fn() -> I) -> bool {
    let results: FxHashSet<_> = code().filter(|&inst| access::is_atomic(inst)).filter_map(Inst::result).collect();
    let mut is_heard = false;
    for inst in code().filter(|&inst| !results.is_empty() && !module.is_non_semantic(inst)) {
        module.id_operands(inst, |position| is_heard |= results.contains(&inst.id(position)));
    }
    is_heard
}
