//! The table in which a shader finds its records by key, where one command may run many shaders of a stage.
//!
//! No position can be built into such a shader: it depends on what the shader is later linked with.

use ash::prelude::VkResult;

use crate::memory::{Block, Flow, Memory};

/// A hash table with linear probing. The first entry holds the mask; a key of 0 ends a search.
pub(super) struct Directory {
    block: Block,
    keys: Vec<u64>,
    used: usize,
}

const ENTRY_BYTES: usize = 16;

impl Directory {
    pub(super) fn new(memory: &Memory, shaders: usize) -> VkResult<Self> {
        let keys = vec![0; (2 * shaders + 1).next_power_of_two()];
        let mut directory =
            Self { block: memory.allocate(Flow::ToDevice, (1 + keys.len()) * ENTRY_BYTES)?, keys, used: 0 };
        directory.clear();
        Ok(directory)
    }

    pub(super) fn address(&self) -> u64 {
        self.block.address()
    }

    pub(super) fn clear(&mut self) {
        self.block.clear();
        self.block.write(0, &[self.keys.len() as u32 - 1]);
        self.keys.fill(0);
        self.used = 0;
    }

    /// Says whether there was room. Searches that are running are not disturbed.
    pub(super) fn insert(&mut self, key: u64, records: u64) -> bool {
        let mask = self.keys.len() - 1;
        let mut at = (key >> 32) as usize & mask;
        while self.keys[at] != 0 && self.keys[at] != key {
            at = (at + 1) & mask;
        }
        if self.keys[at] == 0 && self.used < mask {
            self.block.write((1 + at) * ENTRY_BYTES, &[key, records]);
            (self.keys[at], self.used) = (key, self.used + 1);
        }
        self.keys[at] == key
    }
}
