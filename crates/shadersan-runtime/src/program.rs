//! Checked shaders, as commands need to know them.

use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use shadersan_instrument::{SiteTable, Stage};

use crate::tables::SetLayout;

pub(crate) struct Shader {
    pub stage: Stage,
    pub table: SiteTable,
    /// The sets whose tables it reads.
    pub sets: Vec<(u32, Arc<SetLayout>)>,
    /// Where one command may run several shaders of its stage, the key by which it finds its records.
    pub key: Option<u64>,
}

/// The checked shaders that run together: those of a pipeline, or of one or several shader objects.
#[derive(Default)]
pub(crate) struct Program {
    pub pipeline: vk::Pipeline,
    pub shaders: Vec<Arc<Shader>>,
    /// Whether it takes push data and no push constants. One push of those would unbind its descriptor heaps.
    pub uses_heaps: bool,
    /// The sets whose tables any of them reads.
    pub sets: Vec<(u32, Arc<SetLayout>)>,
    /// How many of the program's push-constant bytes they read through the context.
    pub moved_bytes: usize,
}

impl Program {
    pub(crate) fn new(pipeline: vk::Pipeline, shaders: Vec<Arc<Shader>>, uses_heaps: bool) -> Self {
        let mut sets: Vec<_> = shaders.iter().flat_map(|shader| shader.sets.iter().cloned()).collect();
        sets.sort_by_key(|&(number, _)| number);
        sets.dedup_by_key(|&mut (number, _)| number);
        let moved_bytes = shaders.iter().map(|shader| shader.table.moved_push_bytes as usize).max().unwrap_or(0);
        Self { pipeline, shaders, uses_heaps, sets, moved_bytes }
    }

    /// Whether a command must do anything for it.
    pub(crate) fn matters(&self) -> bool {
        self.uses_heaps || !self.shaders.is_empty()
    }
}

/// The programs among which generated commands choose. They may change after such a command is recorded.
pub(crate) struct ExecutionSet {
    pub members: Mutex<Vec<Option<Arc<Program>>>>,
}
