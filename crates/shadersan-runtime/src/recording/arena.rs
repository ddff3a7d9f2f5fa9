//! Memory for the contexts of one recording.

use ash::prelude::VkResult;
use shadersan_abi::ALIGNMENT;

use crate::memory::{Block, Flow, Memory};

/// Blocks double from the first size to the last, so that short recordings stay small.
const FIRST_BLOCK_BYTES: usize = 1 << 10;
const LARGEST_BLOCK_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(super) struct Arena {
    blocks: Vec<Block>,
    /// The bytes of the last block that are taken.
    used: usize,
}

/// A block, and a byte of it.
#[derive(Clone, Copy)]
pub(super) struct Place(usize, usize);

impl Arena {
    /// Stores some pieces end to end, and gives their address.
    #[inline(always)]
    pub(super) fn store(&mut self, memory: &Memory, pieces: &[&[u8]]) -> VkResult<u64> {
        Ok(self.place(memory, pieces)?.1)
    }

    pub(super) fn rewrite(&mut self, Place(block, start): Place, offset: usize, word: u32) {
        self.blocks[block].write(start + offset, &[word]);
    }

    /// Like `store`, and also gives their place.
    #[inline(always)]
    pub(super) fn place(&mut self, memory: &Memory, pieces: &[&[u8]]) -> VkResult<(Place, u64)> {
        let bytes: usize = pieces.iter().map(|piece| piece.len()).sum();
        if self.blocks.last().is_none_or(|block| self.used + bytes > block.size()) {
            self.grow(memory, bytes)?;
        }
        let (last, start) = (self.blocks.len() - 1, self.used);
        let (block, mut end) = (&mut self.blocks[last], start);
        for piece in pieces {
            block.write(end, piece);
            end += piece.len();
        }
        self.used = end.next_multiple_of(ALIGNMENT);
        Ok((Place(last, start), block.address() + start as u64))
    }

    #[cold]
    fn grow(&mut self, memory: &Memory, bytes: usize) -> VkResult<()> {
        let size = (2 * self.blocks.last().map_or(0, Block::size)).clamp(FIRST_BLOCK_BYTES, LARGEST_BLOCK_BYTES);
        self.blocks.push(memory.allocate(Flow::ToDevice, size.max(bytes))?);
        self.used = 0;
        Ok(())
    }
}
