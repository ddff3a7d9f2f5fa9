//! What one function does to each variable, itself or by passing arguments.
//!
//! What it does to a parameter is kept under that parameter, and each call moves it to the argument. So an image is
//! paired only with the samplers that it is passed with.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use shadersan_analysis::{MipLevel, Operation, TextureAction, TextureOp, Use, find_uses};
use shadersan_spirv::spirv::{Op, StorageClass};
use shadersan_spirv::{Function, Id, Inst, Module, Type};

use super::direct::{Direct, DirectUses};
use super::effects::{Effects, Trace};
use super::origin::{Depth, Origin, Origins, View};
use super::{ImageUse, Scalar};
use crate::context::Context;

pub(super) type Atomics = BTreeSet<(Op, Scalar, StorageClass)>;

#[derive(Default)]
pub(super) struct Summary {
    /// The global variables that it names.
    pub variables: Vec<Id>,
    pub atomics: Atomics,
    /// The effects that are the same for every call.
    pub own: Vec<(Origin, Effects)>,
    /// Those in which the image, buffer or sampler is a parameter.
    passed: Vec<(Origin, Effects)>,
}

impl Summary {
    /// `callees` has the summaries of the functions that it calls.
    pub(super) fn of(
        function: &Function,
        origins: &Origins<'_>,
        direct: &mut DirectUses,
        callees: &FxHashMap<Id, Self>,
    ) -> Self {
        let (context, module, trace) = (origins.context, origins.context.module, Trace::new(origins, Some(function)));
        let mut scan = Scan { context, module, callees, direct, trace, atomics: Atomics::new() };
        function.pointer_users.iter().for_each(|&at| scan.instruction(module.inst(at)));

        let Scan { direct, trace, atomics, .. } = scan;
        let named = direct.take();
        let (mut variables, mut own) = (Vec::with_capacity(named.len()), Vec::with_capacity(named.len()));
        for Direct { variable, is_buffer, read, written, .. } in named {
            variables.push(variable);
            if is_buffer && (read || written) {
                own.push((Origin::new(variable, View::Whole), Effects { read, written, ..Effects::default() }));
            }
        }
        let is_parameter = |origin: &Origin| origin.depth == Depth::Value && function.parameters.contains(&origin.id);
        let mut passed = Vec::new();
        for (origin, mut effects) in trace.finish() {
            if is_parameter(&origin) || effects.samplers.iter().any(is_parameter) {
                passed.push((origin, effects.clone()));
                effects.samplers.retain(|sampler| !is_parameter(sampler));
            }
            if !is_parameter(&origin) {
                own.push((origin, effects));
            }
        }
        Self { variables, atomics, own, passed }
    }
}

/// The pass over one function.
struct Scan<'s> {
    context: &'s Context<'s>,
    module: &'s Module,
    callees: &'s FxHashMap<Id, Summary>,
    direct: &'s mut DirectUses,
    trace: Trace<'s>,
    atomics: Atomics,
}

impl Scan<'_> {
    /// The common instructions are taken apart here, which is quicker than asking the grammar.
    #[inline]
    fn instruction(&mut self, inst: Inst<'_>) {
        if inst.is(Op::AccessChain) {
            self.direct.derive(inst);
        } else if inst.is(Op::Load)
            && let Some(direct) = self.direct.name(inst.id(3))
        {
            direct.read = true;
        } else if inst.is(Op::Store)
            && let Some(direct) = self.direct.name(inst.id(1))
        {
            direct.written = true;
            self.direct.name(inst.id(2));
        } else if inst.is(Op::Variable) {
            self.direct.declare(inst);
        } else {
            self.uncommon(inst);
        }
    }

    fn uncommon(&mut self, inst: Inst<'_>) {
        let module = self.module;
        match inst.op() {
            Some(Op::Phi | Op::Select | Op::Bitcast) if module.storage_class(inst.id(1)).is_none() => return,
            Some(Op::Load) if !self.may_be_resource(inst.id(3)) => return,
            Some(Op::Store) if !self.may_be_resource(inst.id(1)) => {
                self.direct.name(inst.id(2));
                return;
            }
            Some(Op::FunctionCall) => return self.call(inst),
            _ if module.is_non_semantic(inst) => return,
            _ => {}
        }
        let mut takes_pointer = false;
        module.id_operands(inst, |position| {
            self.direct.name(inst.id(position));
            takes_pointer |= matches!(module.value_type(inst.id(position)), Type::Pointer { .. } | Type::Handle);
        });
        if takes_pointer {
            find_uses(module, inst, |position, operation, how| {
                if !matches!(how, Use::Component | Use::Escape) {
                    self.access(inst, inst.id(position), operation);
                }
            });
        }
    }

    /// Whether a pointer may lead to a resource, an input or an output.
    fn may_be_resource(&self, pointer: Id) -> bool {
        use StorageClass::{Function, PhysicalStorageBuffer, Private, PushConstant, Workgroup};
        let class = self.module.type_of(pointer).and_then(|ty| self.module.storage_class(ty));
        !matches!(class, None | Some(Function | Private | Workgroup | PushConstant | PhysicalStorageBuffer))
    }

    fn call(&mut self, call: Inst<'_>) {
        call.ids_from(4).iter().for_each(|&argument| _ = self.direct.name(argument));
        let (callee, summary) = (self.module.function(call.id(3)), self.callees.get(&call.id(3)));
        let Some((callee, summary)) = callee.zip(summary) else { return };
        let in_caller = |origin: &Origin| match callee.parameters.iter().position(|&it| it == origin.id) {
            Some(position) => Origin { id: call.id(4 + position), ..*origin },
            None => *origin,
        };
        for (origin, effects) in &summary.passed {
            self.trace.add_paired(in_caller(origin), effects, effects.samplers.iter().map(in_caller));
        }
    }

    fn access(&mut self, inst: Inst<'_>, operand: Id, operation: Operation) {
        let (context, module) = (self.context, self.module);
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
            let scalar = ty.and_then(|ty| Scalar::of(context, module.components(ty).0));
            self.atomics.extend(scalar.map(|scalar| (op, scalar, class)));
        }
        let effects = Effects { read, written, atomic, image_uses, samplers: Vec::new() };
        let ty = module.type_of(operand).and_then(|ty| module.definition(ty));
        if ty.is_some_and(|ty| ty.is(Op::TypeSampledImage)) {
            let sampler = Origin::new(operand, View::Sampler);
            self.trace.add(sampler, &effects);
            return self.trace.add_paired(Origin::new(operand, View::Whole), &effects, [sampler].into_iter());
        }
        // An untyped pointer to a buffer's start says nothing of its type.
        let view = match inst.op() {
            Some(Op::UntypedArrayLengthKHR) => View::Descriptor(StorageClass::StorageBuffer, Some(inst.id(3))),
            _ => View::Whole,
        };
        self.trace.add(Origin::new(operand, view), &effects);
    }
}

fn image_uses(texture: &TextureOp) -> Vec<ImageUse> {
    let action = match texture.action {
        TextureAction::Sample => Some(ImageUse::Sample),
        TextureAction::Gather(_) => Some(ImageUse::Gather),
        TextureAction::Fetch => Some(ImageUse::Fetch),
        TextureAction::Read | TextureAction::Write(_) | TextureAction::Atomic => None,
        _ => return vec![ImageUse::Query],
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
    let mut uses: Vec<_> = [action, level].into_iter().chain(options).flatten().collect();
    uses.sort_unstable();
    uses
}
