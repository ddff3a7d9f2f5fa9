//! Reads what shaders have printed, and writes it to stderr.

use std::io::{Write, stderr};

use ash::prelude::VkResult;
use rustc_hash::FxHashMap;
use shadersan_abi::messages::{BYTES, CAPACITY, Message};
use shadersan_report::{location, printable_lines};

use super::Recording;
use crate::checker::Checker;
use crate::memory::Flow;

const HEAD_WORDS: usize = size_of::<Message>() / 4;

impl Recording {
    /// The `Context::messages` of every command.
    pub(super) fn messages(&mut self, checker: &Checker) -> VkResult<u64> {
        let block = self.messages.take().map_or_else(|| checker.memory.allocate(Flow::FromDevice, BYTES), Ok)?;
        Ok(self.messages.insert(block).address())
    }

    /// Waits until no execution is running. An invocation's messages lie in the order in which it printed them.
    pub(super) fn read_messages(&mut self) {
        let Some(block) = self.messages.as_mut().filter(|_| self.pending == 0) else { return };
        let taken = block.read::<u32>(0).min(CAPACITY) as usize;
        if taken == 0 {
            return;
        }
        let words: Vec<u32> = (1..=taken).map(|at| block.read(4 * at)).collect();
        block.clear_first(4 * (taken + 1));
        let formats = self.records.iter().flat_map(|records| &records.shader.table.formats);
        let formats: FxHashMap<_, _> = formats.map(|format| (format.id, format)).collect();
        let (mut rest, mut text) = (words.as_slice(), String::new());
        while let Some((head, values)) =
            rest.first().and_then(|&size| rest.split_off(..size as usize)?.split_at_checked(HEAD_WORDS))
        {
            let message: &Message = bytemuck::from_bytes(bytemuck::cast_slice(head));
            if let Some(format) = formats.get(&message.format) {
                let (place, [x, y, z]) = (location(&format.place).unwrap_or_default(), message.invocation);
                text += &format!("{place} ({x}, {y}, {z}): {}\n", printable_lines(&format.show(values)));
            }
        }
        // A closed stderr is no reason to stop the program.
        _ = stderr().write_all(text.as_bytes());
    }
}
