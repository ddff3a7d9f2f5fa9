//! Makes a failing access harmless: a load gives 0, and a store or an atomic is dropped.
//!
//! There are three ways. The first that applies is taken, since a branch costs most:
//!
//! ```glsl
//! value = data[failed ? FAR : i];                 // redirect: robustBufferAccess2 does the rest
//! value = failed ? 0 : tile[failed ? 0 : i];      // substitute: loads, and whatever must not diverge
//! if (!failed) tile[i] = value;                   // branch
//! ```
//!
//! Robustness alone is not enough, because an index's byte offset can wrap back into the range, and because a range
//! may be rounded up. `FAR` is the last element but one whose offset does not wrap.

use shadersan_analysis::{Access, Check, Index, RangeTest, Test, Use, derived_from};
use shadersan_spirv::spirv::{Decoration, GlslStd450Op, MemoryAccess, Op, StorageClass};
use shadersan_spirv::{FunctionWriter, Id, Inst, Module, Type};
use smallvec::SmallVec;

use crate::checks::{Harm, Number, Target, is_conduct, is_defined};
use crate::emitter::{Emitter, is_emitted};
use crate::region::Pending;
use crate::zero::{Carrier, is_selectable};
use crate::{Kind, Robustness, Severity};

/// The failures of one instruction that would do harm.
type Hazards = SmallVec<[(Id, Harm); 4]>;

/// How one instruction is made safe.
#[derive(Default)]
struct Remedy {
    /// Indices to use in place of the original ones.
    substitutes: SmallVec<[(Index, Id); 2]>,
    /// When not to run it at all.
    skip: Option<Id>,
    /// When to discard its result.
    discard: Option<Id>,
}

/// What is guarded: an instruction, or the load or store that is one part of it.
#[derive(Clone, Copy)]
struct Subject<'a> {
    inst: Inst<'a>,
    op: Op,
    /// The type and the id of the result.
    result: Option<(Id, Id)>,
    /// The operands that come after those.
    operands: &'a [u32],
}

impl<'m> Emitter<'_, '_, 'm> {
    /// Emits an instruction with the checks of its accesses.
    pub(crate) fn guard(&mut self, inst: Inst<'m>, accesses: &[Access]) {
        let Some(op) = inst.op() else { return self.code.copy(inst) };
        if op == Op::CopyMemory
            && let Some(ty) = self.module.pointee(inst.id(2)).or(self.module.pointee(inst.id(1)))
        {
            // One set of memory operands serves both pointers; of two, the first is the target's.
            let (target, source) = inst.split_memory_operands(3);
            let source = if source.is_empty() { target } else { source };
            let value = self.code.builder.fresh_id();
            let load = [&[inst.word(2)], &*one_sided(source, MemoryAccess::MAKE_POINTER_AVAILABLE)].concat();
            let store = [&[inst.word(1), value.0], &*one_sided(target, MemoryAccess::MAKE_POINTER_VISIBLE)].concat();
            let (reads, writes) = accesses.split_at(accesses.partition_point(|access| access.operand == 2));
            self.guard_subject(Subject { inst, op: Op::Load, result: Some((ty, value)), operands: &load }, reads);
            return self.guard_subject(Subject { inst, op: Op::Store, result: None, operands: &store }, writes);
        }
        if let Some(whole) = split_form(self.module, inst)
            && let Some(ty) = self.module.pointee(inst.id(6))
        {
            // The result stands even if the store of the other part is dropped.
            let pair = self.code.builder.intern(Op::TypeStruct, None, &[inst.word(1), ty.0]);
            let both = self.code.value(Op::ExtInst, pair, &[inst.word(3), whole as u32, inst.word(5)]);
            self.code.define(Op::CompositeExtract, inst.id(1), inst.id(2), &[both.0, 0]);
            let store = [inst.word(6), self.code.value(Op::CompositeExtract, ty, &[both.0, 1]).0];
            return self.guard_subject(Subject { inst, op: Op::Store, result: None, operands: &store }, accesses);
        }
        let operands = inst.words_from(inst.result_position().unwrap_or(0) + 1);
        self.guard_subject(Subject { inst, op, result: inst.result_type().zip(inst.result()), operands }, accesses);
    }

    fn guard_subject(&mut self, subject: Subject<'_>, accesses: &[Access]) {
        let hazards = self.run_checks(accesses);
        let mut remedy = self.choose(subject, accesses, &hazards);
        let dropped = self.any(hazards.iter().map(|&(failed, _)| failed));
        remedy.substitutes.extend(self.watch(subject.inst, accesses, dropped));
        self.apply(subject, accesses, &remedy, !hazards.is_empty());
        self.limit_region();
    }

    /// Computes the checks and adds them to the region.
    fn run_checks(&mut self, accesses: &[Access]) -> Hazards {
        let options = self.options;
        let all = accesses.iter().flat_map(|access| access.checks.iter().map(move |check| (access, check)));
        let mut checks: SmallVec<[_; 4]> =
            all.filter(|(_, check)| is_emitted(check, options) && !is_conduct(check)).collect();
        // What the program's robustness defines is no error, even if an array is overrun on the way.
        let is_defined = |check: &Check| check.test.as_ref().is_some_and(|test| is_defined(test, options));
        checks.sort_by_key(|(_, check)| {
            (check.kind != Kind::DescriptorIndex && !Kind::DESCRIPTOR_STATE.contains(&check.kind), !is_defined(check))
        });

        let (mut hazards, mut earlier, mut defined) = (Hazards::new(), None, None);
        let mut unusable = None;
        for (access, check) in checks {
            let Some(test) = &check.test else { continue };
            let operand = self.module.inst(access.at).id(access.operand);
            let mut outcome =
                self.test(Target { root: access.root, indices: &access.indices, unusable, operand }, check.kind, test);
            if is_defined(check) {
                outcome.harm = Harm::None;
            }
            let severity = if matches!(outcome.harm, Harm::None) { Severity::Warning } else { Severity::Error };
            let site = self.add_site(access, check, severity, outcome.witness);
            self.region.push(Pending {
                site,
                failed: outcome.failed,
                facts: outcome.facts,
                hidden_by: earlier,
                member: outcome.member,
            });
            earlier = self.any(earlier.into_iter().chain([outcome.failed]));
            if outcome.harm.is_descriptor() {
                unusable = self.any(unusable.into_iter().chain([outcome.failed]));
            }
            match outcome.harm {
                Harm::None => defined = Some(outcome.failed),
                Harm::Address(is_outside) => hazards.push((is_outside, outcome.harm)),
                // The index and the state of one descriptor have one remedy.
                Harm::Descriptor(number, _)
                    if let Some((failed, harm @ Harm::Descriptor(..))) = hazards.last_mut()
                        && matches!(*harm, Harm::Descriptor(other, _) if other.index == number.index) =>
                {
                    (*failed, *harm) = (self.compare(Op::LogicalOr, &[*failed, outcome.failed]), outcome.harm);
                }
                harm => hazards.push((self.unless(outcome.failed, defined), harm)),
            }
        }
        hazards
    }

    fn choose(&mut self, subject: Subject<'_>, accesses: &[Access], hazards: &Hazards) -> Remedy {
        let mut remedy = Remedy::default();
        let (Some(failed), Some(access)) = (self.any(hazards.iter().map(|&(failed, _)| failed)), accesses.first())
        else {
            return remedy;
        };
        if subject.inst.is(subject.op)
            && let [access] = accesses
            && let Some(substitutes) = self.divert(subject.inst, access, failed)
        {
            return Remedy { substitutes, skip: None, discard: Some(failed).filter(|_| subject.op != Op::Load) };
        }
        let range = access.checks.iter().find_map(|check| match &check.test {
            Some(Test::Range(test)) => Some(test),
            _ => None,
        });
        let robustness = range.map(|range| self.options.robustness(range.uniform));
        let has_descriptor = hazards.iter().any(|(_, harm)| harm.is_descriptor());
        let far = range.filter(|_| robustness == Some(Robustness::Added) && !has_descriptor).and_then(far_element);
        // Whether, with every failing index at 0, the bytes that are read are safe to read.
        let is_readable = match self.module.value_type(access.root) {
            Type::Pointer { class: StorageClass::Uniform | StorageClass::StorageBuffer, .. } => {
                robustness.is_some_and(|robustness| robustness != Robustness::None)
            }
            _ if range.is_none() && hazards.iter().any(|(_, harm)| matches!(harm, Harm::Access)) => false,
            Type::Pointer { class, .. } => class != StorageClass::PhysicalStorageBuffer,
            _ => false,
        };
        let is_simple_load = matches!(subject.op, Op::Load | Op::ImageFetch | Op::ImageRead)
            && subject.result.is_some_and(|(ty, _)| is_selectable(self.module, ty));
        if far.is_none()
            && !must_not_diverge(subject.op, access.usage)
            && !(is_simple_load && is_readable && !has_descriptor)
        {
            // A device that runs both sides of a branch under a mask reads the descriptor all the same.
            for &(failed, harm) in hazards {
                if let Harm::Descriptor(number, stand_in) = harm {
                    let (element, _) = self.stand_in(stand_in);
                    remedy.substitutes.push(self.substitute(number, failed, element));
                }
            }
            remedy.skip = Some(failed);
            return remedy;
        }

        for &(failed, harm) in hazards {
            let (number, stand_in) = match harm {
                Harm::Element(number) => (number, self.uint(0)),
                Harm::Descriptor(number, stand_in) => {
                    // With no descriptor that fits, no execution is correct, and divergence spoils nothing.
                    let (element, is_unfit) = self.stand_in(stand_in);
                    let hopeless = is_unfit.map(|is_unfit| self.compare(Op::LogicalAnd, &[failed, is_unfit]));
                    remedy.skip = self.any(remedy.skip.into_iter().chain(hopeless));
                    (number, element)
                }
                Harm::Operand(index) => {
                    let (ty, chosen) =
                        (self.module.type_of(index.id).unwrap_or(index.id), self.code.builder.fresh_id());
                    self.zero_if(failed, ty, index.id, chosen);
                    remedy.substitutes.push((index, chosen));
                    continue;
                }
                Harm::LoneDescriptor => {
                    remedy.skip = self.any(remedy.skip.into_iter().chain([failed]));
                    continue;
                }
                Harm::None | Harm::Access | Harm::Address(_) => continue,
            };
            remedy.substitutes.push(self.substitute(number, failed, stand_in));
        }
        if let Some((index, far)) = far {
            let (number, far) = (self.number(index), self.uint(far));
            // The members of one element keep one index, so that the driver can still merge their loads. Robustness
            // makes each safe once its offset cannot wrap.
            if is_simple_load && access.indices.last().is_some_and(|&last| last != index) {
                let limit = self.word_like(number, far).0;
                let wraps = self.compare(Op::UGreaterThan, &[number.value, limit]);
                remedy.substitutes.push(self.substitute(number, wraps, far));
                remedy.discard = Some(failed);
                return remedy;
            }
            remedy.substitutes.push(self.substitute(number, failed, far));
        }
        // An atomic outside the range returns an undefined value.
        remedy.discard = Some(failed).filter(|_| far.is_none() || subject.op != Op::Load);
        remedy
    }

    pub(crate) fn substitute(&mut self, number: Number, failed: Id, stand_in: Id) -> (Index, Id) {
        let (stand_in, ty) = self.word_like(number, stand_in);
        let operands = [failed.0, stand_in.0, number.value.0];
        if !self.module.is_decorated(number.index.id, Decoration::NonUniform) {
            return (number.index, self.pure(Op::Select, ty, &operands));
        }
        let chosen = self.code.value(Op::Select, ty, &operands);
        self.code.builder.mark_non_uniform(chosen);
        (number.index, chosen)
    }

    /// With `rebuild`, the operands of the accesses are derived anew, so that nothing unsafe precedes the guard.
    fn apply(&mut self, subject: Subject<'_>, accesses: &[Access], remedy: &Remedy, rebuild: bool) {
        let module = self.module;
        let emit = |code: &mut FunctionWriter<'_, 'm>, result: Option<(Id, Id)>| {
            let mut operands = SmallVec::<[u32; 8]>::from_slice(subject.operands);
            let mut done = None;
            for access in accesses.iter().filter(|access| !matches!(access.usage, Use::Component | Use::Value)) {
                let original = subject.inst.id(access.operand);
                // An `OpSampledImage` may have been left behind in an earlier piece of the block.
                let is_handle = module.value_type(original) == Type::Handle;
                if (rebuild || is_handle) && done.replace(original) != Some(original) {
                    let at = if !subject.inst.is(subject.op) {
                        0
                    } else {
                        access.operand + operands.len() - subject.inst.words().len()
                    };
                    operands[at] = derive(code, subject.inst, access.operand, &remedy.substitutes).0;
                }
            }
            for (index, id) in remedy.substitutes.iter().filter(|(index, _)| index.user == subject.inst.at()) {
                // A mask of image operands may promise one that is missing.
                let at = index.position + subject.operands.len() - subject.inst.words().len();
                operands.get_mut(at).into_iter().for_each(|operand| *operand = id.0);
            }
            match result {
                Some((ty, id)) => code.define(subject.op, ty, id, &operands),
                None => code.emit(subject.op, &operands),
            }
        };

        let result = subject.result.filter(|&(ty, _)| module.ty(ty) != Type::Void);
        let Some((ty, result)) = result else {
            match remedy.skip {
                Some(skip) => _ = self.code.selection(skip, false, |code| emit(code, subject.result)),
                None => emit(&mut self.code, subject.result),
            }
            return;
        };
        let kept = if remedy.discard.is_some() { self.code.builder.fresh_like(result) } else { result };
        match remedy.skip {
            None => emit(&mut self.code, Some((ty, kept))),
            Some(skip) => {
                let carrier = Carrier::new(&mut self.code, ty);
                // An insertion that is dropped leaves the vector as it was.
                let otherwise =
                    if subject.op == Op::VectorInsertDynamic { subject.inst.id(3) } else { self.zero(carrier.ty) };
                let (value, [inside, around]) = self.code.selection(skip, false, |code| {
                    let value = code.builder.fresh_like(result);
                    emit(code, Some((ty, value)));
                    carrier.enter(code, value)
                });
                carrier.leave(&mut self.code, kept, Op::Phi, &[value.0, inside.0, otherwise.0, around.0]);
            }
        }
        if let Some(failed) = remedy.discard {
            self.zero_if(failed, ty, kept, result);
        }
    }
}

/// For an instruction that stores a second result through a pointer, its twin that returns both.
fn split_form(module: &Module, inst: Inst<'_>) -> Option<GlslStd450Op> {
    match module.glsl(inst)? {
        GlslStd450Op::Modf => Some(GlslStd450Op::ModfStruct),
        GlslStd450Op::Frexp => Some(GlslStd450Op::FrexpStruct),
        _ => None,
    }
}

/// Derives a pointer or a handle once more, with some of its indices replaced.
pub(crate) fn derive(
    code: &mut FunctionWriter<'_, '_>,
    user: Inst<'_>,
    position: usize,
    substitutes: &[(Index, Id)],
) -> Id {
    let module = code.module();
    let link = module.operand(user, position).map(|link| (link, derived_from(module, link)));
    let Some((link, sources @ [_, ..])) = link else { return user.id(position) };
    let mut changes: SmallVec<[_; 4]> = sources.iter().map(|&at| (at, derive(code, link, at, substitutes))).collect();
    changes.extend(
        substitutes.iter().filter(|(index, _)| index.user == link.at()).map(|&(index, id)| (index.position, id)),
    );
    code.repeat(link, &changes)
}

/// The index of a run-time array, and an element of it that lies past any range that a program uses.
fn far_element(test: &RangeTest) -> Option<(Index, u32)> {
    let array = test.outer.filter(|array| array.run_time)?;
    let far = ((u32::MAX - array.offset) / array.stride).checked_sub(1)?;
    // Indices are signed.
    i32::try_from(far).is_ok().then_some((array.index, far))
}

/// Whether an instruction needs its neighbours to run it too, or later ones depend on its having run.
fn must_not_diverge(op: Op, usage: Use) -> bool {
    let interpolates = op == Op::ExtInst && usage == Use::Memory;
    interpolates
        || matches!(
            op,
            Op::ImageSampleImplicitLod
                | Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleProjImplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageSparseSampleImplicitLod
                | Op::ImageSparseSampleDrefImplicitLod
                | Op::ImageSampleFootprintNV
                | Op::ImageQueryLod
                | Op::RayQueryInitializeKHR
        )
}

/// Memory operands without the one that belongs to the other side of a copy.
fn one_sided(operands: &[u32], other_side: MemoryAccess) -> SmallVec<[u32; 4]> {
    let mut operands = SmallVec::<[u32; 4]>::from_slice(operands);
    if let Some(mask) = operands.first_mut().filter(|mask| **mask & other_side.bits() != 0) {
        *mask &= !other_side.bits();
        // Parameters follow in the order of their bits.
        let earlier = (MemoryAccess::ALIGNED | MemoryAccess::MAKE_POINTER_AVAILABLE).bits() & (other_side.bits() - 1);
        let at = 1 + (*mask & earlier).count_ones() as usize;
        if at < operands.len() {
            operands.remove(at);
        }
    }
    operands
}
