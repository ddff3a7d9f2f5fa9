//! Reads the files that people write, however they were saved, and says where a mistake in one is.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use toml::de::{DeTable, Deserializer};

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
    about_names(&cause).or_else(|| about_types(&cause)).unwrap_or(cause)
}

fn about_types(cause: &str) -> Option<String> {
    let rest = cause.strip_prefix("invalid type: ").or(cause.strip_prefix("invalid value: "))?;
    let (found, expected) = rest.rsplit_once(", expected ")?;
    let expected = match expected {
        "a sequence" if found == "map" => {
            return Some("this should be a list; for one of tables, write `[[...]]`".into());
        }
        "a sequence" => "a list, in `[...]`",
        "a boolean" => "`true` or `false`",
        "u32" | "u64" | "usize" => "a whole number that is not negative",
        "i32" | "i64" => "a whole number",
        "f64" => "a number",
        "a nonzero u32" => "a whole number above 0",
        _ if expected == "a map" || expected.starts_with("struct ") => "a table",
        _ => expected,
    };
    let found = match found {
        "map" => "a table".to_owned(),
        "sequence" => "a list".to_owned(),
        _ if found.starts_with("string ") => format!("the {found}"),
        _ => found.find('`').map_or(found, |value| &found[value..]).to_owned(),
    };
    Some(format!("this should be {expected}, not {found}"))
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

    /// Its contents. `T` should deny unknown fields, so that a misspelt key is caught. A file whose `format` key is
    /// above `latest` is refused, before any other key can be misread.
    pub fn parse<T: DeserializeOwned>(&self, latest: u32) -> Result<T, Mistake> {
        let placed = |error: toml::de::Error| self.error(error.span().unwrap_or_default(), error.message());
        let table = DeTable::parse(&self.text).map_err(placed)?;
        if let Some(format) = table.get_ref().get("format")
            && let Some(number) = format.get_ref().as_integer()
            && u32::from_str_radix(number.as_str(), number.radix()).is_ok_and(|number| number > latest)
        {
            return Err(self.error(format.span(), format_args!("format {number} needs a later shadersan")));
        }
        T::deserialize(Deserializer::from(table)).map_err(placed)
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
