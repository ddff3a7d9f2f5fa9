//! JUnit XML, as CI services read it.

use std::io::{self, Write};
use std::time::Duration;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::text::{printable, printable_lines};

/// One test, or one finding. Its strings may hold anything but colours.
#[derive(Clone, Debug, Default)]
pub struct Case {
    /// Its name, which should be the only one in its class.
    pub name: String,
    /// The group that it is shown in.
    pub class: String,
    /// The file that it stands in.
    pub file: Option<String>,
    /// Its line there.
    pub line: Option<u32>,
    /// How long it took.
    pub time: Duration,
    /// How it ended.
    pub outcome: Outcome,
    /// The whole story: the body of a failure or an error, and otherwise the case's output.
    pub details: String,
}

/// How a [`Case`] ended, with one line on why.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    /// All was well.
    #[default]
    Passed,
    /// It ran, and something was wrong.
    Failed(String),
    /// It could not be run to its end.
    Error(String),
    /// It was left out.
    Skipped(String),
}

impl Outcome {
    fn element(&self) -> Option<(&'static str, &str)> {
        match self {
            Self::Passed => None,
            Self::Failed(message) => Some(("failure", message)),
            Self::Error(message) => Some(("error", message)),
            Self::Skipped(message) => Some(("skipped", message)),
        }
    }
}

/// Writes a document that has one suite.
pub fn write(out: impl Write, suite: &str, cases: &[Case]) -> io::Result<()> {
    let count = |tag| cases.iter().filter(|case| case.outcome.element().is_some_and(|it| it.0 == tag)).count();
    let totals = [
        ("name", printable(suite)),
        ("tests", cases.len().to_string()),
        ("failures", count("failure").to_string()),
        ("errors", count("error").to_string()),
        ("time", seconds(cases.iter().map(|case| case.time).sum())),
    ];
    let totals = || totals.iter().map(|(key, value)| (*key, value.as_str()));
    let mut writer = Writer::new_with_indent(out, ' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer.create_element("testsuites").with_attributes(totals()).write_inner_content(|writer| {
        let suite = writer.create_element("testsuite").with_attributes(totals());
        let suite = suite.with_attribute(("skipped", &*count("skipped").to_string()));
        suite.write_inner_content(|writer| cases.iter().try_for_each(|case| write_case(writer, case))).map(drop)
    })?;
    writeln!(writer.get_mut())
}

fn write_case(writer: &mut Writer<impl Write>, case: &Case) -> io::Result<()> {
    let attributes = [
        ("name", Some(printable(&case.name))),
        ("classname", Some(printable(&case.class))),
        ("file", case.file.as_deref().map(printable)),
        ("line", case.line.map(|line| line.to_string())),
        ("time", Some(seconds(case.time))),
    ];
    let attributes = attributes.iter().filter_map(|(key, value)| Some((*key, value.as_deref()?)));
    let details = printable_lines(&case.details);
    let body = |writer: &mut Writer<_>| {
        let element = match case.outcome.element() {
            Some((tag, message)) => writer.create_element(tag).with_attribute(("message", &*printable(message))),
            None if details.is_empty() => return Ok(()),
            None => writer.create_element("system-out"),
        };
        element.write_text_content(BytesText::new(&details)).map(drop)
    };
    writer.create_element("testcase").with_attributes(attributes).write_inner_content(body).map(drop)
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_stays_text_and_outcomes_are_counted() {
        let text = "</failure>]]> & \"\u{1b}[2J\0\u{ffff}";
        let case = |outcome| Case { name: text.into(), details: format!("a\r\n{text}"), outcome, ..Case::default() };
        let cases = [Outcome::Passed, Outcome::Failed(text.into()), Outcome::Skipped(text.into())].map(case);
        let mut xml = Vec::new();
        write(&mut xml, text, &cases).unwrap();
        let document = roxmltree::Document::parse(str::from_utf8(&xml).unwrap()).unwrap();
        let element = |name| document.descendants().find(|node| node.has_tag_name(name)).unwrap();
        let counts = ["tests", "failures", "errors", "skipped"].map(|key| element("testsuite").attribute(key).unwrap());
        assert_eq!(counts, ["3", "1", "0", "1"]);
        assert_eq!(element("failure").text().unwrap(), "a\n</failure>]]> & \"\\u{1b}[2J\\u{0}\\u{ffff}");
    }
}
