//! Adds checks to a SPIR-V module: words in, words and a [`SiteTable`] out. No device is involved.
//!
//! The same module and [`Options`] always give the same words.
//!
//! - `checks` computes whether an access fails, one module for each kind of test.
//! - `numbering` lets the accesses of a block share what they have in common.
//! - `guard` makes a failing access harmless, and `region` reports it. All kinds share them.
//! - `joint` reports a small region in one record.
//! - `handover` lets a caller report for the functions that it calls.
//! - `context` and `record` read and write the memory that `shadersan-abi` describes.
//! - `push` finds the context's address a place among the push constants.

#![forbid(unsafe_code)]

mod body;
mod checks;
mod context;
mod early_tests;
mod emitter;
mod fault;
mod format;
mod guard;
mod handover;
mod interface;
mod invocation;
mod joint;
mod loops;
mod message;
mod numbering;
mod options;
mod push;
mod record;
mod region;
mod rewrite;
mod sites;
mod zero;

pub use early_tests::alpha_may_cut_coverage;
pub use fault::Fault;
pub use format::Format;
pub use options::{ImageRobustness, Options, Robustness};
pub use rewrite::{Instrumented, instrument, instrument_module};
pub use shadersan_analysis::{
    BindingInfo, Bindings, Breach, Checks, Error, Kind, Operation, Options as AnalysisOptions, Place, Slot, Stage,
    StateCheck, Tally,
};
pub use shadersan_spirv::{Module, ReadError, Specialization};
pub use sites::{Scalar, Severity, Site, SiteTable, TableEntry, Unchecked, Witness, record_slot};
