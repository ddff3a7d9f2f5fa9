//! Instrumented modules are valid, in every shape of check.

use std::path::Path;

use shadersan_instrument::{Options, instrument, instrument_module};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{ByteOrder, Module};

use crate::{ASSEMBLY, instrument_and_validate, round_trip, shapes, tools};

fn assert_stays_valid(name: &str, module: &Module, shapes: &[(&str, Options)]) {
    for (shape, options) in shapes {
        let result = instrument_and_validate(module, options, &tools::environment(module));
        result.unwrap_or_else(|error| panic!("{name}, {shape}: {error}"));
    }
}

#[test]
fn assembly_stays_valid() {
    if tools::are_missing() {
        return;
    }
    for name in ASSEMBLY {
        let bytes = tools::assemble(name);
        let module = round_trip(name, &bytes);
        tools::validate(&bytes, &tools::environment(&module)).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_ne!(instrument_module(&module, &Options::default()).unwrap().words, module.words(), "{name}");
        assert_stays_valid(name, &module, &shapes());
    }
}

/// Each shader is built as it is debugged and as it is shipped.
#[test]
fn the_projects_shaders_stay_valid() {
    if tools::are_missing() {
        return;
    }
    let mut files = tools::files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../shaders"));
    files.retain(|file| file.extension().is_some_and(|it| ["wgsl", "spvasm", "glsl"].iter().all(|other| it != *other)));
    let left_out = tools::map(&files, |file| {
        let (name, text) = (file.file_name().unwrap().to_str().unwrap(), std::fs::read(file).unwrap());
        let flags = ["-V", "-g", "-DPICK(faulty,fixed)=(faulty)", "--target-env", "vulkan1.2", "-o", "out"];
        let is_valid = |bytes: &Vec<u8>| tools::validate(bytes, &["--target-env", "vulkan1.2"]).is_ok();
        let Some(plain) = tools::run("glslang", &flags, name, &text).ok().filter(is_valid) else {
            return Some(name.to_owned());
        };
        assert_stays_valid(name, &round_trip(name, &plain), &shapes()[3..]);
        // spirv-opt sometimes breaks a module itself, as by folding an 8-bit constant without the capability.
        let optimized = tools::run("spirv-opt", &["-O", "-o", "out"], "in", &plain).ok().filter(is_valid);
        assert_stays_valid(name, &round_trip(name, &optimized.unwrap_or(plain)), &shapes()[..2]);
        None
    });
    let left_out: Vec<_> = left_out.into_iter().flatten().collect();
    assert!(left_out.len() * 2 < files.len(), "too few shaders compile; not {left_out:?}");
    if !left_out.is_empty() {
        tools::say_aloud(&format!("left to the device tests, for their macros or features: {}", left_out.join(" ")));
    }
}

#[test]
fn unknown_instructions_are_carried_along() {
    if tools::are_missing() {
        return;
    }
    let module = Module::from_bytes(&tools::assemble("lines")).unwrap();
    let unknown = |operand| [2 << 16 | 0xfff0, operand];
    let mut words = module.words()[..5].to_vec();
    for inst in module.instructions() {
        if inst.is(Op::TypeArray) || inst.is(Op::Store) {
            words.extend(unknown(0xdead_0000 | inst.op().unwrap() as u32));
        }
        words.extend(inst.words());
    }
    round_trip("unknown", &ByteOrder::Little.bytes(&words));

    let checked = instrument(&words, &Options::default()).unwrap();
    assert!(!checked.table.sites.is_empty());
    let checked = Module::from_words(checked.words).unwrap();
    let (known, kept): (Vec<_>, Vec<_>) = checked.instructions().partition(|inst| inst.op().is_some());
    let kept: Vec<_> = kept.iter().map(|inst| (inst.words(), checked.is_global(*inst))).collect();
    let [global, local] = [Op::TypeArray, Op::Store].map(|op| unknown(0xdead_0000 | op as u32));
    assert_eq!(kept, [(&global[..], true), (&local[..], false)]);
    let rest: Vec<_> = checked.words()[..5].iter().chain(known.iter().flat_map(|inst| inst.words())).copied().collect();
    tools::validate(&ByteOrder::Little.bytes(&rest), &tools::environment(&checked)).unwrap();
}

/// Engines read this format, so a change to it must be a deliberate one.
#[test]
fn the_site_table_keeps_its_format() {
    if tools::are_missing() {
        return;
    }
    let module = Module::from_bytes(&tools::assemble("groups")).unwrap();
    let mut table = instrument_module(&module, &Options { audit: true, ..Options::default() }).unwrap().table;
    // The hash covers the header, which names the assembler's version.
    table.module.clear();
    table.sites.truncate(2);
    table.tally = Default::default();
    insta::assert_snapshot!(serde_json::to_string_pretty(&table).unwrap());
}
