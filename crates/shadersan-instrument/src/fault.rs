//! Decodes a record, by what its site says of the witness.

use serde::{Deserialize, Serialize};
use shadersan_abi::{MAX_EXTENT, NO_ELEMENT, Record, shadow, state};

use crate::{Kind, Site, Witness};

/// The figures of a record, decoded. Those that do not apply are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    /// The index that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<i64>,
    /// The number of elements that there were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bound: Option<u32>,
    /// For an access with no index, the bytes that the range would have to hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needed_bytes: Option<u32>,
    /// The bytes that the bound range holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range_bytes: Option<u64>,
    /// The texel that was named, with its offset added and its layer last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coordinate: Option<Vec<i32>>,
    /// The extent of the mip level, with its layers last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extent: Option<Vec<u32>>,
    /// The texel's mip level, unless it is 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<u32>,
    /// What a descriptor is, where that is not what the access needs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found: Option<String>,
    /// What the access needs, of a descriptor or of an address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needed: Option<String>,
    /// The device address of the access, in hex.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// The root of its pointer, in hex, if that lies in no buffer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stray_root: Option<String>,
    /// The operands that an operation is not defined for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operands: Option<Vec<String>>,
    /// The index of another invocation of the subgroup.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_index: Option<i64>,
    /// The local index of the invocation that found a race, and that of the other one if it is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub racers: Option<Vec<u32>>,
    /// Whether a vertex attribute is one of the instance.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub per_instance: bool,
    /// Who faulted. The numbers are those of [`Stage`](crate::Stage)'s built-ins, as the manual lists them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invocation: Option<Vec<u32>>,
    /// Faulting executions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
}

impl Fault {
    /// Adds each coordinate with its size.
    fn at_texel(self, axes: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let failed = axes.clone().find(|(at, size)| at >= size);
        Self {
            index: failed.map(|(at, _)| at.cast_signed().into()),
            bound: failed.map(|(_, size)| size),
            coordinate: Some(axes.clone().map(|(at, _)| at.cast_signed()).collect()),
            extent: Some(axes.map(|(_, size)| size).collect()),
            ..self
        }
    }
}

impl Site {
    /// The kind of the fault in a record. Only a host that remembers ended buffers can tell `address-stale`.
    pub fn kind_of(&self, record: &Record) -> Kind {
        match self.witness {
            Witness::State { .. } if record.bound == 0 => Kind::DescriptorUnset,
            Witness::State { .. } if record.bound == state::STALE => Kind::DescriptorStale,
            Witness::State { .. } => Kind::DescriptorType,
            Witness::Address { offset, bytes, alignment }
                if record.bound > offset.saturating_add(bytes)
                    && !record.index.wrapping_add(offset).is_multiple_of(alignment) =>
            {
                Kind::AddressAlignment
            }
            Witness::Address { .. } => Kind::AddressBounds,
            _ => self.kind,
        }
    }

    /// At a site with [`Witness::Address`], the root of the pointer and the address of the access.
    pub fn addresses(&self, record: &Record) -> Option<(u64, u64)> {
        let Witness::Address { offset, .. } = self.witness else { return None };
        let origin = u64::from(record.index_high) << 32 | u64::from(record.index);
        Some((origin.wrapping_add_signed(-i64::from(record.element.cast_signed())), origin.wrapping_add(offset.into())))
    }

    /// Decodes this site's record, unless it has had no faults. [`shadersan_abi::faults`] says how many.
    pub fn fault(&self, record: &Record, faults: u32) -> Option<Fault> {
        if faults == 0 {
            return None;
        }
        let numbers = self.place.stage.map(crate::invocation::numbers);
        let fault = Fault {
            invocation: numbers.map(|numbers| record.invocation[..numbers].to_vec()),
            count: Some(faults.into()),
            ..Fault::default()
        };
        let bound = Some(record.bound);
        Some(match self.witness {
            Witness::Index32 | Witness::Level | Witness::Sample | Witness::Axis { wide: false, .. } => {
                Fault { index: Some(record.index.cast_signed().into()), bound, ..fault }
            }
            Witness::Element { offset, stride, end } => {
                let spare = record.bound.checked_sub(offset).and_then(|room| room.checked_sub(end));
                let bound = spare.map_or(Some(0), |spare| Some(spare.checked_div(stride)? + 1));
                Fault { index: Some(record.index.cast_signed().into()), bound, ..fault }
            }
            Witness::Index64 | Witness::Axis { wide: true, .. } => {
                let index = u64::from(record.index_high) << 32 | u64::from(record.index);
                Fault { index: Some(index.cast_signed()), bound, ..fault }
            }
            Witness::Texel { axes, layered } => {
                let [height, z, depth, level] = record.details;
                let all = [(record.index, record.bound), (record.index_high, height), (z, depth)];
                let used = all.into_iter().take(usize::from(axes) + usize::from(layered));
                Fault { level: Some(level).filter(|&level| level > 0), ..fault.at_texel(used) }
            }
            Witness::Pixel => {
                let sizes = [record.bound & MAX_EXTENT, record.bound >> u16::BITS];
                fault.at_texel([record.index, record.index_high].into_iter().zip(sizes))
            }
            Witness::State { needed } => {
                let index = Some(record.index).filter(|&it| it != NO_ELEMENT).map(|it| it.cast_signed().into());
                let group = state::GROUPS.into_iter().find(|group| needed & !record.bound & group != 0);
                let names = |word: u32| {
                    let names = state::NAMES.iter().filter(|(bit, _)| word & group.unwrap_or(0) & bit != 0);
                    names.map(|&(_, name)| name).collect::<Vec<_>>().join(" and ")
                };
                let (found, needed) = match record.bound {
                    0 => ("unwritten".to_owned(), None),
                    state::STALE => ("stale".to_owned(), None),
                    word => (names(word), Some(names(needed))),
                };
                Fault { index, found: Some(found), needed, ..fault }
            }
            Witness::Address { alignment, .. } => {
                let (root, address) = self.addresses(record)?;
                Fault {
                    address: Some(format!("{address:#x}")),
                    stray_root: (record.bound == 0).then(|| format!("{root:#x}")),
                    needed: (self.kind_of(record) == Kind::AddressAlignment)
                        .then(|| format!("a multiple of {alignment}")),
                    ..fault
                }
            }
            Witness::Operands { limit, .. } if self.kind == Kind::MeshOutput => {
                Fault { index: Some(record.index.into()), bound: limit, ..fault }
            }
            Witness::Operands { count, scalar, .. } => {
                let all = [scalar.show(record.index, record.index_high), scalar.show(record.bound, record.element)];
                Fault { operands: Some(all.into_iter().take(count.into()).collect()), ..fault }
            }
            Witness::Race { .. } => {
                let mut racers = [record.index, record.bound].map(|word| shadow::field(word, shadow::ACTOR)).to_vec();
                racers.dedup();
                Fault { racers: Some(racers), ..fault }
            }
            Witness::Pair => {
                let [index, other_index] = [record.index, record.bound].map(|it| Some(it.cast_signed().into()));
                Fault { index, other_index, ..fault }
            }
            Witness::Steps => Fault { bound, ..fault },
            Witness::Fetch => Fault {
                index: Some(record.index.cast_signed().into()),
                bound,
                per_instance: record.index_high != 0,
                ..fault
            },
            Witness::Reached | Witness::NoRoom => fault,
            Witness::Bytes => Fault { needed_bytes: Some(record.index), range_bytes: bound.map(u64::from), ..fault },
        })
    }
}
