//! AddressSanitizer for Vulkan shaders: learn which line went out of bounds, with which index, in which dispatch.
//!
//! In a program that uses `ash`, wrap the entry. Findings go to stderr, and a bad access does no harm.
//!
//! ```no_run
//! let entry = shadersan::wrap(unsafe { ash::Entry::load() }?);
//! # Ok::<(), ash::LoadingError>(())
//! ```
//!
//! [`on_finding`] and [`log_findings`] pass them to an engine's own console, and the crate `shadersan-test` to a test.
//!
//! Any other program runs under the `shadersan run` command. An engine with a runtime of its own calls [`instrument`],
//! and follows [`abi`] and the [`SiteTable`].

mod listen;
mod wrapper;

pub use listen::{log_findings, on_finding};
pub use shadersan_abi as abi;
pub use shadersan_analysis::Limits;
pub use shadersan_instrument::{
    AnalysisOptions, BindingInfo, Bindings, Checks, Error, Fault, ImageRobustness, Instrumented, Kind, Operation,
    Options, Place, ReadError, Robustness, Severity, Site, SiteTable, Slot, Specialization, Stage, TableEntry, Tally,
    Unchecked, Witness, instrument, record_slot,
};
pub use shadersan_report::{Finding, render};
pub use wrapper::{findings, wrap, wrap_for_tests};
