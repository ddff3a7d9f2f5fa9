//! WGSL, through naga.

use std::iter::successors;

use naga::back::{pipeline_constants, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::{Error, Options};

pub(crate) fn compile(options: &Options, file_name: &str, source_code: &str) -> Result<Vec<u32>, Error> {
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
    spv::write_vec(&module, &info, &options, None).map_err(|error| refusal("cannot write SPIR-V", &error))
}

/// naga says what is wrong only in the last of its nested errors.
fn refusal(context: &str, error: &dyn std::error::Error) -> Error {
    let causes = successors(Some(error), |error| error.source());
    Error::Source(causes.fold(context.to_owned(), |text, cause| format!("{text}: {cause}")))
}
