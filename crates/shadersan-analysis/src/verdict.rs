//! What is decided about a check, and why.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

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

/// Why a check has its verdict. The verdict follows from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// An index and its limit are both known this well.
    Index {
        /// The least and greatest value, unless it may be anything or negative.
        range: Option<(u64, u64)>,
        /// The number of elements.
        length: u32,
    },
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
        Self::Index { range: value.filter(|value| value >> (width - 1) == 0).map(|value| (value, value)), length }
    }

    /// The verdict that this reason gives.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Index { range: Some((_, high)), length } if high < length.into() => Verdict::Proven,
            Self::Unsupported(_) => Verdict::Unchecked,
            _ => Verdict::Checked,
        }
    }

    /// Whether the access is out of bounds whenever it runs.
    pub fn always_fails(self) -> bool {
        matches!(self, Self::Index { range: Some((low, _)), length } if low >= length.into())
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Index { range, length } => {
                match range {
                    Some((low, high)) if low == high => write!(f, "the index is {low}")?,
                    Some((low, high)) => write!(f, "the index is in {low}..={high}")?,
                    None => write!(f, "the index has no known limit")?,
                }
                write!(f, ", and the length is {length}")
            }
            Self::UnknownLength => f.write_str("the length is not known until the pipeline is made"),
            Self::DescriptorCount => f.write_str("the number of descriptors is known only at run time"),
            Self::BoundRange => f.write_str("the bound range is known only at run time"),
            Self::RunTime(cause) | Self::Unsupported(cause) => f.write_str(cause),
        }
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
