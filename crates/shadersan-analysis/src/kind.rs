//! The kinds of fault, and sets of them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A kind of fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// An index past the end of an array of descriptors.
    DescriptorIndex,
    /// An index past the end of a fixed array, a vector or a matrix.
    ArrayBounds,
    /// An access to bytes outside the range that a buffer is bound with.
    BufferBounds,
    /// A texel, layer, sample or mip level that an image view or a texel buffer does not have.
    ImageBounds,
    /// A coordinate past a tensor's size.
    TensorBounds,
    /// A descriptor that was never written.
    DescriptorUnset,
    /// A descriptor whose resource or memory is gone.
    DescriptorStale,
    /// A descriptor that holds something else than the shader declares.
    DescriptorType,
    /// A device address outside the buffer that its pointer came from, or in no buffer.
    AddressBounds,
    /// A device address in a buffer that is gone.
    AddressStale,
    /// A device address that is less aligned than the access says.
    AddressAlignment,
    /// An index that a clamp of naga's changed.
    ClampedIndex,
    /// A mesh shader's count or vertex index past what it declares.
    MeshOutput,
    /// A ray that Vulkan forbids.
    RayArgument,
    /// A vertex or an instance past the end of its vertex buffer.
    VertexFetch,
    /// An assertion of the shader's own that failed.
    Assertion,
    /// A shader's output. Only messages that are lost make a finding.
    Printf,
    /// Operands for which an operation is not defined.
    UndefinedOp,
    /// A NaN or an infinity that is written to an output, an image or a buffer.
    NonFinite,
    /// Two invocations that touch the same shared memory, one writing, with no barrier between.
    SharedRace,
    /// A read of shared memory that nothing wrote.
    SharedUninit,
    /// A descriptor index that differs within a subgroup, and is not marked so.
    #[serde(rename = "nonuniform")]
    NonUniform,
    /// A loop that passes the limit on its steps.
    RunawayLoop,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 23] = [
        Self::DescriptorIndex,
        Self::ArrayBounds,
        Self::BufferBounds,
        Self::ImageBounds,
        Self::TensorBounds,
        Self::DescriptorUnset,
        Self::DescriptorStale,
        Self::DescriptorType,
        Self::AddressBounds,
        Self::AddressStale,
        Self::AddressAlignment,
        Self::ClampedIndex,
        Self::MeshOutput,
        Self::RayArgument,
        Self::VertexFetch,
        Self::Assertion,
        Self::Printf,
        Self::UndefinedOp,
        Self::NonFinite,
        Self::SharedRace,
        Self::SharedUninit,
        Self::NonUniform,
        Self::RunawayLoop,
    ];

    /// The kinds that one test of a descriptor's state tells apart.
    pub const DESCRIPTOR_STATE: [Self; 3] = [Self::DescriptorUnset, Self::DescriptorStale, Self::DescriptorType];

    /// The kinds that one test of a device address tells apart.
    pub const ADDRESS: [Self; 3] = [Self::AddressBounds, Self::AddressStale, Self::AddressAlignment];

    /// Whether it is checked without being asked for. The others cost more, or flag code that often works.
    fn is_default(self) -> bool {
        self < Self::UndefinedOp
    }

    /// The name in reports and in `--checks`.
    pub fn name(self) -> &'static str {
        match self {
            Self::DescriptorIndex => "descriptor-index",
            Self::ArrayBounds => "array-bounds",
            Self::BufferBounds => "buffer-bounds",
            Self::ImageBounds => "image-bounds",
            Self::TensorBounds => "tensor-bounds",
            Self::DescriptorUnset => "descriptor-unset",
            Self::DescriptorStale => "descriptor-stale",
            Self::DescriptorType => "descriptor-type",
            Self::AddressBounds => "address-bounds",
            Self::AddressStale => "address-stale",
            Self::AddressAlignment => "address-alignment",
            Self::ClampedIndex => "clamped-index",
            Self::MeshOutput => "mesh-output",
            Self::RayArgument => "ray-argument",
            Self::UndefinedOp => "undefined-op",
            Self::NonFinite => "non-finite",
            Self::VertexFetch => "vertex-fetch",
            Self::Assertion => "assertion",
            Self::Printf => "printf",
            Self::SharedRace => "shared-race",
            Self::SharedUninit => "shared-uninit",
            Self::NonUniform => "nonuniform",
            Self::RunawayLoop => "runaway-loop",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A set of kinds. As text, it is kinds, `default` or `all`, with commas between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Checks(u32);

impl Checks {
    /// Every kind.
    pub fn all() -> Self {
        Kind::ALL.into_iter().collect()
    }

    /// Whether a kind is in the set.
    pub fn contains(self, kind: Kind) -> bool {
        self.0 & 1 << kind as u32 != 0
    }
}

impl Default for Checks {
    fn default() -> Self {
        Kind::ALL.into_iter().filter(|kind| kind.is_default()).collect()
    }
}

impl FromIterator<Kind> for Checks {
    fn from_iter<I: IntoIterator<Item = Kind>>(kinds: I) -> Self {
        Self(kinds.into_iter().fold(0, |set, kind| set | 1 << kind as u32))
    }
}

impl FromStr for Checks {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let known = Self::all();
        let mut kinds = Vec::new();
        for name in list.split(',').map(str::trim) {
            match Kind::ALL.into_iter().find(|kind| kind.name() == name) {
                Some(kind) => kinds.push(kind),
                None if name == "all" => kinds.extend(Kind::ALL),
                None if name == "default" => kinds.extend(Kind::ALL.into_iter().filter(|kind| kind.is_default())),
                None => return Err(format!("there is no check named `{name}`; choose from default,all,{known}")),
            }
        }
        Ok(kinds.into_iter().collect())
    }
}

impl fmt::Display for Checks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = Kind::ALL.into_iter().filter(|&kind| self.contains(kind)).map(Kind::name).collect();
        f.write_str(&names.join(","))
    }
}
