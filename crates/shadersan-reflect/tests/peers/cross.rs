//! A reflection beside the JSON of `spirv-cross --reflect`, fact by fact.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use shadersan_reflect::{DescriptorType, InterfaceSlot, Reflection, Resource};

/// What a fact is about, our value and theirs.
type Fact = (&'static str, Value, Value);

/// All that both say.
pub(crate) fn facts(ours: &Reflection, theirs: &Value) -> Vec<Fact> {
    let mut comparison = Comparison { ours, theirs, facts: Vec::new() };
    comparison.all();
    comparison.facts
}

struct Comparison<'c> {
    ours: &'c Reflection,
    theirs: &'c Value,
    facts: Vec<Fact>,
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The list in which spirv-cross puts a resource.
fn list_of(resource: &Resource) -> &'static str {
    match resource.descriptor_type {
        DescriptorType::Sampler => "separate_samplers",
        _ if resource.type_name.contains("sampler") => "textures",
        DescriptorType::StorageImage | DescriptorType::StorageTexelBuffer => "images",
        DescriptorType::UniformBuffer => "ubos",
        DescriptorType::StorageBuffer => "ssbos",
        DescriptorType::InputAttachment => "subpass_inputs",
        DescriptorType::AccelerationStructure => "acceleration_structures",
        _ => "separate_images",
    }
}

fn without_arrays(type_name: &str) -> &str {
    type_name.split('[').next().unwrap()
}

impl Comparison<'_> {
    fn same(&mut self, what: &'static str, ours: Value, theirs: &Value) {
        self.facts.push((what, ours, theirs.clone()));
    }

    fn all(&mut self) {
        let (ours, theirs) = (self.ours, self.theirs);
        self.same(
            "the number of entry points",
            json!(ours.entry_points.len()),
            &json!(items(&theirs["entryPoints"]).len()),
        );
        for entry in &ours.entry_points {
            let stages = [("compute", "comp"), ("vertex", "vert"), ("fragment", "frag"), ("geometry", "geom")];
            let stage = entry.stage.unwrap().to_string();
            let mode = stages.iter().find(|(long, _)| *long == stage).map(|(_, short)| short);
            let is_it = |it: &&Value| it["name"] == entry.name && mode.is_none_or(|mode| it["mode"] == *mode);
            let other = items(&theirs["entryPoints"]).iter().find(is_it).unwrap_or(&Value::Null);
            self.same("an entry point", json!(entry.name), &other["name"]);
            // It gives a constant's id in place of its value, and zeros for a size that is given by ids.
            let ids = entry.modes.workgroup_size_ids.unwrap_or_default();
            if let Some(size) = entry.workgroup_size.filter(|_| stage == "compute") {
                let is_by_id = entry.modes.execution_modes.iter().any(|mode| mode.name == "LocalSizeId");
                let is_hidden = |axis: usize| is_by_id && other["workgroup_size"][axis] == 0;
                let size = [0, 1, 2].map(|axis| ids[axis].unwrap_or(if is_hidden(axis) { 0 } else { size[axis] }));
                self.same("the workgroup size", json!(size), &other["workgroup_size"]);
            }
        }
        self.resources();
        if let [entry] = &ours.entry_points[..] {
            self.slots(&entry.inputs, &theirs["inputs"]);
            self.slots(&entry.outputs, &theirs["outputs"]);
            if let Some(push) = &entry.push_constants {
                self.block(push.block, &theirs["push_constants"][0]["type"], 0);
            }
        }
        let mut constants = items(&theirs["specialization_constants"]).to_vec();
        constants.sort_by_key(|constant| constant["id"].as_u64());
        self.same("the number of constants", json!(ours.specialization_constants.len()), &json!(constants.len()));
        for (constant, other) in ours.specialization_constants.iter().zip(&constants) {
            self.same("a constant's id", json!(constant.id), &other["id"]);
            self.same("a constant's type", json!(constant.type_name), &other["type"]);
            let rounded = |value: &Value| value.as_f64().map_or(value.clone(), |number| json!(number as f32));
            self.same("a constant's default", rounded(&json!(constant.default)), &rounded(&other["default_value"]));
        }
    }

    fn resources(&mut self) {
        let (ours, lists) = (self.ours, self.theirs.as_object().unwrap());
        let all = lists.iter().flat_map(|(list, entries)| items(entries).iter().map(move |entry| (list, entry)));
        let mut left: Vec<_> = all.filter(|(_, entry)| !entry["binding"].is_null()).collect();
        // It leaves out what the first entry point does not list, so unused resources have the last choice.
        let (used, unused): (Vec<_>, Vec<_>) = ours.resources.iter().partition(|resource| resource.used);
        for resource in used.into_iter().chain(unused) {
            let is_it = |(list, other): &(&String, &Value)| {
                let is_type = match resource.block {
                    Some(block) => other["type"] == format!("_{block}"),
                    None => resource.image.is_none() || other["type"] == resource.type_name,
                };
                *list == list_of(resource)
                    && json!([other["set"], other["binding"]]) == json!([resource.set, resource.binding])
                    && is_type
            };
            let Some((_, other)) = left.iter().position(is_it).map(|at| left.remove(at)) else {
                if resource.used && ours.entry_points.len() == 1 {
                    self.same("a resource", json!(resource), &Value::Null);
                }
                continue;
            };
            if other["array_size_is_literal"][0] != false {
                self.same("a count", json!(resource.count.unwrap_or(0)), other["array"].get(0).unwrap_or(&json!(1)));
            }
            let format =
                resource.image.and_then(|image| image.format).map(|format| format!("{format:?}").to_lowercase());
            self.same("a format", json!(format), &json!(other["format"].as_str().map(|name| name.replace('_', ""))));
            self.same("an attachment", json!(resource.input_attachment_index), &other["input_attachment_index"]);
            self.same(
                "written and read-only",
                json!(resource.access.written && other["readonly"] == true),
                &json!(false),
            );
            if let Some(block) = resource.block {
                self.same("a block's size", json!(resource.size.unwrap() + self.padding(block)), &other["block_size"]);
                self.block(block, &other["type"], 0);
            } else if let Some(name) = &resource.name {
                self.same("a resource's name", json!(name), &other["name"]);
            }
        }
        self.same("the other resources", json!([]), &json!(left));
    }

    /// spirv-cross counts a whole stride for the last element or column of a block.
    fn padding(&self, block: u32) -> u32 {
        let last = self.ours.block(block).unwrap().members.last().unwrap();
        match (last.size, last.array_strides.first().copied().or(last.matrix_stride)) {
            (Some(size), Some(stride)) => size.next_multiple_of(stride) - size,
            (Some(_), None) if !last.type_name.contains('*') => last.block.map_or(0, |inner| self.padding(inner)),
            _ => 0,
        }
    }

    fn block(&mut self, id: u32, their_id: &Value, depth: u32) {
        self.same("a block", json!(format!("_{id}")), their_id);
        let (block, others) = (self.ours.block(id).unwrap(), &self.theirs["types"][format!("_{id}")]["members"]);
        self.same("the number of members", json!(block.members.len()), &json!(items(others).len()));
        for member in &block.members {
            let other = &others[member.index as usize];
            self.same("an offset", json!(member.offset), &other["offset"]);
            self.same("a matrix stride", json!(member.matrix_stride), &other["matrix_stride"]);
            self.same("the majorness", json!(member.row_major), &json!(other["row_major"] == true));
            if let Some(name) = &member.name {
                self.same("a member's name", json!(name), &other["name"]);
            }
            // Pointers and arrays of arrays have entries of their own there.
            if member.type_name.contains('*') {
                continue;
            }
            self.same("an array stride", json!(member.array_strides.first()), &other["array_stride"]);
            match member.block {
                _ if member.array_strides.len() > 1 || depth > 8 => {}
                Some(inner) => self.block(inner, &other["type"], depth + 1),
                None => self.same("a member's type", json!(without_arrays(&member.type_name)), &other["type"]),
            }
        }
    }

    fn slots(&mut self, ours: &[InterfaceSlot], theirs: &Value) {
        let place = |it: &Value| (it["location"].as_u64(), it["type"].as_str().map(str::to_owned));
        let (structures, plain): (Vec<_>, Vec<_>) =
            items(theirs).iter().map(place).partition(|(_, ty)| ty.as_ref().is_some_and(|ty| ty.starts_with('_')));
        let is_part =
            |slot: &InterfaceSlot| !structures.is_empty() && !plain.iter().any(|it| it.0 == Some(slot.location.into()));
        let ours = ours.iter().filter(|slot| !is_part(slot));
        let ours: BTreeSet<_> = ours.map(|slot| (slot.location, without_arrays(&slot.type_name))).collect();
        self.same("an interface", json!(ours), &json!(BTreeSet::from_iter(&plain)));
    }
}
