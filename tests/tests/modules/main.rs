//! The SPIR-V model and the instrumenter, on whole modules. Nothing here needs a device.

mod allocations;
mod corpus;
mod facts;
mod limits;
mod manual;
mod outputs;
mod tools;

use shadersan_instrument::{Options, Robustness, instrument_module};
use shadersan_spirv::{Builder, ByteOrder, Module};

/// The modules in `assembly/`, one for each version from 1.0 to 1.6.
const ASSEMBLY: [&str; 7] =
    ["groups", "one-block-loop", "lines", "entry-points", "debug-info", "forward-pointer", "id-forms"];

/// Reads a module, and asserts that the builder writes it back bit for bit.
fn round_trip(name: &str, bytes: &[u8]) -> Module {
    let module = Module::from_bytes(bytes).unwrap_or_else(|error| panic!("{name}: {error}"));
    let written = module.byte_order().bytes(&Builder::new(&module).finish());
    assert!(written == bytes, "{name} changed on its way through the builder");
    module
}

/// Options that reach each shape of check. The first are the defaults.
fn shapes() -> [(&'static str, Options); 4] {
    let with = |robustness| Options { storage_buffers: robustness, uniform_buffers: robustness, ..Options::default() };
    [
        ("default", Options::default()),
        ("added robustness", Options { early_fragment_tests: true, joint_records: true, ..with(Robustness::Added) }),
        ("own robustness", Options { null_descriptors: true, ..with(Robustness::Program) }),
        ("audit, with moved push constants", Options { audit: true, context_offset: Some(0), ..Options::default() }),
    ]
}

/// Instruments a module, twice to see that nothing varies, and validates the result with these flags of spirv-val.
fn instrument_and_validate(module: &Module, options: &Options, flags: &[&str]) -> Result<(), String> {
    let [checked, again] = [(); 2].map(|()| instrument_module(module, options).map_err(|error| error.to_string()));
    let (checked, again) = (checked?, again?);
    if checked.words != again.words || checked.table != again.table {
        return Err("two runs gave different results".to_owned());
    }
    tools::validate(&ByteOrder::Little.bytes(&checked.words), flags)
}
