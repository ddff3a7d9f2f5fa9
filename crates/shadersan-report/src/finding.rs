//! What is reported.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use shadersan_abi::Record;
use shadersan_instrument::{Fault, Kind, Operation, Place, Severity, Site, SiteTable, Stage, Tally};

use crate::FindingKind;

/// The faults of one site, with the facts of the first; or a notice that something went unchecked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// How bad it is.
    pub severity: Severity,
    /// What went wrong. A notice about a whole shader or device has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<FindingKind>,
    /// One sentence for a person.
    #[serde(default)]
    pub message: String,
    /// Whether the analysis had proven the site, so that the fault is shadersan's own bug too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub audit: bool,
    /// The hash of the module, in hex.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
    /// Where it is.
    #[serde(flatten)]
    pub place: Place,
    /// The index, the bound, the invocation and the count.
    #[serde(flatten)]
    pub fault: Fault,
    /// The element of the buffer's descriptor array, unless it is 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element: Option<u32>,
    /// The buffer's debug name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub buffer: Option<String>,
    /// The byte of the buffer at which the bound range starts, with any dynamic offset.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset_bytes: Option<u64>,
    /// The draw or dispatch, as in `vkCmdDispatch`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Its position among the draws and dispatches of its command buffer, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command_number: Option<u32>,
    /// The command buffer's debug name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command_buffer: Option<String>,
    /// The debug labels that were open, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// The pipeline's debug name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pipeline: Option<String>,
    /// A second place that has a part in it, such as the other access of a race.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub related: Option<Place>,
    /// More for a person, such as a byte map or a host backtrace. Each may have several lines.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The instructions around the site, if the module has no lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disassembly: Option<String>,
    /// Why it does not count: the reason of the suppression that covers it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suppressed: Option<String>,
    /// The lines of the configuration file on which the suppressions that cover it stand.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suppression_lines: Vec<u32>,
    /// Whether it does not count because the baseline has it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub baseline: bool,
}

impl Finding {
    /// A notice with nothing but its message.
    pub fn notice(message: String) -> Self {
        Self {
            severity: Severity::Notice,
            kind: None,
            message,
            audit: false,
            module: None,
            place: Place::default(),
            fault: Fault::default(),
            element: None,
            buffer: None,
            offset_bytes: None,
            command: None,
            command_number: None,
            command_buffer: None,
            labels: Vec::new(),
            pipeline: None,
            related: None,
            notes: Vec::new(),
            disassembly: None,
            suppressed: None,
            suppression_lines: Vec::new(),
            baseline: false,
        }
    }

    /// Whether a suppression or the baseline keeps it from counting.
    pub fn is_silenced(&self) -> bool {
        self.suppressed.is_some() || self.baseline
    }

    /// Whether it fails a run: an error does, and under `strict` anything does.
    pub fn fails(&self, strict: bool) -> bool {
        !self.is_silenced() && (strict || self.severity == Severity::Error)
    }

    /// The finding in a site's record, unless it has had no faults. `module` is that of the site table.
    pub fn of_record(module: &str, site: &Site, record: &Record, faults: u32) -> Option<Self> {
        let fault = site.fault(record, faults)?;
        let message = site.message(&fault);
        let (severity, kind, audit) = (site.severity, Some(site.kind.into()), site.audit);
        Some(Self {
            severity,
            kind,
            audit,
            module: Some(module.to_owned()),
            place: site.place.clone(),
            fault,
            ..Self::notice(message)
        })
    }

    /// One notice for each cause for which a module has unchecked accesses, at the first of them.
    pub fn notices_of(table: &SiteTable) -> Vec<Self> {
        let mut causes = BTreeMap::new();
        for site in &table.unchecked {
            causes.entry((site.kind, &site.reason)).or_insert((&site.place, 0)).1 += 1;
        }
        let notice = |((kind, reason), (place, sites)): ((Kind, &String), (&Place, usize))| {
            let what = if sites == 1 { "an access is".to_owned() } else { format!("{sites} accesses are") };
            let notice = Self::notice(format!("{what} not checked: {reason}"));
            Self { kind: Some(kind.into()), module: Some(table.module.clone()), place: place.clone(), ..notice }
        };
        causes.into_iter().map(notice).collect()
    }
}

/// What makes two findings the same.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    severity: Severity,
    kind: Option<FindingKind>,
    audit: bool,
    site: (Option<String>, Option<u32>, Option<Stage>, Option<Operation>),
    line: (Option<String>, Option<u32>),
    /// A site that is suppressed in one pipeline still counts in another.
    silence: (Vec<u32>, bool),
    /// Left out for a fault that happened, whose message holds its witness.
    message: Option<String>,
}

/// One finding for each site, in the order of their first faults.
#[derive(Default)]
pub struct Findings {
    all: Vec<Finding>,
    places: FxHashMap<Identity, usize>,
}

impl Findings {
    /// Adds a finding, or its count to that of the same site. Gives its position, and whether it is new.
    pub fn add(&mut self, finding: Finding) -> (usize, bool) {
        let Finding { severity, kind, audit, ref place, .. } = finding;
        let site = (finding.module.clone(), place.word, place.stage, place.access);
        let message = (severity == Severity::Notice || finding.fault.count.is_none()).then(|| finding.message.clone());
        let line = (place.file.clone(), place.line);
        let silence = (finding.suppression_lines.clone(), finding.is_silenced());
        let identity = Identity { severity, kind, audit, site, line, silence, message };
        let at = *self.places.entry(identity).or_insert(self.all.len());
        let Some(earlier) = self.all.get_mut(at) else {
            self.all.push(finding);
            return (at, true);
        };
        earlier.fault.count = earlier.fault.count.zip(finding.fault.count).map(|(a, b)| a.saturating_add(b));
        (at, false)
    }

    /// All of them.
    pub fn all(&self) -> &[Finding] {
        &self.all
    }
}

impl FromIterator<Finding> for Findings {
    fn from_iter<I: IntoIterator<Item = Finding>>(findings: I) -> Self {
        let mut all = Self::default();
        findings.into_iter().for_each(|finding| _ = all.add(finding));
        all
    }
}

/// What one process checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stats {
    /// The process's id.
    pub process: u32,
    /// The devices that could be checked.
    pub devices: u64,
    /// The shaders that were seen. A module counts once for each pipeline stage that is made from it.
    pub modules: u64,
    /// The shaders that the settings leave out. They are not among the `modules`.
    #[serde(default)]
    pub skipped: u64,
    /// The sites of the `modules`.
    #[serde(flatten)]
    pub sites: Tally,
}
