//! A fault in one sentence.

use crate::{Fault, Kind, Operation, Site, Witness};

fn plural(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn join(numbers: &[impl ToString], separator: &str) -> String {
    numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(separator)
}

impl Site {
    /// Says what happened, for a person.
    pub fn message(&self, fault: &Fault) -> String {
        let verb = match self.place.access {
            Some(Operation::Store) => "store to",
            Some(Operation::Atomic) => "atomic access to",
            _ => "load from",
        };
        let (index, bound) = (fault.index.unwrap_or(0), fault.bound.unwrap_or(0).into());
        let rest = match self.witness {
            Witness::Bytes if fault.needed_bytes == Some(u32::MAX) => {
                let range = plural(fault.range_bytes.unwrap_or(0), "byte");
                format!("{}, which starts before the bound range of {range} or ends far past it", self.name("a buffer"))
            }
            Witness::Bytes => {
                let (needed, range) = (fault.needed_bytes.unwrap_or(0), plural(fault.range_bytes.unwrap_or(0), "byte"));
                format!("{}, which ends at byte {needed}, but the bound range holds {range}", self.name("a buffer"))
            }
            Witness::State => {
                let target = match (&self.place.path, fault.index) {
                    (Some(path), Some(index)) => format!("`{path}[{index}]`"),
                    (None, Some(index)) => format!("element {index}"),
                    (_, None) => self.name("a binding"),
                };
                let needed = fault.needed.as_ref().map(|needed| format!(" and not {needed}")).unwrap_or_default();
                format!("{target}, but its descriptor is {}{needed}", fault.found.as_deref().unwrap_or_default())
            }
            Witness::Address { .. } => {
                let problem = match (&fault.needed, &fault.stray_root) {
                    (Some(needed), _) => format!("which is not {needed}"),
                    (_, Some(root)) if root == "0x0" => "through a null pointer".to_owned(),
                    (_, Some(_)) => "through a pointer that is in no live buffer".to_owned(),
                    (None, None) => "outside the buffer of its pointer".to_owned(),
                };
                format!("{} at {}, {problem}", self.name("memory"), fault.address.as_deref().unwrap_or_default())
            }
            Witness::Level => {
                format!("level {index} of {}, but the view has {}", self.name("an image"), plural(bound, "level"))
            }
            Witness::Sample => {
                format!("sample {index} of {}, but it has {}", self.name("an image"), plural(bound, "sample"))
            }
            Witness::Texel { axes, .. } => self.texel(fault, axes.into()),
            Witness::Axis { axis, .. } => {
                format!("{} at {index} in dimension {axis}, but its size there is {bound}", self.name("a tensor"))
            }
            Witness::Index32 | Witness::Index64 => {
                let (holder, noun) = match self.kind {
                    Kind::BufferBounds => ("the bound range holds", "element"),
                    Kind::DescriptorIndex => ("the array has", "descriptor"),
                    _ => ("it has", "element"),
                };
                let target =
                    self.place.path.as_ref().map_or(format!("index {index}"), |path| format!("`{path}[{index}]`"));
                format!("{target}, but {holder} {}", plural(bound, noun))
            }
        };
        format!("{verb} {rest}")
    }

    fn name(&self, nameless: &str) -> String {
        self.place.path.as_ref().map_or(nameless.to_owned(), |path| format!("`{path}`"))
    }

    fn texel(&self, fault: &Fault, axes: usize) -> String {
        let (at, extent) =
            (fault.coordinate.as_deref().unwrap_or_default(), fault.extent.as_deref().unwrap_or_default());
        let (at, layer) = at.split_at(axes.min(at.len()));
        let (extent, layers) = extent.split_at(axes.min(extent.len()));
        let layer = layer.first().map(|layer| format!(" in layer {layer}")).unwrap_or_default();
        let layers = layers.first().map(|&count| format!(" in {}", plural(count.into(), "layer"))).unwrap_or_default();
        let holder = fault.level.map_or("the view".to_owned(), |level| format!("level {level}"));
        let (name, at, extent) = (self.name("an image"), join(at, ", "), join(extent, " x "));
        format!("{name} at ({at}){layer}, but {holder} has {extent} texels{layers}")
    }
}
