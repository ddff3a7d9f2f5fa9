//! Reads a command buffer's records, and joins each to its site and its command.
//!
//! Records come from the device, and are not trusted: every number in them is only looked up.

use std::collections::BTreeMap;
use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use ash::prelude::VkResult;
use ash::vk;
use shadersan_abi::{ALIGNMENT, COUNT_LIMIT, Record, record_offset, records_size};

use super::{CommandBuffer, Generation, Label, Recording};
use crate::checker::Checker;
use crate::exit::PATIENCE;
use crate::memory::{Block, Flow, Memory};
use crate::program::Shader;
use crate::report::Found;

/// Less than any device needs to wrap a count round, which takes 2^32 faults at one site.
const WRAP_TIME: Duration = Duration::from_millis(10);

/// The error buffer of one shader in one command buffer. Each site, and each joint failure of several, has its own
/// record, so no flood hides another fault.
pub(super) struct Records {
    pub shader: Arc<Shader>,
    block: Block,
    /// The counts that have been reported since the block was last cleared.
    reported: Vec<u32>,
    /// When it was last certain that no count had wrapped.
    searched: Instant,
}

impl Records {
    pub(super) fn new(memory: &Memory, shader: Arc<Shader>) -> VkResult<Self> {
        let block = memory.allocate(Flow::FromDevice, records_size(shader.table.records()))?;
        Ok(Self { shader, block, reported: Vec::new(), searched: Instant::now() })
    }

    pub(super) fn address(&self) -> u64 {
        self.block.address()
    }

    /// The counts are quick to read. But one may have wrapped round to 0, and then only its second record shows it.
    fn is_clean(&mut self) -> bool {
        let (records, block, now) = (self.shader.table.records(), &self.block, Instant::now());
        let has_no_count =
            (0..record_offset(records, 0)).step_by(ALIGNMENT).all(|at| block.read::<[u64; 2]>(at) == [0; 2]);
        if !has_no_count || !self.reported.is_empty() {
            return false;
        }
        let overflow = |number| record_offset(records, number) + size_of::<Record>() + offset_of!(Record, command);
        now - self.searched < WRAP_TIME || {
            self.searched = now;
            (0..records).all(|number| block.read::<u32>(overflow(number)) == 0)
        }
    }

    /// The faults that are new, by site. While an execution may be running, nothing is cleared.
    fn take(&mut self, is_running: bool) -> BTreeMap<usize, (Record, u32)> {
        if self.is_clean() {
            return BTreeMap::new();
        }
        let (records, block) = (self.shader.table.records(), &self.block);
        self.reported.resize(records, 0);
        let mut faults = BTreeMap::new();
        for (number, reported) in self.reported.iter_mut().enumerate() {
            let (count, [record, overflow]) =
                (block.read(number * size_of::<u32>()), block.read::<[Record; 2]>(record_offset(records, number)));
            let count = shadersan_abi::faults(count, &overflow);
            // Commands count from 1, so with 0 the witness is still being written.
            if count > *reported && (record.command != 0 || !is_running) {
                let new = count - std::mem::replace(reported, count);
                for (site, record) in self.shader.table.sites_of(number, record) {
                    let (first, all): &mut (Record, u32) = faults.entry(site).or_insert((record, 0));
                    *first = std::cmp::min_by_key(*first, record, |it| it.command.wrapping_sub(1));
                    *all = all.saturating_add(new).min(COUNT_LIMIT);
                }
            }
        }
        if !is_running {
            self.block.clear();
            self.reported.clear();
        }
        faults
    }
}

impl CommandBuffer {
    /// Notes that an execution has finished, inside some labels of a primary command buffer.
    pub(crate) fn finished(
        &self,
        checker: &Checker,
        generation: Generation,
        outer_labels: &[String],
        found: &mut Found,
    ) {
        let mut recording = self.recording.lock();
        if generation == self.generation() {
            recording.pending = recording.pending.saturating_sub(1);
            recording.read_records(checker, self.handle, outer_labels, found);
            for (secondary, generation, label) in &recording.secondaries {
                secondary.finished(checker, *generation, &recording.label_path(outer_labels, *label), found);
            }
        }
    }

    /// Reads what there is, whether or not an execution is running.
    pub(crate) fn peek(&self, checker: &Checker, found: &mut Found) {
        if let Some(mut recording) = self.recording.try_lock_for(PATIENCE)
            && self.was_submitted.load(Ordering::Relaxed)
        {
            recording.read_records(checker, self.handle, &[], found);
            recording.secondaries.iter().for_each(|(secondary, ..)| secondary.peek(checker, found));
        }
    }
}

impl Recording {
    pub(super) fn read_records(
        &mut self,
        checker: &Checker,
        handle: vk::CommandBuffer,
        outer_labels: &[String],
        found: &mut Found,
    ) {
        self.read_messages();
        for at in 0..self.records.len() {
            for (site, (record, faults)) in self.records[at].take(self.pending > 0) {
                let shader = &*self.records[at].shader;
                found.record(self.explain(
                    checker,
                    handle,
                    (shader, &shader.table.sites[site]),
                    (&record, faults),
                    outer_labels,
                ));
            }
        }
    }

    /// The labels that were open, outermost first.
    pub(super) fn label_path(&self, outer: &[String], innermost: Label) -> Vec<String> {
        let chain = std::iter::successors(innermost, |&label| self.labels[label as usize].1);
        let mut path: Vec<_> =
            chain.map(|label| self.labels[label as usize].0.clone()).chain(outer.iter().rev().cloned()).collect();
        path.reverse();
        path
    }
}
