//! Which shaders are checked.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;
use serde::de::IntoDeserializer;
use shadersan_instrument::{Module, Stage};
use shadersan_spirv::spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use crate::file::reword;
use crate::pattern::{HashPrefix, Pattern};
use crate::suggestion;

/// A stage of a pipeline that is being made.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    /// Its stage.
    pub stage: Option<Stage>,
    /// The name of its entry point.
    pub entry_point: &'a str,
    /// Its code, which gives its hash and its source files.
    pub module: &'a Module,
    /// The debug name of its shader module.
    pub name: Option<&'a str>,
    /// The debug name of its pipeline, if that is known yet.
    pub pipeline: Option<&'a str>,
}

impl Candidate<'_> {
    pub(crate) fn hash(&self) -> String {
        format!("{:016x}", self.module.hash())
    }

    fn files(&self) -> impl Iterator<Item = String> {
        let module = self.module;
        let mut strings = Vec::from_iter(module.instructions().filter_map(|inst| match module.extended(inst) {
            Some((set, number)) if set.starts_with("NonSemantic.Shader.DebugInfo.") => {
                (number == DebugOp::DebugSource as u32).then(|| inst.id(5))
            }
            _ if inst.is(Op::Source) => Some(inst.id(3)),
            _ => inst.is(Op::Line).then(|| inst.id(1)),
        }));
        strings.sort_unstable();
        strings.dedup();
        strings.into_iter().filter_map(|id| Some(module.definition(id).filter(|it| it.is(Op::String))?.string(2)))
    }
}

/// Names some shaders. As text, it is `name:`, `file:`, `stage:`, `hash:` or `pipeline:`, and a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selector(By);

#[derive(Clone, Debug, PartialEq, Eq)]
enum By {
    Name(Pattern),
    File(Pattern),
    Stage(Stage),
    Hash(HashPrefix),
    Pipeline(Pattern),
}

impl Selector {
    /// Reads selectors that have commas between them, or `none`. A comma in a name is written twice.
    pub fn list(text: &str) -> Result<Vec<Self>, String> {
        let text = text.replace(",,", "\0");
        let items = text.split(',').map(str::trim).filter(|item| !["", "none"].contains(item));
        items.map(|item| item.replace('\0', ",").parse()).collect()
    }

    /// The text that [`list`](Self::list) reads.
    pub(crate) fn join(selectors: &[Self]) -> String {
        let items: Vec<_> = selectors.iter().map(|selector| selector.to_string().replace(',', ",,")).collect();
        if items.is_empty() { "none".to_owned() } else { items.join(", ") }
    }

    pub(crate) fn matches(&self, shader: &Candidate<'_>) -> bool {
        match &self.0 {
            By::Name(name) => name.matches(shader.entry_point) || shader.name.is_some_and(|it| name.matches(it)),
            By::File(file) => shader.files().any(|path| file.matches_path(&path)),
            By::Stage(stage) => shader.stage == Some(*stage),
            By::Hash(hash) => hash.matches(&shader.hash()),
            By::Pipeline(_) => self.matches_pipeline(shader.pipeline),
        }
    }

    pub(crate) fn is_of_pipelines(&self) -> bool {
        matches!(self.0, By::Pipeline(_))
    }

    pub(crate) fn matches_pipeline(&self, name: Option<&str>) -> bool {
        matches!((&self.0, name), (By::Pipeline(pattern), Some(name)) if pattern.matches(name))
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const KEYS: [&str; 5] = ["name", "file", "stage", "hash", "pipeline"];
        let no_key = || format!("`{text}` must start with one of {}:, as in `file:{text}`", KEYS.join(":, "));
        let (key, value) = text.split_once(':').ok_or_else(no_key)?;
        let value = value.trim().to_owned();
        Ok(Self(match key.trim() {
            "name" => By::Name(value.try_into()?),
            "file" => By::File(value.try_into()?),
            "stage" => By::Stage(
                Stage::deserialize(value.into_deserializer())
                    .map_err(|error: serde::de::value::Error| reword(error))?,
            ),
            "hash" => By::Hash(value.try_into()?),
            "pipeline" => By::Pipeline(value.try_into()?),
            key => return Err(format!("shaders cannot be chosen by `{key}`; {}", suggestion(key, KEYS))),
        }))
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            By::Name(name) => write!(f, "name:{name}"),
            By::File(file) => write!(f, "file:{file}"),
            By::Stage(stage) => write!(f, "stage:{stage}"),
            By::Hash(hash) => write!(f, "hash:{hash}"),
            By::Pipeline(name) => write!(f, "pipeline:{name}"),
        }
    }
}
