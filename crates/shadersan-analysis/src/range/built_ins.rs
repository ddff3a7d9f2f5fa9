//! The limits of built-in inputs.

use shadersan_spirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op};
use shadersan_spirv::{Constants, Id, Inst, Module};

/// What an entry point's execution modes say about its built-ins.
#[derive(Clone, Copy)]
pub(crate) struct BuiltIns {
    workgroup_size: [Option<u64>; 3],
}

impl BuiltIns {
    pub(crate) fn new(module: &Module, constants: &Constants<'_>, entry_function: Id) -> Self {
        // A constant that is decorated as the workgroup size overrides both execution modes.
        let built_in = module.globals().filter(|inst| inst.op().is_some_and(Op::is_constant)).find(|constant| {
            module.decoration(constant.id(2), Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32)
        });
        let mode = |mode, axis: u32| module.execution_mode(entry_function, mode)?.get(axis as usize).copied();
        let size = |axis| match (built_in, mode(ExecutionMode::LocalSizeId, axis)) {
            (Some(constant), _) => constants.component(constant.id(2), axis),
            (None, Some(id)) => constants.get(Id(id)),
            (None, None) => mode(ExecutionMode::LocalSize, axis).map(u64::from),
        };
        Self { workgroup_size: [0, 1, 2].map(size) }
    }

    /// A number above one lane of what an `OpLoad` gives, if it loads a built-in that has one.
    pub(crate) fn limit(self, module: &Module, constants: &Constants<'_>, load: Inst<'_>, lane: u32) -> Option<u64> {
        let pointer = module.operand(load, 3)?;
        let (variable, lane) = match pointer.op()? {
            Op::AccessChain | Op::InBoundsAccessChain => (pointer.id(3), constants.get(pointer.id(4))?),
            _ => (load.id(3), lane.into()),
        };
        match BuiltIn::from_u32(module.decoration(variable, Decoration::BuiltIn)?)? {
            BuiltIn::LocalInvocationId => *self.workgroup_size.get(usize::try_from(lane).ok()?)?,
            BuiltIn::LocalInvocationIndex => {
                self.workgroup_size.iter().try_fold(1, |all, &size| size?.checked_mul(all))
            }
            _ => None,
        }
    }
}
