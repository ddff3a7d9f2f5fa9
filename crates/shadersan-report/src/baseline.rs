//! The findings that a project already has, so that only new ones fail.
//!
//! A finding is known by the text of its line and the name of its file. Neither changes when the shader is edited
//! elsewhere or the checkout moves. Equal lines cannot be told apart, so the baseline counts them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use shadersan_instrument::{Operation, Place, Severity, Stage};

use crate::file::{Mistake, Toml};
use crate::pattern::composed;
use crate::{Finding, FindingKind};

const FORMAT: u32 = 1;

/// How many places each known finding has.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Baseline(BTreeMap<Entry, usize>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    format: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    finding: Vec<Entry>,
}

/// What a finding is known by.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Entry {
    file: Option<String>,
    source: Option<String>,
    severity: Severity,
    kind: Option<FindingKind>,
    access: Option<Operation>,
    resource: Option<String>,
    message: Option<String>,
    // These stand in for a line whose text is not known.
    stage: Option<Stage>,
    entry_point: Option<String>,
    function: Option<String>,
    path: Option<String>,
    set: Option<u32>,
    binding: Option<u32>,
    /// Only in the file, and there only if it is not 1.
    places: Option<usize>,
}

/// Tells apart the findings of one [`Entry`]. A line that is compiled into many modules is one place.
pub(crate) type Spot = (Option<String>, Option<u32>, Option<u32>);

pub(crate) fn spot(Finding { place, module, .. }: &Finding) -> Spot {
    if place.line.is_some() {
        (place.file.clone(), place.line, place.column)
    } else {
        (module.clone(), place.word, None)
    }
}

impl Entry {
    pub(crate) fn of(finding: &Finding) -> Self {
        let place = &finding.place;
        let unnamed = if place.source.is_none() { place.clone() } else { Place::default() };
        Self {
            file: place.file.as_ref().and_then(|path| Some(path.rsplit(['/', '\\']).next()?.to_owned())),
            source: place.source.clone(),
            severity: finding.severity,
            kind: finding.kind,
            access: place.access,
            resource: place.resource.clone(),
            // That of a fault holds its witness, which may differ from run to run.
            message: finding.fault.count.is_none().then(|| finding.message.clone()),
            stage: unnamed.stage,
            entry_point: unnamed.entry_point,
            function: unnamed.function,
            path: unnamed.path,
            set: unnamed.set,
            binding: unnamed.binding,
            places: None,
        }
        .tidied()
    }

    /// Without what may differ between two spellings of one finding.
    fn tidied(self) -> Self {
        Self {
            file: self.file.as_deref().map(composed),
            source: self.source.as_deref().map(|line| words(line.split("//").next().unwrap_or(line))),
            message: self.message.as_deref().map(|message| words(&without_ids(message))),
            places: None,
            ..self
        }
    }
}

fn words(text: &str) -> String {
    composed(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Any edit renumbers ids, so `%12` becomes `%`.
fn without_ids(message: &str) -> String {
    let mut pieces = message.split('%');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| text + "%" + piece.trim_start_matches(|c: char| c.is_ascii_digit()))
}

impl Baseline {
    /// Whether a finding may go into a baseline. Suppressions are the configuration's business.
    pub fn can_hold(finding: &Finding) -> bool {
        finding.suppressed.is_none() && finding.kind != Some(FindingKind::UnusedSuppression)
    }

    /// Knows all of these findings that it [can hold](Self::can_hold).
    pub fn of(findings: &[Finding]) -> Self {
        let mut spots = BTreeMap::<_, BTreeSet<_>>::new();
        for finding in findings.iter().filter(|it| Self::can_hold(it)) {
            spots.entry(Entry::of(finding)).or_default().insert(spot(finding));
        }
        Self(spots.into_iter().map(|(entry, spots)| (entry, spots.len())).collect())
    }

    /// Reads a baseline file.
    pub fn read(path: &Path) -> Result<Self, Mistake> {
        let mut entries = BTreeMap::<_, usize>::new();
        for entry in Toml::read(path)?.parse::<File>(FORMAT)?.finding {
            let places = entry.places.unwrap_or(1);
            let known = entries.entry(entry.tidied()).or_default();
            *known = known.saturating_add(places);
        }
        Ok(Self(entries))
    }

    /// The text of its file, which is the same whatever the order of the findings.
    pub fn to_toml(&self) -> Result<String, toml::ser::Error> {
        let entry =
            |(entry, &places): (&Entry, _)| Entry { places: Some(places).filter(|&it| it != 1), ..entry.clone() };
        let text = toml::to_string(&File { format: FORMAT, finding: self.0.iter().map(entry).collect() })?;
        Ok(format!("# Known findings, which do not fail a run. Written by shadersan's --write-baseline.\n{text}"))
    }

    pub(crate) fn places(&self, entry: &Entry) -> usize {
        self.0.get(entry).copied().unwrap_or(0)
    }
}
