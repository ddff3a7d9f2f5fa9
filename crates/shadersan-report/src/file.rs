//! Reads the files that people write, however they were saved, and says where a mistake in one is.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::suggestion;

/// Bad input: where it is, and what is wrong with it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct Mistake {
    place: String,
    cause: String,
}

impl Mistake {
    /// A mistake in something that has no lines, such as a variable.
    pub fn new(place: impl Display, cause: impl Display) -> Self {
        Self { place: place.to_string(), cause: cause.to_string() }
    }

    /// A mistake on a line of a file. Where serde lists the names that it expected, the nearest is suggested.
    pub fn at(file: &Path, line: usize, cause: impl Display) -> Self {
        Self::new(format_args!("{}:{line}", file.display()), reword(cause))
    }
}

/// Puts what serde says of fields, variants and types in a user's terms.
pub(crate) fn reword(cause: impl Display) -> String {
    let cause = cause.to_string();
    let number = ["u32", "u64", "usize"].iter().find_map(|ty| cause.strip_suffix(&format!("expected {ty}")));
    let number = number.map(|start| format!("{start}expected a whole number that is not negative"));
    about_names(&cause).or(number).unwrap_or(cause)
}

fn about_names(cause: &str) -> Option<String> {
    if let Some(key) = cause.strip_prefix("missing field ") {
        return Some(format!("the key {key} is missing"));
    }
    let prefixes = [("unknown field `", "key"), ("unknown variant `", "value")];
    let (rest, noun) = prefixes.iter().find_map(|(prefix, noun)| Some((cause.strip_prefix(prefix)?, noun)))?;
    let (wrong, expected) = rest.rsplit_once("`, expected ")?;
    Some(format!("there is no {noun} `{wrong}`; {}", suggestion(wrong, expected.split('`').skip(1).step_by(2))))
}

/// Bytes as text with `\n` line ends: UTF-8, or UTF-16 after a byte-order mark. Gives whether any were neither.
pub fn decode(bytes: &[u8]) -> (String, bool) {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    (text.replace("\r\n", "\n").replace('\r', "\n"), is_damaged)
}

/// A file's text, as [`decode`] gives it.
pub fn read_text(file: &Path) -> Result<String, Mistake> {
    let bytes = std::fs::read(file).map_err(|error| Mistake::new(file.display(), error))?;
    match decode(&bytes) {
        (text, false) => Ok(text),
        (text, true) => {
            let line = text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
            Err(Mistake::at(file, line, "this is not UTF-8; save the file as UTF-8"))
        }
    }
}

/// A TOML file.
pub struct Toml {
    file: PathBuf,
    text: String,
}

impl Toml {
    /// Reads it, but does not parse it yet.
    pub fn read(file: &Path) -> Result<Self, Mistake> {
        Ok(Self { file: file.to_owned(), text: read_text(file)? })
    }

    /// Its contents. `T` should deny unknown fields, so that a misspelt key is caught.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Mistake> {
        toml::from_str(&self.text).map_err(|error| self.error(error.span().unwrap_or_default(), error.message()))
    }

    /// Refuses a file whose `format` key is later than `known`, before any other key can be misread.
    pub fn check_format(&self, known: u32) -> Result<(), Mistake> {
        #[derive(Deserialize)]
        struct Version {
            format: Option<Spanned<u32>>,
        }
        match self.parse::<Version>()?.format.filter(|format| *format.get_ref() > known) {
            Some(format) => Err(self.error(format.span(), format_args!("format {format} needs a later shadersan"))),
            None => Ok(()),
        }
    }

    /// The line on which a span starts.
    pub fn line(&self, span: &Range<usize>) -> usize {
        self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1
    }

    /// A mistake in what stands at a span.
    pub fn error(&self, span: Range<usize>, cause: impl Display) -> Mistake {
        Mistake::at(&self.file, self.line(&span), cause)
    }
}
