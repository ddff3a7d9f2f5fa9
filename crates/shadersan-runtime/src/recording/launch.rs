//! Gives a draw or a dispatch its context.

use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use shadersan_abi::{ADDRESS_BYTES, Context, RECORD_SLOTS};
use shadersan_instrument::record_slot;
use smallvec::SmallVec;

use super::readback::Records;
use super::{BindPoint, Label, Recording};
use crate::checker::Checker;
use crate::shader::Program;

/// A program, as one recording uses it.
pub(super) struct Prepared {
    pub program: Arc<Program>,
    /// The addresses of its shaders' records, from its first command on.
    records: Option<[u64; RECORD_SLOTS]>,
}

impl From<Arc<Program>> for Prepared {
    fn from(program: Arc<Program>) -> Self {
        Self { program, records: None }
    }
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
        let push = |offset: usize, bytes: &[u8]| {
            let (layout, stages) = (checker.push_layout, vk::ShaderStageFlags::ALL);
            // SAFETY: the command buffer is recording, and the layout's range has every byte for every stage.
            unsafe { checker.device.cmd_push_constants(handle, layout, stages, offset as u32, bytes) }
        };
        self.launches += 1;
        let bound = &mut self.bound[point as usize];
        if bound.program.is_none() && !bound.shader_objects.is_empty() {
            bound.program = Some(self.programs.len() as u32);
            self.programs
                .push(Arc::new(Program { shaders: bound.shader_objects.clone(), ..Program::default() }).into());
        }
        let program = bound.program;
        if program.is_some_and(|program| self.programs[program as usize].program.uses_heaps) {
            return Ok(());
        }
        if let Some((offset, bytes)) = self.push_constants.restore(point) {
            push(offset, bytes);
        }
        if let Some(program) = program {
            let offset = checker.abilities.context_offset as usize;
            push(offset, &self.write_context(checker, point, program, name)?.to_ne_bytes());
            self.push_constants.disturb(offset..offset + ADDRESS_BYTES as usize);
        }
        Ok(())
    }

    fn write_context(
        &mut self,
        checker: &Checker,
        point: BindPoint,
        program: u32,
        name: &'static str,
    ) -> VkResult<u64> {
        let records = match self.programs[program as usize].records {
            Some(records) => records,
            None => self.allocate_records(checker, program)?,
        };
        let (shaders, bound) = (&self.programs[program as usize].program.shaders, &self.bound[point as usize].sets);
        let mut tables = SmallVec::<[u64; 8]>::new();
        let mut moved_bytes = 0;
        for shader in shaders {
            moved_bytes = moved_bytes.max(shader.table.moved_push_bytes as usize);
            for (number, layout) in &shader.sets {
                let set = bound.get(*number as usize).copied().flatten().map(|at| &self.sets[at as usize].set);
                tables.resize(tables.len().max(*number as usize + 1), 0);
                tables[*number as usize] = match set.filter(|set| set.layout.is_like(layout)) {
                    Some(set) => set.address(),
                    None => layout.blank_table(&checker.memory)?,
                };
            }
        }
        let first_set = self.command_sets.len() as u32;
        self.command_sets.extend_from_slice(bound);
        self.commands.push(Command { name, number: self.launches, program, first_set, label: self.label });

        let mut context = Context { command: self.commands.len() as u32, records, ..Context::default() };
        if moved_bytes > 0 {
            context.push_constants =
                self.arena.store(&checker.memory, &[&self.push_constants.first(point, moved_bytes)])?;
        }
        self.arena.store(&checker.memory, &[bytemuck::bytes_of(&context), bytemuck::cast_slice(&tables)])
    }

    fn allocate_records(&mut self, checker: &Checker, program: u32) -> VkResult<[u64; RECORD_SLOTS]> {
        let prepared = &mut self.programs[program as usize];
        let mut addresses = [0; RECORD_SLOTS];
        for shader in &prepared.program.shaders {
            let at = match self.records_by_shader.get(&Arc::as_ptr(shader).addr()) {
                Some(&at) => at,
                None => {
                    self.records.push(Records::new(&checker.memory, Arc::clone(shader))?);
                    self.records_by_shader.insert(Arc::as_ptr(shader).addr(), self.records.len() - 1);
                    self.records.len() - 1
                }
            };
            addresses[record_slot(shader.stage)] = self.records[at].address();
        }
        Ok(*prepared.records.insert(addresses))
    }
}
