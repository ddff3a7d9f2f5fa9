//! A comparison as Markdown.

use std::collections::BTreeMap;

use crate::compare::{Cell, Comparison, Figures, Means, Row};
use crate::tool::Tool;
use crate::workloads::Group;

pub(crate) fn markdown(comparison: &Comparison) -> String {
    let time = |row: &Row, tool, figures: &Figures| match (tool, row.group) {
        (Tool::Bare, _) => format!("{:.1} ms", figures.milliseconds),
        (_, Group::StartUp) => format!("{:+.0} ms", figures.added_milliseconds),
        _ => ratio(Some(figures.ratio)),
    };
    let memory = |_: &Row, tool, figures: &Figures| match (tool, figures.peak_mib) {
        (Tool::Bare, Some(peak)) => format!("{peak:.0} MiB"),
        _ => ratio(figures.memory_ratio),
    };
    let parts = [
        heading(comparison),
        table(comparison, "Time", time, |means| &means.ratio),
        table(comparison, "Peak memory", memory, |means| &means.memory_ratio),
        notes(comparison),
    ];
    parts.join("\n").trim_end().to_owned() + "\n"
}

fn heading(comparison: &Comparison) -> String {
    let Comparison { device, driver, cores, runs, size, .. } = comparison;
    let kind = if comparison.is_software { ", a software driver" } else { "" };
    let gpuav = comparison.gpuav.as_ref().filter(|_| comparison.tools.iter().any(|tool| tool.is_gpuav()));
    let gpuav = gpuav.map(|version| format!(" GPU-AV {version}.")).unwrap_or_default();
    let build = if cfg!(debug_assertions) { " This is a debug build, so its times mean little." } else { "" };
    format!("{device}, {driver}{kind}. CPU cores: {cores}.{gpuav} Median of {runs}, at {size}% size.{build}\n")
}

fn table(
    comparison: &Comparison,
    title: &str,
    figure: impl Fn(&Row, Tool, &Figures) -> String,
    mean: fn(&Means) -> &BTreeMap<Tool, Option<f64>>,
) -> String {
    let line = |first: &str, cell: &dyn Fn(Tool) -> String| {
        format!("| {first} | {} |\n", comparison.tools.iter().map(|&tool| cell(tool)).collect::<Vec<_>>().join(" | "))
    };
    let mut text = line(title, &|tool| tool.title().to_owned()) + &line("---", &|_| "---:".to_owned());
    for rows in comparison.workloads.chunk_by(|a, b| a.group == b.group) {
        for row in rows {
            text += &line(&format!("`{}`", row.name), &|tool| match &row.cells[&tool] {
                Cell::Measured(figures) => figure(row, tool, figures),
                Cell::Failed { failure } => failure.what.to_owned(),
            });
        }
        if let Some(means) = comparison.means.iter().find(|means| means.group == rows[0].group) {
            text += &line(&format!("**Geometric mean, {}**", means.group.name()), &|tool| match tool {
                Tool::Bare => String::new(),
                _ => format!("**{}**", ratio(mean(means)[&tool])),
            });
        }
    }
    text
}

fn ratio(ratio: Option<f64>) -> String {
    ratio.map_or("n/a".to_owned(), |ratio| format!("{ratio:.2}x"))
}

/// What the cells have no room for. Workloads with the same note share it.
fn notes(comparison: &Comparison) -> String {
    let mut notes = BTreeMap::<_, Vec<_>>::new();
    for row in &comparison.workloads {
        for (&tool, cell) in &row.cells {
            if cell.figures().is_some_and(|figures| figures.crashes > 0) {
                notes.entry((tool, "some runs crashed, and were made again".to_owned())).or_default().push(row.name);
            }
            let note = match cell {
                Cell::Failed { failure } => format!("{} ({})", failure.what, failure.cause),
                Cell::Measured(_) if !tool.is_gpuav() => continue,
                Cell::Measured(Figures { findings, .. }) => match (findings.is_empty(), row.group == Group::Flood) {
                    (true, true) => "reported none of the faults".to_owned(),
                    (false, false) => format!("reported {}", Vec::from_iter(findings.clone()).join(", ")),
                    _ => continue,
                },
            };
            notes.entry((tool, note)).or_default().push(row.name);
        }
    }
    let absent = |tool: &Tool| format!("- {}: left out, as the validation layer is not installed.\n", tool.title());
    let notes =
        notes.iter().map(|((tool, note), names)| format!("- {} on {}: {note}.\n", tool.title(), names.join(", ")));
    comparison.left_out.iter().map(absent).chain(notes).collect()
}
