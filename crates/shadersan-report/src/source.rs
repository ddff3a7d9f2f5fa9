//! Source files on disk, for modules that name their lines and do not carry them.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use shadersan_instrument::Place;

use crate::file::decode;

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// The number that the compiler gave it. A `#line` directive has none, nor has what it moves to another file.
    pub number: Option<u32>,
    /// Its text.
    pub text: String,
}

/// Reads each file once.
#[derive(Default)]
pub struct Sources {
    root: PathBuf,
    files: FxHashMap<String, Vec<SourceLine>>,
}

impl Sources {
    /// Looks for relative paths in `root`, in place of the working folder.
    pub fn in_folder(root: &Path) -> Self {
        Self { root: root.to_owned(), ..Self::default() }
    }

    /// The lines of a file that a module names. One that cannot be read has none.
    pub fn file(&mut self, name: &str) -> &[SourceLine] {
        self.files.entry(name.to_owned()).or_insert_with(|| {
            let bytes = Some(self.root.join(name)).filter(|path| path.is_file()).and_then(|it| std::fs::read(it).ok());
            numbered(name, &decode(&bytes.unwrap_or_default()).0)
        })
    }

    /// The text of a place's line. If `#line` gives its number to several, it is not known.
    pub fn line(&mut self, place: &Place) -> Option<String> {
        let number = place.line?;
        let mut lines = self.file(place.file.as_ref()?).iter().filter(|line| line.number == Some(number));
        lines.next().filter(|_| lines.next().is_none()).map(|line| line.text.clone())
    }

    /// Gives a place its text, if it has none.
    pub fn fill(&mut self, place: &mut Place) {
        place.source = place.source.take().or_else(|| self.line(place));
    }
}

fn numbered(name: &str, text: &str) -> Vec<SourceLine> {
    let (mut next, mut is_here) = (1_u32, true);
    let line = |text: &str| {
        let number = match shadersan_spirv::line_directive(text) {
            Some((number, file)) => {
                (next, is_here) = (number, file.map_or(is_here, |file| file == name));
                None
            }
            None => {
                next = next.wrapping_add(1);
                is_here.then_some(next.wrapping_sub(1))
            }
        };
        SourceLine { number, text: text.to_owned() }
    };
    text.lines().map(line).collect()
}
