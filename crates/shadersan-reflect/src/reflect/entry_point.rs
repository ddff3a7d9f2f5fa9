//! Entry points.

use serde::Serialize;
use shadersan_analysis::Stage;
use shadersan_spirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};
use shadersan_spirv::{Id, Layout};

use super::resource::block_size;
use super::{InterfaceSlot, Usage, interface};
use crate::context::Context;

/// One entry point.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The name by which a pipeline chooses it.
    pub name: String,
    /// Its stage, unless it is none of Vulkan's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<Stage>,
    /// The invocations of one workgroup, if it has workgroups and their size is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workgroup_size: Option<[u32; 3]>,
    /// The push constants that it uses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub push_constants: Option<PushConstants>,
    /// Its inputs that have locations, in their order.
    pub inputs: Vec<InterfaceSlot>,
    /// Its outputs that have locations, in their order.
    pub outputs: Vec<InterfaceSlot>,
}

/// The bytes that a push-constant block covers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PushConstants {
    /// The variable's name. A block without one goes by its type's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Where its first member starts.
    pub offset: u32,
    /// The bytes from there to the end of its last member.
    pub size: u32,
}

impl EntryPoint {
    pub(super) fn of(context: &Context<'_>, entry: &shadersan_spirv::EntryPoint, usage: &Usage) -> Self {
        let stage = entry.model.and_then(Stage::of);
        let has_workgroups = matches!(stage, None | Some(Stage::Compute | Stage::Task | Stage::Mesh));
        Self {
            name: entry.name.clone(),
            stage,
            workgroup_size: workgroup_size(context, entry.function).filter(|_| has_workgroups),
            push_constants: push_constants(context, usage),
            inputs: interface::slots(context, entry, StorageClass::Input, usage),
            outputs: interface::slots(context, entry, StorageClass::Output, usage),
        }
    }
}

fn workgroup_size(context: &Context<'_>, function: Id) -> Option<[u32; 3]> {
    let module = context.module;
    let built_in = module
        .globals()
        .filter(|inst| inst.op().is_some_and(Op::is_constant))
        .find(|constant| module.decoration(constant.id(2), Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32));
    let mode = |mode, axis: u32| module.execution_mode(function, mode)?.get(axis as usize).copied();
    let size = |axis| match (built_in, mode(ExecutionMode::LocalSizeId, axis)) {
        (Some(constant), _) => context.constants.component(constant.id(2), axis)?.try_into().ok(),
        (None, Some(id)) => context.word(Id(id)),
        (None, None) => mode(ExecutionMode::LocalSize, axis),
    };
    Some([size(0)?, size(1)?, size(2)?])
}

fn push_constants(context: &Context<'_>, usage: &Usage) -> Option<PushConstants> {
    let mut used = context.variables.iter().filter(|variable| usage.variables.contains(&variable.id));
    let variable = used.find(|variable| variable.class == StorageClass::PushConstant)?;
    let block = variable.ty?;
    let offset = |member| Layout::of(block).member(context.module, &context.constants, member)?.bytes;
    let offset = (0..context.members(block).len() as u32).filter_map(offset).min()?;
    let size = block_size(context, block).0?.checked_sub(offset)?;
    Some(PushConstants { name: context.variable_name(variable.id), offset, size })
}
