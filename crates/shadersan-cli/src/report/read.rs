//! Reads findings files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use shadersan_report::Finding;
use shadersan_report::file::{Mistake, read_text};

/// The files that some paths stand for. One that is named twice comes once, or its counts would double.
pub(super) fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let mut inside = Vec::new();
        for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
            let entry = entry.with_context(|| format!("cannot read {}", path.display()))?.into_path();
            inside.extend(Some(entry).filter(|it| it.is_file() && it.extension().is_some_and(|it| it == "jsonl")));
        }
        ensure!(!inside.is_empty(), "{} holds no .jsonl file", path.display());
        files.append(&mut inside);
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    Ok(files)
}

pub(super) fn findings(file: &Path) -> Result<Vec<Finding>, Mistake> {
    // Files that were joined end to end have a byte-order mark at each seam.
    let text = read_text(file)?;
    let lines = (1..).zip(text.lines().map(|line| line.trim_start_matches('\u{feff}').trim()));
    let parse = |(number, line)| finding(line).map_err(|cause| Mistake::at(file, number, cause));
    lines.filter(|(_, line)| !line.is_empty()).map(parse).collect()
}

fn finding(line: &str) -> Result<Finding, String> {
    let mut finding: Finding = serde_json::from_str(line).map_err(|error| match error.to_string() {
        _ if !line.starts_with('{') => "this is not a finding; each line must be one JSON object".to_owned(),
        _ if error.is_eof() => "this finding is cut short; each must be whole on one line".to_owned(),
        _ if error.is_syntax() => format!("this is not JSON, from column {} on", error.column()),
        // The position is only where the object ends.
        cause => cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause).to_owned(),
    })?;
    if finding.message.is_empty() {
        let resource = finding.place.resource.as_ref().map_or("an access".to_owned(), |name| format!("`{name}`"));
        finding.message = match finding.fault.index.zip(finding.fault.bound) {
            Some((index, bound)) => format!("{resource} has index {index} and bound {bound}"),
            None => resource,
        };
    }
    Ok(finding)
}
