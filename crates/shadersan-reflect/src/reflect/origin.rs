//! Following a pointer or a handle to every variable that it may come from.
//!
//! The instrumenter follows one path, and stops where paths merge. Reflection needs no indices, and so can go on
//! through phis, selects, variables that hold pointers, and results of calls.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use shadersan_analysis::{Chain, derived_from};
use shadersan_spirv::spirv::{Op, StorageClass};
use shadersan_spirv::{Function, Id, Inst, Type};

use super::Heap;
use crate::context::Context;

/// A global variable or a parameter, and the part of it that is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Origin {
    pub id: Id,
    pub view: View,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum View {
    Whole,
    /// One member of an input or output block.
    Member(u32),
    /// What a descriptor in a heap is taken to be: the storage class and type that a variable for it would have.
    Descriptor(StorageClass, Option<Id>),
    /// The sampler of a sampled image.
    Sampler,
}

pub(super) struct Origins<'c> {
    context: &'c Context<'c>,
    /// The pointers and handles that are passed to each parameter, returned by each function, or stored in each variable.
    flows: OnceCell<FxHashMap<Id, Vec<Id>>>,
}

impl<'c> Origins<'c> {
    pub(super) fn new(context: &'c Context<'c>) -> Self {
        Self { context, flows: OnceCell::new() }
    }

    /// Where a value of `function` may come from. The walk ends at that function's own parameters.
    pub(super) fn of(&self, function: &Function, value: Origin) -> Vec<Origin> {
        let module = self.context.module;
        let (mut found, mut work, mut seen) = (Vec::new(), vec![value], FxHashSet::default());
        while let Some(origin @ Origin { id, view }) = work.pop() {
            let Some(inst) = module.definition(id).filter(|_| seen.insert(origin)) else { continue };
            let mut follow = |ids: &[Id], view| work.extend(ids.iter().map(|&id| Origin { id, view }));
            match inst.op() {
                Some(Op::Variable | Op::UntypedVariableKHR) if module.is_global(inst) => {
                    let keeps_view = match view {
                        View::Descriptor(..) => Heap::of(self.context, id).is_some(),
                        _ => view != View::Sampler,
                    };
                    found.push(if keeps_view { origin } else { Origin { id, view: View::Whole } });
                }
                Some(Op::FunctionParameter) if function.parameters.contains(&id) => found.push(origin),
                Some(Op::FunctionParameter) => follow(self.flows_into(id), view),
                Some(Op::FunctionCall) => follow(self.flows_into(inst.id(3)), view),
                Some(Op::Phi) => inst.ids_from(3).chunks(2).for_each(|pair| follow(&pair[..1], view)),
                Some(Op::Select) => follow(inst.ids_from(4), view),
                Some(Op::Bitcast | Op::RawAccessChainNV) => follow(&[inst.id(3)], view),
                Some(Op::SampledImage) if view == View::Sampler => follow(&[inst.id(4)], View::Whole),
                Some(Op::Load) if self.is_local(inst.id(3)) => {
                    let holder = self.holder(inst.id(3));
                    follow(self.flows_into(holder), view);
                    // A parameter that points to a handle leads to the caller's variable.
                    if module.definition(holder).is_some_and(|holder| holder.is(Op::FunctionParameter)) {
                        let held = self.flows_into(holder).iter().map(|&argument| self.holder(argument));
                        held.for_each(|variable| follow(self.flows_into(variable), view));
                    }
                }
                Some(Op::BufferPointerEXT) => {
                    if let Type::Pointer { class, pointee } = module.ty(inst.id(1)) {
                        let seen_as = if let View::Descriptor(_, ty) = view { ty } else { None };
                        follow(&[inst.id(3)], View::Descriptor(class, pointee.or(seen_as)));
                    }
                }
                _ => {
                    if let Some(&base) = derived_from(module, inst).first() {
                        follow(&[inst.id(base)], self.view_through(inst).unwrap_or(view));
                    }
                }
            }
        }
        found
    }

    /// What one step toward the variable says about the part that is meant.
    fn view_through(&self, inst: Inst<'_>) -> Option<View> {
        let module = self.context.module;
        let Some(chain) = Chain::of(inst) else {
            let ty = match inst.op()? {
                Op::Load => inst.id(1),
                Op::UntypedImageTexelPointerEXT => inst.id(3),
                _ => return None,
            };
            return Some(View::Descriptor(StorageClass::UniformConstant, Some(ty)));
        };
        match module.ty(inst.id(1)) {
            Type::Pointer { class: StorageClass::Input | StorageClass::Output, .. } => {
                let ty = module.pointee(inst.id(chain.base))?;
                module.members(module.innermost(ty)).first()?;
                let arrays = std::iter::successors(module.element(ty), |&ty| module.element(ty)).count();
                self.context.constants.word(inst.id(chain.base + 1 + arrays)).map(View::Member)
            }
            Type::Pointer { class: class @ (StorageClass::Uniform | StorageClass::StorageBuffer), pointee: None } => {
                Some(View::Descriptor(class, chain.base_type))
            }
            _ => None,
        }
    }

    /// Whether a pointer is to memory that only the invocation itself sees.
    fn is_local(&self, pointer: Id) -> bool {
        let ty = self.context.module.value_type(pointer);
        matches!(ty, Type::Pointer { class: StorageClass::Function | StorageClass::Private, .. })
    }

    /// The variable or parameter that a pointer is into.
    fn holder(&self, mut pointer: Id) -> Id {
        let module = self.context.module;
        let base = |inst| module.operand(inst, *derived_from(module, inst).first()?)?.result();
        while let Some(base) = module.definition(pointer).and_then(base) {
            pointer = base;
        }
        pointer
    }

    fn flows_into(&self, target: Id) -> &[Id] {
        self.flows.get_or_init(|| self.find_flows()).get(&target).map_or(&[], Vec::as_slice)
    }

    fn find_flows(&self) -> FxHashMap<Id, Vec<Id>> {
        let (module, mut flows) = (self.context.module, FxHashMap::<_, Vec<_>>::default());
        let mut add = |target, value| {
            if matches!(module.value_type(value), Type::Pointer { .. } | Type::Handle) {
                flows.entry(target).or_default().push(value);
            }
        };
        for inst in module.instructions() {
            match inst.op() {
                Some(Op::Variable) => add(inst.id(2), inst.id(4)),
                Some(Op::Store) => add(self.holder(inst.id(1)), inst.id(2)),
                Some(Op::ReturnValue) if let Some(function) = module.function_at(inst.at()) => {
                    add(function.id, inst.id(1));
                }
                Some(Op::FunctionCall) if let Some(callee) = module.function(inst.id(3)) => {
                    callee.parameters.iter().zip(inst.ids_from(4)).for_each(|(&target, &value)| add(target, value));
                }
                _ => {}
            }
        }
        flows
    }
}
