//! GLSL, through glslang.

use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;

use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Builder, Module, encode};

use crate::{Error, Options, ending};

/// The file endings from which glslang tells the stage.
pub(crate) const STAGES: [&str; 14] = [
    "vert", "tesc", "tese", "geom", "frag", "comp", "task", "mesh", "rgen", "rint", "rahit", "rchit", "rmiss", "rcall",
];

const MARKED: &str = "; glslang reads an included file itself, so save that as UTF-8 with no byte-order mark";

pub(crate) fn compile_file(options: &Options, file: &Path) -> Result<Module, Error> {
    // glslang has no `--`.
    compile(options, file, &Path::new(if file.to_string_lossy().starts_with('-') { "." } else { "" }).join(file))
}

/// Compiles a copy of the text, and gives the module the file's name.
pub(crate) fn compile_text(options: &Options, file: &Path, text: &str) -> Result<Module, Error> {
    let folder = tempfile::tempdir()?;
    // glslang looks for an include beside the copy first. From this deep, a path that starts with `..` finds nothing.
    let nest = folder.path().join("_/".repeat(16));
    std::fs::create_dir_all(&nest)?;
    let copy = nest.join("source");
    std::fs::write(&copy, text)?;
    let module = compile(options, file, &copy)?;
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
fn compile(options: &Options, file: &Path, source: &Path) -> Result<Module, Error> {
    // The stage is the ending, or the one before `.glsl`. A plain `.glsl` file is a compute shader.
    let endings = [ending(file), ending(&file.with_extension(""))];
    let stage = endings.iter().map(String::as_str).find(|it| STAGES.contains(it)).unwrap_or("comp");
    let folder = tempfile::tempdir()?;
    let compiled = folder.path().join("module.spv");
    let includes = format!("-I{}", file.with_file_name(".").components().as_path().display());
    let run = |program| {
        let mut command = Command::new(program);
        command.args([&options.debug_flag, "--quiet", "--target-env", &options.target, "-S", stage, "-o"]);
        command.arg(&compiled).args(options.defines.iter().map(|definition| format!("-D{definition}")));
        command.arg(&includes).arg(source).output()
    };
    // Before version 12.3 the program has its longer name only.
    let output = run("glslang").or_else(|_| run("glslangValidator")).map_err(|error| match error.kind() {
        ErrorKind::NotFound => Error::Source("GLSL needs glslang, which is not on PATH".to_owned()),
        _ => Error::Source(format!("cannot run glslang: {error}")),
    })?;
    if !output.status.success() {
        let log = [output.stdout, output.stderr].concat();
        let log = String::from_utf8_lossy(&log).replace(&*source.to_string_lossy(), &file.to_string_lossy());
        let cause = log.lines().find_map(|line| line.strip_prefix("ERROR: ")).or(log.trim().lines().next());
        let cause = cause.map_or(output.status.to_string(), |cause| cause.trim().to_owned());
        return Err(Error::Source(format!("glslang: {cause}{}", if blames_a_mark(&cause) { MARKED } else { "" })));
    }
    Ok(Module::from_bytes(&std::fs::read(compiled)?)?)
}

/// Whether an error of glslang's is about the byte-order mark with which a file starts.
fn blames_a_mark(cause: &str) -> bool {
    let bytes = cause.split_once(":1: '\u{fffd}'").and_then(|(file, _)| std::fs::read(file).ok());
    bytes.is_some_and(|bytes| encoding_rs::Encoding::for_bom(&bytes).is_some())
}
