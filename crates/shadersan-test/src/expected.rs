//! A pattern for findings.

use std::fmt;
use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value};
use shadersan::{Finding, Kind, Severity};

/// Matches the findings that have all of its facts. A [`Kind`] alone converts to one.
#[derive(Clone, Debug)]
#[must_use]
pub struct Expected(pub(crate) Map<String, Value>);

impl Expected {
    /// Any error or warning of this kind.
    pub fn new(kind: Kind) -> Self {
        Self(Map::new()).with("kind", kind)
    }

    /// Of this severity. A notice is matched only if this asks for it.
    pub fn severity(self, severity: Severity) -> Self {
        self.with("severity", severity)
    }

    /// In a file whose path ends so.
    pub fn file(self, file: &str) -> Self {
        self.with("file", file)
    }

    /// On this line.
    pub fn line(self, line: u32) -> Self {
        self.with("line", line)
    }

    /// On a line that holds this text. Unlike a number, it survives edits above.
    pub fn source(self, text: &str) -> Self {
        self.with("source", text)
    }

    /// With this index. Where several indices fail at one site, a finding has any one of them.
    pub fn index(self, index: i64) -> Self {
        self.with("index", index)
    }

    /// With this number of elements.
    pub fn bound(self, bound: u32) -> Self {
        self.with("bound", bound)
    }

    /// With this number of faulting executions.
    pub fn count(self, count: u64) -> Self {
        self.with("count", count)
    }

    /// With this value under any key of a finding's JSON.
    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.0.insert(key.to_owned(), serde_json::json!(value));
        self
    }

    /// Whether a finding has all these facts.
    pub fn matches(&self, finding: &Finding) -> bool {
        let facts = serde_json::json!(finding);
        let holds = |(key, wanted): (&String, &Value)| match (key.as_str(), wanted, &facts[key]) {
            ("file", Value::String(wanted), Value::String(file)) => Path::new(file).ends_with(wanted),
            ("source", Value::String(wanted), Value::String(line)) => line.contains(wanted),
            (_, wanted, found) => wanted == found,
        };
        // A notice has the kind of the check that was not made, so it would pass for the fault itself.
        (finding.severity != Severity::Notice || self.0.contains_key("severity")) && self.0.iter().all(holds)
    }
}

impl From<Kind> for Expected {
    fn from(kind: Kind) -> Self {
        Self::new(kind)
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let facts: Vec<_> = self.0.iter().map(|(key, value)| format!("{key} = {value}")).collect();
        f.write_str(&facts.join(", "))
    }
}
