//! WGSL, through naga.

use std::iter::successors;

use naga::back::{pipeline_constants, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use shadersan_spirv::spirv::{Capability, Op};
use shadersan_spirv::{Builder, Module, Type};

use crate::{Error, Options};

pub(crate) fn compile(options: &Options, file_name: &str, source_code: &str) -> Result<Module, Error> {
    let at = |place: Option<naga::SourceLocation>| {
        place.map_or("WGSL".to_owned(), |it| format!("line {}, column {}", it.line_number, it.line_position))
    };
    let module = naga::front::wgsl::parse_str(source_code)
        .map_err(|error| Error::Source(format!("{}: {}", at(error.location(source_code)), error.message())))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).map_err(|error| {
        // The last span is the narrowest.
        refusal(&at(error.spans().last().map(|(span, _)| span.location(source_code))), error.as_inner())
    })?;
    if module.entry_points.is_empty() {
        return Err(Error::Source("the WGSL has no entry point".to_owned()));
    }
    let values = options.overrides.clone().into_iter().collect();
    let (module, info) = pipeline_constants::process_overrides(&module, &info, None, &values)
        .map_err(|error| refusal("cannot give each `override` its value", &error))?;
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::Options::default().flags | spv::WriterFlags::DEBUG,
        // A clamp would hide the bad index from the checks.
        bounds_check_policies: naga::proc::BoundsCheckPolicies::default(),
        // Validators as old as Debian 12's refuse a module that names WGSL as its language.
        debug_info: Some(spv::DebugInfo { source_code, file_name, language: spv::SourceLanguage::Unknown }),
        ..spv::Options::default()
    };
    let mut words =
        spv::write_vec(&module, &info, &options, None).map_err(|error| refusal("cannot write SPIR-V", &error))?;
    // In a module that names naga as its generator, a user's own `min` could be taken for one of those clamps.
    words[2] = 0;
    allow_unsized_binding_arrays(Module::from_words(words)?)
}

/// naga leaves out the capability that a `binding_array` with no length needs.
fn allow_unsized_binding_arrays(module: Module) -> Result<Module, Error> {
    let is_unsized = |ty| matches!(module.ty(ty), Type::RuntimeArray { .. });
    if !module.globals().any(|inst| inst.is(Op::Variable) && module.data_type(inst.id(2)).is_some_and(is_unsized)) {
        return Ok(module);
    }
    let mut builder = Builder::new(&module);
    builder.require_capability(Capability::RuntimeDescriptorArray);
    builder.require_extension("SPV_EXT_descriptor_indexing");
    Ok(Module::from_words(builder.finish())?)
}

/// naga says what is wrong only in the last of its nested errors.
fn refusal(context: &str, error: &dyn std::error::Error) -> Error {
    let causes = successors(Some(error), |error| error.source());
    Error::Source(causes.fold(context.to_owned(), |text, cause| format!("{text}: {cause}")))
}
