//! What instrumented code must and must not hold, where no other test would notice.

use shadersan_instrument::{Kind, Module, Options, instrument_module};
use shadersan_spirv::Type;
use shadersan_spirv::spirv::Op;

fn compile(text: &str) -> Module {
    shadersan_compile::Options::default().text("a.wgsl".as_ref(), text).unwrap()
}

/// SwiftShader stops the process on one.
#[test]
fn no_pointer_is_cast_straight_to_another() {
    let module = compile(
        "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(1) fn main() { data[data[0]] = 1u; }",
    );
    let checked = Module::from_words(instrument_module(&module, &Options::default()).unwrap().words).unwrap();
    let is_pointer = |id| matches!(checked.value_type(id), Type::Pointer { .. });
    let casts: Vec<_> = checked.instructions().filter(|inst| inst.is(Op::Bitcast) && is_pointer(inst.id(2))).collect();
    assert!(!casts.is_empty() && casts.iter().all(|cast| !is_pointer(cast.id(3))));
}

#[test]
fn a_vertex_fetch_in_wgsl_has_a_line() {
    let module = compile("@vertex fn main(@location(0) at: vec4f) -> @builtin(position) vec4f {\n return at * 2.0;\n}");
    let sites = instrument_module(&module, &Options::default()).unwrap().table.sites;
    assert_eq!(Vec::from_iter(sites.iter().map(|site| (site.kind, site.place.line))), [(Kind::VertexFetch, Some(2))]);
}
