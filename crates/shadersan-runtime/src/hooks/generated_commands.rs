//! Device-generated commands.
//!
//! Their tokens may write the slot. No shader that has a context reads the program's values there, so such commands
//! run with a twin of their layout that spares it.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk::{self, Handle};
use parking_lot::Mutex;

use super::Callbacks;
use super::object::remember;
use crate::chain::{Chain, array};
use crate::checker::Checker;
use crate::dispatch::raw;
use crate::form::Form;
use crate::newer::{
    Destroy, GeneratedCommandsInfo, GeneratedCommandsMemoryRequirementsInfo, GeneratedCommandsShaderInfo,
    IndirectCommandsLayoutCreateInfo, IndirectCommandsLayoutToken, IndirectExecutionSetCreateInfo,
    IndirectExecutionSetPipelineInfo, IndirectExecutionSetShaderInfo, Object, PUSH_CONSTANT_TOKENS, PUSH_DATA_TOKENS,
    WriteIndirectExecutionSet,
};
use crate::program::{ExecutionSet, Program};
use crate::recording::BindPoint;
use crate::registry::Registry;

type Create<T> = super::resource::Create<T, Object>;
type Update = unsafe extern "system" fn(vk::Device, Object, u32, *const WriteIndirectExecutionSet);

/// A token, with its range if it pushes.
type Token = (IndirectCommandsLayoutToken, Option<vk::PushConstantRange>);

/// What is left of a token when it spares some bytes.
fn sparing((token, range): Token, spared: &Range<u32>) -> Vec<Token> {
    let Some(range) = range else { return vec![(token, None)] };
    let (start, end) = (range.offset, range.offset + range.size);
    let piece = |bytes: Range<u32>| {
        let token = IndirectCommandsLayoutToken { offset: token.offset + (bytes.start - start), ..token };
        (token, Some(range.offset(bytes.start).size(bytes.end - bytes.start)))
    };
    [start..end.min(spared.start), start.max(spared.end)..end]
        .into_iter()
        .filter(|it| !it.is_empty())
        .map(piece)
        .collect()
}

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
            let (mut chain, widened) = (Chain::new((*info).p_next), [self.abilities.push_range()]);
            if chain.find::<vk::PipelineLayoutCreateInfo>().is_some() {
                let Ok(layout) = chain.edit::<vk::PipelineLayoutCreateInfo>() else { return vk::Result::ERROR_UNKNOWN };
                *layout = layout.push_constant_ranges(&widened);
            }
            let create = |tokens: &[Token], out| {
                let with_range = |(token, range): &Token| IndirectCommandsLayoutToken {
                    data: range.as_ref().map_or(token.data, std::ptr::from_ref),
                    ..*token
                };
                let tokens: Vec<_> = tokens.iter().map(with_range).collect();
                let (p_next, p_tokens, token_count) = (chain.head(), tokens.as_ptr(), tokens.len() as u32);
                next(
                    device,
                    &IndirectCommandsLayoutCreateInfo { p_next, p_tokens, token_count, ..*info },
                    callbacks,
                    out,
                )
            };
            let read = |&token: &IndirectCommandsLayoutToken| {
                let pushes = PUSH_CONSTANT_TOKENS.contains(&token.ty) || PUSH_DATA_TOKENS.contains(&token.ty);
                (token, pushes.then(|| (*token.data).stage_flags(vk::ShaderStageFlags::ALL)))
            };
            let tokens: Vec<_> = array((*info).p_tokens, (*info).token_count).iter().map(read).collect();
            let (slot, mut twin) = (self.abilities.slot(), Object::null());
            let mut result = remember(create(&tokens, out), out, &self.preprocessed, Arc::default);
            let mut ranges = tokens.iter().filter_map(|&(_, range)| range);
            if result == vk::Result::SUCCESS
                && ranges.any(|it| it.offset < slot.end && slot.start < it.offset + it.size)
            {
                result = create(&Vec::from_iter(tokens.iter().flat_map(|&token| sparing(token, &slot))), &mut twin);
                match result {
                    vk::Result::SUCCESS => self.sparing_layouts.add(*out, twin.as_raw()),
                    _ => self
                        .next_destroy_commands_layout
                        .into_iter()
                        .for_each(|destroy| self.destroy_commands_layout(destroy, device, *out, callbacks)),
                }
            }
            result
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
        let twin = self.sparing_layouts.remove(layout).map(Object::from_raw);
        // SAFETY: the program's arguments. A twin was made with the same callbacks.
        twin.into_iter().chain([layout]).for_each(|layout| unsafe { next(device, layout, callbacks) });
    }

    /// Lends a chain in which the shader objects that it names have the forms that are bound for generated commands.
    ///
    /// # Safety
    /// The chain is valid.
    unsafe fn with_bound_forms(&self, head: *const c_void, visit: impl FnOnce(*const c_void)) -> VkResult<()> {
        // SAFETY: the caller's promise.
        let (mut chain, named) = unsafe {
            let chain = Chain::new(head);
            let named =
                chain.find().map_or(&[][..], |it: &GeneratedCommandsShaderInfo| array(it.p_shaders, it.shader_count));
            (chain, named)
        };
        let plain = |&own| self.shader_objects.with(own, |it| it.forms.get(Form::Plain)).unwrap_or(own);
        let plain: Vec<_> = named.iter().map(plain).collect();
        if named.iter().any(|&shader| self.shader_objects.with(shader, |it| it.holds_slot) == Some(true)) {
            chain.edit::<GeneratedCommandsShaderInfo>().map_err(|_| vk::Result::ERROR_UNKNOWN)?.p_shaders =
                plain.as_ptr();
        }
        visit(chain.head());
        Ok(())
    }

    /// Lends the commands as the driver must have them.
    ///
    /// # Safety
    /// `info` is valid.
    unsafe fn with_twins(
        &self,
        info: &GeneratedCommandsInfo,
        has_context: bool,
        visit: impl FnOnce(&GeneratedCommandsInfo),
    ) -> VkResult<()> {
        let twin = self.sparing_layouts.get(raw(info.indirect_commands_layout)).filter(|_| has_context);
        let indirect_commands_layout = twin.unwrap_or(info.indirect_commands_layout);
        let visit = |p_next| visit(&GeneratedCommandsInfo { p_next, indirect_commands_layout, ..*info });
        // SAFETY: the caller's promise.
        unsafe { self.with_bound_forms(info.p_next, visit) }
    }

    /// The memory must do for the layout and for its twin.
    pub(super) unsafe fn measure_generated_commands(
        &self,
        next: unsafe extern "system" fn(
            vk::Device,
            *const GeneratedCommandsMemoryRequirementsInfo,
            *mut vk::MemoryRequirements2<'_>,
        ),
        device: vk::Device,
        info: *const GeneratedCommandsMemoryRequirementsInfo,
        out: *mut vk::MemoryRequirements2<'_>,
    ) {
        // SAFETY: the program's arguments, or twins of them.
        unsafe {
            let measure = |p_next| {
                let mut info = GeneratedCommandsMemoryRequirementsInfo { p_next, ..*info };
                next(device, &info, out);
                if let Some(twin) = self.sparing_layouts.get(raw(info.indirect_commands_layout)) {
                    let (own, mut other) = (&mut (*out).memory_requirements, vk::MemoryRequirements2::default());
                    info.indirect_commands_layout = twin;
                    next(device, &info, &mut other);
                    own.size = own.size.max(other.memory_requirements.size);
                    own.alignment = own.alignment.max(other.memory_requirements.alignment);
                    own.memory_type_bits &= other.memory_requirements.memory_type_bits;
                }
            };
            self.with_bound_forms((*info).p_next, measure).unwrap_or_else(|_| measure((*info).p_next));
        }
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
            self.record(state, |recording| context = recording.preprocess(self, state, &*info));
            self.try_record(commands, |recording| {
                let context = context?;
                self.with_twins(&*info, context.is_some(), |info| next(commands, info, state))?;
                recording.keep(context);
                Ok(())
            });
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
            self.try_record(commands, |recording| {
                let has_context = recording.generate(self, commands, &*info, is_preprocessed != 0)?;
                self.with_twins(&*info, has_context, |info| next(commands, is_preprocessed, info))
            });
        }
    }
}

impl GeneratedCommandsInfo {
    pub(crate) fn bind_point(&self) -> BindPoint {
        BindPoint::of_stages(self.shader_stages).next().unwrap_or(BindPoint::Graphics)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_keeps_its_bytes_on_both_sides_of_those_that_it_spares() {
        let (s_type, p_next, data) = (Default::default(), std::ptr::null(), std::ptr::null());
        let token = IndirectCommandsLayoutToken { s_type, p_next, ty: PUSH_DATA_TOKENS[0], data, offset: 100 };
        let pieces = |offset, size| {
            let pieces =
                sparing((token, Some(vk::PushConstantRange::default().offset(offset).size(size))), &(248..256));
            Vec::from_iter(
                pieces.into_iter().map(|(token, range)| (token.offset, range.unwrap().offset, range.unwrap().size)),
            )
        };
        assert_eq!(pieces(240, 20), [(100, 240, 8), (116, 256, 4)]);
        assert_eq!(pieces(252, 4), []);
        assert_eq!(pieces(260, 4), [(100, 260, 4)]);
    }
}
