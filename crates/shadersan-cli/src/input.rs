//! Reads shader files: SPIR-V as it is, WGSL through naga, and GLSL through glslang.

use std::io::ErrorKind;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use naga::back::spv;
use shadersan_spirv::Module;

/// The file endings from which glslang tells the stage.
const GLSL_STAGES: [&str; 14] = [
    "vert", "tesc", "tese", "geom", "frag", "comp", "task", "mesh", "rgen", "rint", "rahit", "rchit", "rmiss", "rcall",
];

/// Reads each file and does some work on it, on all cores. Errors name their file, and results keep their order.
pub(crate) fn for_each<T: Send>(
    files: &[PathBuf],
    work: impl Fn(&Path, &Module) -> Result<T> + Sync,
) -> Vec<Result<T>> {
    let mut results: Vec<_> = files.iter().map(|_| Err(anyhow!("no result"))).collect();
    let (sender, queue) = crossbeam::channel::unbounded();
    files.iter().zip(&mut results).for_each(|job| _ = sender.send(job));
    drop(sender);
    let workers = std::thread::available_parallelism().map_or(1, NonZero::get).min(files.len());
    let work_off = || {
        for (file, result) in &queue {
            *result = read(file).and_then(|module| work(file, &module)).with_context(|| file.display().to_string());
        }
    };
    std::thread::scope(|scope| {
        (1..workers).for_each(|_| _ = scope.spawn(work_off));
        work_off();
    });
    drop(queue);
    results
}

/// Whether a file is source code and no SPIR-V.
pub(crate) fn is_source(file: &Path) -> bool {
    let ending = ending(file);
    ending == "wgsl" || ending == "glsl" || GLSL_STAGES.contains(&ending.as_str())
}

fn ending(file: &Path) -> String {
    file.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn read(file: &Path) -> Result<Module> {
    let bytes = std::fs::read(file)?;
    if !is_source(file) {
        Ok(Module::from_bytes(&bytes)?)
    } else if ending(file) == "wgsl" {
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        // naga counts lines by their line feeds alone.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        Ok(Module::from_words(compile_wgsl(&file.to_string_lossy(), &text)?)?)
    } else {
        // glslang would compile it, but with every site on line 1.
        ensure!(
            bytes.contains(&b'\n') || !bytes.contains(&b'\r'),
            "its lines end in CR alone; save it with LF or CRLF"
        );
        Ok(Module::from_bytes(&compile_glsl(file)?)?)
    }
}

fn compile_wgsl(file_name: &str, source_code: &str) -> Result<Vec<u32>> {
    let at = |place: Option<naga::SourceLocation>| {
        place.map_or("WGSL".to_owned(), |it| format!("line {}, column {}", it.line_number, it.line_position))
    };
    let module = naga::front::wgsl::parse_str(source_code)
        .map_err(|error| anyhow!("{}: {}", at(error.location(source_code)), error.message()))?;
    let mut validator =
        naga::valid::Validator::new(naga::valid::ValidationFlags::all(), naga::valid::Capabilities::all());
    let info = validator.validate(&module).map_err(|error| {
        // The last span is the narrowest.
        let place = at(error.spans().last().map(|(span, _)| span.location(source_code)));
        anyhow::Error::new(error.into_inner()).context(place)
    })?;
    ensure!(!module.entry_points.is_empty(), "the WGSL has no entry point");
    let (module, info) = naga::back::pipeline_constants::process_overrides(&module, &info, None, &Default::default())
        .context("cannot give each `override` its default")?;
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::Options::default().flags | spv::WriterFlags::DEBUG,
        // A clamp would hide the bad index from the checks.
        bounds_check_policies: naga::proc::BoundsCheckPolicies::default(),
        // Validators as old as Debian 12's refuse a module that names WGSL as its language.
        debug_info: Some(spv::DebugInfo { source_code, file_name, language: spv::SourceLanguage::Unknown }),
        ..spv::Options::default()
    };
    Ok(spv::write_vec(&module, &info, &options, None)?)
}

fn compile_glsl(file: &Path) -> Result<Vec<u8>> {
    // The stage is the ending, or the one before `.glsl`. A plain `.glsl` file is a compute shader.
    let endings = [ending(file), ending(&file.with_extension(""))];
    let stage = endings.iter().map(String::as_str).find(|it| GLSL_STAGES.contains(it)).unwrap_or("comp");
    let folder = tempfile::tempdir()?;
    let compiled = folder.path().join("module.spv");
    // glslang has no `--`.
    let file = Path::new(if file.to_string_lossy().starts_with('-') { "." } else { "" }).join(file);
    let run = |program| {
        let flags = ["-g", "--quiet", "--target-env", "vulkan1.2", "-S", stage, "-o"];
        Command::new(program).args(flags).arg(&compiled).arg(&file).output()
    };
    // Before version 12.3 the program has its longer name only.
    let output = match run("glslang").or_else(|_| run("glslangValidator")) {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!("GLSL needs glslang, which is not on PATH"),
        output => output.context("cannot run glslang")?,
    };
    if !output.status.success() {
        let log = [output.stdout, output.stderr].concat();
        let log = String::from_utf8_lossy(&log);
        let cause = log.lines().find_map(|line| line.strip_prefix("ERROR: ")).or(log.trim().lines().next());
        bail!("glslang: {}", cause.map_or(output.status.to_string(), |cause| cause.trim().to_owned()));
    }
    Ok(std::fs::read(compiled)?)
}
