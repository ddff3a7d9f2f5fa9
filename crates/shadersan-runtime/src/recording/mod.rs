//! What we add to a command buffer, and what we remember of it until its records are read.

mod arena;
mod bind;
mod directory;
mod explain;
mod generated;
mod launch;
mod log;
mod messages;
mod opaque;
mod push;
mod readback;
mod shaders;
mod vertices;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use ash::vk;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::arena::Arena;
pub(crate) use self::bind::BindPoint;
use self::bind::{Bound, BoundSet};
use self::directory::Directory;
pub(crate) use self::generated::Preprocessed;
use self::generated::SharedContext;
use self::launch::Prepared;
use self::log::Log;
pub(crate) use self::opaque::Heap;
use self::opaque::OpaqueState;
use self::push::PushConstants;
use self::readback::Records;
use self::vertices::Vertices;
use crate::checker::Checker;
use crate::form::Hazards;
use crate::memory::Block;
use crate::report::Found;
use crate::scope::Collector;

/// Tells one recording of a command buffer from the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Generation(u64);

pub(crate) struct CommandBuffer {
    pub handle: vk::CommandBuffer,
    pub is_primary: bool,
    generation: AtomicU64,
    /// Whether this generation has been submitted. It changes only under the lock.
    was_submitted: AtomicBool,
    /// The program's commands change this with no lock. That is sound since no other thread looks inside between a
    /// reset, with which each recording begins, and the submission that follows its end.
    recording: Mutex<Recording>,
}

/// A label that is or was open, by its place in [`Recording::labels`].
type Label = Option<u32>;

#[derive(Default)]
pub(crate) struct Recording {
    bound: [Bound; BindPoint::COUNT],
    push_constants: PushConstants,
    arena: Arena,
    pub opaque: OpaqueState,
    pub vertices: Vertices,
    /// Those that commands have turned on.
    hazards: Hazards,
    /// What its shaders print to.
    messages: Option<Block>,
    /// Every program that was bound, and where each pipeline and each combination of shader objects is in that list.
    programs: Vec<Prepared>,
    pipelines: FxHashMap<vk::Pipeline, Option<u32>>,
    combinations: FxHashMap<SmallVec<[vk::ShaderEXT; 4]>, u32>,
    /// Every binding of a set, and the dynamic offsets that came with them.
    sets: Vec<BoundSet>,
    dynamic_offsets: Vec<u32>,
    /// The sets with no dynamic offsets, each with its place in that list and its table.
    plain_sets: FxHashMap<vk::DescriptorSet, (u32, (u64, u64))>,
    /// Each shader's records, and where they are in that list by the shader's address.
    records: Vec<Records>,
    records_by_shader: FxHashMap<usize, usize>,
    directories: Vec<Directory>,
    /// The directories of execution sets, which are brought up to date at each submission.
    open_directories: Vec<(Directory, Arc<crate::program::ExecutionSet>)>,
    /// The contexts of preprocessed commands, with what this recording needs them to hold.
    shared_contexts: Vec<(Arc<SharedContext>, Vec<u8>)>,
    log: Log,
    /// Every label with the one around it, and the innermost that is open.
    labels: Vec<(String, Label)>,
    label: Label,
    secondaries: Vec<(Arc<CommandBuffer>, Generation, Label)>,
    /// Whether the last render pass that began here is left suspended, and whether one was resumed.
    suspends: Option<bool>,
    resumes: bool,
    /// Why a command was left out. The recording then ends with that error.
    pub failure: Option<vk::Result>,
    /// `Resources::losses` when the descriptors were last inspected.
    inspected: Option<u64>,
    /// The scope of the latest submission.
    scope: Option<Arc<Collector>>,
    /// How many executions may still be running.
    pending: u32,
}

impl CommandBuffer {
    pub(crate) fn new(handle: vk::CommandBuffer, is_primary: bool) -> Self {
        Self {
            handle,
            is_primary,
            generation: AtomicU64::new(0),
            was_submitted: AtomicBool::new(false),
            recording: Mutex::default(),
        }
    }

    /// # Safety
    /// The command buffer is recording, and the running command is the program's one use of it.
    #[inline]
    pub(crate) unsafe fn record<T>(&self, change: impl FnOnce(&mut Recording) -> T) -> T {
        // SAFETY: the caller's promise, and the rule of the field.
        change(unsafe { &mut *self.recording.data_ptr() })
    }

    pub(crate) fn generation(&self) -> Generation {
        Generation(self.generation.load(Ordering::Relaxed))
    }

    /// Reads what is left, and forgets the recording. The program may do this only once no execution is running.
    pub(crate) fn reset(&self, checker: &Checker, found: &mut Found) {
        let recording = &mut *self.recording.lock();
        recording.pending = 0;
        recording.read_records(checker, self.handle, &[], found);
        self.generation.fetch_add(1, Ordering::Relaxed);
        self.was_submitted.store(false, Ordering::Relaxed);
        // The lists that grow with every command keep their memory.
        fn emptied<T>(list: &mut Vec<T>) -> Vec<T> {
            list.clear();
            std::mem::take(list)
        }
        recording.plain_sets.clear();
        *recording = Recording {
            plain_sets: std::mem::take(&mut recording.plain_sets),
            sets: emptied(&mut recording.sets),
            dynamic_offsets: emptied(&mut recording.dynamic_offsets),
            log: std::mem::take(&mut recording.log).emptied(),
            ..Recording::default()
        };
    }

    /// Notes that an execution starts, if it has anything to read.
    pub(crate) fn submitted(&self, checker: &Checker, found: &mut Found) -> Option<Generation> {
        let mut recording = self.recording.lock();
        self.was_submitted.store(true, Ordering::Relaxed);
        recording.scope = Collector::current();
        if let Some(scope) = &recording.scope {
            scope.count(recording.log.launches);
            recording.programs.iter().flat_map(|it| &it.program.notices).for_each(|notice| scope.add(notice));
        }
        recording.is_checked().then(|| {
            recording.refresh_generated(checker);
            recording.look_up_uniforms(checker, found);
            recording.inspect_descriptors(checker, self.handle, found);
            recording.pending += 1;
            recording.secondaries.iter().for_each(|(secondary, ..)| _ = secondary.submitted(checker, found));
            self.generation()
        })
    }
}

impl Recording {
    fn is_checked(&self) -> bool {
        !self.log.runs().is_empty() || !self.secondaries.is_empty()
    }

    pub(crate) fn begin_label(&mut self, text: String) {
        self.log.end_run();
        self.labels.push((text, self.label));
        self.label = Some(self.labels.len() as u32 - 1);
    }

    pub(crate) fn end_label(&mut self) {
        self.log.end_run();
        self.label = self.label.and_then(|label| self.labels[label as usize].1);
    }

    pub(crate) fn begin_rendering(&mut self, flags: vk::RenderingFlags) {
        self.suspends = Some(flags.contains(vk::RenderingFlags::SUSPENDING));
        self.resumes |= flags.contains(vk::RenderingFlags::RESUMING);
    }

    pub(crate) fn execute(&mut self, secondary: Arc<CommandBuffer>) {
        let inner = secondary.recording.lock();
        self.suspends = inner.suspends.or(self.suspends);
        self.resumes |= inner.resumes;
        if inner.log.launches > 0 || inner.is_checked() {
            self.secondaries.push((Arc::clone(&secondary), secondary.generation(), self.label));
        }
    }

    /// Whether a primary command buffer must end by making records visible to the host. No barrier may stand between
    /// a suspended pass and its resumption, so there the command buffer that resumes it does this for both.
    pub(crate) fn needs_barrier(&self) -> bool {
        (self.is_checked() || self.resumes) && self.suspends != Some(true)
    }
}
