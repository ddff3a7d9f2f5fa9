//! How settings name shaders, files and modules.

use std::fmt;

use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

/// An accent may be part of its letter or follow it, by the system that saved the text. This gives the first form.
pub(crate) fn composed(text: &str) -> String {
    text.nfc().collect()
}

/// A name with wildcards, as in a shell.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Pattern(glob::Pattern);

impl Pattern {
    /// A name that holds brackets matches itself too.
    pub(crate) fn matches(&self, name: &str) -> bool {
        let name = composed(name);
        self.0.as_str() == name || self.0.matches(&name)
    }

    /// Whether it matches a path, or the part of it after any separator.
    pub(crate) fn matches_path(&self, path: &str) -> bool {
        let slashed = |path: &str| path.replace('\\', "/").trim_start_matches("./").to_owned();
        let (path, Ok(pattern)) = (slashed(path), Self::try_from(slashed(self.0.as_str()))) else { return false };
        pattern.matches(&path) || path.match_indices('/').any(|(at, _)| pattern.matches(&path[at + 1..]))
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match glob::Pattern::new(&composed(&text)) {
            _ if text.is_empty() => Err("an empty pattern matches nothing".to_owned()),
            Ok(pattern) => Ok(Self(pattern)),
            Err(error) => Err(format!("`{text}` is not a pattern: {}", error.msg)),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The first digits of a module's hash.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct HashPrefix(String);

impl HashPrefix {
    pub(crate) fn matches(&self, hash: &str) -> bool {
        hash.starts_with(&self.0)
    }
}

impl TryFrom<String> for HashPrefix {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let digits = text.trim_start_matches("0x").to_ascii_lowercase();
        let is_hash = (4..=16).contains(&digits.len()) && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        is_hash
            .then_some(Self(digits))
            .ok_or_else(|| format!("`{text}` is not a module's hash: give 4 to 16 hex digits"))
    }
}

impl fmt::Display for HashPrefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_matches_from_any_separator_of_either_kind() {
        let matches = |pattern: &str, path| Pattern::try_from(pattern.to_owned()).unwrap().matches_path(path);
        assert!(matches("post/*.frag", r"C:\Größe 2\post\blur.frag"));
        assert!(matches(r".\post\blur.frag", "/src/post/blur.frag"));
        assert!(matches("shaders/**/a.comp", "./shaders/a.comp"));
        assert!(matches("[id].comp", "pages/[id].comp"));
        assert!(matches("caf\u{e9}/*", "cafe\u{301}/a.comp") && matches("cafe\u{301}/*", "caf\u{e9}/a.comp"));
        assert!(!matches("blur.frag", "post/motion-blur.frag"));
    }
}
