//! Runs the output of `shadersan instrument` with no layer and none of shadersan's crates: only the documented memory
//! layouts, written out here, and the site table.

#![allow(clippy::undocumented_unsafe_blocks, reason = "they are Vulkan calls, which the validation layer checks")]

use std::fs;

use serde_json::Value;
use shadersan_test::host::Code;
use shadersan_tests::{Binding, Gpu, Needs, Run, Shader, shadersan, vk};

const SOURCE: &str = "#version 460
layout(local_size_x = 6) in;
layout(push_constant) uniform Push { uint which; };
layout(binding = 0) buffer Data { uint words[]; } buffers[2];
void main() {
    buffers[which].words[gl_GlobalInvocationID.x] = 7;
    buffers[which + 1].words[0] = 8;
}
";

/// Of a site's two records.
const RECORD_WORDS: usize = 24;
const SECOND_COMMAND_WORD: usize = 14;
const RECORD_SLOTS: usize = 5;
const COMMAND: u32 = 77;

fn instrument() -> (Code, Value) {
    let shader = Shader::inline("own.comp", SOURCE);
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("in.spv"), bytemuck::cast_slice(shader.words())).unwrap();
    let mut command = shadersan();
    command.args(["instrument", "--sites", "sites.json", "-o", "out.spv", "in.spv"]).current_dir(&folder);
    assert!(command.status().unwrap().success());
    let table = serde_json::from_slice(&fs::read(path("sites.json")).unwrap()).unwrap();
    let words = bytemuck::pod_collect_to_vec(&fs::read(path("out.spv")).unwrap());
    (Code { words, ..shader.as_ref().clone() }, table)
}

fn number(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

/// The table of set 0, whose one binding has buffers with these ranges.
fn set_table(table: &Value, ranges: &[u32]) -> Vec<u32> {
    let [entry] = &table["bindings"].as_array().unwrap()[..] else { panic!("one binding") };
    assert_eq!([&entry["set"], &entry["binding"]], [0, 0]);
    let (before, fallback) = (vec![0; number(&entry["word"])], 0);
    let binding = [ranges[0], ranges.len() as u32, before.len() as u32 + 4, fallback];
    let states = vec![0xffff_fffe; ranges.len()];
    [&before, &binding[..], ranges, &states, &[0]].concat()
}

/// Dispatches once with `which` set to 1, and gives the records. Each count starts as `count`.
fn dispatch(gpu: &Gpu, code: &Code, table: &Value, buffers: Binding, ranges: &[u32], count: u32) -> Vec<u32> {
    let sites = table["sites"].as_array().unwrap().len();
    let records =
        gpu.addressed_buffer(&[vec![count; sites.next_multiple_of(4)], vec![0; sites * RECORD_WORDS]].concat());
    let set_table = gpu.addressed_buffer(&set_table(table, ranges));
    let mut slots = [0; RECORD_SLOTS];
    slots[0] = records.address();
    // Moved push constants, the address map, scratch, messages and the vertex limits.
    let unused = [0; 5];
    let context = gpu.addressed_buffer(&[&[COMMAND.into()], &slots[..], &unused, &[set_table.address()]].concat());

    let offset = number(&table["context_offset"]) as u32;
    let set = gpu.set(&[buffers]);
    let layout = gpu.layout(&[*set.layout], offset + 8);
    let (point, all) = (vk::PipelineBindPoint::COMPUTE, vk::ShaderStageFlags::ALL);
    let pipeline = gpu.compute_pipeline(*layout, code);
    gpu.execute(|commands| unsafe {
        gpu.cmd_bind_pipeline(commands, point, *pipeline);
        gpu.cmd_bind_descriptor_sets(commands, point, *layout, 0, &[set.handle], &[]);
        gpu.cmd_push_constants(commands, *layout, all, 0, &1_u32.to_ne_bytes());
        gpu.cmd_push_constants(commands, *layout, all, offset, &context.address().to_ne_bytes());
        gpu.cmd_dispatch(commands, 1, 1, 1);
    });
    records.read()
}

/// Each site with its count and its record.
fn sites<'a>(table: &'a Value, memory: &'a [u32]) -> impl Iterator<Item = ((&'a Value, u32), &'a [u32])> {
    let sites = table["sites"].as_array().unwrap();
    let (counts, records) = memory.split_at(sites.len().next_multiple_of(4));
    sites.iter().zip(counts.iter().copied()).zip(records.chunks(RECORD_WORDS))
}

/// One line for each record that holds a fault.
fn decode(table: &Value, memory: &[u32]) -> Vec<String> {
    let faults = sites(table, memory).filter_map(|((site, count), record)| {
        let &[index, mut bound, command, _element, invocation, ..] = record else { panic!() };
        if let Some(array) = site["witness"].get("element") {
            let [offset, stride, end] = ["offset", "stride", "end"].map(|key| number(&array[key]) as u32);
            bound = (bound + stride).saturating_sub(offset + end) / stride;
        }
        (count > 0).then(|| {
            assert!(command == COMMAND && invocation < 6, "{site} {record:?}");
            format!("{} on line {}: {index} of {bound}, {count} times", site["kind"].as_str().unwrap(), site["line"])
        })
    });
    faults.collect()
}

#[test]
fn a_host_of_its_own_decodes_the_faults() {
    let report = Run::new().bare().report(|| {
        let gpu = Needs::vulkan(2)
            .core(|it| it.shader_storage_buffer_array_dynamic_indexing(true))
            .features(vk::PhysicalDeviceVulkan12Features::default().buffer_device_address(true))
            .gpu();
        let (code, table) = instrument();
        assert_eq!([&table["format"], &table["moved_push_bytes"]], [1, 0]);
        let data = gpu.buffer(&[0_u32; 8]);
        let buffers = Binding::array([data.storage(), data.storage().range(0, 20)]);
        let faults = decode(&table, &dispatch(&gpu, &code, &table, buffers.clone(), &[32, 20], 0));
        assert_eq!(faults, ["buffer-bounds on line 6: 5 of 5, 1 times", "descriptor-index on line 7: 2 of 2, 6 times"]);
        assert_eq!(data.read::<u32>(), [7, 7, 7, 7, 7, 0, 0, 0]);

        // Only the site with six faults gets past the limit.
        let records = dispatch(&gpu, &code, &table, buffers, &[32, 20], (1 << 31) - 3);
        let saturated = sites(&table, &records).filter(|(_, record)| record[SECOND_COMMAND_WORD] != 0);
        assert_eq!(saturated.map(|((_, count), _)| count).collect::<Vec<_>>(), [(1 << 31) + 3]);
    });
    report.inspect(|report| report.assert_finished());
}
