//! What the analysis is told besides the module.

use std::sync::Arc;

use shadersan_spirv::Specialization;

use crate::{Bindings, Checks, Stage};

/// What to check, and what is known about the pipeline. The default knows nothing and checks every entry point.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The kinds to check.
    pub checks: Checks,
    /// The one entry point to check. The others are left out of the result.
    pub entry_point: Option<(Stage, String)>,
    /// The values of specialization constants. The result is then right for these values only.
    pub specialization: Specialization,
    /// The pipeline's layout. The result is then right for this layout only.
    pub bindings: Option<Arc<Bindings>>,
    /// The device's limits. The result is then right for such devices only.
    pub limits: Limits,
    /// Whether all that matters is which checks always fail. Others may then stay unproven.
    pub only_faults: bool,
}

/// What a device promises about built-in inputs. The default holds on any device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The least and greatest `SubgroupSize` that the stage may run with: `minSubgroupSize` and `maxSubgroupSize`, or
    /// the size that the pipeline requires, twice.
    pub subgroup_size: (u32, u32),
    /// `maxComputeWorkGroupSize`, which bounds a compute shader whose own size is not known.
    pub workgroup_size: [u32; 3],
    /// `maxComputeWorkGroupCount`.
    pub workgroup_count: [u32; 3],
    /// `maxMultiviewViewCount`.
    pub views: u32,
}

impl Default for Limits {
    fn default() -> Self {
        // A ballot has 128 bits, and a view mask 32.
        Self { subgroup_size: (1, 128), workgroup_size: [u32::MAX; 3], workgroup_count: [u32::MAX; 3], views: 32 }
    }
}
