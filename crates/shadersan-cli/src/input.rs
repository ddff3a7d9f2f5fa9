//! Reads shader files: SPIR-V as it is, WGSL through naga, and GLSL through glslang.

use std::io::ErrorKind;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use naga::back::spv;
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Builder, Module, encode};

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
        return Ok(Module::from_bytes(&bytes)?);
    }
    // Both compilers count lines by their line feeds alone.
    let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    if ending(file) == "wgsl" {
        Ok(Module::from_words(compile_wgsl(&file.to_string_lossy(), &text)?)?)
    } else if String::from_utf8_lossy(&bytes).replace("\r\n", "\n") == text {
        // glslang has no `--`.
        compile_glsl(file, &Path::new(if file.to_string_lossy().starts_with('-') { "." } else { "" }).join(file))
    } else {
        compile_glsl_copy(file, &text)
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

/// Compiles the text of a file that glslang would misread, and gives the module the file's name.
fn compile_glsl_copy(file: &Path, text: &str) -> Result<Module> {
    let folder = tempfile::tempdir()?;
    let copy = folder.path().join("source");
    std::fs::write(&copy, text)?;
    let module = compile_glsl(file, &copy)?;
    let mut name = file.to_string_lossy().into_owned().into_bytes();
    name.resize((name.len() + 1).next_multiple_of(4), 0);
    let mut builder = Builder::new(&module);
    for string in module.globals().filter(|inst| inst.is(Op::String) && Path::new(&inst.string(2)) == copy) {
        let (mut code, words) = (Vec::new(), name.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
        encode(&mut code, Op::String, [string.word(1)].into_iter().chain(words));
        builder.replace(string, code);
    }
    Ok(Module::from_words(builder.finish())?)
}

/// Compiles `source`, which is `file` or stands for it.
fn compile_glsl(file: &Path, source: &Path) -> Result<Module> {
    // The stage is the ending, or the one before `.glsl`. A plain `.glsl` file is a compute shader.
    let endings = [ending(file), ending(&file.with_extension(""))];
    let stage = endings.iter().map(String::as_str).find(|it| GLSL_STAGES.contains(it)).unwrap_or("comp");
    let folder = tempfile::tempdir()?;
    let compiled = folder.path().join("module.spv");
    let includes = format!("-I{}", file.with_file_name(".").components().as_path().display());
    let run = |program| {
        let flags = ["-g", "--quiet", "--target-env", "vulkan1.2", "-S", stage, "-o"];
        Command::new(program).args(flags).arg(&compiled).arg(&includes).arg(source).output()
    };
    // Before version 12.3 the program has its longer name only.
    let output = match run("glslang").or_else(|_| run("glslangValidator")) {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!("GLSL needs glslang, which is not on PATH"),
        output => output.context("cannot run glslang")?,
    };
    if !output.status.success() {
        let log = [output.stdout, output.stderr].concat();
        let log = String::from_utf8_lossy(&log).replace(&*source.to_string_lossy(), &file.to_string_lossy());
        let cause = log.lines().find_map(|line| line.strip_prefix("ERROR: ")).or(log.trim().lines().next());
        bail!("glslang: {}", cause.map_or(output.status.to_string(), |cause| cause.trim().to_owned()));
    }
    Ok(Module::from_bytes(&std::fs::read(compiled)?)?)
}
