//! A fault in one sentence.

use crate::{Fault, Kind, Operation, Site};

impl Site {
    /// Says what happened, for a person.
    pub fn message(&self, fault: &Fault) -> String {
        let verb = match self.place.access {
            Some(Operation::Store) => "store to",
            Some(Operation::Atomic) => "atomic access to",
            _ => "load from",
        };
        let target = match (&self.place.path, fault.index) {
            (Some(path), Some(index)) => format!("`{path}[{index}]`"),
            (Some(path), None) => format!("`{path}`"),
            (None, Some(index)) => format!("index {index}"),
            (None, None) => "a buffer".to_owned(),
        };
        let plural = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let bound = u64::from(fault.bound.unwrap_or(0));
        match (self.kind, fault.needed_bytes.zip(fault.range_bytes)) {
            (_, Some((needed, range))) => {
                format!(
                    "{verb} {target}, which ends at byte {needed}, but the bound range holds {}",
                    plural(range, "byte")
                )
            }
            (Kind::BufferBounds, _) => {
                format!("{verb} {target}, but the bound range holds {}", plural(bound, "element"))
            }
            (Kind::DescriptorIndex, _) => format!("{verb} {target}, but the array has {}", plural(bound, "descriptor")),
            _ => format!("{verb} {target}, but it has {}", plural(bound, "element")),
        }
    }
}
