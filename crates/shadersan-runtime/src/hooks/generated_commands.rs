//! Device-generated commands.

use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;

use super::Callbacks;
use super::object::remember;
use crate::chain::{Chain, array};
use crate::checker::Checker;
use crate::dispatch::raw;
use crate::newer::{
    GeneratedCommandsInfo, IndirectCommandsLayoutCreateInfo, IndirectExecutionSetCreateInfo,
    IndirectExecutionSetPipelineInfo, IndirectExecutionSetShaderInfo, Object, PUSH_CONSTANT_TOKENS,
    WriteIndirectExecutionSet,
};
use crate::program::{ExecutionSet, Program};
use crate::recording::BindPoint;
use crate::registry::Registry;

type Create<T> = super::resource::Create<T, Object>;
type Destroy = unsafe extern "system" fn(vk::Device, Object, Callbacks<'_>);
type Update = unsafe extern "system" fn(vk::Device, Object, u32, *const WriteIndirectExecutionSet);

impl Checker {
    /// A token must name all the stages of the range that it writes to. That of a layout in the chain is widened too.
    pub(super) unsafe fn create_commands_layout(
        &self,
        next: Create<IndirectCommandsLayoutCreateInfo>,
        device: vk::Device,
        info: *const IndirectCommandsLayoutCreateInfo,
        callbacks: Callbacks<'_>,
        out: *mut Object,
    ) -> vk::Result {
        // SAFETY: the program's arguments, with tokens and ranges that outlive the call.
        unsafe {
            let mut tokens = array((*info).p_tokens, (*info).token_count).to_vec();
            let mut ranges = vec![vk::PushConstantRange::default(); tokens.len()];
            for (token, range) in tokens.iter_mut().zip(&mut ranges) {
                if PUSH_CONSTANT_TOKENS.contains(&token.ty) {
                    *range = (*token.data).stage_flags(vk::ShaderStageFlags::ALL);
                    token.data = range;
                }
            }
            let (mut chain, widened) = (Chain::new((*info).p_next), [self.abilities.push_range()]);
            if chain.find::<vk::PipelineLayoutCreateInfo>().is_some() {
                let Ok(layout) = chain.edit::<vk::PipelineLayoutCreateInfo>() else { return vk::Result::ERROR_UNKNOWN };
                *layout = layout.push_constant_ranges(&widened);
            }
            let info = IndirectCommandsLayoutCreateInfo { p_next: chain.head(), p_tokens: tokens.as_ptr(), ..*info };
            remember(next(device, &info, callbacks, out), out, &self.preprocessed, Arc::default)
        }
    }

    pub(super) unsafe fn destroy_commands_layout(
        &self,
        next: Destroy,
        device: vk::Device,
        layout: Object,
        callbacks: Callbacks<'_>,
    ) {
        self.preprocessed.remove(layout);
        // SAFETY: the program's arguments.
        unsafe { next(device, layout, callbacks) }
    }

    pub(super) unsafe fn create_execution_set(
        &self,
        next: Create<IndirectExecutionSetCreateInfo>,
        device: vk::Device,
        info: *const IndirectExecutionSetCreateInfo,
        callbacks: Callbacks<'_>,
        out: *mut Object,
    ) -> vk::Result {
        let widened = self.abilities.push_range();
        // SAFETY: the program's arguments, with the range that its shaders were given. The type says what `info` is.
        unsafe {
            let (mut info, mut shaders) = (*info, None);
            let (mut members, capacity) = if info.ty == 0 {
                let own = &*info.info.cast::<IndirectExecutionSetPipelineInfo>();
                (vec![self.pipelines.get(own.initial_pipeline)], own.max_pipeline_count)
            } else {
                let own = shaders.insert(*info.info.cast::<IndirectExecutionSetShaderInfo>());
                let initial = array(own.p_initial_shaders, own.shader_count).iter();
                let members: Vec<_> = initial.map(|&shader| self.shader_objects.get(shader)).collect();
                if !members.iter().flatten().any(|program| program.uses_heaps) {
                    (own.push_constant_range_count, own.p_push_constant_ranges) = (1, &widened);
                }
                info.info = std::ptr::from_ref(own).cast();
                (members, own.max_shader_count)
            };
            members.resize(capacity as usize, None);
            let describe = || Arc::new(ExecutionSet { members: Mutex::new(members) });
            remember(next(device, &info, callbacks, out), out, &self.execution_sets, describe)
        }
    }

    pub(super) unsafe fn destroy_execution_set(
        &self,
        next: Destroy,
        device: vk::Device,
        set: Object,
        callbacks: Callbacks<'_>,
    ) {
        self.execution_sets.remove(set);
        // SAFETY: the program's arguments.
        unsafe { next(device, set, callbacks) }
    }

    fn write_members(&self, set: Object, writes: &[WriteIndirectExecutionSet], programs: &Registry<Arc<Program>>) {
        let Some(set) = self.execution_sets.get(set) else { return };
        let mut members = set.members.lock();
        for write in writes {
            if let Some(member) = members.get_mut(write.index as usize) {
                *member = programs.get(raw(write.object));
            }
        }
    }

    pub(super) unsafe fn set_member_pipelines(
        &self,
        next: Update,
        device: vk::Device,
        set: Object,
        count: u32,
        writes: *const WriteIndirectExecutionSet,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            self.write_members(set, array(writes, count), &self.pipelines);
            next(device, set, count, writes);
        }
    }

    pub(super) unsafe fn set_member_shaders(
        &self,
        next: Update,
        device: vk::Device,
        set: Object,
        count: u32,
        writes: *const WriteIndirectExecutionSet,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            self.write_members(set, array(writes, count), &self.shader_objects);
            next(device, set, count, writes);
        }
    }

    pub(super) unsafe fn preprocess_commands(
        &self,
        next: unsafe extern "system" fn(vk::CommandBuffer, *const GeneratedCommandsInfo, vk::CommandBuffer),
        commands: vk::CommandBuffer,
        info: *const GeneratedCommandsInfo,
        state: vk::CommandBuffer,
    ) {
        // SAFETY: the program's arguments. `state` is recording.
        unsafe {
            let mut context = Ok(None);
            self.record(state, |recording| context = recording.preprocess(self, state, &*info).map(Some));
            if self.try_record(commands, |recording| context.map(|context| recording.keep(context))) {
                next(commands, info, state);
            }
        }
    }

    pub(super) unsafe fn execute_generated_commands(
        &self,
        next: unsafe extern "system" fn(vk::CommandBuffer, vk::Bool32, *const GeneratedCommandsInfo),
        commands: vk::CommandBuffer,
        is_preprocessed: vk::Bool32,
        info: *const GeneratedCommandsInfo,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            if self.try_record(commands, |recording| recording.generate(self, commands, &*info, is_preprocessed != 0)) {
                next(commands, is_preprocessed, info);
            }
        }
    }
}

impl GeneratedCommandsInfo {
    pub(crate) fn bind_point(&self) -> BindPoint {
        BindPoint::of_stages(self.shader_stages).next().unwrap_or(BindPoint::Graphics)
    }
}
