//! What the instrumenter is told besides the module.

use crate::AnalysisOptions;

/// How to instrument. The default gives a module that is right on any device and with any layout.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What to check, and what is known about the pipeline.
    pub analysis: AnalysisOptions,
    /// The push-constant byte, a multiple of 8, at which the context's address starts. A block of the shader's own
    /// that reaches past it is moved into the context.
    ///
    /// With `None` it is 120, the last place that every device has, or else the first place after the shader's block.
    pub context_offset: Option<u32>,
    /// What the device does outside a storage buffer's range.
    pub storage_buffers: Robustness,
    /// What the device does outside a uniform buffer's range.
    pub uniform_buffers: Robustness,
    /// What the program asked the device to do outside an image. Texel buffers count as buffers.
    pub images: ImageRobustness,
    /// Whether null descriptors are legal, so that no access through one is a fault.
    pub null_descriptors: bool,
    /// Whether the tables give each image view's `extent` as its range. Level 0 of a 2D image then needs no query.
    pub extents_in_tables: bool,
    /// Whether a fragment shader may be given `EarlyFragmentTests` where that changes no result. Reporting is a side
    /// effect, which otherwise makes hidden fragments run. It must be false if alpha to coverage may be on.
    pub early_fragment_tests: bool,
    /// Whether the program's robustness defines a vertex fetch outside its buffer.
    pub robust_vertex_inputs: bool,
    /// Whether the stage has no subgroup ballots, so that `nonuniform` cannot be checked.
    pub lacks_ballots: bool,
    /// `maxComputeSharedMemorySize`. With `None` it is the least that any device has.
    pub shared_bytes: Option<u32>,
    /// The steps that a loop may take each time it is entered. With `None` it is 2^24.
    pub loop_limit: Option<u32>,
    /// Whether to check proven sites too. A fault at one is a bug in the analysis.
    pub audit: bool,
    /// An odd number by which the shader looks its records up, where one command may run several shaders of its stage.
    /// Its entry of `Context::records` is then the address of a directory.
    pub record_key: Option<u64>,
    /// Whether sites that fail together may share a record, which is faster. The host must then use
    /// [`SiteTable::records`](crate::SiteTable::records) and [`SiteTable::sites_of`](crate::SiteTable::sites_of).
    pub joint_records: bool,
    /// Whether compute shaders may use subgroup ballots, and so SPIR-V 1.3, to count a flood of faults faster.
    pub subgroups: bool,
}

/// What the device does with an access outside a buffer's range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Robustness {
    /// Anything. Checks branch round the access.
    #[default]
    None,
    /// `robustBufferAccess2` is on, but the program did not ask for it. Checks rely on it instead of branching.
    Added,
    /// The program turned robustness on, so the access is defined. It is a warning, and its result is left alone.
    Program,
    /// Like `Program`, but `cooperativeMatrixRobustBufferAccess` is off, so cooperative matrices are not covered.
    ProgramExceptMatrices,
}

impl Robustness {
    /// Whether it is the program's own.
    pub fn is_asked_for(self) -> bool {
        matches!(self, Self::Program | Self::ProgramExceptMatrices)
    }
}

/// What is defined about an access outside an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ImageRobustness {
    /// Only that a store is dropped.
    #[default]
    None,
    /// `robustImageAccess`: any coordinate, layer and sample, but not a missing mip level.
    Texels,
    /// `robustImageAccess2`: a missing mip level too.
    Levels,
}

impl Options {
    pub(crate) fn robustness(&self, uniform: bool) -> Robustness {
        if uniform { self.uniform_buffers } else { self.storage_buffers }
    }
}
