//! What an entry point reaches through its calls.

use rustc_hash::FxHashSet;
use shadersan_spirv::Id;
use shadersan_spirv::spirv::Op;

use crate::context::Context;

#[derive(Default)]
pub(crate) struct Usage {
    /// The variables that an instruction names, which Vulkan calls statically used.
    pub variables: FxHashSet<Id>,
}

impl Usage {
    pub(crate) fn of(context: &Context<'_>, function: Id) -> Self {
        let (module, mut usage) = (context.module, Self::default());
        let (mut seen, mut work) = (FxHashSet::from_iter([function]), vec![function]);
        while let Some(function) = work.pop() {
            let body = module.function(function).into_iter().flat_map(|function| module.span(&function.span));
            for inst in body.filter(|&inst| !module.is_non_semantic(inst)) {
                module.id_operands(inst, |position| match module.operand(inst, position).and_then(|it| it.op()) {
                    Some(Op::Variable | Op::UntypedVariableKHR) => _ = usage.variables.insert(inst.id(position)),
                    _ if inst.is(Op::FunctionCall) && position == 3 && seen.insert(inst.id(3)) => work.push(inst.id(3)),
                    _ => {}
                });
            }
        }
        usage
    }
}
