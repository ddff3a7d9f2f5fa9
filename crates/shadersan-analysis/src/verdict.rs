//! What is decided about a check, and why.

mod explain;
mod expression;

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use shadersan_spirv::{Id, sign_extend};

/// What becomes of a check. Later variants are worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// It cannot fail, so no code is added.
    Proven,
    /// It runs on the device.
    Checked,
    /// It is needed, and cannot be made.
    Unchecked,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Why a check has its verdict. The verdict follows from it. [`Check::explain`](crate::Check::explain) words it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// An index and its limit are both known this well.
    Index {
        /// The least and greatest value, unless it may be nearly anything.
        range: Option<(i64, i64)>,
        /// The number of elements.
        length: u32,
        /// The result or variable that makes the range too wide, if one does.
        cause: Option<Id>,
    },
    /// The shader itself keeps the access below its bound, whatever that is.
    Inside,
    /// The access is never below its bound.
    Outside,
    /// The access cannot run.
    Unreachable,
    /// The analysis ran out of its budget.
    OverBudget,
    /// The length is a specialization constant of unknown value, or is chosen by the device.
    UnknownLength,
    /// The number of descriptors is known only at run time.
    DescriptorCount,
    /// The bound range is known only at run time.
    BoundRange,
    /// Something else is known only at run time. This says what.
    RunTime(&'static str),
    /// No check can be made, for this cause.
    Unsupported(&'static str),
}

impl Reason {
    /// What is known of an index with `width` bits before any proof: its value, if it is a constant.
    pub(crate) fn of_constant(value: Option<u64>, width: u32, length: u32) -> Self {
        let value = value.map(|value| sign_extend(value, width));
        Self::Index { range: value.zip(value), length, cause: None }
    }

    /// The verdict that this reason gives.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Index { range: Some((0.., high)), length, .. } if high < length.into() => Verdict::Proven,
            Self::Inside | Self::Unreachable => Verdict::Proven,
            Self::Unsupported(_) => Verdict::Unchecked,
            _ => Verdict::Checked,
        }
    }

    /// Whether the access is out of bounds whenever it runs.
    pub fn always_fails(self) -> bool {
        match self {
            Self::Index { range: Some((low, high)), length, .. } => low >= length.into() || high < 0,
            _ => self == Self::Outside,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&explain::Wording::default().of(*self))
    }
}

/// How many sites have each verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "one field for each `Verdict`")]
pub struct Tally {
    pub proven: u64,
    pub checked: u64,
    pub unchecked: u64,
}

impl FromIterator<Verdict> for Tally {
    fn from_iter<I: IntoIterator<Item = Verdict>>(verdicts: I) -> Self {
        let mut tally = Self::default();
        for verdict in verdicts {
            *match verdict {
                Verdict::Proven => &mut tally.proven,
                Verdict::Checked => &mut tally.checked,
                Verdict::Unchecked => &mut tally.unchecked,
            } += 1;
        }
        tally
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.proven += other.proven;
        self.checked += other.checked;
        self.unchecked += other.unchecked;
    }
}
