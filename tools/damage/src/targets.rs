//! What is done with an input.

use std::fs;
use std::sync::LazyLock;

use shadersan_abi::Record;
use shadersan_analysis::{Checks, Describer, analyze};
use shadersan_instrument::{AnalysisOptions, Format, Options, Robustness, Site, SiteTable, instrument_module};
use shadersan_report::{Baseline, Finding, Overrides, Settings, render};
use shadersan_spirv::{Builder, Disassembler, Module, Specialization};
use shadersan_test::description::Description;

use crate::seeds::{MODULES, files, root};

/// One part of shadersan.
pub struct Target {
    /// What it is called on the command line.
    pub name: &'static str,
    /// Whether its input is SPIR-V.
    pub takes_modules: bool,
    /// Sound inputs.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Gives nothing if the input is refused.
    pub run: fn(&[u8]) -> Option<()>,
}

/// All of them.
pub static TARGETS: [Target; 5] = [
    Target { name: "reader", takes_modules: true, seeds: || MODULES.clone(), run: reader },
    Target { name: "analysis", takes_modules: true, seeds: || MODULES.clone(), run: analysis },
    Target { name: "instrumenter", takes_modules: true, seeds: || MODULES.clone(), run: instrumenter },
    Target { name: "records", takes_modules: false, seeds: record_seeds, run: record },
    Target { name: "files", takes_modules: false, seeds: file_seeds, run: file },
];

fn reader(input: &[u8]) -> Option<()> {
    let module = Module::from_bytes(input).ok()?;
    assert_eq!(Builder::new(&module).finish(), module.words());
    Disassembler::new(&module).to_string();
    shadersan_reflect::reflect(&module, &Specialization { defaults: true, ..Specialization::default() }).to_string();
    let options = shadersan_reflect::Options { skip_bounds: true, ..Default::default() };
    shadersan_reflect::check(&module, &options).iter().for_each(|finding| _ = render(finding));
    Some(())
}

/// The module's hash chooses, so that each input is always run the same way.
fn options(module: &Module) -> Options {
    let bit = |number: u32| module.hash() >> number & 1 != 0;
    let robustness = [[Robustness::None, Robustness::Added], [Robustness::Added, Robustness::Program]];
    let robustness = robustness[usize::from(bit(0))][usize::from(bit(1))];
    let specialization = Specialization { defaults: bit(2), ..Specialization::default() };
    Options {
        analysis: AnalysisOptions { checks: Checks::all(), specialization, ..AnalysisOptions::default() },
        storage_buffers: robustness,
        uniform_buffers: robustness,
        audit: bit(3),
        context_offset: bit(4).then_some(0),
        early_fragment_tests: bit(5),
        null_descriptors: bit(6),
        joint_records: bit(7),
        ..Options::default()
    }
}

fn analysis(input: &[u8]) -> Option<()> {
    let module = Module::from_bytes(input).ok()?;
    let plan = analyze(&module, &options(&module).analysis).ok()?;
    let describer = Describer::new(&plan);
    plan.verdicts().into_iter().for_each(|site| _ = (describer.place(site), site.check.explain(&plan.module)));
    Some(())
}

fn instrumenter(input: &[u8]) -> Option<()> {
    let module = Module::from_bytes(input).ok()?;
    instrument_module(&module, &options(&module)).ok().map(drop)
}

/// A site with its table.
type Placed = (SiteTable, Site);

/// One site of each sort, and every format.
static SITES: LazyLock<(Vec<Placed>, Vec<Format>)> = LazyLock::new(|| {
    let modules = MODULES.iter().filter_map(|bytes| Module::from_bytes(bytes).ok());
    let (mut sites, mut formats) = (Vec::<Placed>::new(), Vec::new());
    for table in modules.filter_map(|module| Some(instrument_module(&module, &options(&module)).ok()?.table)) {
        formats.extend_from_slice(&table.formats);
        for site in &table.sites {
            if !sites.iter().any(|(_, known)| (known.kind, known.witness) == (site.kind, site.witness)) {
                sites.push((table.clone(), site.clone()));
            }
        }
    }
    (sites, formats)
});

/// An input is the number of a site, its count, and its record.
fn record_seeds() -> Vec<Vec<u8>> {
    let seed = |site| [site as u32, 1].into_iter().chain(4..20).flat_map(u32::to_le_bytes).collect();
    (0..SITES.0.len()).map(seed).collect()
}

fn record(input: &[u8]) -> Option<()> {
    let (words, (sites, formats)) = (bytemuck::pod_collect_to_vec::<u8, u32>(input), &*SITES);
    let &[site, count, ref rest @ ..] = words.as_slice() else { return None };
    formats[site as usize % formats.len()].show(rest);
    let record: &Record = bytemuck::from_bytes(bytemuck::cast_slice(rest.get(..size_of::<Record>() / 4)?));
    let (table, site) = &sites[site as usize % sites.len()];
    let mut finding = Finding::of_record(&table.module, site, record, count)?;
    (finding.kind, finding.related) = (Some(site.kind_of(record).into()), table.related(site, record).cloned());
    render(&finding);
    Some(())
}

/// Descriptions, findings, and the manual's configuration and baseline. GLSL is left out, since glslang is slow to start.
fn file_seeds() -> Vec<Vec<u8>> {
    let text = |file| fs::read_to_string(root().join(file)).unwrap();
    let descriptions = files(&["examples/suite", "crates/shadersan-cli/tests/descriptions/format-1"]);
    let descriptions = descriptions.into_iter().filter(|file| file.extension().is_some_and(|it| it == "toml"));
    let mut seeds: Vec<_> =
        descriptions.map(text).filter(|it| !it.contains(".comp") && !it.contains(".vert")).collect();
    seeds.extend(text("crates/shadersan-cli/tests/reports/findings.jsonl".into()).lines().map(str::to_owned));
    let manual = text("docs/configuration.md".into());
    seeds.extend(manual.split("```toml\n").skip(1).filter_map(|rest| Some(rest.split_once("```")?.0.to_owned())));
    seeds.into_iter().map(String::into_bytes).collect()
}

/// Each reader gets the input, as a file among the shaders that the descriptions name.
fn file(input: &[u8]) -> Option<()> {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| {
        let folder = tempfile::tempdir().unwrap();
        for file in files(&["examples/suite", "shaders/examples", "crates/shadersan-cli/tests/descriptions/format-1"]) {
            let within = file.strip_prefix(root()).unwrap();
            let place =
                if within.starts_with("shaders") { within.parent().unwrap() } else { "examples/suite".as_ref() };
            let place = folder.path().join(place);
            fs::create_dir_all(&place).and_then(|()| fs::copy(&file, place.join(file.file_name().unwrap()))).unwrap();
        }
        folder
    });
    let path = FOLDER.path().join("examples/suite/input");
    fs::write(&path, input).unwrap();
    let accepted = [
        Description::read(&path).is_ok_and(|description| description.prepare().is_ok()),
        Baseline::read(&path).is_ok(),
        Settings::load(Overrides { config: Some(path), ..Overrides::default() }).is_ok(),
        serde_json::from_slice(input).is_ok_and(|finding| !render(&finding).is_empty()),
    ];
    accepted.contains(&true).then_some(())
}
