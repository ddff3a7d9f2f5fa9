//! Any folder of modules: `SHADERSAN_CORPUS=FOLDER tools/test -p shadersan-reflect corpus -- --ignored`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use shadersan_reflect::{Finding, LayoutFeatures, Module, Options, Specialization, check, reflect};
use shadersan_report::Rule;
use shadersan_spirv::Disassembler;

use crate::{complaints, cross, reassembles, say_aloud};

fn folder() -> PathBuf {
    let folder = std::env::var_os("SHADERSAN_CORPUS").expect("SHADERSAN_CORPUS must name a folder of .spv files");
    // Tests run in their package's folder.
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder)
}

fn modules() -> impl Iterator<Item = (String, Module)> {
    let names = std::fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: BTreeSet<_> = names.filter(|name| name.ends_with(".spv")).collect();
    assert!(!names.is_empty(), "the folder holds no module");
    names
        .into_iter()
        .map(|name| (name.clone(), Module::from_bytes(&std::fs::read(folder().join(name)).unwrap()).unwrap()))
}

/// Whether a finding is about the alignment of a member that is a structure or an array of them. spirv-val relaxes
/// that along with the alignment of the vectors inside, and the specification does not.
fn misaligns_structure(module: &Module, finding: &Finding) -> bool {
    let name = finding.place.path.as_ref().and_then(|path| path.rsplit('.').next());
    let mut members = reflect(module, &Specialization::default()).blocks.into_iter().flat_map(|block| block.members);
    finding.message.contains("no multiple of its alignment")
        && members.any(|it| it.name.as_deref() == name && it.block.is_some())
}

#[test]
#[ignore = "needs a folder of .spv files in SHADERSAN_CORPUS"]
fn corpus_layouts_agree_with_spirv_val() {
    let plain = LayoutFeatures::default();
    let rule_sets = [
        (&[][..], plain),
        (&["--uniform-buffer-standard-layout"], LayoutFeatures { uniform_buffer_standard: true, ..plain }),
        (
            &["--scalar-block-layout", "--workgroup-scalar-block-layout"],
            LayoutFeatures { scalar: true, workgroup_scalar: true, ..plain },
        ),
    ];
    let mut differences = Vec::new();
    for (flags, layout) in rule_sets {
        let complaints = complaints(&folder(), &[&["--target-env", "vulkan1.4"], flags].concat());
        let (mut accepted, mut refused, mut undecided, mut overlooked) = (0, 0, 0, Vec::new());
        for (name, module) in modules() {
            let ours = check(&module, &Options { layout, skip_bounds: true, ..Options::default() });
            let is_layout = ours.iter().any(|finding| finding.kind.is_some_and(|kind| kind == Rule::Layout));
            match complaints.get(&name) {
                None if ours.is_empty() => accepted += 1,
                None if !layout.scalar && ours.iter().all(|it| misaligns_structure(&module, it)) => {
                    overlooked.push(name)
                }
                // spirv-val stops at its first complaint.
                Some(text) if !text.contains("layout") => undecided += 1,
                Some(_) if is_layout => refused += 1,
                theirs => {
                    differences.push(format!("{name} {flags:?}: {:?}; {theirs:?}", ours.first().map(|it| &it.message)))
                }
            }
        }
        say_aloud(&format!("{flags:?}: both accept {accepted} and refuse {refused}; {undecided} have other faults"));
        say_aloud(&format!("spirv-val lets a misaligned structure pass in {overlooked:?}"));
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
#[ignore = "needs a folder of .spv files in SHADERSAN_CORPUS"]
fn corpus_disassembly_assembles_again() {
    let differs = |(name, module): (String, Module)| {
        reassembles(&module, &Disassembler::new(&module).to_string()).err().map(|cause| format!("{name}: {cause}"))
    };
    // An instruction that is newer than the grammar is written as words, which keep the old numbers of its ids.
    let is_known = |(_, module): &(String, Module)| module.instructions().all(|inst| inst.op().is_some());
    let differences: Vec<_> = modules().filter(is_known).filter_map(differs).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
#[ignore = "needs spirv-cross, and a folder of .spv files in SHADERSAN_CORPUS"]
fn corpus_reflection_agrees_with_spirv_cross() {
    let (mut read, mut unread, mut facts, mut differences) = (0, 0, 0, Vec::new());
    for (name, module) in modules() {
        let output = Command::new("spirv-cross").arg(folder().join(&name)).arg("--reflect").output().unwrap();
        let Ok(theirs) = serde_json::from_slice(&output.stdout) else {
            unread += 1;
            continue;
        };
        let ours = reflect(&module, &Specialization { defaults: true, ..Specialization::default() });
        let compared = cross::facts(&ours, &theirs);
        (read, facts) = (read + 1, facts + compared.len());
        let differing = compared.into_iter().filter(|(_, ours, theirs)| ours != theirs);
        differences.extend(differing.map(|(what, ours, theirs)| format!("{name}: {what} is {ours}, not {theirs}")));
    }
    say_aloud(&format!("{facts} facts of {read} modules compared; spirv-cross cannot read {unread}"));
    assert!(read > 0 && differences.is_empty(), "{}", differences.join("\n"));
}
