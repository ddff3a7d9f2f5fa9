//! Gives a draw or a dispatch its context.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use shadersan_abi::{ADDRESS_BYTES, Context, RECORD_SLOTS};
use shadersan_instrument::record_slot;

use super::directory::Directory;
use super::readback::Records;
use super::{BindPoint, Recording};
use crate::checker::Checker;
use crate::newer::PushDataInfo;
use crate::program::{Program, Shader};

/// A program, as one recording uses it.
pub(super) struct Prepared {
    pub program: Arc<Program>,
    /// What the contexts of all its commands share, from the first on.
    context: Option<Context>,
}

impl Recording {
    /// Records what must precede a command. If that fails, the command must not be recorded.
    ///
    /// # Safety
    /// `handle` is this recording's command buffer.
    #[inline(always)]
    pub(crate) unsafe fn launch(
        &mut self,
        checker: &Checker,
        handle: vk::CommandBuffer,
        point: BindPoint,
        name: &'static str,
    ) -> VkResult<()> {
        self.log.launches += 1;
        // SAFETY: the caller's promise.
        let (at, mut address) = (unsafe { self.settle(checker, handle, point, false) }, None);
        let program = at.map(|at| (at, &self.programs[at as usize].program));
        let uses_heaps = program.is_some_and(|(_, program)| program.uses_heaps);
        match program {
            Some((at, program)) if program.has_context => {
                let has_fetches = !program.read_attributes.is_empty();
                let mut context = self.context(checker, (point, at), name)?;
                if has_fetches {
                    context.fetchable = self.fetchable(at);
                }
                let changed = self.changed_tables(checker, point, at)?;
                let tables = changed.as_deref().unwrap_or(&self.bound[point as usize].tables);
                let pieces = [bytemuck::bytes_of(&context), bytemuck::cast_slice(tables)];
                address = Some(self.arena.store(&checker.memory, &pieces)?);
            }
            Some((at, program)) if !program.shaders.is_empty() => self.note(point, at, name),
            _ => {}
        }
        // SAFETY: the caller's promise.
        unsafe { self.push(checker, handle, (point, uses_heaps), address) };
        Ok(())
    }

    /// Adds a program to the list, and gives its place.
    pub(super) fn prepare(&mut self, program: Arc<Program>) -> u32 {
        self.programs.push(Prepared { program, context: None });
        self.programs.len() as u32 - 1
    }

    /// Restores the program's push constants, and pushes the address of a context.
    ///
    /// # Safety
    /// `handle` is this recording's command buffer.
    #[inline(always)]
    pub(super) unsafe fn push(
        &mut self,
        checker: &Checker,
        handle: vk::CommandBuffer,
        (point, uses_heaps): (BindPoint, bool),
        context: Option<u64>,
    ) {
        // SAFETY: the command buffer is recording, and both ways allow every byte for every stage.
        let push = |offset: usize, bytes: &[u8]| unsafe {
            match checker.push_data.filter(|_| uses_heaps) {
                Some(push_data) => push_data(handle, &PushDataInfo::new(offset as u32, bytes)),
                None => {
                    let (layout, stages) = (checker.push_layout, vk::ShaderStageFlags::ALL);
                    checker.device.cmd_push_constants(handle, layout, stages, offset as u32, bytes);
                }
            }
        };
        self.push_constants.switch_to(uses_heaps);
        if let Some((offset, bytes)) = self.push_constants.restore(point) {
            push(offset, bytes);
        }
        if let Some(address) = context {
            let offset = checker.abilities.context_offset as usize;
            if uses_heaps {
                // Push data must cover the whole of a shader's block, with the gap before our member.
                push(0, &self.push_constants.first(point, offset));
            }
            push(offset, &address.to_ne_bytes());
            self.push_constants.disturb(offset..offset + ADDRESS_BYTES as usize);
        }
    }

    #[inline(always)]
    pub(super) fn note(&mut self, point: BindPoint, program: u32, name: &'static str) {
        if !self.log.extends(name, program) {
            self.log.begin_run(name, program, self.label, &self.bound[point as usize].sets);
        }
    }

    /// Notes the latest launch, and gives its context.
    #[inline(always)]
    pub(super) fn context(
        &mut self,
        checker: &Checker,
        (point, at): (BindPoint, u32),
        name: &'static str,
    ) -> VkResult<Context> {
        self.note(point, at, name);
        let Prepared { program, context } = &self.programs[at as usize];
        let moved_bytes = program.moved_bytes;
        let mut context = match context {
            Some(context) => *context,
            None => self.common_context(checker, at)?,
        };
        context.command = self.log.launches;
        if moved_bytes > 0 {
            context.push_constants = self.copy_push_constants(checker, point, moved_bytes)?;
        }
        Ok(context)
    }

    #[inline(never)]
    fn copy_push_constants(&mut self, checker: &Checker, point: BindPoint, bytes: usize) -> VkResult<u64> {
        self.arena.store(&checker.memory, &[&self.push_constants.first(point, bytes)])
    }

    /// The addresses of the tables that follow a program's context, unless they are those of the bound sets.
    #[inline(always)]
    pub(super) fn changed_tables(
        &mut self,
        checker: &Checker,
        point: BindPoint,
        at: u32,
    ) -> VkResult<Option<Vec<u64>>> {
        let (program, bound) = (&self.programs[at as usize].program, &self.bound[point as usize]);
        let is_bound = !program.uses_heaps && program.sets.iter().all(|(number, layout)| bound.has(*number, layout));
        if is_bound { Ok(None) } else { self.tables(checker, point, at).map(Some) }
    }

    #[inline(never)]
    fn tables(&mut self, checker: &Checker, point: BindPoint, at: u32) -> VkResult<Vec<u64>> {
        let (program, bound) = (Arc::clone(&self.programs[at as usize].program), &self.bound[point as usize]);
        let mut tables = bound.tables.clone();
        let mut set_table = |number: usize, address| {
            tables.resize(tables.len().max(number + 1), 0);
            tables[number] = address;
        };
        for (number, layout) in program.sets.iter().filter(|(number, layout)| !bound.has(*number, layout)) {
            set_table(*number as usize, layout.blank_table(&checker.memory)?);
        }
        for shader in program.shaders.iter().filter(|shader| !shader.heap.is_empty()) {
            set_table(record_slot(shader.stage), self.heap_table(checker, point, &shader.heap)?);
        }
        Ok(tables)
    }

    #[cold]
    fn common_context(&mut self, checker: &Checker, at: u32) -> VkResult<Context> {
        let program = Arc::clone(&self.programs[at as usize].program);
        let mut context = Context { records: self.records_of(checker, &program)?, ..Context::default() };
        if program.uses_addresses {
            context.addresses = checker.addresses.map(checker)?;
        }
        if program.uses_scratch {
            context.scratch = checker.scratch()?;
        }
        if program.prints {
            context.messages = self.messages(checker)?;
        }
        Ok(*self.programs[at as usize].context.insert(context))
    }

    /// The `Context::records` of a program.
    fn records_of(&mut self, checker: &Checker, program: &Program) -> VkResult<[u64; RECORD_SLOTS]> {
        let keyed = program.shaders.iter().filter(|shader| shader.key.is_some()).count();
        let mut directory = (keyed > 0).then(|| Directory::new(&checker.memory, keyed)).transpose()?;
        let mut addresses = [0; RECORD_SLOTS];
        for shader in program.shaders.iter().filter(|shader| shader.table.context_offset.is_some()) {
            let mut address = self.shader_records(checker, shader)?;
            if let Some((key, directory)) = shader.key.zip(directory.as_mut()) {
                directory.insert(key, address);
                address = directory.address();
            }
            addresses[record_slot(shader.stage)] = address;
        }
        self.directories.extend(directory);
        Ok(addresses)
    }

    /// The address of a shader's records in this recording.
    pub(super) fn shader_records(&mut self, checker: &Checker, shader: &Arc<Shader>) -> VkResult<u64> {
        let at = match self.records_by_shader.entry(Arc::as_ptr(shader).addr()) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                self.records.push(Records::new(&checker.memory, Arc::clone(shader))?);
                *new.insert(self.records.len() - 1)
            }
        };
        Ok(self.records[at].address())
    }
}
