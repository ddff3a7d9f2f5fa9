//! `shadersan check`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use shadersan_reflect::{LayoutFeatures, Options, PipelineShader, check, check_pipeline};
use shadersan_report::{Finding, Overrides, Triage, render, render_plain};
use shadersan_spirv::{Module, Specialization};

use crate::control::Control;
use crate::output::{self, Printer};
use crate::specialize;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Print one JSON line for each finding
    #[arg(long)]
    json: bool,
    /// The version of Vulkan
    #[arg(long, value_name = "vulkanX.Y", default_value = "vulkan1.4")]
    target_env: Target,
    /// Allow what VK_KHR_relaxed_block_layout allows, as Vulkan 1.1 and later do anyway
    #[arg(long)]
    relax_block_layout: bool,
    /// Allow std430 in uniform buffers, as the feature uniformBufferStandardLayout does
    #[arg(long)]
    uniform_buffer_standard_layout: bool,
    /// Allow scalar alignment in buffers and push constants, as the feature scalarBlockLayout does
    #[arg(long)]
    scalar_block_layout: bool,
    /// Allow scalar alignment in blocks of shared memory
    #[arg(long)]
    workgroup_scalar_block_layout: bool,
    /// Do not check offsets and strides
    #[arg(long)]
    skip_block_layout: bool,
    /// Do not look for indices that are always out of bounds
    #[arg(long)]
    skip_bounds: bool,
    /// Give specialization constants their defaults, or these values and the rest their defaults
    #[arg(long, value_name = "defaults|ID=VALUE,...")]
    specialize: Option<Specialization>,
    /// Do not take the files as the stages of one pipeline
    #[arg(long)]
    separate: bool,
    /// SPIR-V, WGSL or GLSL
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    control: Control,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, clap::ValueEnum)]
enum Target {
    #[value(name = "vulkan1.0")]
    Vulkan10,
    #[value(name = "vulkan1.1", alias = "vulkan1.1spv1.4")]
    Vulkan11,
    #[value(name = "vulkan1.2")]
    Vulkan12,
    #[value(name = "vulkan1.3")]
    Vulkan13,
    #[value(name = "vulkan1.4")]
    Vulkan14,
}

#[derive(Serialize)]
struct Line<'a> {
    input: &'a str,
    #[serde(flatten)]
    finding: &'a Finding,
}

impl Arguments {
    fn options(&self) -> Options {
        Options {
            layout: LayoutFeatures {
                relaxed: self.relax_block_layout || self.target_env >= Target::Vulkan11,
                uniform_buffer_standard: self.uniform_buffer_standard_layout,
                scalar: self.scalar_block_layout,
                workgroup_scalar: self.workgroup_scalar_block_layout,
            },
            skip_block_layout: self.skip_block_layout,
            skip_forbidden_layout: false,
            skip_bounds: self.skip_bounds,
            maintenance4: self.target_env >= Target::Vulkan13,
            specialization: self.specialize.clone().unwrap_or_default(),
        }
    }

    fn show(&self, input: &str, mut findings: Vec<Finding>) -> Result<Vec<u8>> {
        let lacks_file = |it: &&mut Finding| it.place.line.is_none() || it.place.file.as_deref() != Some(input);
        findings.iter_mut().filter(lacks_file).for_each(|finding| finding.notes.push(format!("in {input}")));
        if self.json {
            return output::json_lines(&Vec::from_iter(findings.iter().map(|finding| Line { input, finding })));
        }
        let texts = findings.iter().filter(|finding| !finding.is_silenced()).map(|finding| {
            let is_plain = anstream::AutoStream::choice(&std::io::stdout()) == anstream::ColorChoice::Never;
            (if is_plain { render_plain(finding) } else { render(finding) }) + "\n\n"
        });
        Ok(texts.collect::<String>().into_bytes())
    }
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let settings = arguments.control.settings(Overrides::default())?;
    arguments.control.spare(&arguments.files, &settings)?;
    let (options, compares) = (arguments.options(), !arguments.separate && arguments.files.len() > 1);
    let names: Vec<_> = arguments.files.iter().map(|file| file.to_string_lossy()).collect();
    let check_file = |file: &Path, module: &Module| {
        // naga gives every type a layout wherever it is stored, and no change to the source would help.
        let skip_forbidden_layout = shadersan_compile::is_wgsl(file);
        Ok((check(module, &Options { skip_forbidden_layout, ..options.clone() }), compares.then(|| module.clone())))
    };
    let (mut findings, mut modules) = (Vec::<Result<Vec<_>>>::new(), Vec::new());
    specialize::for_each(&arguments.files, &options.specialization, check_file, |result| {
        let (found, module) = result.map_or_else(|error| (Err(error), None), |(found, module)| (Ok(found), module));
        findings.push(found);
        modules.push(module);
    })?;

    // With a stage unread, its neighbours would be taken for each other's.
    let shaders =
        modules.iter().zip(&names).map(|(module, name)| Some(PipelineShader { name, module: module.as_ref()? }));
    for (at, finding) in check_pipeline(&shaders.collect::<Option<Vec<_>>>().unwrap_or_default(), &options) {
        findings[at].iter_mut().for_each(|findings| findings.push(finding.clone()));
    }

    let mut triage = Triage::new(&settings);
    findings.iter_mut().flatten().flatten().for_each(|finding| triage.judge(finding));
    // A baseline would lose the findings of a file that was not read.
    if findings.iter().all(Result::is_ok) {
        arguments.control.accept(findings.iter_mut().flatten().flatten())?;
    }
    let fails = findings.iter().flatten().flatten().any(|finding| finding.fails(settings.strict));
    let mut printer = Printer::default();
    for (findings, name) in findings.into_iter().zip(&names) {
        printer.print(findings.and_then(|findings| arguments.show(name, findings)));
    }
    let status = printer.finish()?;
    Ok(if fails && status == ExitCode::SUCCESS { ExitCode::FAILURE } else { status })
}
