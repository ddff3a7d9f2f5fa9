//! A finding as a compiler would print it.

use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use shadersan_instrument::{Kind, Operation, Place, Severity};

use crate::{Finding, Sources};

const LINES_HINT: &str = "for source lines, compile with `glslang -g`, `glslc -g`, `dxc -Zi` or `slangc -g`;\n\
                          in wgpu, set `WGPU_DEBUG=1` or `InstanceFlags::DEBUG`";

/// A name from a shader or a program, with anything that would steer a terminal spelled out.
pub fn printable(text: &str) -> String {
    // The marks of direction would reorder what is around them, and XML has no place for the last two.
    let is_special = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}');
    let is_plain = |c: char| c == '\t' || !(c.is_control() || is_special(c));
    let spell = |c: char| if is_plain(c) { c.to_string() } else { c.escape_default().to_string() };
    text.chars().map(spell).collect()
}

/// [`printable`], but line breaks stay.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// Where a site is, in a few words: its file and line, or else its word.
pub fn location(place: &Place) -> Option<String> {
    match (place.line, place.word) {
        (Some(line), _) => Some(format!("{}:{line}", printable(place.file.as_deref().unwrap_or("line")))),
        (None, word) => Some(format!("word {}", word?)),
    }
}

/// Renders a finding, with colours. If the module does not carry its source, the file that it names is read.
pub fn render(finding: &Finding) -> String {
    Renderer::styled().render(&[group(finding)])
}

/// [`render`], with no colours.
pub fn render_plain(finding: &Finding) -> String {
    Renderer::plain().render(&[group(finding)])
}

fn group(finding: &Finding) -> Group<'static> {
    let place = &finding.place;
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Notice => Level::NOTE.with_name("notice"),
    };
    let mut title = level.primary_title(printable(&finding.message));
    if let Some(kind) = finding.kind {
        title = title.id(kind.name());
    }
    let mut group = Group::with_title(title).elements(excerpt(place, None));
    if let Some(related) = &finding.related {
        let label = match related.access {
            Some(Operation::Load) => "the other load",
            Some(Operation::Store) => "the other store",
            _ => "the other access",
        };
        let in_words = || Some(note(&format!("{label} is at {}", location(related)?)));
        group = group.elements(excerpt(related, Some(label)).or_else(in_words));
    }
    let notes =
        finding.disassembly.iter().map(|code| format!("the instructions around it:\n{code}")).chain(details(finding));
    group.elements(notes.map(|text| note(&text)))
}

/// What [`render`] says below a finding's source, as plain text. Some have several lines.
pub fn details(finding: &Finding) -> Vec<String> {
    let facts = [binding(finding), occurrence(finding), shader(finding), remark(finding), silence(finding)];
    let place = &finding.place;
    let lacks_line = place.word.is_some() && place.line.is_none() && finding.severity != Severity::Notice;
    let notes = finding.notes.iter().map(String::as_str).chain(lacks_line.then_some(LINES_HINT));
    facts.iter().flatten().map(|fact| printable(fact)).chain(notes.map(printable_lines)).collect()
}

fn note(text: &str) -> Element<'static> {
    Level::NOTE.no_name().message(printable_lines(text)).into()
}

/// A place's line with a mark at its column, or at least its file and line.
fn excerpt(place: &Place, label: Option<&'static str>) -> Option<Element<'static>> {
    let (file, number) = (printable(place.file.as_deref().unwrap_or("shader")), place.line? as usize);
    let source = place.source.clone().or_else(|| Sources::default().line(place)).map(|line| printable(&line));
    let Some(line) = source.filter(|line| !line.trim().is_empty()) else {
        return label.is_none().then(|| Origin::path(file).line(number).into());
    };
    let indent = line.len() - line.trim_start().len();
    let column = place.column.and_then(|column| line.char_indices().nth(column.checked_sub(1)? as usize));
    let start = column.map_or(indent, |(start, _)| start.max(indent));
    let kind = if label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
    Some(Snippet::source(line).line_start(number).path(file).annotation(kind.span(start..start).label(label)).into())
}

fn binding(finding: &Finding) -> Option<String> {
    let mut text = format!("set {}, binding {}", finding.place.set?, finding.place.binding?);
    if let Some(element) = finding.element {
        write!(text, ", element {element}").ok()?;
    }
    if let Some((start, bytes)) = finding.offset_bytes.zip(finding.fault.range_bytes) {
        let name = finding.buffer.as_ref().map(|name| format!("buffer \"{name}\", ")).unwrap_or_default();
        write!(text, ": {name}bytes {start}..{}", start.saturating_add(bytes)).ok()?;
    }
    Some(text)
}

fn occurrence(finding: &Finding) -> Option<String> {
    let mut text = match finding.fault.count? {
        1 => "once,".to_owned(),
        count => format!("{count} times; first"),
    };
    let numbers: Vec<_> = finding.fault.invocation.iter().flatten().map(u32::to_string).collect();
    write!(text, " by invocation ({})", numbers.join(", ")).ok()?;
    if let Some((command, number)) = finding.command.as_ref().zip(finding.command_number) {
        write!(text, " of {command} #{number}").ok()?;
    }
    let scopes: Vec<_> = finding.command_buffer.iter().chain(&finding.labels).map(String::as_str).collect();
    if !scopes.is_empty() {
        write!(text, " in \"{}\"", scopes.join(" / ")).ok()?;
    }
    Some(text)
}

fn shader(finding: &Finding) -> Option<String> {
    let place = &finding.place;
    let mut text = format!("{} shader", place.stage?);
    if let Some(name) = &place.entry_point {
        write!(text, " `{name}`").ok()?;
    }
    if let Some(function) = place.function.as_ref().filter(|&function| Some(function) != place.entry_point.as_ref()) {
        write!(text, ", function `{function}`").ok()?;
    }
    if let Some(pipeline) = &finding.pipeline {
        write!(text, ", pipeline \"{pipeline}\"").ok()?;
    }
    if let Some(module) = &finding.module {
        write!(text, ", module {module}").ok()?;
    }
    if let Some(word) = place.word {
        write!(text, ", word {word}").ok()?;
    }
    Some(text)
}

fn silence(finding: &Finding) -> Option<String> {
    let suppressed = finding.suppressed.as_ref().map(|reason| format!("suppressed: {reason}"));
    suppressed.or_else(|| finding.baseline.then(|| "in the baseline".to_owned()))
}

fn remark(finding: &Finding) -> Option<String> {
    let remark = match (finding.severity, finding.kind?.check()?, finding.place.access) {
        _ if finding.audit => "the analysis had proven this site, so this is a bug in shadersan too",
        (Severity::Warning, Kind::ImageBounds, Some(Operation::Store)) => "this is defined: the store has no effect",
        (Severity::Warning, Kind::BufferBounds | Kind::ImageBounds, _) => {
            "the program's robustness makes this defined, so its result was left alone"
        }
        _ => return None,
    };
    Some(remark.to_owned())
}
