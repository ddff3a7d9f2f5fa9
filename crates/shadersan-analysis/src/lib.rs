//! Decides which accesses of a SPIR-V module need a check at run time.
//!
//! [`analyze`] returns a [`Plan`]: every [`Access`], each with its [`Check`]s, each of those with a [`Verdict`] and a
//! [`Reason`]. The phases, in order:
//!
//! 1. `calls` gives each function one entry point, and moves the pointers that it is passed inside it.
//! 2. `access` finds the instructions that touch memory or descriptors, and `origin` follows each to its variable.
//! 3. `checks` turns each path into the tests that it needs. `texture` gives it every image instruction in one form.
//! 4. `prove` gives the verdicts. `range` bounds the indices, on the values of `ssa` and the graphs of `cfg` and `dominators`.

#![forbid(unsafe_code)]

mod access;
mod bindings;
mod calls;
mod cfg;
mod checks;
mod describe;
mod dominators;
mod kind;
mod options;
mod origin;
mod plan;
mod prove;
mod range;
mod shared;
mod ssa;
mod stage;
mod texture;
mod verdict;

pub use access::{Operation, Use, find as find_uses};
pub use bindings::{BindingInfo, Bindings, Slot, StateCheck};
pub use calls::callbacks;
pub use checks::{
    AddressTest, Arm, Breach, Check, Condition, Dimension, ImagePart, LOOP_LIMIT, Length, Limit, Lines, LoopTest,
    MatrixSpan, Merge, OperandTest, Part, RangeSource, RangeTest, SharedTest, Size, SpanTest, StateTest, TensorTest,
    Test,
};
pub use describe::{Describer, Place};
pub use kind::{Checks, Kind};
pub use options::{Limits, Options};
pub use origin::{Chain, Index, Path, derived_from};
pub use plan::{Access, Error, FunctionPlan, Plan, SiteVerdict, analyze};
pub use shared::{Ordering, Plane, SharedMemory, Touch};
pub use stage::Stage;
pub use texture::{Coordinate, ImageType, MipLevel, TexelOffset, TextureAction, TextureOp};
pub use verdict::{Reason, Tally, Verdict};
