//! Which command buffers have finished, as far as the program's own waits show. Nothing here ever waits.
//!
//! A fence or a semaphore that a submission signals covers all earlier work on its queue, and whatever that work
//! waited for. Records that no wait accounts for are read when their command buffer is reused, or the program ends.

use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::checker::Checker;
use crate::recording::{CommandBuffer, Generation};
use crate::report::Found;

/// How many submissions are remembered, for a program that never shows us that one has finished. The records of an
/// older one are read as far as they go, and again with the next submission or the reuse of its command buffer.
const MAX_PENDING: usize = 4096;

/// A semaphore and a value. A binary one has 0.
pub(crate) type Point = (vk::Semaphore, u64);

#[derive(Default)]
pub(crate) struct Submission {
    pub queue: vk::Queue,
    pub fence: vk::Fence,
    pub waits: SmallVec<[Point; 2]>,
    /// Only those that are signalled after all stages.
    pub signals: SmallVec<[Point; 2]>,
    /// Only those with checked commands.
    pub command_buffers: SmallVec<[(Arc<CommandBuffer>, Generation); 2]>,
    /// What its shaders may read, and nothing else needs any more.
    pub kept: Vec<Arc<dyn Send + Sync>>,
}

impl Submission {
    /// Whether it has finished once a semaphore has reached a value.
    pub(crate) fn is_before(&self, (semaphore, reached): Point) -> bool {
        self.signals.iter().any(|&(own, value)| own == semaphore && value <= reached)
    }

    /// Notes that it does not run any more.
    fn read(&self, checker: &Checker, found: &mut Found) {
        self.command_buffers.iter().for_each(|(commands, at)| commands.finished(checker, *at, &[], found));
    }
}

#[derive(Default)]
pub(crate) struct Submissions {
    /// Those that are not known to have finished, in order.
    pending: Mutex<Vec<Submission>>,
    /// Held from taking some out until their findings are recorded. One thread's wait may cover the work of another,
    /// whose own wait must not return before that.
    reading: Mutex<()>,
}

impl Submissions {
    /// Comes before the driver's call, since another thread may see the work finish at once.
    pub(crate) fn add(&self, checker: &Checker, batches: impl IntoIterator<Item = Submission>) {
        let mut pending = self.pending.lock();
        pending.extend(batches);
        // A submission with nothing to read matters only for those before it.
        let is_spent = |it: &&Submission| it.command_buffers.iter().all(|(commands, at)| commands.generation() != *at);
        let spent = pending.iter().take_while(is_spent).count();
        pending.drain(..spent);
        if pending.len() > MAX_PENDING {
            let oldest: Vec<_> = pending.drain(..MAX_PENDING / 2).collect();
            drop(pending);
            peek(checker, oldest.iter().flat_map(|it| &it.command_buffers).map(|(commands, _)| commands));
        }
    }

    /// Takes back a queue's latest batches, which the driver refused. Their fence and semaphores will tell nothing.
    pub(crate) fn withdraw(&self, checker: &Checker, queue: vk::Queue, batches: usize) {
        let mut pending = self.pending.lock();
        let earlier = pending.iter().filter(|it| it.queue == queue).count().saturating_sub(batches);
        let mut positions = 0..;
        let is_refused = |it: &mut Submission| it.queue == queue && positions.next() >= Some(earlier);
        let refused: Vec<_> = pending.extract_if(.., is_refused).collect();
        drop(pending);
        for submission in refused {
            checker.report(|found| submission.read(checker, found));
            self.keep_while_running(submission.kept);
        }
    }

    /// Drops something once all that is running now has finished.
    pub(crate) fn keep_while_running<T: Send + Sync + 'static>(&self, things: Vec<T>) {
        let (things, mut queues) = (Arc::new(things), SmallVec::<[vk::Queue; 4]>::new());
        for submission in
            self.pending.lock().iter_mut().rev().filter(|it| !things.is_empty() && !it.command_buffers.is_empty())
        {
            if !queues.contains(&submission.queue) {
                queues.push(submission.queue);
                submission.kept.push(Arc::clone(&things) as _);
            }
        }
    }

    /// Reads what pending submissions have written so far.
    pub(crate) fn peek(&self, checker: &Checker) {
        let (reading, pending) = (self.reading.lock(), self.pending.lock());
        let all: Vec<_> = pending.iter().flat_map(|it| &it.command_buffers).map(|(it, _)| Arc::clone(it)).collect();
        drop((reading, pending));
        peek(checker, all.iter());
    }

    /// Reads the records of the submissions that are known to have finished, and of all that must have before them.
    pub(crate) fn finish(&self, checker: &Checker, has_finished: impl Fn(&Submission) -> bool) {
        checker.report(|found| {
            let _reading = self.reading.lock();
            self.take(has_finished).iter().rev().for_each(|submission| submission.read(checker, found));
        });
    }

    /// Gives them latest first.
    fn take(&self, has_finished: impl Fn(&Submission) -> bool) -> SmallVec<[Submission; 2]> {
        let (mut pending, mut finished) = (self.pending.lock(), SmallVec::new());
        let (mut queues, mut reached) = (SmallVec::<[vk::Queue; 4]>::new(), SmallVec::<[Point; 4]>::new());
        for at in (0..pending.len()).rev() {
            let it = &pending[at];
            let is_covered = queues.contains(&it.queue);
            if is_covered || has_finished(it) || reached.iter().any(|&point| it.is_before(point)) {
                queues.extend(Some(it.queue).filter(|_| !is_covered));
                reached.extend_from_slice(&it.waits);
                finished.push(pending.remove(at));
            }
        }
        finished
    }

    pub(crate) fn finish_all(&self, checker: &Checker) {
        self.finish(checker, |_| true);
    }
}

fn peek<'a>(checker: &Checker, command_buffers: impl Iterator<Item = &'a Arc<CommandBuffer>>) {
    checker.report(|found| command_buffers.for_each(|commands| commands.peek(checker, found)));
}
