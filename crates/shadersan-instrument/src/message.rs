//! A fault in one sentence.

use crate::{Breach, Fault, Kind, Operation, Site, Witness};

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
        let (index, bound) = (fault.index.unwrap_or(0), u64::from(fault.bound.unwrap_or(0)));
        let rest = match self.witness {
            Witness::Bytes if fault.needed_bytes == Some(u32::MAX) => {
                let range = plural(fault.range_bytes.unwrap_or(0), "byte");
                format!("{}, which starts before the bound range of {range} or ends far past it", self.name("a buffer"))
            }
            Witness::Bytes => {
                let (needed, range) = (fault.needed_bytes.unwrap_or(0), plural(fault.range_bytes.unwrap_or(0), "byte"));
                format!("{}, which ends at byte {needed}, but the bound range holds {range}", self.name("a buffer"))
            }
            Witness::State { .. } => {
                let target = match (&self.place.path, fault.index) {
                    (Some(path), Some(index)) => format!("`{path}[{index}]`"),
                    (None, Some(index)) => format!("element {index}"),
                    (_, None) => self.name(&self.place.set.zip(self.place.binding).map_or_else(
                        || "a binding".to_owned(),
                        |(set, binding)| format!("binding {binding} of set {set}"),
                    )),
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
            Witness::Operands { breach, limit, .. } => return self.breach(breach, limit.unwrap_or(0), fault),
            Witness::Race { .. } => {
                let racers = fault.racers.as_deref().unwrap_or_default();
                let who = |at: usize| {
                    racers.get(at).map_or("another invocation".to_owned(), |it| format!("local invocation {it}"))
                };
                format!(
                    "{} by {} races with {}: no barrier lies between them",
                    self.name("shared memory"),
                    who(0),
                    who(1)
                )
            }
            Witness::Pair => {
                let (name, other) = (self.name("a descriptor array"), fault.other_index.unwrap_or(0));
                return format!(
                    "the index of {name} is {index} here and {other} in the same subgroup, but is not marked as non-uniform"
                );
            }
            Witness::Steps => return format!("the loop had not ended after {}, and was left", plural(bound, "step")),
            Witness::Fetch => {
                let (one, many) = if fault.per_instance { ("instance", "instances") } else { ("vertex", "vertices") };
                return format!(
                    "attributes of {one} {index} are fetched, but their buffer holds {bound} {}",
                    if bound == 1 { one } else { many }
                );
            }
            Witness::Reached if self.kind == Kind::Assertion => return "assertion failed".to_owned(),
            Witness::Reached => format!("{}, which nothing has stored to", self.name("shared memory")),
            Witness::NoRoom if self.kind == Kind::Printf => {
                return "messages were dropped, because their buffer was full".to_owned();
            }
            Witness::NoRoom => {
                return "shared memory went unchecked in some workgroups, because too many ran at once".to_owned();
            }
            Witness::Level => {
                format!("level {index} of {}, but the view has {}", self.name("an image"), plural(bound, "level"))
            }
            Witness::Sample => {
                format!("sample {index} of {}, but it has {}", self.name("an image"), plural(bound, "sample"))
            }
            Witness::Texel { axes, .. } => self.texel(fault, axes.into()),
            Witness::Pixel => self.texel(fault, 2),
            Witness::Axis { axis, .. } => {
                format!("{} at {index} in dimension {axis}, but its size there is {bound}", self.name("a tensor"))
            }
            Witness::Index32 | Witness::Element { .. } | Witness::Index64 => {
                let (holder, noun) = match self.kind {
                    Kind::BufferBounds => ("the bound range holds", "element"),
                    Kind::DescriptorIndex => ("the array has", "descriptor"),
                    _ => ("it has", "element"),
                };
                let target =
                    self.place.path.as_ref().map_or(format!("index {index}"), |path| format!("`{path}[{index}]`"));
                let clamp = (self.kind == Kind::ClampedIndex)
                    .then(|| format!(", so naga's clamp made the index {}", bound.saturating_sub(1)));
                format!("{target}, but {holder} {}{}", plural(bound, noun), clamp.unwrap_or_default())
            }
        };
        format!("{verb} {rest}")
    }

    fn breach(&self, breach: Breach, limit: u32, fault: &Fault) -> String {
        let operand = |at: usize| fault.operands.iter().flatten().nth(at).map_or("", String::as_str);
        let (a, b, index) = (operand(0), operand(1), fault.index.unwrap_or(0));
        let outside = |name: &str, domain: &str| format!("`{name}({a})` is undefined: its operand must be {domain}");
        match breach {
            Breach::DivisionByZero => format!("integer division of {a} by zero"),
            Breach::DivisionOverflow => format!("integer division of {a} by {b} overflows"),
            Breach::Conversion => format!("conversion of {a} to an integer of {limit} bits, which cannot hold it"),
            Breach::Shift => format!("shift by {a}, but the value has {limit} bits"),
            Breach::BitField => format!("bit field of {b} bits at offset {a}, but the value has {limit} bits"),
            Breach::Pow => {
                format!("`pow({a}, {b})` is undefined: the base must be positive, or 0 with a positive power")
            }
            Breach::Atan2 => format!("`atan({a}, {b})` is undefined: one operand must not be 0"),
            Breach::Sqrt => outside("sqrt", "at least 0"),
            Breach::InverseSqrt => outside("inversesqrt", "positive"),
            Breach::Log => format!("the logarithm of {a} is undefined: its operand must be positive"),
            Breach::Asin => outside("asin", "from -1 to 1"),
            Breach::Acos => outside("acos", "from -1 to 1"),
            Breach::Acosh => outside("acosh", "at least 1"),
            Breach::Atanh => outside("atanh", "above -1 and below 1"),
            Breach::Clamp => format!("`clamp` is undefined: its minimum {a} is above its maximum {b}"),
            Breach::SmoothStep => format!("`smoothstep` is undefined: its first edge {a} is not below its second {b}"),
            Breach::NonFinite => format!("{a} is written to {}", self.name("an output, an image or a buffer")),
            Breach::MeshVertices => format!("the mesh is given {index} vertices, but the shader declares {limit}"),
            Breach::MeshPrimitives => format!("the mesh is given {index} primitives, but the shader declares {limit}"),
            Breach::MeshIndex => format!("a primitive names vertex {index}, but the shader declares {limit}"),
            Breach::RayFlags => format!("the ray's flags {a} hold two that exclude each other"),
            Breach::RayOrigin => format!("the ray's origin holds {a}, but must be finite"),
            Breach::RayDirection => format!("the ray's direction holds {a}, but must be finite"),
            Breach::RayInterval => format!("the ray runs from {a} to {b}, but needs 0 <= tmin <= tmax"),
            Breach::HitKind => format!("the hit kind is {a}, but may be {limit} at most"),
        }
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
