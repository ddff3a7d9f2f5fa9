//! Applies the settings over one run: which shaders are checked, and which findings count.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use shadersan_instrument::Stage;

use crate::baseline::{Entry, Spot, spot};
use crate::{Candidate, Finding, FindingKind, Settings, Sources};

/// Marks the findings that are suppressed or in the baseline, and remembers what it has seen.
pub struct Triage<'s> {
    settings: &'s Settings,
    sources: Sources,
    /// The lines of the suppressions that have covered something.
    used: FxHashSet<u32>,
    /// The places that have taken up each entry of the baseline.
    taken: BTreeMap<Entry, Vec<Spot>>,
    /// Whether only the name of its pipeline can select a shader.
    undecided: FxHashMap<Shader, bool>,
}

/// A module, a stage and an entry point.
type Shader = (Option<String>, Option<Stage>, Option<String>);

impl<'s> Triage<'s> {
    /// Has seen nothing yet.
    pub fn new(settings: &'s Settings) -> Self {
        let (sources, used, taken, undecided) = Default::default();
        Self { settings, sources, used, taken, undecided }
    }

    /// Whether to check a shader. A pipeline gets its name after it is made, so a shader that a name may yet select is
    /// checked, and [`judge`](Self::judge) sorts its findings.
    pub fn selects(&mut self, shader: &Candidate<'_>) -> bool {
        let Settings { only, skip, .. } = self.settings;
        if skip.iter().any(|selector| selector.matches(shader)) {
            return false;
        }
        let is_chosen = only.is_empty() || only.iter().any(|selector| selector.matches(shader));
        if !only.iter().any(|selector| selector.is_of_pipelines()) {
            return is_chosen;
        }
        let key = (Some(shader.hash()), shader.stage, Some(shader.entry_point.to_owned()));
        *self.undecided.entry(key).or_insert(true) &= !is_chosen;
        true
    }

    /// Gives a finding the text of its lines, and says in it whether it counts. Asking again gives the same answer.
    pub fn judge(&mut self, finding: &mut Finding) {
        self.sources.fill(&mut finding.place);
        finding.related.iter_mut().for_each(|place| self.sources.fill(place));
        if finding.kind == Some(FindingKind::UnusedSuppression) {
            return;
        }
        let covering: Vec<_> = self.settings.suppressions.iter().filter(|it| it.covers(finding)).collect();
        if let Some(first) = covering.first() {
            finding.suppressed = Some(first.reason.clone());
            finding.suppression_lines = covering.iter().map(|it| it.own_line).collect();
            self.used.extend(&finding.suppression_lines);
        } else if finding.command.is_some() && !self.selects_pipeline(finding) {
            finding.suppressed = Some("its pipeline is not selected".to_owned());
        }
        if let Some(baseline) = self.settings.baseline.as_ref().filter(|_| finding.suppressed.is_none()) {
            let (entry, spot) = (Entry::of(finding), spot(finding));
            let places = baseline.places(&entry);
            let taken = self.taken.entry(entry).or_default();
            if taken.len() < places && !taken.contains(&spot) {
                taken.push(spot.clone());
            }
            finding.baseline = taken.contains(&spot);
            let note = format!("the baseline has only {places} like this, so it or one of its like is new");
            if !finding.baseline && places > 0 && !finding.notes.contains(&note) {
                finding.notes.push(note);
            }
        }
    }

    fn selects_pipeline(&self, finding: &Finding) -> bool {
        let is_in = |list: &[crate::Selector]| list.iter().any(|it| it.matches_pipeline(finding.pipeline.as_deref()));
        let key = || (finding.module.clone(), finding.place.stage, finding.place.entry_point.clone());
        !is_in(&self.settings.skip) && (self.undecided.get(&key()) != Some(&true) || is_in(&self.settings.only))
    }

    /// A notice for each suppression that has covered nothing. Ask once the run is over.
    pub fn unused(&mut self) -> Vec<Finding> {
        let Settings { suppressions, checks, config: Some(config), .. } = self.settings else { return Vec::new() };
        let unused = suppressions.iter().filter(|it| it.is_expected(*checks) && !self.used.contains(&it.own_line));
        let mut notices: Vec<_> = unused.map(|suppression| suppression.unused(config)).collect();
        notices.iter_mut().for_each(|notice| self.sources.fill(&mut notice.place));
        notices
    }
}
