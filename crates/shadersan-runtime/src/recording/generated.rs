//! The contexts of device-generated commands.
//!
//! Preprocessing may build the push constants into its output, so it and the execution must push one address. They
//! may be recorded in any order, into command buffers of different lifetimes. Such a context therefore has a block of
//! its own, which the executing command buffer fills whenever it is submitted.

use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use shadersan_abi::{Context, RECORD_SLOTS};
use shadersan_instrument::Kind;

use super::Recording;
use super::directory::Directory;
use crate::checker::Checker;
use crate::dispatch::raw;
use crate::memory::{Block, Flow};
use crate::newer::GeneratedCommandsInfo;
use crate::program::{Program, Shader};
use crate::report::{self, Finding};
use crate::settings::SETTINGS;

const NAME: &str = "vkCmdExecuteGeneratedCommandsEXT";

/// More descriptor sets than any device has.
const MAX_SETS: usize = 64;

pub(crate) type SharedContext = Mutex<Block>;

/// By the address of the preprocessed output: its latest context, and whether a preprocessing has taken that.
#[derive(Default)]
pub(crate) struct Preprocessed(Mutex<FxHashMap<u64, (Arc<SharedContext>, bool)>>);

fn shared_context(checker: &Checker, info: &GeneratedCommandsInfo, preprocesses: bool) -> VkResult<Arc<SharedContext>> {
    let known = checker.preprocessed.get_or_default(raw(info.indirect_commands_layout));
    let mut known = known.0.lock();
    if let Some((context, is_taken)) = known.get_mut(&info.preprocess_address)
        && !(preprocesses && *is_taken)
    {
        *is_taken |= preprocesses;
        return Ok(Arc::clone(context));
    }
    let block = checker.memory.allocate(Flow::ToDevice, size_of::<Context>() + MAX_SETS * size_of::<u64>())?;
    let context = Arc::new(Mutex::new(block));
    known.insert(info.preprocess_address, (Arc::clone(&context), preprocesses));
    Ok(context)
}

fn pass_over_fetches(program: &Program) {
    if !program.read_attributes.is_empty() {
        let message = "generated commands may bind vertex buffers of their own, so their fetches are not checked";
        report::note(Finding { kind: Some(Kind::VertexFetch.into()), ..Finding::notice(message.to_owned()) });
    }
}

impl Recording {
    /// Binds the forms that fit generated commands. Gives the place of their program, and whether they need a context.
    ///
    /// # Safety
    /// `handle` is this recording's command buffer.
    unsafe fn settle_generated(
        &mut self,
        checker: &Checker,
        handle: vk::CommandBuffer,
        info: &GeneratedCommandsInfo,
    ) -> (u32, bool) {
        // SAFETY: the caller's promise.
        let at = unsafe { self.settle(checker, handle, info.bind_point(), true) };
        let at = at.unwrap_or_else(|| self.prepare(Arc::default()));
        let program = &self.programs[at as usize].program;
        (at, !program.holds_slot && (program.has_context || info.indirect_execution_set != 0))
    }

    /// Pushes what the execution will push, and gives the context, if any, which must outlive the preprocessing.
    ///
    /// # Safety
    /// `handle` is this recording's command buffer.
    pub(crate) unsafe fn preprocess(
        &mut self,
        checker: &Checker,
        handle: vk::CommandBuffer,
        info: &GeneratedCommandsInfo,
    ) -> VkResult<Option<Arc<SharedContext>>> {
        // SAFETY: the caller's promise.
        let (program, has_context) = unsafe { self.settle_generated(checker, handle, info) };
        let context = has_context.then(|| shared_context(checker, info, true)).transpose()?;
        let address = context.as_ref().map(|context| context.lock().address());
        // SAFETY: the caller's promise.
        unsafe {
            self.push(checker, handle, (info.bind_point(), self.programs[program as usize].program.uses_heaps), address)
        };
        Ok(context)
    }

    pub(crate) fn keep(&mut self, context: Option<Arc<SharedContext>>) {
        self.shared_contexts.extend(context.map(|context| (context, Vec::new())));
    }

    /// Like `launch`, for generated commands. Says whether they have a context.
    ///
    /// # Safety
    /// `handle` is this recording's command buffer.
    pub(crate) unsafe fn generate(
        &mut self,
        checker: &Checker,
        handle: vk::CommandBuffer,
        info: &GeneratedCommandsInfo,
        is_preprocessed: bool,
    ) -> VkResult<bool> {
        self.log.launches += 1;
        // SAFETY: the caller's promise.
        let (program, has_context) = unsafe { self.settle_generated(checker, handle, info) };
        let address =
            has_context.then(|| self.generated_context(checker, program, info, is_preprocessed)).transpose()?;
        if !has_context && !self.programs[program as usize].program.shaders.is_empty() {
            self.note(info.bind_point(), program, NAME);
        }
        // SAFETY: the caller's promise.
        unsafe {
            self.push(checker, handle, (info.bind_point(), self.programs[program as usize].program.uses_heaps), address)
        };
        // Their tokens write for all stages.
        self.push_constants.disturb(0..checker.abilities.push_bytes as usize);
        Ok(has_context)
    }

    /// Notes the command, and gives the address of its context.
    fn generated_context(
        &mut self,
        checker: &Checker,
        program: u32,
        info: &GeneratedCommandsInfo,
        is_preprocessed: bool,
    ) -> VkResult<u64> {
        let point = info.bind_point();
        let mut context = self.context(checker, (point, program), NAME)?;
        if let Some(set) = checker.execution_sets.get(raw(info.indirect_execution_set)) {
            let directory = Directory::new(&checker.memory, set.members.lock().len() * RECORD_SLOTS)?;
            let shaders = &self.programs[program as usize].program.shaders;
            for (slot, address) in context.records.iter_mut().enumerate() {
                if !shaders.iter().any(|it| it.key.is_none() && shadersan_instrument::record_slot(it.stage) == slot) {
                    *address = directory.address();
                }
            }
            self.open_directories.push((directory, set));
        }
        context.addresses = checker.addresses.map(checker)?;
        // An execution set may come to hold any shader.
        if info.indirect_execution_set != 0 {
            context.messages = self.messages(checker)?;
            if [Kind::SharedRace, Kind::SharedUninit].iter().any(|&kind| SETTINGS.checks.contains(kind)) {
                context.scratch = checker.scratch()?;
            }
        }
        pass_over_fetches(&self.programs[program as usize].program);
        let changed = self.changed_tables(checker, point, program)?;
        let tables = changed.as_deref().unwrap_or(&self.bound[point as usize].tables);
        let pieces = [bytemuck::bytes_of(&context), bytemuck::cast_slice(tables)];
        if !is_preprocessed {
            return self.arena.store(&checker.memory, &pieces);
        }
        let shared = shared_context(checker, info, false)?;
        let address = shared.lock().address();
        self.shared_contexts.push((shared, pieces.concat()));
        Ok(address)
    }

    /// The member of an execution set that a shader belongs to.
    pub(super) fn member_with(&self, shader: &Shader) -> Option<Arc<Program>> {
        let mut sets = self.open_directories.iter().map(|(_, set)| set);
        sets.find_map(|set| set.members.lock().iter().flatten().find(|member| member.has(shader)).cloned())
    }

    /// Comes before each submission.
    pub(super) fn refresh_generated(&mut self, checker: &Checker) {
        self.shared_contexts.iter().for_each(|(context, bytes)| context.lock().write(0, bytes));
        let mut directories = std::mem::take(&mut self.open_directories);
        for (directory, set) in &mut directories {
            if self.pending == 0 {
                directory.clear();
            }
            let members = set.members.lock();
            members.iter().flatten().for_each(|member| pass_over_fetches(member));
            for shader in members.iter().flatten().flat_map(|member| &member.shaders) {
                let records = self.shader_records(checker, shader).ok();
                if !shader.key.zip(records).is_some_and(|(key, records)| directory.insert(key, records)) {
                    report::note(Finding::notice(
                        "a shader of an execution set has no room for its reports".to_owned(),
                    ));
                }
            }
        }
        self.open_directories = directories;
    }
}
