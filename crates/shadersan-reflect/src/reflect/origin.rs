//! Where a pointer or a handle may come from, one step at a time.
//!
//! The instrumenter follows one path, and stops where paths merge. Reflection needs no indices, and so can go on
//! through phis, selects, variables that hold pointers, and results of calls.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use shadersan_analysis::{Chain, derived_from};
use shadersan_spirv::spirv::{Op, StorageClass};
use shadersan_spirv::{Id, Inst, Module, Type};

use crate::context::Context;

/// A place on the way from an access to a global variable, and the part of the variable that is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Origin {
    pub id: Id,
    pub view: View,
    pub depth: Depth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum View {
    Whole,
    /// One member of an input or output block.
    Member(u32),
    /// What a descriptor in a heap is taken to be: the storage class and type that a variable for it would have.
    Descriptor(StorageClass, Option<Id>),
    /// The separate sampler of a sampled image.
    Sampler,
}

/// Which pointers and handles an id stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Depth {
    /// The value itself.
    Value,
    /// Those that a function returns, or that are stored through a local pointer or one that derives from it.
    Given,
    /// Those that a load through a local pointer may find.
    Held,
}

impl Origin {
    pub(super) fn new(id: Id, view: View) -> Self {
        Self { id, view, depth: Depth::Value }
    }
}

/// The steps that cannot be read off a definition: to arguments, returned values and stored values.
type Transfers = FxHashMap<(Id, Depth), Vec<(Id, Depth)>>;

pub(super) struct Origins<'c> {
    pub context: &'c Context<'c>,
    transfers: OnceCell<Transfers>,
}

impl<'c> Origins<'c> {
    pub(super) fn new(context: &'c Context<'c>) -> Self {
        Self { context, transfers: OnceCell::new() }
    }

    /// Adds the places that lie one step nearer to the variables. `inst` defines the origin's id.
    pub(super) fn step(&self, origin: Origin, inst: Inst<'_>, sources: &mut Vec<Origin>) {
        let (module, view) = (self.context.module, origin.view);
        let mut follow = |id, view, depth| sources.push(Origin { id, view, depth });
        if origin.depth != Depth::Value || inst.is(Op::FunctionParameter) {
            let transfers = self.transfers.get_or_init(|| find_transfers(module)).get(&(origin.id, origin.depth));
            transfers.into_iter().flatten().for_each(|&(id, depth)| follow(id, view, depth));
            if origin.depth == Depth::Held {
                follow(origin.id, view, Depth::Given);
            }
            return;
        }
        match inst.op() {
            _ if let Some(chain) = Chain::of(inst) => {
                follow(inst.id(chain.base), self.view_through(inst, chain).unwrap_or(view), Depth::Value);
            }
            Some(Op::FunctionCall) => follow(inst.id(3), view, Depth::Given),
            Some(Op::Phi) => inst.ids_from(3).iter().step_by(2).for_each(|&id| follow(id, view, Depth::Value)),
            Some(Op::Select) => inst.ids_from(4).iter().for_each(|&id| follow(id, view, Depth::Value)),
            Some(Op::Bitcast | Op::RawAccessChainNV) => follow(inst.id(3), view, Depth::Value),
            Some(Op::SampledImage) if view == View::Sampler => follow(inst.id(4), View::Whole, Depth::Value),
            Some(Op::Load) if is_local(module, inst.id(3)) => follow(inst.id(3), view, Depth::Held),
            // A combined image sampler has no separate sampler.
            Some(Op::Load) if view == View::Sampler => {}
            Some(Op::BufferPointerEXT) => {
                if let Type::Pointer { class, pointee } = module.ty(inst.id(1)) {
                    let seen_as = if let View::Descriptor(_, ty) = view { ty } else { None };
                    follow(inst.id(3), View::Descriptor(class, pointee.or(seen_as)), Depth::Value);
                }
            }
            _ => {
                if let Some(&base) = derived_from(module, inst).first() {
                    let handle = |position| View::Descriptor(StorageClass::UniformConstant, Some(inst.id(position)));
                    let view = match inst.op() {
                        Some(Op::Load) => handle(1),
                        Some(Op::UntypedImageTexelPointerEXT) => handle(3),
                        _ => view,
                    };
                    follow(inst.id(base), view, Depth::Value);
                }
            }
        }
    }

    /// What a chain says about the part that is meant.
    fn view_through(&self, inst: Inst<'_>, chain: Chain) -> Option<View> {
        let module = self.context.module;
        match module.storage_class(inst.id(1))? {
            StorageClass::Input | StorageClass::Output => {
                let ty = module.pointee(inst.id(chain.base))?;
                module.members(module.innermost(ty)).first()?;
                let arrays = std::iter::successors(module.element(ty), |&ty| module.element(ty)).count();
                self.context.constants.word(inst.id(chain.base + 1 + arrays)).map(View::Member)
            }
            class @ (StorageClass::Uniform | StorageClass::StorageBuffer) if chain.base_type.is_some() => {
                Some(View::Descriptor(class, chain.base_type))
            }
            _ => None,
        }
    }
}

/// Whether a pointer is to memory that only the invocation itself sees.
fn is_local(module: &Module, pointer: Id) -> bool {
    let class = module.type_of(pointer).and_then(|ty| module.storage_class(ty));
    matches!(class, Some(StorageClass::Function | StorageClass::Private))
}

fn find_transfers(module: &Module) -> Transfers {
    let mut transfers = Transfers::default();
    // `target` takes `value`: as a parameter, by deriving from it, or into the memory that it points to.
    let mut add = |target, depth, value| {
        let mut link = |from, to| transfers.entry(from).or_default().push(to);
        if depth == Depth::Value && is_local(module, value) {
            link((target, Depth::Held), (value, Depth::Held));
            link((value, Depth::Given), (target, Depth::Given));
        } else if matches!(module.value_type(value), Type::Pointer { .. } | Type::Handle) {
            link((target, depth), (value, Depth::Value));
        }
    };
    for inst in module.instructions() {
        match inst.op() {
            Some(Op::Variable) => add(inst.id(2), Depth::Given, inst.id(4)),
            Some(Op::Store) => add(inst.id(1), Depth::Given, inst.id(2)),
            Some(Op::ReturnValue) if let Some(function) = module.function_at(inst.at()) => {
                add(function.id, Depth::Given, inst.id(1));
            }
            Some(Op::FunctionCall) if let Some(callee) = module.function(inst.id(3)) => {
                let passed = callee.parameters.iter().zip(inst.ids_from(4));
                passed.for_each(|(&parameter, &argument)| add(parameter, Depth::Value, argument));
            }
            _ if let Some(&base) = derived_from(module, inst).first()
                && is_local(module, inst.id(2)) =>
            {
                add(inst.id(2), Depth::Value, inst.id(base));
            }
            _ => {}
        }
    }
    transfers
}
