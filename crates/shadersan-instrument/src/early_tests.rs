//! Keeps early depth and stencil tests.
//!
//! A device runs them before a fragment shader only if the shader has no side effects. A report is one, even on a
//! branch that is never taken, so hidden fragments would run, and report. Where the order of the tests cannot be
//! observed, the shader is told to have them early.

use shadersan_analysis::Plan;
use shadersan_spirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};
use shadersan_spirv::{Builder, Id, Inst, Module, Section, Type};

pub(crate) fn keep(builder: &mut Builder<'_>, plan: &Plan<'_>, entry: usize) {
    let module = builder.module();
    let entry_point = &module.entry_points()[entry];
    let is_plain_mode = |mode: Inst<'_>| {
        !matches!(
            ExecutionMode::from_u32(mode.word(2)),
            None | Some(
                ExecutionMode::EarlyFragmentTests
                    | ExecutionMode::EarlyAndLateFragmentTestsAMD
                    | ExecutionMode::DepthReplacing
                    | ExecutionMode::StencilRefReplacingEXT
            )
        )
    };
    let is_tested_output = |&variable: &Id| {
        let built_in = module.decoration(variable, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
        matches!(module.value_type(variable), Type::Pointer { class: StorageClass::Output, .. })
            && matches!(built_in, Some(BuiltIn::SampleMask | BuiltIn::FragDepth | BuiltIn::FragStencilRefEXT))
    };
    let functions = plan.functions.iter().filter(|function| function.entry == entry);
    let mut code = functions.filter_map(|function| module.function(function.id)).flat_map(|it| module.span(&it.span));
    if module.execution_modes(entry_point.function).all(is_plain_mode)
        && !entry_point.interface.iter().any(is_tested_output)
        && !code.any(|inst| observes_order(module, inst))
    {
        let operands = [entry_point.function.0, ExecutionMode::EarlyFragmentTests as u32];
        builder.add(Section::ExecutionModes, Op::ExecutionMode, operands);
    }
}

fn observes_order(module: &Module, inst: Inst<'_>) -> bool {
    let is_external = |pointer| {
        let Type::Pointer { class, .. } = module.value_type(pointer) else { return false };
        !matches!(class, StorageClass::Function | StorageClass::Private | StorageClass::Output | StorageClass::Input)
    };
    match inst.op() {
        None
        | Some(
            Op::Kill
            | Op::TerminateInvocation
            | Op::DemoteToHelperInvocation
            | Op::ImageWrite
            | Op::TensorWriteARM
            | Op::DepthAttachmentReadEXT
            | Op::StencilAttachmentReadEXT,
        ) => true,
        Some(
            Op::Load | Op::AccessChain | Op::InBoundsAccessChain | Op::ArrayLength | Op::FunctionCall | Op::CopyObject,
        ) => false,
        Some(Op::Store | Op::CopyMemory) => is_external(inst.id(1)),
        // Atomics, and whatever else may write through a pointer.
        Some(_) if !module.is_non_semantic(inst) => {
            let mut found = false;
            module.id_operands(inst, |position| found |= is_external(inst.id(position)));
            found
        }
        Some(_) => module.extended(inst).is_some_and(|(set, _)| set == "NonSemantic.DebugPrintf"),
    }
}

/// Whether alpha to coverage could take a sample from any fragment of a module. It cannot if the alpha at location 0
/// is only ever set to 1. Nor can it if there is none, since it may then not be turned on.
pub fn alpha_may_cut_coverage(module: &Module) -> bool {
    let is_first_output = |&variable: &Id| {
        matches!(module.value_type(variable), Type::Pointer { class: StorageClass::Output, .. })
            && !module.is_decorated(variable, Decoration::BuiltIn)
            && module.decoration(variable, Decoration::Location).is_none_or(|location| location == 0)
    };
    let variables = module.globals().filter(|inst| inst.is_variable());
    let outputs: Vec<_> = variables.map(|inst| inst.id(2)).filter(is_first_output).collect();
    let may_cut = |inst: Inst<'_>| match inst.op() {
        Some(Op::Load) => false,
        Some(Op::Store) => outputs.contains(&inst.id(1)) && !ends_in_one(module, inst.id(2)),
        _ => inst.ids_from(1).iter().any(|id| outputs.contains(id)) && !module.is_non_semantic(inst),
    };
    let has_initializer = |&variable: &Id| module.definition(variable).is_some_and(|it| it.words().len() > 4);
    outputs.iter().any(has_initializer) || module.functions().iter().flat_map(|it| module.span(&it.span)).any(may_cut)
}

/// Whether a value is a vector that is built with the 32-bit float 1 as its last component.
fn ends_in_one(module: &Module, value: Id) -> bool {
    let built = module.definition(value).filter(|it| it.is(Op::CompositeConstruct) || it.is(Op::ConstantComposite));
    let last = built.and_then(|vector| module.definition(*vector.ids_from(3).last()?));
    matches!(module.value_type(value), Type::Vector { .. })
        && last.is_some_and(|last| {
            last.is(Op::Constant)
                && matches!(module.ty(last.id(1)), Type::Float { width: 32, .. })
                && last.word(3) == 1_f32.to_bits()
        })
}
