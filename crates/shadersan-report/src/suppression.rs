//! Findings that a project has chosen to live with.

use std::path::Path;

use rustc_hash::FxHashSet;
use serde::Deserialize;
use shadersan_instrument::{Checks, Place};
use toml::Spanned;

use crate::file::{Mistake, Toml};
use crate::pattern::{HashPrefix, Pattern};
use crate::{Finding, FindingKind};

/// A `[[suppress]]` table of the configuration file. It covers the findings that match all that it names.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suppression {
    kind: Option<FindingKind>,
    file: Option<Pattern>,
    line: Option<u32>,
    function: Option<Pattern>,
    module: Option<HashPrefix>,
    pipeline: Option<Pattern>,
    message: Option<Pattern>,
    pub(crate) reason: String,
    /// Whether it may go unused.
    #[serde(default)]
    optional: bool,
    /// The line of the configuration file on which it starts.
    #[serde(skip)]
    pub(crate) own_line: u32,
}

impl Suppression {
    pub(crate) fn checked(table: Spanned<Self>, toml: &Toml) -> Result<Self, Mistake> {
        let (span, it) = (table.span(), table.into_inner());
        let has_pattern = [&it.file, &it.function, &it.pipeline, &it.message].iter().any(|pattern| pattern.is_some());
        let cause = if it.reason.trim().is_empty() {
            "a suppression needs a `reason`"
        } else if it.line.is_some() && it.file.is_none() {
            "a suppression with a `line` needs a `file`"
        } else if !has_pattern && it.kind.is_none() && it.module.is_none() {
            "this would suppress everything; give a `kind`, `file`, `function`, `module`, `pipeline` or `message`"
        } else {
            return Ok(Self { own_line: toml.line(&span) as u32, ..it });
        };
        Err(toml.error(span, cause))
    }

    pub(crate) fn covers(&self, finding: &Finding) -> bool {
        fn holds<T, U>(wanted: &Option<T>, fact: &Option<U>, matches: impl Fn(&T, &U) -> bool) -> bool {
            wanted.as_ref().is_none_or(|wanted| fact.as_ref().is_some_and(|fact| matches(wanted, fact)))
        }
        let place = &finding.place;
        holds(&self.kind, &finding.kind, PartialEq::eq)
            && holds(&self.line, &place.line, PartialEq::eq)
            && holds(&self.file, &place.file, |file, path| file.matches_path(path))
            && holds(&self.function, &place.function, |function, name| function.matches(name))
            && holds(&self.module, &finding.module, |module, hash| module.matches(hash))
            && holds(&self.pipeline, &finding.pipeline, |pipeline, name| pipeline.matches(name))
            && self.message.as_ref().is_none_or(|message| message.matches(&finding.message))
    }

    /// Whether a run with these checks should have a use for it.
    pub(crate) fn is_expected(&self, checks: Checks) -> bool {
        !self.optional && self.kind.is_none_or(|kind| kind.check().is_some_and(|kind| checks.contains(kind)))
    }

    /// The notice that it covered nothing.
    pub(crate) fn unused(&self, config: &Path) -> Finding {
        let place = Place { file: Some(config.display().to_string()), line: Some(self.own_line), ..Place::default() };
        let notice = Finding::notice(format!("this suppression covered nothing: \"{}\"", self.reason));
        Finding { kind: Some(FindingKind::UnusedSuppression), place, ..notice }
    }
}

/// For the findings of several runs or shards: drops the notices of suppressions that any of them used.
pub fn drop_used_suppressions(findings: &mut Vec<Finding>) {
    let used: FxHashSet<_> = findings.iter().flat_map(|finding| finding.suppression_lines.clone()).collect();
    findings.retain(|finding| {
        finding.kind != Some(FindingKind::UnusedSuppression) || finding.place.line.is_none_or(|it| !used.contains(&it))
    });
}
