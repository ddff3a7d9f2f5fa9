//! Entry points.

use serde::Serialize;
use shadersan_analysis::Stage;
use shadersan_spirv::spirv::StorageClass;
use shadersan_spirv::{Aligner, Id, Layout};

use super::interface::Interface;
use super::usage::Usage;
use super::{Access, Block, BuiltInUse, InterfaceSlot, Modes, Resource, Scalar};
use crate::context::{Context, Variable};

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
    /// Its execution modes.
    #[serde(flatten)]
    pub modes: Modes,
    /// The functions that it calls, directly or not.
    pub functions: Vec<String>,
    /// The resources that it uses.
    pub resources: Vec<ResourceUse>,
    /// The push constants that it uses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub push_constants: Option<PushConstants>,
    /// Its inputs that have locations, in their order.
    pub inputs: Vec<InterfaceSlot>,
    /// Its outputs that have locations, in their order.
    pub outputs: Vec<InterfaceSlot>,
    /// Its built-in inputs and outputs.
    pub built_ins: Vec<BuiltInUse>,
    /// The bytes of shared memory that it uses, if it uses any and their number is known. Blocks lie on each other,
    /// so the largest counts. Other variables are laid out in their order by the rules of std430.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared_memory_size: Option<u32>,
    /// What a task shader hands to its mesh shaders.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_payload: Option<TaskPayload>,
    /// The atomic operations that it has.
    pub atomics: Vec<Atomic>,
}

/// What one entry point does with one resource.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ResourceUse {
    /// The position among the module's resources.
    pub resource: usize,
    /// What is done.
    #[serde(flatten)]
    pub access: Access,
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
    /// The id of its [`Block`].
    pub block: u32,
}

/// A task payload.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TaskPayload {
    /// The variable's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its type, as GLSL writes it.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Its bytes by the rules of std430, if they are known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u32>,
}

/// An atomic operation on one type in one storage class, which together decide the feature that it needs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Atomic {
    /// SPIR-V's name for it without `OpAtomic`, as in `IAdd`.
    pub operation: String,
    /// What it works on.
    pub scalar: Scalar,
    /// SPIR-V's name for the storage class.
    pub storage_class: String,
}

impl EntryPoint {
    pub(super) fn of(
        context: &Context<'_>,
        entry: &shadersan_spirv::EntryPoint,
        usage: &Usage,
        all: &[Resource],
        blocks: &[Block],
    ) -> Self {
        let stage = entry.model.and_then(Stage::of);
        let used = |class| {
            let is_used = move |it: &&Variable| it.class == class && usage.variables.contains(&it.id);
            context.variables.iter().filter(is_used).filter_map(|variable| Some((variable.id, variable.ty?)))
        };
        let resources = all
            .iter()
            .enumerate()
            .filter_map(|(resource, declared)| Some(ResourceUse { resource, access: declared.access_in(usage, all)? }));
        let function_name = |&id: &Id| context.debug_info.function_name(id).unwrap_or_else(|| id.to_string());
        let atomics = usage.atomics.iter().map(|&(op, scalar, class)| Atomic {
            operation: format!("{op:?}").trim_start_matches("Atomic").to_owned(),
            scalar,
            storage_class: format!("{class:?}"),
        });
        let mut aligner = Aligner::new(context.module, &context.constants);
        let Interface { inputs, outputs, built_ins } = Interface::of(context, entry, usage);
        let modes = Modes::of(context, entry.function, stage);
        Self {
            name: entry.name.clone(),
            stage,
            workgroup_size: modes.workgroup_size,
            modes,
            functions: usage.functions.iter().map(function_name).collect(),
            resources: resources.collect(),
            push_constants: used(StorageClass::PushConstant)
                .find_map(|(id, ty)| PushConstants::of(context, id, Block::find(context, blocks, ty)?)),
            inputs,
            outputs,
            built_ins,
            shared_memory_size: shared_size(context, &mut aligner, used(StorageClass::Workgroup).map(|(_, ty)| ty)),
            task_payload: used(StorageClass::TaskPayloadWorkgroupEXT).next().map(|(id, ty)| TaskPayload {
                name: context.name(id, None),
                type_name: context.type_name(ty),
                size: aligner.packed_size(&[ty]),
            }),
            atomics: atomics.collect(),
        }
    }
}

impl PushConstants {
    fn of(context: &Context<'_>, variable: Id, block: &Block) -> Option<Self> {
        let offset = block.members.first()?.offset?;
        let size = block.size?.checked_sub(offset)?;
        Some(Self { name: context.variable_name(variable), offset, size, block: block.id })
    }
}

fn shared_size(context: &Context<'_>, aligner: &mut Aligner<'_>, types: impl Iterator<Item = Id>) -> Option<u32> {
    let (blocks, others): (Vec<_>, Vec<_>) = types.partition(|&ty| context.is_block(ty));
    let extent = |block| Layout::of(block).extent(context.module, &context.constants);
    let largest = blocks.into_iter().try_fold(0, |largest, block| Some(extent(block)?.max(largest)))?;
    largest.checked_add(aligner.packed_size(&others)?).filter(|&size| size > 0)
}
