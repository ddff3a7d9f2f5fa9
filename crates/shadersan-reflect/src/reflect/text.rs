//! A reflection as tables.

use std::collections::BTreeSet;
use std::fmt::{self, Formatter};

use rustc_hash::FxHashMap;
use shadersan_report::printable;

use super::{
    Access, Block, BuiltInUse, EntryPoint, Graph, Heap, InterfaceSlot, Member, Mode, Reflection, Resource, Tensor,
};
use crate::table::{Table, cell, list};

impl fmt::Display for Reflection {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        fact(f, "SPIR-V", &self.spirv_version)?;
        fact(f, "capabilities", &list(&self.capabilities))?;
        fact(f, "extensions", &list(&self.extensions))?;
        self.entry_points.iter().try_for_each(|entry| self.entry_point(f, entry))?;
        self.graphs.iter().try_for_each(|graph| self.graph(f, graph))?;

        let resources = self.resources.iter().map(|resource| {
            let count = if resource.runtime_array { "any".into() } else { or_unknown(resource.count) };
            let access = if resource.used { self.access(&resource.access) } else { "unused".into() };
            let (kind, type_name) = (resource.descriptor_type.to_string(), resource.type_name.clone());
            [slot(resource), kind, count, cell(resource.name.as_ref()), type_name, details(resource), access]
        });
        let header = ["set.binding", "descriptor", "count", "name", "type", "details", "access"];
        section(f, "resources", Table::new(header, resources))?;
        let constants = self.specialization_constants.iter().map(|constant| {
            let name = cell(constant.name.as_ref());
            [constant.id.to_string(), name, constant.type_name.clone(), constant.default.to_string()]
        });
        section(f, "specialization constants", Table::new(["id", "name", "type", "default"], constants))?;
        self.blocks(f)?;
        let symbols = self.linkage.iter().map(|it| [it.linkage.to_lowercase(), it.name.clone(), it.type_name.clone()]);
        section(f, "linkage", Table::new(["kind", "name", "type"], symbols))
    }
}

impl Reflection {
    fn blocks(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut holders = FxHashMap::<_, BTreeSet<_>>::default();
        let buffers = self.resources.iter().enumerate().filter_map(|(at, it)| Some((it.block?, self.label(at))));
        let pushed = self.entry_points.iter().filter_map(|entry| entry.push_constants.as_ref());
        let pushed = pushed.map(|push| (push.block, push.name.clone().unwrap_or("the push constants".into())));
        buffers.chain(pushed).for_each(|(block, holder)| _ = holders.entry(block).or_default().insert(holder));
        for block in &self.blocks {
            let title = match (&block.name, &block.members[..], holders.get(&block.id)) {
                (Some(name), ..) => format!("struct {name}"),
                // A block that only wraps a structure adds nothing to that structure's table.
                (None, [only @ Member { name: None, .. }], Some(_)) if is_plain_structure(only) => continue,
                (None, [Member { name: None, .. }], Some(holders)) => format!("contents of {}", list(holders)),
                _ => format!("struct %{}", block.id),
            };
            let tail = block.members.last().filter(|last| last.size.is_none() && last.type_name.contains("[]"));
            let stride = tail.and_then(|tail| tail.array_strides.first().copied());
            let size = cell(block.size.map(|size| format!(", {}", bytes(size, stride))));
            section(f, &format!("{title}{size}"), block.byte_map(0..block.members.len(), None))?;
        }
        Ok(())
    }

    fn entry_point(&self, f: &mut Formatter<'_>, entry: &EntryPoint) -> fmt::Result {
        let stage = entry.stage.map_or("other".into(), |stage| stage.to_string());
        writeln!(f, "\n{stage} entry point `{}`", printable(&entry.name))?;
        let ids = entry.modes.workgroup_size_ids.unwrap_or_default();
        let axis = |(size, id): (u32, Option<u32>)| format!("{size}{}", cell(id.map(|id| format!(" (constant {id})"))));
        let size = entry.workgroup_size.map(|size| size.into_iter().zip(ids).map(axis).collect::<Vec<_>>().join(" x "));
        fact(f, "workgroup size", &cell(size))?;
        let modes = entry.modes.execution_modes.iter().filter(|mode| !mode.name.starts_with("LocalSize"));
        fact(f, "modes", &list(modes))?;
        fact(f, "calls", &list(&entry.functions))?;
        for (at, it) in entry.resources.iter().enumerate() {
            let text = format!("{}: {}", self.label(it.resource), self.access(&it.access));
            fact(f, if at == 0 { "uses" } else { "" }, &text)?;
        }
        let push = entry.push_constants.as_ref().map(|push| {
            let name = cell(push.name.as_ref().map(|name| format!(" ({name})")));
            format!("bytes {}..{}{name}", push.offset, push.offset + push.size)
        });
        fact(f, "push constants", &cell(push))?;
        fact(f, "shared memory", &cell(entry.shared_memory_size.map(|size| format!("{size} bytes"))))?;
        let payload = entry.task_payload.as_ref().map(|it| format!("{}, {} bytes", it.type_name, or_unknown(it.size)));
        fact(f, "task payload", &cell(payload))?;
        let atomics =
            entry.atomics.iter().map(|it| format!("{} on {} in {}", it.operation, it.scalar, it.storage_class));
        fact(f, "atomics", &list(atomics))?;
        for (title, is_output) in [("built-ins in", false), ("built-ins out", true)] {
            let used = entry.built_ins.iter().filter(|it| it.output == is_output && (it.read || it.written));
            let remark = |it: &BuiltInUse| if is_output && !it.written { " (only read)" } else { "" };
            fact(f, title, &list(used.map(|it| it.name.clone() + remark(it))))?;
        }
        let inputs = entry.inputs.iter().map(|slot| slot_row("in", slot));
        let slots = inputs.chain(entry.outputs.iter().map(|slot| slot_row("out", slot)));
        write!(f, "{:2}", Table::new(["", "location", "component", "name", "type", "details"], slots))
    }

    fn graph(&self, f: &mut Formatter<'_>, graph: &Graph) -> fmt::Result {
        writeln!(f, "\ndata graph `{}`", printable(&graph.name))?;
        fact(f, "inputs", &list(graph.inputs.iter().map(|&at| self.label(at))))?;
        fact(f, "outputs", &list(graph.outputs.iter().map(|&at| self.label(at))))?;
        let constants = graph.constants.iter().map(|constant| {
            let tensor = &constant.tensor;
            [constant.id.to_string(), cell(constant.name.as_ref()), tensor.element.clone(), tensor_details(tensor)]
        });
        write!(f, "{:2}", Table::new(["constant", "name", "element", "details"], constants))
    }

    fn label(&self, resource: usize) -> String {
        let resource = &self.resources[resource];
        match resource.heap {
            Some(_) => format!("{} in the {}", resource.type_name, slot(resource)),
            None => resource.name.clone().unwrap_or_else(|| slot(resource)),
        }
    }

    fn access(&self, access: &Access) -> String {
        let is_read = access.read && access.image_uses.is_empty();
        let kinds = flags([(is_read, "read"), (access.written, "written"), (access.atomic, "atomic")]);
        let samplers = access.samplers.iter().map(|&sampler| format!("with {}", self.label(sampler)));
        let all = list(kinds.chain(access.image_uses.iter().map(ToString::to_string)).chain(samplers));
        if all.is_empty() { "query".into() } else { all }
    }
}

impl Block {
    /// Some members, by their positions in the order of offsets, with the padding between them.
    pub(crate) fn byte_map(&self, shown: std::ops::Range<usize>, marked: Option<u32>) -> Table<5> {
        let range = |start: Option<u32>, end: Option<u32>| match start {
            Some(start) => format!("{start}..{}", cell(end)),
            None => "?".into(),
        };
        let rows = self.members[shown].iter().flat_map(|member| {
            let name = member.name.clone().unwrap_or_else(|| format!("member {}", member.index));
            let mark = cell((marked == Some(member.index)).then_some("<--"));
            let row = [range(member.offset, member.end()), name, member.type_name.clone(), strides(member), mark];
            let gap = range(member.end(), member.end().map(|end| end + member.padding));
            let padding = (member.padding > 0).then(|| [&gap, "(padding)", "", "", ""].map(str::to_owned));
            [row].into_iter().chain(padding)
        });
        Table::new(["bytes", "member", "type", "layout", ""], rows)
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.operands.iter().try_for_each(|&operand| write!(f, " {}", or_unknown(operand)))
    }
}

fn fact(f: &mut Formatter<'_>, name: &str, value: &str) -> fmt::Result {
    if value.is_empty() { Ok(()) } else { writeln!(f, "  {name:16}{}", printable(value)) }
}

fn section<const N: usize>(f: &mut Formatter<'_>, title: &str, table: Table<N>) -> fmt::Result {
    if table.is_empty() { Ok(()) } else { write!(f, "\n{}\n{table:2}", printable(title)) }
}

fn or_unknown(value: Option<u32>) -> String {
    value.map_or("?".into(), |value| value.to_string())
}

fn flags<const N: usize>(flags: [(bool, &'static str); N]) -> impl Iterator<Item = String> {
    flags.into_iter().filter(|&(holds, _)| holds).map(|(_, name)| name.to_owned())
}

fn slot(resource: &Resource) -> String {
    match resource.heap {
        Some(Heap::Resource) => "resource heap".into(),
        Some(Heap::Sampler) => "sampler heap".into(),
        None => format!("{}.{}", or_unknown(resource.set), or_unknown(resource.binding)),
    }
}

/// A size, with that of each element of a run-time array.
fn bytes(size: u32, stride: Option<u32>) -> String {
    match stride {
        Some(stride) if size == 0 => format!("{stride}n bytes"),
        Some(stride) => format!("{size} + {stride}n bytes"),
        None => format!("{size} bytes"),
    }
}

fn is_plain_structure(member: &Member) -> bool {
    member.block.is_some() && member.offset == Some(0) && !member.type_name.ends_with([']', '*'])
}

fn details(resource: &Resource) -> String {
    let facts = [
        resource.size.map(|size| bytes(size, resource.stride)),
        resource.image.and_then(|image| image.format).map(|format| format!("{format:?}")),
        resource.input_attachment_index.map(|index| format!("attachment {index}")),
        resource.tensor.as_ref().map(tensor_details),
    ];
    list(facts.into_iter().flatten())
}

fn tensor_details(tensor: &Tensor) -> String {
    list(tensor.shape.iter().map(|shape| format!("shape [{}]", list(shape))).chain([tensor.formats.join(" or ")]))
}

fn strides(member: &Member) -> String {
    let major = if member.row_major { "row" } else { "column" };
    let arrays = member.array_strides.iter().map(|stride| format!("stride {stride}"));
    list(arrays.chain(member.matrix_stride.map(|stride| format!("{major} stride {stride}"))))
}

fn slot_row(direction: &str, slot: &InterfaceSlot) -> [String; 6] {
    let last = (slot.locations > 1).then(|| format!("-{}", slot.location.saturating_add(slot.locations - 1)));
    let details = flags([
        (slot.per_vertex, "per vertex"),
        (slot.per_primitive, "per primitive"),
        (slot.patch, "patch"),
        (slot.flat, "flat"),
        (!slot.used, "unused"),
    ]);
    [
        direction.to_owned(),
        format!("{}{}", slot.location, cell(last)),
        cell((slot.component > 0).then_some(slot.component)),
        cell(slot.name.as_ref()),
        slot.type_name.clone(),
        list(details.chain(slot.index.map(|index| format!("index {index}")))),
    ]
}
