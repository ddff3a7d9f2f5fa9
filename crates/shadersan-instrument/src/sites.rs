//! The site table: what a host needs to run a checked module and to read its records.

use serde::{Deserialize, Serialize};
use shadersan_abi::{Record, shadow};

use crate::joint::Joints;
use crate::{Breach, Format, Kind, Place, Slot, Stage, Tally};

/// Describes one checked module.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SiteTable {
    /// The version of this format and of the memory layouts that go with it.
    pub format: u32,
    /// The hash of the original module, in hex.
    pub module: String,
    /// The push-constant byte at which the context's address starts. A module with no sites needs no context.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_offset: Option<u32>,
    /// How many of the program's push-constant bytes the module reads through the context, because its own block
    /// was moved there. 0 if it was not.
    pub moved_push_bytes: u32,
    /// If a specialization constant of unknown value sizes the module's own push-constant block: the most bytes that
    /// the block may come to hold. For a larger one, instrument the module with its specialization.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assumed_push_bytes: Option<u32>,
    /// The bindings that the module looks up in their sets' tables.
    pub bindings: Vec<TableEntry>,
    /// One for each record, in order. Any joint records come after these.
    pub sites: Vec<Site>,
    /// Whether it reads `Context::addresses`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub uses_addresses: bool,
    /// Whether it needs `Context::scratch`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub uses_scratch: bool,
    /// What it prints to `Context::messages`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub formats: Vec<Format>,
    /// The locations of the vertex attributes that `Context::fetchable` is about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<u32>,
    /// The accesses that a race can name as its other one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shared_accesses: Vec<Place>,
    /// The descriptors whose state the host must check, because the layout that was given says so: the first access to
    /// each, by set and binding.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<Site>,
    /// What should be checked and is not.
    pub unchecked: Vec<Unchecked>,
    /// How many sites have each verdict. An access with several indices counts once, but has a record for each.
    pub tally: Tally,
    #[serde(skip)]
    pub(crate) joints: Joints,
}

impl SiteTable {
    /// The current [`format`](Self::format).
    pub const FORMAT: u32 = 1;

    /// How many counts, and pairs of records, the module needs.
    pub fn records(&self) -> usize {
        self.sites.len() + self.joints.records as usize
    }

    /// The sites whose faults a record of this number counts, each with its own facts.
    pub fn sites_of(&self, number: usize, record: Record) -> impl Iterator<Item = (usize, Record)> {
        let joint = number.checked_sub(self.sites.len());
        let shared = joint.into_iter().flat_map(move |joint| self.joints.share_out(joint as u32, record));
        shared.chain(joint.is_none().then_some((number, record)))
    }

    /// The other access of a race.
    pub fn related(&self, site: &Site, record: &Record) -> Option<&Place> {
        let Witness::Race { first } = site.witness else { return None };
        let is_named = record.bound & shadow::ACCESS != shadow::ACCESS;
        self.shared_accesses
            .get(first as usize + shadow::field(record.bound, shadow::ACCESS) as usize)
            .filter(|_| is_named)
    }
}

/// Where in a set's table a module expects one `Binding`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableEntry {
    /// The set and binding.
    #[serde(flatten)]
    pub slot: Slot,
    /// The word at which the entry starts.
    pub word: u32,
}

/// How bad a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// Undefined behaviour.
    Error,
    /// Defined, but likely a mistake.
    Warning,
    /// Something went unchecked.
    Notice,
}

/// One check in the code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    /// What a fault here is.
    pub kind: Kind,
    /// How bad it is.
    pub severity: Severity,
    /// Whether the analysis proved that this cannot fail.
    pub audit: bool,
    /// How to read the record's index and bound.
    pub witness: Witness,
    /// Where it is.
    #[serde(flatten)]
    pub place: Place,
}

/// What the index and the bound of a record mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Witness {
    /// A signed 32-bit index, and a number of elements.
    Index32,
    /// A signed 64-bit index, and a number of elements.
    Index64,
    /// A signed 32-bit index, and the bound range in bytes.
    Element {
        /// The array's first byte.
        offset: u32,
        /// The distance between its elements.
        stride: u32,
        /// The byte of an element at which the access ends.
        end: u32,
    },
    /// The byte at which the access ends, and the bound range in bytes.
    Bytes,
    /// A mip level, and the number of levels.
    Level,
    /// A sample, and the number of samples.
    Sample,
    /// A texel's first coordinate, and the width. The second is in `index_high`. The details hold the second extent,
    /// the third coordinate, the third extent and the mip level.
    Texel {
        /// How many coordinates give the position.
        axes: u8,
        /// Whether one more gives the layer.
        layered: bool,
    },
    /// A 2D texel's first coordinate, and the view's `extent`. The second is in `index_high`.
    Pixel,
    /// An element of a descriptor array, or all ones if there is no array, and its state word.
    State {
        /// The bits that the access needs.
        needed: u32,
    },
    /// An address with `index_high`, and one more than the bytes that its buffer has from there on; 0 if its pointer's
    /// root, which lies `element` bytes before, is in no buffer.
    Address {
        /// The bytes from that address to the access.
        offset: u32,
        /// The size of the access, or 0 if that is not constant.
        bytes: u32,
        /// What the access's address must be a multiple of.
        alignment: u32,
    },
    /// A coordinate of a tensor, and its size in that dimension.
    Axis {
        /// The dimension.
        axis: u32,
        /// Whether the coordinate has 64 bits.
        wide: bool,
    },
    /// The shadow word of this access, and that of the one that it races with.
    Race {
        /// Where the entry point's accesses start in [`SiteTable::shared_accesses`].
        first: u32,
    },
    /// This invocation's index, and that of another in its subgroup.
    Pair,
    /// The bound is the limit on a loop's steps.
    Steps,
    /// A vertex, and the number of vertices. If `index_high` is 1, they are instances.
    Fetch,
    /// Nothing: that the site was reached says all.
    Reached,
    /// Nothing: a message or a workgroup found no room in the host's memory.
    NoRoom,
    /// One operand in `index` and `index_high`, and perhaps a second in `bound` and `element`.
    Operands {
        /// What is wrong with them.
        breach: Breach,
        /// How many there are.
        count: u8,
        /// Their type.
        scalar: Scalar,
        /// The width or the count that they are held to.
        limit: Option<u32>,
    },
}

/// The type of a value in a record or a message. Narrower ones are widened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names are Rust's")]
pub enum Scalar {
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
}

impl Scalar {
    pub(crate) fn words(self) -> usize {
        if matches!(self, Self::U64 | Self::I64 | Self::F64) { 2 } else { 1 }
    }

    pub(crate) fn show(self, low: u32, high: u32) -> String {
        let wide = u64::from(high) << 32 | u64::from(low);
        match self {
            Self::U32 | Self::U64 => wide.to_string(),
            Self::I32 => low.cast_signed().to_string(),
            Self::I64 => wide.cast_signed().to_string(),
            Self::F32 => format!("{:?}", f32::from_bits(low)),
            Self::F64 => format!("{:?}", f64::from_bits(wide)),
        }
    }
}

/// An access that needs a check and has none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unchecked {
    /// The check that is missing.
    pub kind: Kind,
    /// Why.
    pub reason: String,
    /// Where.
    #[serde(flatten)]
    pub place: Place,
}

/// The entry of `Context::records` through which a stage reports.
pub fn record_slot(stage: Stage) -> usize {
    match stage {
        Stage::Fragment => 1,
        Stage::TessellationControl | Stage::Task => 2,
        Stage::TessellationEvaluation => 3,
        Stage::Geometry => 4,
        _ => 0,
    }
}
