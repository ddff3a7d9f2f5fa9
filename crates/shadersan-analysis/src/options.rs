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
}
