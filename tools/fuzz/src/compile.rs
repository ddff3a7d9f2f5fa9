//! From GLSL to a module with an entry point for each shader.

use std::ops::Range;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{ByteOrder, Module, encode, encode_string};

use crate::generate::entry_name;

/// glslang keeps values in variables and calls functions. With `optimize`, spirv-opt inlines them and makes phis.
pub(crate) fn compile(text: &str, seeds: Range<u64>, optimize: bool) -> Result<Module> {
    let folder = tempfile::tempdir()?;
    let compiled = folder.path().join("shaders.spv");
    std::fs::write(folder.path().join("shaders.comp"), text)?;
    let flags = ["-g", "--keep-uncalled", "--target-env", "vulkan1.1", "-o", "shaders.spv", "shaders.comp"];
    run("glslang", &flags, folder.path())?;
    let words = with_entry_points(&Module::from_bytes(&std::fs::read(&compiled)?)?, seeds)?;
    if !optimize {
        return Ok(Module::from_words(words)?);
    }
    std::fs::write(&compiled, ByteOrder::Little.bytes(&words))?;
    run("spirv-opt", &["-O", "shaders.spv", "-o", "shaders.spv"], folder.path())?;
    Ok(Module::from_bytes(&std::fs::read(&compiled)?)?)
}

fn run(program: &str, arguments: &[&str], folder: &Path) -> Result<()> {
    let output = Command::new(program).args(arguments).current_dir(folder).output();
    let output = output.with_context(|| format!("cannot run {program}"))?;
    ensure!(
        output.status.success(),
        "{program}: {}",
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
    );
    Ok(())
}

/// Puts the shaders' functions in the place of `main`, and drops the source text, which every pipeline would read.
fn with_entry_points(module: &Module, seeds: Range<u64>) -> Result<Vec<u32>> {
    let find = |seed| {
        let name = entry_name(seed);
        let function = module.functions().iter().find(|it| module.name(it.id) == Some(format!("{name}(")));
        Some((function?.id.0, name))
    };
    let entries: Vec<_> = seeds.map(find).collect::<Option<_>>().context("glslang dropped a function")?;
    let mut words = module.words()[..5].to_vec();
    for inst in module.instructions() {
        match inst.op() {
            Some(Op::EntryPoint) => {
                for (function, name) in &entries {
                    let interface = inst.words_from(inst.string_end(3)).iter().copied();
                    let operands = [inst.word(1), *function].into_iter().chain(encode_string(name)).chain(interface);
                    encode(&mut words, Op::EntryPoint, operands);
                }
            }
            Some(Op::ExecutionMode) => {
                for &(function, _) in &entries {
                    encode(&mut words, Op::ExecutionMode, [&[function], inst.words_from(2)].concat());
                }
            }
            Some(Op::Source | Op::SourceContinued) => {}
            _ => words.extend(inst.words()),
        }
    }
    Ok(words)
}
