//! `clamped-index`, on WGSL as wgpu compiles it.

use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use shadersan_instrument::{Kind, Options, Severity, instrument};

const SOURCE: &str = include_str!("arrays.wgsl");

/// The line and the variable of each site.
fn sites(index: BoundsCheckPolicy) -> Vec<(u32, String)> {
    let module = naga::front::wgsl::parse_str(SOURCE).unwrap();
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).unwrap();
    let debug_info =
        spv::DebugInfo { source_code: SOURCE, file_name: "arrays.wgsl", language: spv::SourceLanguage::WGSL };
    let options = spv::Options {
        flags: spv::WriterFlags::DEBUG,
        bounds_check_policies: BoundsCheckPolicies { index, ..BoundsCheckPolicies::default() },
        debug_info: Some(debug_info),
        ..spv::Options::default()
    };
    let words = spv::write_vec(&module, &info, &options, None).unwrap();
    let sites = instrument(&words, &Options::default()).unwrap().table.sites.into_iter();
    let sites = sites.filter(|site| site.kind == Kind::ClampedIndex);
    let sites = sites.inspect(|site| assert_eq!(site.severity, Severity::Warning));
    sites.map(|site| (site.place.line.unwrap(), site.place.resource.unwrap())).collect()
}

#[test]
fn only_the_clamps_that_naga_adds_are_judged() {
    assert_eq!(sites(BoundsCheckPolicy::Restrict), [(9, "tile".to_owned()), (10, "stack".to_owned())]);
    assert_eq!(sites(BoundsCheckPolicy::Unchecked), []);
}
