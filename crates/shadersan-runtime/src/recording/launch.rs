//! Gives a draw or a dispatch its context.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use shadersan_abi::{ADDRESS_BYTES, Context, RECORD_SLOTS};
use shadersan_instrument::record_slot;
use smallvec::SmallVec;

use super::directory::Directory;
use super::readback::Records;
use super::{BindPoint, Label, Recording};
use crate::checker::Checker;
use crate::newer::PushDataInfo;
use crate::program::{Program, Shader};
use crate::settings::SETTINGS;

/// A program, as one recording uses it.
pub(super) struct Prepared {
    pub program: Arc<Program>,
    /// The addresses of its shaders' records, from its first command on.
    records: Option<[u64; RECORD_SLOTS]>,
}

/// A checked draw or dispatch. Its place in `Recording::commands`, plus one, is its `Context::command`.
pub(super) struct Command {
    pub name: &'static str,
    /// Its position among the draws and dispatches of its command buffer, from 1.
    pub number: u32,
    /// A place in `Recording::programs`.
    pub program: u32,
    /// Where its sets start in `Recording::command_sets`.
    pub first_set: u32,
    pub label: Label,
}

impl Recording {
    /// Records what must precede a command. If that fails, the command must not be recorded.
    ///
    /// # Safety
    /// `handle` is this recording's command buffer.
    pub(crate) unsafe fn launch(
        &mut self,
        checker: &Checker,
        handle: vk::CommandBuffer,
        point: BindPoint,
        name: &'static str,
    ) -> VkResult<()> {
        self.launches += 1;
        // SAFETY: the caller's promise.
        let (program, mut address) = (unsafe { self.settle(checker, handle, point, false) }, None);
        match program.map(|at| (at, &self.programs[at as usize].program)) {
            Some((at, program)) if program.has_context => {
                let records = self.records_of(checker, at)?;
                let (mut context, tables) = self.context(checker, (point, at), records, name)?;
                context.fetchable = self.fetchable(at);
                let pieces = [bytemuck::bytes_of(&context), bytemuck::cast_slice(&tables)];
                address = Some(self.arena.store(&checker.memory, &pieces)?);
            }
            Some((at, program)) if !program.shaders.is_empty() => self.note(point, at, name),
            _ => {}
        }
        // SAFETY: the caller's promise.
        unsafe { self.push(checker, handle, (point, program), address) };
        Ok(())
    }

    /// Adds a program to the list, and gives its place.
    pub(super) fn prepare(&mut self, program: Arc<Program>) -> u32 {
        self.programs.push(Prepared { program, records: None });
        self.programs.len() as u32 - 1
    }

    /// Restores the program's push constants, and pushes the address of a context.
    ///
    /// # Safety
    /// `handle` is this recording's command buffer.
    pub(super) unsafe fn push(
        &mut self,
        checker: &Checker,
        handle: vk::CommandBuffer,
        (point, program): (BindPoint, Option<u32>),
        context: Option<u64>,
    ) {
        let uses_heaps = program.is_some_and(|at| self.programs[at as usize].program.uses_heaps);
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
        self.backtraces.extend(SETTINGS.stop.then(std::backtrace::Backtrace::force_capture));
        let first_set = self.command_sets.len() as u32;
        self.bound[point as usize].sets.iter().for_each(|&set| self.command_sets.push(set));
        self.commands.push(Command { name, number: self.launches, program, first_set, label: self.label });
    }

    /// Notes a command, and gives its context with the addresses of the tables that follow it.
    #[inline(always)]
    pub(super) fn context(
        &mut self,
        checker: &Checker,
        (point, at): (BindPoint, u32),
        records: [u64; RECORD_SLOTS],
        name: &'static str,
    ) -> VkResult<(Context, SmallVec<[u64; 8]>)> {
        self.note(point, at, name);
        let (program, bound) = (&self.programs[at as usize].program, &self.bound[point as usize]);
        let mut tables = SmallVec::new();
        bound.tables.iter().for_each(|&(address, _)| tables.push(address));
        let mut set_table = |number: usize, address| {
            tables.resize(tables.len().max(number + 1), 0);
            tables[number] = address;
        };
        for &(number, ref layout) in &program.sets {
            if bound
                .tables
                .get(number as usize)
                .is_none_or(|&(address, signature)| address == 0 || signature != layout.signature)
            {
                set_table(number as usize, layout.blank_table(&checker.memory)?);
            }
        }
        let mut context = Context { command: self.commands.len() as u32, records, ..Context::default() };
        if program.uses_addresses {
            context.addresses = checker.addresses.map(checker)?;
        }
        if program.uses_scratch {
            context.scratch = checker.scratch()?;
        }
        let prints = program.prints;
        if program.moved_bytes > 0 {
            let moved = self.push_constants.first(point, program.moved_bytes);
            context.push_constants = self.arena.store(&checker.memory, &[&moved])?;
        }
        if program.uses_heaps {
            for shader in Arc::clone(program).shaders.iter().filter(|shader| !shader.heap.is_empty()) {
                set_table(record_slot(shader.stage), self.heap_table(checker, point, &shader.heap)?);
            }
        }
        if prints {
            context.messages = self.messages(checker)?;
        }
        Ok((context, tables))
    }

    /// The `Context::records` of a program.
    #[inline]
    pub(super) fn records_of(&mut self, checker: &Checker, at: u32) -> VkResult<[u64; RECORD_SLOTS]> {
        self.programs[at as usize].records.map_or_else(|| self.allocate_records(checker, at), Ok)
    }

    fn allocate_records(&mut self, checker: &Checker, at: u32) -> VkResult<[u64; RECORD_SLOTS]> {
        let program = Arc::clone(&self.programs[at as usize].program);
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
        Ok(*self.programs[at as usize].records.insert(addresses))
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
