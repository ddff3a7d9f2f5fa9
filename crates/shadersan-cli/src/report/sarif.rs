//! Findings as SARIF 2.1.0.

use std::path::Path;

use anyhow::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use shadersan_instrument::{Place, Severity};
use shadersan_report::{Finding, FindingKind, details, printable, printable_lines};

use crate::explain::{Explanation, UNCHECKED};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ROOT: &str = "%SRCROOT%";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(super) fn log(findings: &[Finding], root: &Path) -> Result<Value> {
    let root = std::path::absolute(root)?.to_string_lossy().replace('\\', "/");
    let root = format!("{}/", root.trim_end_matches('/'));
    let rules: Vec<_> = Explanation::all().collect();
    let has_baseline = findings.iter().any(|finding| finding.baseline);
    let result = |finding: &Finding| {
        let is_unchecked = finding.severity == Severity::Notice && finding.kind != Some(FindingKind::UnusedSuppression);
        let rule = finding.kind.filter(|_| !is_unchecked).map_or(UNCHECKED, FindingKind::name);
        let module = finding.module.as_deref();
        let text: Vec<_> = [&finding.message].into_iter().chain(&finding.disassembly).cloned().collect();
        json!({
            "ruleId": rule,
            "ruleIndex": rules.iter().position(|it| it.name == rule),
            "level": match finding.severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
                Severity::Notice => "note",
            },
            "message": message(&[text, details(finding)].concat().join("\n")),
            "locations": location(&finding.place, module, &root).map(|location| [location]),
            "relatedLocations": finding.related.as_ref().and_then(|place| location(place, module, &root)).map(|mut it| {
                it["message"] = message("the other access");
                [it]
            }),
            "occurrenceCount": finding.fault.count.filter(|&count| count > 0).map(|count| count.min(i32::MAX as u64)),
            "suppressions": Vec::from_iter(finding.suppressed.iter().map(|reason| {
                json!({ "kind": "external", "justification": printable(reason) })
            })),
            "baselineState": has_baseline.then_some(if finding.baseline { "unchanged" } else { "new" }),
            "properties": { "finding": finding },
        })
    };
    let mut log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "shadersan",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(rules.iter().map(rule)),
            }},
            "originalUriBaseIds": { ROOT: { "uri": file_uri(&root) } },
            "columnKind": "unicodeCodePoints",
            "results": Vec::from_iter(findings.iter().map(result)),
        }],
    });
    drop_nulls(&mut log);
    Ok(log)
}

fn rule(explanation: &Explanation) -> Value {
    json!({
        "id": explanation.name,
        "shortDescription": message(explanation.summary()),
        "fullDescription": message(&explanation.meaning().replace('\n', " ")),
        "help": { "text": literal(&explanation.text()), "markdown": literal(explanation.markdown) },
    })
}

fn message(text: &str) -> Value {
    json!({ "text": literal(text) })
}

/// In a message, braces would be a placeholder and `[a](b)` a link.
fn literal(text: &str) -> String {
    printable_lines(text).replace('{', "{{").replace('}', "}}").replace("](", "] (")
}

fn location(place: &Place, module: Option<&str>, root: &str) -> Option<Value> {
    let physical = match (&place.file, place.word) {
        (Some(file), _) => Some(json!({
            "artifactLocation": artifact(file, root),
            "region": place.line.filter(|&line| line > 0).map(|line| json!({
                "startLine": line,
                "startColumn": place.column.filter(|&column| column > 0),
                "snippet": place.source.as_ref().map(|text| json!({ "text": text })),
            })),
        })),
        (None, Some(word)) => {
            let address = json!({ "kind": "instruction", "name": module, "absoluteAddress": u64::from(word) * 4 });
            Some(json!({ "address": address }))
        }
        (None, None) => None,
    };
    let function = place.function.as_ref().or(place.entry_point.as_ref());
    let logical = function.map(|name| [json!({ "kind": "function", "name": printable(name) })]);
    (physical.is_some() || logical.is_some())
        .then(|| json!({ "physicalLocation": physical, "logicalLocations": logical }))
}

/// A shader may have been compiled on another system, so its path is read as text.
fn artifact(file: &str, root: &str) -> Value {
    let path = file.replace('\\', "/");
    let relative = path.strip_prefix(root).unwrap_or(&path).trim_start_matches("./");
    if relative.starts_with('/') || has_drive(relative) {
        return json!({ "uri": file_uri(relative) });
    }
    json!({ "uri": utf8_percent_encode(relative, ESCAPED).to_string(), "uriBaseId": ROOT })
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic())
}

fn file_uri(path: &str) -> String {
    let (drive, rest) = path.split_at(if has_drive(path) { 2 } else { 0 });
    format!("file://{}{drive}{}", if drive.is_empty() { "" } else { "/" }, utf8_percent_encode(rest, ESCAPED))
}

/// SARIF leaves out what is not known.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
