//! The findings that a shader expects, read from its comments. [`Shader`](crate::Shader) gives the syntax.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Expectation {
    /// Tells apart the builds of one file, each of which has findings of its own.
    build: u64,
    file: String,
    line: usize,
    /// Tells apart the expectations of one line.
    position: usize,
    facts: String,
}

impl Expectation {
    /// Those that apply when the macros `defined` are.
    pub(crate) fn all(build: u64, file: &str, text: &str, comment: &str, defined: &[&str]) -> Vec<Self> {
        let mut all = Vec::new();
        for (line, text) in (1..).zip(text.lines()) {
            for (position, comment) in text.split(comment).skip(1).enumerate() {
                if let Some(facts) = facts(comment, defined) {
                    all.push(Self { build, file: file.to_owned(), line, position, facts });
                }
            }
        }
        all
    }

    pub(crate) fn line(&self) -> usize {
        self.line
    }

    pub(crate) fn is_met_by(&self, finding: &Value) -> bool {
        finding["file"] == self.file && finding["line"] == self.line && has_facts(finding, &self.facts)
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.facts)
    }
}

fn facts(comment: &str, defined: &[&str]) -> Option<String> {
    let mut words = comment.split_whitespace().peekable();
    let condition = words.next_if(|word| word.ends_with(':')).map_or("", |word| word.trim_end_matches(':'));
    let holds = match condition.strip_prefix('!') {
        Some(name) => !defined.contains(&name),
        None => condition.is_empty() || defined.contains(&condition),
    };
    let applies = holds && (condition == "FIXED" || !defined.contains(&"FIXED"));
    let severity = words.next().filter(|word| applies && ["error", "warning", "notice"].contains(word))?;
    Some(format!("severity={severity} kind={} {}", words.next()?, words.collect::<Vec<_>>().join(" ")))
}

/// Whether a finding has each `key=value`. A value is JSON or a bare string, and `a|b` allows either.
pub(crate) fn has_facts(finding: &Value, facts: &str) -> bool {
    facts.split_whitespace().all(|fact| {
        let (key, values) = fact.split_once('=').unwrap_or_else(|| panic!("`{fact}` should be `key=value`"));
        values.split('|').any(|value| finding[key] == serde_json::from_str(value).unwrap_or(Value::from(value)))
    }) && (finding["audit"].is_null() || facts.contains("audit="))
}
