//! Shaders: compiling them, and choosing their entry points.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use shadersan_compile::{Options, is_wgsl};
use shadersan_reflect::{EntryPoint, Resource, Stage, reflect};
use shadersan_report::suggestion;
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Builder, Module, Specialization};

use crate::Error;
use crate::hint::hint;
use crate::host::Code;
use crate::texel::{Class, Number, Scalar};

/// The stages that a test can run, in pipeline order.
pub(crate) const STAGES: [(Stage, vk::ShaderStageFlags); 6] = [
    (Stage::Vertex, vk::ShaderStageFlags::VERTEX),
    (Stage::TessellationControl, vk::ShaderStageFlags::TESSELLATION_CONTROL),
    (Stage::TessellationEvaluation, vk::ShaderStageFlags::TESSELLATION_EVALUATION),
    (Stage::Geometry, vk::ShaderStageFlags::GEOMETRY),
    (Stage::Fragment, vk::ShaderStageFlags::FRAGMENT),
    (Stage::Compute, vk::ShaderStageFlags::COMPUTE),
];

/// The code of a dispatch or a draw: WGSL, GLSL or SPIR-V, as each name's ending says. A path converts to one.
#[derive(Clone, Debug)]
#[must_use]
pub struct Shader {
    sources: Vec<Source>,
    pub(crate) defines: Vec<String>,
    pub(crate) entry_points: Vec<String>,
    pub(crate) constants: BTreeMap<String, Number>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Source {
    name: PathBuf,
    contents: Contents,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Contents {
    File,
    Text(String),
    Words(Vec<u32>),
}

/// One entry point, ready for a pipeline.
pub(crate) struct Entry {
    pub code: Code,
    pub module: Arc<Module>,
    pub specialization: Specialization,
    pub point: EntryPoint,
    /// All of the module's, with `used` true of this entry point alone.
    pub resources: Vec<Resource>,
}

impl Shader {
    /// A file. Under `cargo test`, a relative path starts at the package's folder.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self::of(path.as_ref(), Contents::File)
    }

    /// Source text, with the name that reports show.
    pub fn text(name: impl AsRef<Path>, text: &str) -> Self {
        Self::of(name.as_ref(), Contents::Text(text.to_owned()))
    }

    /// Compiled SPIR-V.
    pub fn spirv(words: &[u32]) -> Self {
        Self::of(Path::new("SPIR-V"), Contents::Words(words.to_vec()))
    }

    fn of(name: &Path, contents: Contents) -> Self {
        let sources = vec![Source { name: name.to_owned(), contents }];
        Self { sources, defines: Vec::new(), entry_points: Vec::new(), constants: BTreeMap::new() }
    }

    /// Adds the other stages of a draw. Macros and constants then hold for all of them.
    pub fn and(mut self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.sources.extend(other.sources);
        self.defines.extend(other.defines);
        self.entry_points.extend(other.entry_points);
        self.constants.extend(other.constants);
        self
    }

    /// Chooses an entry point, where a stage has several.
    pub fn entry_point(mut self, name: &str) -> Self {
        self.entry_points.push(name.to_owned());
        self
    }

    /// Defines a GLSL macro: `NAME` or `NAME=VALUE`.
    pub fn define(mut self, definition: &str) -> Self {
        self.defines.push(definition.to_owned());
        self
    }

    /// Sets a specialization constant or a WGSL `override`, by its name or its id.
    pub fn constant(mut self, name: &str, value: impl Into<f64>) -> Self {
        let value = value.into();
        // Negative zero is no integer's.
        let is_whole = (value as i64 as f64).to_bits() == value.to_bits();
        self.constants
            .insert(name.into(), if is_whole { Number::Integer(value as i128) } else { Number::Float(value) });
        self
    }

    /// One stage, for the [lower layer](crate::host).
    pub fn code(&self, stage: vk::ShaderStageFlags) -> Result<Code, Error> {
        let entry = self.entries(stage).map_err(Error::Shader)?.pop();
        entry.map(|entry| entry.code).ok_or_else(|| Error::Shader(format!("there is no {stage:?} entry point")))
    }

    /// The entry point of each of these stages that has one.
    pub(crate) fn entries(&self, wanted: vk::ShaderStageFlags) -> Result<Vec<Entry>, String> {
        let modules = self.sources.iter().map(|source| self.compile(source)).collect::<Result<Vec<_>, _>>()?;
        let points: Vec<_> = modules.iter().flat_map(|it| it.entry_points().iter().map(move |one| (it, one))).collect();
        let names = || points.iter().map(|(_, point)| point.name.as_str());
        if let Some(name) = self.entry_points.iter().find(|name| !names().any(|it| it == *name)) {
            return Err(format!("there is no entry point `{name}`; {}", suggestion(name, names())));
        }
        self.check_constants(&modules)?;
        let mut entries = Vec::new();
        for (stage, flag) in STAGES.into_iter().filter(|it| wanted.contains(it.1)) {
            let of_stage = points.iter().filter(|(_, point)| point.model.and_then(Stage::of) == Some(stage));
            let (named, others): (Vec<_>, _) = of_stage.partition(|it| self.entry_points.contains(&it.1.name));
            match if named.is_empty() { others } else { named }[..] {
                [] => {}
                [&(module, point)] => entries.push(self.entry(module, point, flag)?),
                ref several => {
                    let names: Vec<_> = several.iter().map(|(_, point)| point.name.as_str()).collect();
                    return Err(format!("choose one {stage} entry point from {}", names.join(", ")));
                }
            }
        }
        Ok(entries)
    }

    /// A suite runs one file many times, and glslang is slow to start.
    fn compile(&self, source: &Source) -> Result<Arc<Module>, String> {
        type Variants = Vec<(Options, Arc<Module>)>;
        /// By the file's bytes, and the source.
        static COMPILED: Mutex<BTreeMap<(Vec<u8>, Source), Variants>> = Mutex::new(BTreeMap::new());

        let failure = |error: &dyn std::fmt::Display| format!("{}: {error}", source.name.display());
        let overrides = self.constants.iter().filter(|_| is_wgsl(&source.name));
        let overrides = overrides.map(|(name, value)| (name.clone(), value.as_float())).collect();
        let options = Options { defines: self.defines.clone(), overrides, ..Options::default() };
        let saved = if source.contents == Contents::File { std::fs::read(&source.name) } else { Ok(Vec::new()) };
        let key = (saved.map_err(|error| failure(&error))?, source.clone());
        if let Some((_, module)) = COMPILED.lock().get(&key).into_iter().flatten().find(|it| it.0 == options) {
            return Ok(Arc::clone(module));
        }
        let module = match &source.contents {
            Contents::File => options.file(&source.name),
            Contents::Text(text) => options.text(&source.name, text),
            Contents::Words(words) => Module::from_words(words.clone()).map_err(Into::into),
        };
        let module = Arc::new(module.map_err(|error| failure(&error))?);
        COMPILED.lock().entry(key).or_default().push((options, Arc::clone(&module)));
        Ok(module)
    }

    /// naga refuses an unknown `override` itself.
    fn check_constants(&self, modules: &[Arc<Module>]) -> Result<(), String> {
        if self.constants.is_empty() || self.sources.iter().any(|source| is_wgsl(&source.name)) {
            return Ok(());
        }
        let all = modules.iter().flat_map(|it| reflect(it, &Specialization::default()).specialization_constants);
        let names: Vec<_> = all.flat_map(|it| it.name.into_iter().chain([it.id.to_string()])).collect();
        self.constants
            .keys()
            .find(|name| !names.contains(name))
            .map_or(Ok(()), |name| Err(format!("there is no constant `{name}`{}", hint(name, names.iter()))))
    }

    fn entry(
        &self,
        module: &Arc<Module>,
        point: &shadersan_spirv::EntryPoint,
        stage: vk::ShaderStageFlags,
    ) -> Result<Entry, String> {
        let mut specialization = Specialization { defaults: true, ..Specialization::default() };
        let alone = alone(module, point)?;
        let alone = alone.as_ref().unwrap_or(module);
        let mut reflection = reflect(alone, &specialization);
        let mut constants = Vec::new();
        for constant in &reflection.specialization_constants {
            let mut names = constant.name.iter().cloned().chain([constant.id.to_string()]);
            let Some((name, &value)) = names.find_map(|name| self.constants.get_key_value(&name)) else { continue };
            let scalar = Scalar::from(constant.scalar);
            let bytes = scalar.encode(value).map_err(|cause| format!("the constant `{name}`: {cause}"))?;
            if let Number::Integer(bits) = (Scalar { class: Class::Uint, ..scalar }).decode(&bytes) {
                specialization.values.insert(constant.id, bits as u64);
            }
            constants.push((constant.id, bytes));
        }
        if !constants.is_empty() {
            reflection = reflect(alone, &specialization);
        }
        let entry_point = CString::new(point.name.as_str()).map_err(|error| error.to_string())?;
        Ok(Entry {
            code: Code { words: module.words().to_vec(), stage, entry_point, constants },
            module: Arc::clone(module),
            specialization,
            point: reflection.entry_points.swap_remove(0),
            resources: reflection.resources,
        })
    }
}

/// The module without its other entry points, if it has any, so that reflection tells what this one uses.
fn alone(module: &Module, point: &shadersan_spirv::EntryPoint) -> Result<Option<Module>, String> {
    if module.entry_points().len() == 1 {
        return Ok(None);
    }
    let mut builder = Builder::new(module);
    let declarations = module.globals().filter(|inst| inst.is(Op::EntryPoint)).zip(module.entry_points());
    for (declaration, _) in declarations.filter(|&(_, other)| !std::ptr::eq(other, point)) {
        builder.replace(declaration, Vec::new());
    }
    Module::from_words(builder.finish()).map(Some).map_err(|error| error.to_string())
}

impl<P: AsRef<Path>> From<P> for Shader {
    fn from(path: P) -> Self {
        Self::file(path)
    }
}
