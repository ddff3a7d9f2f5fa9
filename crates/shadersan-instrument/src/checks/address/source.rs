//! Where a pointer comes from, and so which others likely lie in its buffer. A wrong guess costs only time.

use rustc_hash::FxHashMap;
use shadersan_analysis::FunctionPlan;
use shadersan_spirv::spirv::{Op, StorageClass};
use shadersan_spirv::{Constants, Id, Inst, Module, Type};
use smallvec::SmallVec;

/// How many values are looked at on the way back from one root.
const PATIENCE: usize = 48;

/// The variable and the constant indices from which a root is read.
pub(super) type PushedPlace = SmallVec<[Id; 4]>;

/// What roots that likely lie in one buffer have in common.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Source {
    /// The address in the push constants that they are computed from.
    Pushed(PushedPlace),
    /// The variable or the type of pointer that they are read through, and the constant indices from there.
    Member(Id, SmallVec<[Id; 4]>),
    /// Their type.
    Other(Id),
}

/// The load behind a root, through any conversions.
pub(super) fn load_of(module: &Module, root: Id) -> Option<Inst<'_>> {
    let mut inst = module.definition(root)?;
    while matches!(inst.op()?, Op::Bitcast | Op::ConvertUToPtr | Op::ConvertPtrToU | Op::CopyObject) {
        inst = module.operand(inst, 3)?;
    }
    inst.is(Op::Load).then_some(inst)
}

pub(super) fn pushed_place(module: &Module, constants: &Constants<'_>, root: Id) -> Option<PushedPlace> {
    let chain = module.operand(load_of(module, root)?, 3)?;
    let is_pushed = matches!(module.value_type(chain.id(2)), Type::Pointer { class: StorageClass::PushConstant, .. });
    let is_fixed = (chain.is(Op::AccessChain) || chain.is(Op::InBoundsAccessChain))
        && module.definition(chain.id(3))?.is(Op::Variable)
        && chain.ids_from(4).iter().all(|&index| constants.get(index).is_some());
    (is_pushed && is_fixed).then(|| chain.ids_from(3).into())
}

/// The flow of values through one entry point's functions.
pub(super) struct Sources<'a> {
    module: &'a Module,
    constants: &'a Constants<'a>,
    /// What is stored in each variable, passed for each parameter, and returned by each function.
    feeds: FxHashMap<Id, SmallVec<[Id; 2]>>,
}

impl<'a> Sources<'a> {
    pub(super) fn new(module: &'a Module, constants: &'a Constants<'a>, functions: &[&FunctionPlan]) -> Self {
        let mut feeds = FxHashMap::<_, SmallVec<_>>::default();
        for function in functions.iter().filter_map(|plan| module.function(plan.id)) {
            for inst in module.span(&function.span) {
                match inst.op() {
                    Some(Op::Store) => feeds.entry(inst.id(1)).or_default().push(inst.id(2)),
                    Some(Op::ReturnValue) => feeds.entry(function.id).or_default().push(inst.id(1)),
                    Some(Op::FunctionCall) => {
                        let parameters = module.function(inst.id(3)).into_iter().flat_map(|it| &it.parameters);
                        for (&parameter, &argument) in parameters.zip(inst.ids_from(4)) {
                            feeds.entry(parameter).or_default().push(argument);
                        }
                    }
                    _ => {}
                }
            }
        }
        Self { module, constants, feeds }
    }

    /// The source of a root, and if that is in the push constants, an instruction that reads it.
    pub(super) fn of(&self, root: Id) -> (Source, Option<Id>) {
        let module = self.module;
        if let Some((load, place)) = self.pushed_base(root) {
            return (Source::Pushed(place), Some(load));
        }
        let ty = module.type_of(root).unwrap_or(root);
        // The links of a tree or a list lead to each other's neighbours.
        let member = self.member(root).filter(|&(base, _)| base != ty);
        (member.map_or(Source::Other(ty), |(base, path)| Source::Member(base, path)), None)
    }

    fn member(&self, root: Id) -> Option<(Id, SmallVec<[Id; 4]>)> {
        let module = self.module;
        let (mut base, mut path) = (module.operand(load_of(module, root)?, 3)?, SmallVec::new());
        if base.is(Op::AccessChain) || base.is(Op::InBoundsAccessChain) {
            path.extend(base.ids_from(4).iter().copied().filter(|&index| self.constants.get(index).is_some()));
            base = module.operand(base, 3)?;
        }
        Some((if base.is(Op::Variable) { base.id(2) } else { base.id(1) }, path))
    }

    /// Of several terms of a sum, one that is declared as a pointer is the likeliest base, and else the first.
    fn pushed_base(&self, root: Id) -> Option<(Id, PushedPlace)> {
        let (mut work, mut seen, mut found) = (vec![root], Vec::new(), Vec::new());
        while let Some(id) = work.pop().filter(|_| seen.len() < PATIENCE) {
            let Some(inst) = self.module.definition(id).filter(|_| !seen.contains(&id)) else { continue };
            seen.push(id);
            match pushed_place(self.module, self.constants, id).filter(|_| inst.is(Op::Load)) {
                Some(place) => found.push((id, place)),
                None => work.extend(self.inputs(id, inst).iter().take(PATIENCE).rev()),
            }
        }
        found.into_iter().min_by_key(|&(load, _)| !matches!(self.module.value_type(load), Type::Pointer { .. }))
    }

    /// The values of the same width that one is made from.
    fn inputs<'i>(&'i self, id: Id, inst: Inst<'i>) -> &'i [Id] {
        let (operands, fed) = (inst.ids_from(3), |id| self.feeds.get(&id).map_or(&[][..], SmallVec::as_slice));
        match inst.op() {
            Some(Op::Load | Op::Bitcast | Op::ConvertUToPtr | Op::ConvertPtrToU | Op::CopyObject | Op::ISub) => {
                operands.get(..1).unwrap_or_default()
            }
            Some(Op::IAdd | Op::Phi) => operands,
            Some(Op::Select) => inst.ids_from(4),
            Some(Op::FunctionCall) => fed(inst.id(3)),
            _ => fed(id),
        }
    }
}
