//! What a function does to each variable, itself and through its calls.
//!
//! Each function is summarized once, callees first. What it does to a parameter is kept under that parameter, and each
//! call moves it to the argument. So an image is paired only with the samplers that it is passed with. All else
//! stays with the function, and an entry point gathers it from those that it reaches.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use shadersan_analysis::{MipLevel, Operation, TextureAction, TextureOp, Use, find_uses};
use shadersan_spirv::spirv::{Op, StorageClass};
use shadersan_spirv::{Function, Id, Inst, Type};

use super::origin::Origins;
pub(super) use super::origin::{Origin, View};
use super::{ImageUse, Scalar};
use crate::context::Context;

#[derive(Clone, Default)]
pub(super) struct Usage {
    /// The functions that it calls.
    pub functions: BTreeSet<Id>,
    /// The global variables that an instruction names, which Vulkan calls statically used.
    pub variables: FxHashSet<Id>,
    pub effects: BTreeMap<Origin, Effects>,
    pub atomics: BTreeSet<(Op, Scalar, StorageClass)>,
}

#[derive(Clone, Default)]
pub(super) struct Effects {
    pub read: bool,
    pub written: bool,
    pub atomic: bool,
    pub image_uses: BTreeSet<ImageUse>,
    pub samplers: BTreeSet<Origin>,
}

impl Usage {
    /// Takes in all that another does, as it is.
    pub(super) fn merge(&mut self, other: &Self) {
        self.functions.extend(&other.functions);
        self.variables.extend(&other.variables);
        self.atomics.extend(&other.atomics);
        other.effects.iter().for_each(|(&origin, effects)| self.add(origin, effects));
    }

    pub(super) fn add(&mut self, origin: Origin, effects: &Effects) {
        let all = self.effects.entry(origin).or_default();
        all.read |= effects.read;
        all.written |= effects.written;
        all.atomic |= effects.atomic;
        all.image_uses.extend(&effects.image_uses);
        all.samplers.extend(&effects.samplers);
    }
}

/// What a function does itself, or by passing arguments.
#[derive(Default)]
struct Summary {
    /// The part that is the same for every call.
    own: Usage,
    /// The part in which the image, buffer or sampler is a parameter.
    passed: Vec<(Origin, Effects)>,
}

pub(super) struct Summaries<'c> {
    context: &'c Context<'c>,
    origins: Origins<'c>,
    by_function: FxHashMap<Id, Summary>,
}

impl<'c> Summaries<'c> {
    pub(super) fn new(context: &'c Context<'c>) -> Self {
        Self { context, origins: Origins::new(context), by_function: FxHashMap::default() }
    }

    /// What a function does, with all that it calls.
    pub(super) fn of(&mut self, root: Id) -> Usage {
        let module = self.context.module;
        let mut work = vec![(root, false)];
        while let Some((id, callees_are_done)) = work.pop() {
            let Some(function) = module.function(id) else { continue };
            if callees_are_done {
                let summary = self.summarize(function);
                self.by_function.insert(id, summary);
            } else if let Entry::Vacant(entry) = self.by_function.entry(id) {
                // A recursive call, which is invalid, finds this.
                entry.insert(Summary::default());
                work.push((id, true));
                let calls = module.span(&function.span).filter(|inst| inst.is(Op::FunctionCall));
                work.extend(calls.map(|call| (call.id(3), false)));
            }
        }
        let (mut usage, mut work) = (Usage::default(), vec![root]);
        while let Some(id) = work.pop() {
            let Some(Summary { own, .. }) = self.by_function.get(&id) else { continue };
            work.extend(own.functions.iter().filter(|callee| !usage.functions.contains(callee)));
            usage.merge(own);
        }
        usage
    }

    fn summarize(&self, function: &Function) -> Summary {
        let (module, mut usage) = (self.context.module, Usage::default());
        let is_arithmetic = |op| (Op::SNegate..=Op::BitCount).contains(&op) && op != Op::Select;
        for inst in module.span(&function.span) {
            if inst.op().is_some_and(is_arithmetic) || module.is_non_semantic(inst) {
                continue;
            }
            let mut names_resource = false;
            module.id_operands(inst, |position| {
                let Some(operand) = module.definition(inst.id(position)) else { return };
                if module.is_global(operand) && operand.is_variable() {
                    usage.variables.insert(operand.id(2));
                }
                names_resource |= match operand.result_type().map(|ty| module.ty(ty)) {
                    Some(Type::Pointer { class: StorageClass::Function | StorageClass::Private, .. }) => false,
                    ty => matches!(ty, Some(Type::Pointer { .. } | Type::Handle)),
                };
            });
            if inst.is(Op::FunctionCall) {
                self.call(function, inst, &mut usage);
            } else if names_resource {
                find_uses(module, inst, |position, operation, how| {
                    if !matches!(how, Use::Component | Use::Escape) {
                        self.access(function, inst, inst.id(position), operation, &mut usage);
                    }
                });
            }
        }
        let is_global = |origin: &Origin| module.definition(origin.id).is_some_and(|it| module.is_global(it));
        let mut passed = Vec::new();
        usage.effects.retain(|origin, effects| {
            if !is_global(origin) || !effects.samplers.iter().all(is_global) {
                passed.push((*origin, effects.clone()));
                effects.samplers.retain(is_global);
            }
            is_global(origin)
        });
        Summary { own: usage, passed }
    }

    fn call(&self, caller: &Function, call: Inst<'_>, usage: &mut Usage) {
        let Some((callee, summary)) = self.context.module.function(call.id(3)).zip(self.by_function.get(&call.id(3)))
        else {
            return;
        };
        usage.functions.insert(callee.id);
        let in_caller = |origin: &Origin| match callee.parameters.iter().position(|&it| it == origin.id) {
            Some(position) => self.origins.of(caller, Origin { id: call.id(4 + position), ..*origin }),
            None => vec![*origin],
        };
        for (origin, effects) in &summary.passed {
            let samplers = effects.samplers.iter().flat_map(in_caller).collect();
            add_apart(usage, in_caller(origin), Effects { samplers, ..effects.clone() });
        }
    }

    fn access(&self, function: &Function, inst: Inst<'_>, operand: Id, operation: Operation, usage: &mut Usage) {
        let module = self.context.module;
        let texture = TextureOp::of(module, inst);
        let image_uses = texture.as_ref().map(image_uses).unwrap_or_default();
        let (read, written) = match (operation, inst.op()) {
            _ if image_uses.contains(&ImageUse::Query) => (false, false),
            (_, Some(Op::ArrayLength | Op::UntypedArrayLengthKHR | Op::TensorQuerySizeARM)) => (false, false),
            // The accesses through its result say what the buffer is taken to hold.
            (_, Some(Op::BufferPointerEXT)) => return,
            (_, Some(Op::CooperativeVectorOuterProductAccumulateNV | Op::CooperativeVectorReduceSumAccumulateNV)) => {
                (true, true)
            }
            (Operation::Load, _) | (_, Some(Op::AtomicLoad)) => (true, false),
            (Operation::Store, _) | (_, Some(Op::AtomicStore)) => (false, true),
            (Operation::Atomic, _) => (true, true),
        };
        let atomic = operation == Operation::Atomic;
        if atomic && let (Some(op), Type::Pointer { class, .. }) = (inst.op(), module.value_type(operand)) {
            let ty = inst.result_type().or_else(|| module.type_of(inst.id(4)));
            let scalar = ty.and_then(|ty| Scalar::of(self.context, module.components(ty).0));
            usage.atomics.extend(scalar.map(|scalar| (op, scalar, class)));
        }
        let mut effects = Effects { read, written, atomic, image_uses, samplers: BTreeSet::new() };
        let ty = module.type_of(operand).and_then(|ty| module.definition(ty));
        if ty.is_some_and(|ty| ty.is(Op::TypeSampledImage)) {
            let samplers = self.origins.of(function, Origin { id: operand, view: View::Sampler });
            samplers.iter().for_each(|&sampler| usage.add(sampler, &effects));
            effects.samplers.extend(samplers);
        }
        // An untyped pointer to a buffer's start says nothing of its type.
        let view = match inst.op() {
            Some(Op::UntypedArrayLengthKHR) => View::Descriptor(StorageClass::StorageBuffer, Some(inst.id(3))),
            _ => View::Whole,
        };
        add_apart(usage, self.origins.of(function, Origin { id: operand, view }), effects);
    }
}

/// Adds effects to images. A combined image sampler is not listed as its own sampler.
fn add_apart(usage: &mut Usage, images: Vec<Origin>, mut effects: Effects) {
    effects.samplers.retain(|sampler| !images.contains(sampler));
    images.into_iter().for_each(|image| usage.add(image, &effects));
}

fn image_uses(texture: &TextureOp) -> BTreeSet<ImageUse> {
    let action = match texture.action {
        TextureAction::Sample => Some(ImageUse::Sample),
        TextureAction::Gather(_) => Some(ImageUse::Gather),
        TextureAction::Fetch => Some(ImageUse::Fetch),
        TextureAction::Read | TextureAction::Write(_) | TextureAction::Atomic => None,
        _ => return BTreeSet::from([ImageUse::Query]),
    };
    let level = match texture.level {
        MipLevel::Base => None,
        MipLevel::Implicit(_) => Some(ImageUse::ImplicitLod),
        MipLevel::Explicit(_) => Some(ImageUse::Lod),
        MipLevel::Gradient(..) => Some(ImageUse::Gradient),
    };
    let options = [
        matches!(texture.level, MipLevel::Implicit(Some(_))).then_some(ImageUse::Bias),
        texture.compare.map(|_| ImageUse::Compare),
        texture.coordinate.and_then(|coordinate| coordinate.divisor).map(|_| ImageUse::Projection),
        texture.min_level.map(|_| ImageUse::MinLod),
        texture.offset.map(|_| ImageUse::Offset),
        texture.sparse.then_some(ImageUse::Sparse),
    ];
    [action, level].into_iter().chain(options).flatten().collect()
}
