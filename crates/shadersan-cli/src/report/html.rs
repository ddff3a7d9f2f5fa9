//! Findings as one page. `maud` escapes all that goes into it, and its script reads only the page.

use std::collections::{BTreeMap, BTreeSet};

use maud::{DOCTYPE, Markup, PreEscaped, html};
use shadersan_instrument::{Place, Severity};
use shadersan_report::{
    Finding, FindingKind, SourceLine, Sources, Summary, counted, details, location, printable, printable_lines,
};

use crate::explain::{Explanation, UNCHECKED};

/// How many lines stay unfolded on each side of a finding.
const CONTEXT: usize = 3;
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

pub(super) fn page(findings: &[Finding], sources: &mut Sources) -> String {
    let summary = Summary::of(findings);
    // The worst findings come first, and so do their files.
    let (mut groups, mut positions) = (Vec::<(String, Vec<_>)>::new(), BTreeMap::new());
    for finding in findings.iter().filter(|it| !it.is_silenced()).chain(findings.iter().filter(|it| it.is_silenced())) {
        let at = *positions.entry(heading(finding)).or_insert(groups.len());
        groups.resize_with(groups.len().max(at + 1), || (heading(finding), Vec::new()));
        groups[at].1.push(finding);
    }
    let kinds: BTreeSet<_> = findings.iter().map(kind).collect();
    let states = [
        ("error", counted(summary.errors, "error")),
        ("warning", counted(summary.warnings, "warning")),
        ("notice", counted(summary.notices, "notice")),
        ("suppressed", format!("{} suppressed", summary.suppressed)),
        ("baseline", format!("{} in the baseline", summary.in_baseline)),
    ];
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "shadersan: " (summary) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    h1 { "shadersan" }
                    form #filters autocomplete="off" {
                        @for (at, (state, count)) in states.iter().enumerate() {
                            label.chip.(state) { input type="checkbox" name=(state) checked[at < 3]; (count) }
                        }
                        select name="kind" aria-label="Kind" {
                            option value="" { "Every kind" }
                            @for name in &kinds {
                                @let count = findings.iter().filter(|finding| kind(finding) == *name).count();
                                option value=(name) { (name) " (" (count) ")" }
                            }
                        }
                        select name="file" aria-label="File" {
                            option value="" { "Every file" }
                            @for (heading, at) in &positions {
                                option value=(at) { (heading) " (" (groups[*at].1.len()) ")" }
                            }
                        }
                        input type="search" name="words" placeholder="Search" aria-label="Search";
                        output #shown {}
                    }
                }
                main {
                    @for (at, (heading, findings)) in groups.iter().enumerate() {
                        section data-file=(at) { h2 { (heading) } (group(findings, sources)) }
                    }
                    p #none hidden[!findings.is_empty()] {
                        @if findings.is_empty() { "No findings." } @else { "No finding passes these filters." }
                    }
                    @for explanation in Explanation::all().filter(|it| kinds.contains(it.name)) {
                        aside id=(explanation.name) { h2 { (explanation.name) } pre { (explanation.text()) } }
                    }
                }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    page.into_string() + "\n"
}

fn kind(finding: &Finding) -> &'static str {
    finding.kind.map_or(UNCHECKED, FindingKind::name)
}

fn heading(finding: &Finding) -> String {
    let module = || finding.module.as_ref().map(|module| format!("module {module}"));
    printable(&finding.place.file.clone().or_else(module).unwrap_or_else(|| "The program".to_owned()))
}

/// The findings of one file, each under its line. Where the file is missing or has changed, a finding has only the
/// line that it carries.
fn group(findings: &[&Finding], sources: &mut Sources) -> Markup {
    let lines = findings[0].place.file.as_ref().map_or(&[][..], |file| sources.file(file));
    let positions: BTreeMap<_, _> = (lines.iter().zip(0..)).map(|(it, at)| ((it.number, it.text.trim()), at)).collect();
    let (mut placed, mut loose) = (BTreeMap::<usize, Vec<_>>::new(), Vec::new());
    for &finding in findings {
        let key = finding.place.line.zip(finding.place.source.as_deref());
        match key.and_then(|(number, text)| positions.get(&(Some(number), text.trim()))) {
            Some(&at) => placed.entry(at).or_default().push(finding),
            None => loose.push(finding),
        }
    }
    let is_near = |at: usize| placed.range(at.saturating_sub(CONTEXT)..=at + CONTEXT).next().is_some();
    let rows: Vec<_> = lines.iter().enumerate().filter(|_| !placed.is_empty()).collect();
    let row = |&(at, SourceLine { number, text }): &(usize, &SourceLine)| match placed.get(&at) {
        Some(findings) => html! { .site { (line(*number, text)) @for finding in findings { (card(finding)) } } },
        None => line(*number, text),
    };
    html! {
        @for run in rows.chunk_by(|a, b| is_near(a.0) == is_near(b.0)) {
            @if is_near(run[0].0) || run.len() == 1 {
                @for it in run { (row(it)) }
            } @else {
                details { summary { (run.len()) " lines" } @for it in run { (row(it)) } }
            }
        }
        @for finding in loose { .site.loose { (own_line(&finding.place)) (card(finding)) } }
    }
}

fn line(number: Option<u32>, text: &str) -> Markup {
    html! { .line { span { @if let Some(number) = number { (number) } } code { (printable(text)) } } }
}

fn own_line(place: &Place) -> Markup {
    html! { @if let Some(text) = &place.source { (line(place.line, text)) } }
}

fn card(finding: &Finding) -> Markup {
    let severity = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Notice => "notice",
    };
    let state = match finding.suppressed {
        Some(_) => "suppressed",
        None if finding.baseline => "baseline",
        None => severity,
    };
    html! {
        article.(state) data-state=(state) data-kind=(kind(finding)) {
            p {
                b { (severity) } " " a href={ "#" (kind(finding)) } { (kind(finding)) } " " (printable(&finding.message))
                @if let Some(at) = location(&finding.place) { " " small { (at) } }
            }
            @if let Some(related) = &finding.related {
                p.note { "the other access is at " (location(related).unwrap_or_default()) }
                (own_line(related))
            }
            @if let Some(code) = &finding.disassembly { pre { (printable_lines(code)) } }
            @for detail in details(finding) {
                @if detail.contains('\n') { pre { (detail) } } @else { p.note { (detail) } }
            }
        }
    }
}
