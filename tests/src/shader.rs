//! Compiles shaders, and passes their expectations to the parent.

use std::ffi::CString;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

use ash::vk;
use shadersan_test::host::Code;

use crate::expectation::Expectation;
use crate::run::{is_fixed, tell_parent};

/// GLSL or SPIR-V assembly, with what must be found in it.
///
/// An expectation is a comment on the line of the access: a severity, a kind, and any keys of the JSON finding.
///
/// ```glsl
/// data[i] = data[j]; // error buffer-bounds access=load index=4|5 bound=4 // error buffer-bounds access=store
/// data[k] = 1;       // ROBUST: warning buffer-bounds // !ROBUST: error buffer-bounds
/// ```
///
/// `NAME:` and `!NAME:` make it depend on a macro. In the correct twin the macro `FIXED` is defined, and only
/// expectations marked `FIXED:` apply; there GLSL's `PICK(faulty, fixed)` gives its second argument. Assembly has its
/// comments after `;`, and a line of it that starts with `NAME:` or `!NAME:` is kept only if that holds.
#[derive(Clone)]
#[must_use]
pub struct Shader {
    name: String,
    text: String,
    defines: Vec<String>,
    target: String,
    debug_flag: &'static str,
    is_optimized: bool,
    stage: vk::ShaderStageFlags,
    entry_point: CString,
    constants: Vec<(u32, Vec<u8>)>,
    words: OnceLock<Vec<u32>>,
    code: OnceLock<Code>,
}

const STAGES: [(&str, vk::ShaderStageFlags); 14] = [
    ("comp", vk::ShaderStageFlags::COMPUTE),
    ("vert", vk::ShaderStageFlags::VERTEX),
    ("tesc", vk::ShaderStageFlags::TESSELLATION_CONTROL),
    ("tese", vk::ShaderStageFlags::TESSELLATION_EVALUATION),
    ("geom", vk::ShaderStageFlags::GEOMETRY),
    ("frag", vk::ShaderStageFlags::FRAGMENT),
    ("task", vk::ShaderStageFlags::TASK_EXT),
    ("mesh", vk::ShaderStageFlags::MESH_EXT),
    ("rgen", vk::ShaderStageFlags::RAYGEN_KHR),
    ("rint", vk::ShaderStageFlags::INTERSECTION_KHR),
    ("rahit", vk::ShaderStageFlags::ANY_HIT_KHR),
    ("rchit", vk::ShaderStageFlags::CLOSEST_HIT_KHR),
    ("rmiss", vk::ShaderStageFlags::MISS_KHR),
    ("rcall", vk::ShaderStageFlags::CALLABLE_KHR),
];

impl Shader {
    /// A file under `shaders/`, named as for [`inline`](Self::inline).
    pub fn file(name: &str) -> Self {
        let shaders =
            std::env::var_os("SHADERSAN_SHADERS").unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../shaders").into());
        let path = Path::new(&shaders).join(name);
        Self::inline(name, &fs::read_to_string(path).unwrap_or_else(|error| panic!("shaders/{name}: {error}")))
    }

    /// `name` ends as glslang's files do, as in `a.comp`, or for assembly as in `a.comp.spvasm`. GLSL that has no
    /// `#version` is given one.
    pub fn inline(name: &str, text: &str) -> Self {
        let extension = name.trim_end_matches(".spvasm").rsplit('.').next().unwrap();
        let (_, stage) = *STAGES.iter().find(|it| it.0 == extension).unwrap_or_else(|| panic!("{name} names no stage"));
        let version = if name.ends_with(".spvasm") || text.contains("#version") { "" } else { "#version 460\n" };
        Self {
            name: name.rsplit('/').next().unwrap().to_owned(),
            text: format!("{version}{text}"),
            defines: if is_fixed() { vec!["FIXED".to_owned()] } else { Vec::new() },
            target: "vulkan1.2".to_owned(),
            debug_flag: "-g",
            is_optimized: false,
            stage,
            entry_point: c"main".to_owned(),
            constants: Vec::new(),
            words: OnceLock::new(),
            code: OnceLock::new(),
        }
    }

    /// Defines a macro: `NAME` or `NAME=VALUE`.
    pub fn define(mut self, definition: &str) -> Self {
        self.defines.push(definition.to_owned());
        self.uncompiled()
    }

    /// Compiles for another environment than `vulkan1.2`.
    pub fn target(self, target: &str) -> Self {
        Self { target: target.to_owned(), ..self.uncompiled() }
    }

    /// Gives glslang another flag than `-g`, such as `-gVS` or `-g0`.
    pub fn debug_flag(self, debug_flag: &'static str) -> Self {
        Self { debug_flag, ..self.uncompiled() }
    }

    /// Passes the module through `spirv-opt -O`, which leaves phis where glslang has variables.
    pub fn optimized(self) -> Self {
        Self { is_optimized: true, ..self.uncompiled() }
    }

    /// Uses another entry point than `main`.
    pub fn entry_point(self, name: &str, stage: vk::ShaderStageFlags) -> Self {
        Self { entry_point: CString::new(name).unwrap(), stage, code: OnceLock::new(), ..self }
    }

    /// Sets a 32-bit specialization constant.
    pub fn specialize(mut self, id: u32, value: u32) -> Self {
        self.constants.push((id, value.to_ne_bytes().into()));
        Self { code: OnceLock::new(), ..self }
    }

    /// The SPIR-V. Once it has been asked for, the run must meet this shader's expectations.
    pub fn words(&self) -> &[u32] {
        self.words.get_or_init(|| self.compile())
    }

    fn uncompiled(self) -> Self {
        Self { words: OnceLock::new(), code: OnceLock::new(), ..self }
    }

    fn compile(&self) -> Vec<u32> {
        let is_assembly = self.name.ends_with(".spvasm");
        let defined: Vec<_> = self.defines.iter().map(|it| it.split('=').next().unwrap()).collect();
        let build = (&self.text, &self.defines, &self.target, self.debug_flag, self.is_optimized);
        let build = BuildHasherDefault::<DefaultHasher>::default().hash_one(build);
        let expectations =
            Expectation::all(build, &self.name, &self.text, if is_assembly { ";" } else { "//" }, &defined);
        expectations.iter().for_each(|it| tell_parent("expectations", &serde_json::to_string(it).unwrap()));

        let words = if is_assembly {
            run_tool("spirv-as", &["--target-env", &self.target], self.assembly(&expectations, &defined).as_bytes())
        } else {
            let pick = format!("PICK(faulty,fixed)=({})", crate::pick("faulty", "fixed"));
            let options = shadersan_compile::Options {
                defines: [pick].into_iter().chain(self.defines.clone()).collect(),
                target: self.target.clone(),
                debug_flag: self.debug_flag.to_owned(),
                ..Default::default()
            };
            options.text(self.name.as_ref(), &self.text).unwrap_or_else(|error| panic!("{error}")).words().to_vec()
        };
        if self.is_optimized { run_tool("spirv-opt", &["-O"], bytemuck::cast_slice(&words)) } else { words }
    }

    /// The lines that apply, with an `OpLine` for each that has an expectation.
    fn assembly(&self, expectations: &[Expectation], defined: &[&str]) -> String {
        let mut lines = Vec::new();
        for (number, mut line) in (1..).zip(self.text.lines()) {
            if let Some((condition, rest)) = line.trim().split_once(": ").filter(|it| !it.0.contains([' ', ';'])) {
                let applies = defined.contains(&condition.trim_start_matches('!')) != condition.starts_with('!');
                line = if applies { rest } else { "" };
            }
            let is_located = expectations.iter().any(|it| it.line() == number);
            lines.push(if is_located {
                format!("OpLine %own_file {number} 0\n{line}\nOpNoLine")
            } else {
                line.to_owned()
            });
        }
        let last = lines.iter().rposition(|line| line.contains("OpEntryPoint") || line.contains("OpExecutionMode"));
        lines.insert(last.expect("an entry point") + 1, format!("%own_file = OpString \"{}\"", self.name));
        lines.join("\n")
    }
}

impl AsRef<Code> for Shader {
    fn as_ref(&self) -> &Code {
        self.code.get_or_init(|| Code {
            words: self.words().to_vec(),
            stage: self.stage,
            entry_point: self.entry_point.clone(),
            constants: self.constants.clone(),
        })
    }
}

/// The module that one of SPIRV-Tools makes of `input`.
fn run_tool(tool: &str, flags: &[&str], input: &[u8]) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in"), input).unwrap();
    let output = Command::new(tool).args(flags).args(["-o", "out", "in"]).current_dir(&folder).output();
    let output = output.unwrap_or_else(|error| panic!("{tool}: {error}"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    bytemuck::pod_collect_to_vec(&fs::read(folder.path().join("out")).unwrap())
}
