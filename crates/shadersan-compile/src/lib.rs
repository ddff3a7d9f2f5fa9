//! Turns a shader file into a module with source lines: SPIR-V as it is, WGSL through naga, and GLSL through glslang.
//!
//! A name's ending gives the language. Source may be UTF-8, or UTF-16 with a byte-order mark, with any line ends.
//!
//! ```
//! let text = "@compute @workgroup_size(1) fn main() {}";
//! let module = shadersan_compile::Options::default().text("empty.wgsl".as_ref(), text)?;
//! assert_eq!(module.words()[0], 0x0723_0203);
//! # Ok::<(), shadersan_compile::Error>(())
//! ```

#![forbid(unsafe_code)]

mod glsl;
mod wgsl;

use std::collections::BTreeMap;
use std::path::Path;

use shadersan_spirv::{Module, ReadError};

/// Why there is no module. The caller knows the file, so it is not named.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The SPIR-V is damaged.
    #[error(transparent)]
    Spirv(#[from] ReadError),
    /// The compiler refused the source, or could not be run.
    #[error("{0}")]
    Source(String),
}

/// How to compile source. SPIR-V is read as it is, whatever they say.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// GLSL's macros: `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// glslang's `--target-env`: `vulkan1.2` by default.
    pub target: String,
    /// glslang's flag for debug information: `-g` by default.
    pub debug_flag: String,
    /// The values of WGSL's `override`s, by name or id. The others have their defaults.
    pub overrides: BTreeMap<String, f64>,
}

impl Default for Options {
    fn default() -> Self {
        let (target, debug_flag) = ("vulkan1.2".to_owned(), "-g".to_owned());
        Self { defines: Vec::new(), target, debug_flag, overrides: BTreeMap::new() }
    }
}

impl Options {
    /// Reads a file, and compiles it if it [is source](is_source).
    pub fn file(&self, file: &Path) -> Result<Module, Error> {
        let bytes = std::fs::read(file)?;
        if !is_source(file) {
            return Ok(Module::from_bytes(&bytes)?);
        }
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        if !is_wgsl(file) && String::from_utf8_lossy(&bytes).replace("\r\n", "\n") == with_line_feeds(&text) {
            return glsl::compile_file(self, file);
        }
        self.text(file, &text)
    }

    /// Compiles source as if it were in the file `name`, which reports will show and beside which includes are sought.
    pub fn text(&self, name: &Path, text: &str) -> Result<Module, Error> {
        let text = with_line_feeds(text.trim_start_matches('\u{feff}'));
        if is_wgsl(name) {
            wgsl::compile(self, &name.to_string_lossy(), &text)
        } else if is_source(name) {
            glsl::compile_text(self, name, &text)
        } else {
            Err(Error::Source("the name must end in `.wgsl`, or in a GLSL stage such as `.comp`".to_owned()))
        }
    }
}

/// Whether a file's name is that of source code. Any other file is taken for SPIR-V.
pub fn is_source(file: &Path) -> bool {
    let ending = ending(file);
    ending == "wgsl" || ending == "glsl" || glsl::STAGES.contains(&ending.as_str())
}

/// Whether a file's name is that of WGSL.
pub fn is_wgsl(file: &Path) -> bool {
    ending(file) == "wgsl"
}

fn ending(file: &Path) -> String {
    file.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// Both compilers count lines by their line feeds alone.
fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
