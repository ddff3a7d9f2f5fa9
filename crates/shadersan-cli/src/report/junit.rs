//! Findings as test cases.

use anyhow::Result;
use shadersan_report::junit::{self, Case, Outcome};
use shadersan_report::{Finding, location, render_plain};

pub(super) fn document(findings: &[Finding], strict: bool) -> Result<String> {
    let mut cases: Vec<_> = findings.iter().map(|finding| case(finding, strict)).collect();
    if cases.is_empty() {
        // CI services take a file with no cases for a broken one.
        cases.push(Case { name: "no findings".to_owned(), class: "shadersan".to_owned(), ..Case::default() });
    }
    let mut xml = Vec::new();
    junit::write(&mut xml, "shadersan", &cases)?;
    Ok(String::from_utf8(xml)?)
}

fn case(finding: &Finding, strict: bool) -> Case {
    let place = &finding.place;
    let what = finding.kind.filter(|_| finding.fault.count.is_some()).map_or(&*finding.message, |kind| kind.name());
    let at = location(place).map(|at| format!(" at {at}")).unwrap_or_default();
    let site = finding.module.as_ref().zip(place.word).map(|(module, word)| format!(" ({module}+{word})"));
    let outcome = match &finding.suppressed {
        Some(reason) => Outcome::Skipped(format!("suppressed: {reason}")),
        None if finding.baseline => Outcome::Skipped("in the baseline".to_owned()),
        None if finding.fails(strict) => Outcome::Failed(finding.message.clone()),
        None => Outcome::Passed,
    };
    Case {
        name: format!("{what}{at}{}", site.unwrap_or_default()),
        class: place.file.as_ref().or(finding.module.as_ref()).map_or("shadersan".to_owned(), Clone::clone),
        file: place.file.clone(),
        line: place.line,
        outcome,
        details: render_plain(finding),
        ..Case::default()
    }
}
