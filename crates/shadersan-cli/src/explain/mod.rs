//! `shadersan explain`. SARIF's rules and the HTML page use the same texts.

use std::io::stdout;
use std::process::ExitCode;

use anyhow::{Context, Result};
use shadersan_report::suggestion;

use crate::output::print;

/// What stands for the kind of a notice that has none.
pub(crate) const UNCHECKED: &str = "unchecked";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A kind of finding, as in buffer-bounds [default: list them all]
    kind: Option<String>,
}

/// A section of `kinds.md`: a summary, the meaning, an example and the fix, with empty lines between.
pub(crate) struct Explanation {
    pub(crate) name: &'static str,
    pub(crate) markdown: &'static str,
}

impl Explanation {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let sections = include_str!("kinds.md").split("\n## ").skip(1).filter_map(|it| it.split_once('\n'));
        sections.map(|(name, markdown)| Self { name: name.trim(), markdown: markdown.trim() })
    }

    pub(crate) fn summary(&self) -> &'static str {
        self.markdown.lines().next().unwrap_or_default()
    }

    pub(crate) fn meaning(&self) -> &'static str {
        self.markdown.split("```").next().unwrap_or_default().trim()
    }

    /// With its example indented.
    pub(crate) fn text(&self) -> String {
        let mut is_code = false;
        let line = |line: &str| {
            is_code ^= line.starts_with("```");
            let indent = if is_code && !line.is_empty() { "    " } else { "" };
            (!line.starts_with("```")).then(|| format!("{indent}{line}\n"))
        };
        self.markdown.lines().filter_map(line).collect()
    }
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let text = match &arguments.kind {
        None => Explanation::all().map(|it| format!("{:20}{}\n", it.name, it.summary())).collect(),
        Some(name) => {
            let names = Explanation::all().map(|it| it.name);
            let unknown = || format!("there is no kind named `{name}`; {}", suggestion(name, names));
            format!("{name}: {}", Explanation::all().find(|it| it.name == name).with_context(unknown)?.text())
        }
    };
    print(stdout(), &text).map(|()| ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    use shadersan_report::FindingKind;

    use super::*;

    #[test]
    fn every_kind_has_a_meaning_a_fix_and_an_example_that_compiles() {
        let mut kinds: Vec<_> = FindingKind::all().map(FindingKind::name).chain([UNCHECKED]).collect();
        let mut explained: Vec<_> = Explanation::all().map(|it| it.name).collect();
        [&mut kinds, &mut explained].into_iter().for_each(|names| names.sort_unstable());
        assert_eq!(explained, kinds);
        let folder = tempfile::tempdir().unwrap();
        for explanation in Explanation::all() {
            let parts: Vec<_> = explanation.markdown.split("```").collect();
            assert!(parts.len() == 3 && parts[2].trim().starts_with("Fix: "), "{}", explanation.name);
            assert!(explanation.meaning().len() > explanation.summary().len(), "{}", explanation.name);
            let (language, code) = parts[1].split_once('\n').unwrap();
            let (ending, code) = match language.trim().split_once(' ') {
                Some(("glsl", stage)) => (stage, format!("#version 460\n{code}")),
                _ if language.trim() == "wgsl" => ("wgsl", code.to_owned()),
                _ => continue,
            };
            let file = folder.path().join(format!("{}.{ending}", explanation.name));
            std::fs::write(&file, code).unwrap();
            shadersan_compile::Options::default()
                .file(&file)
                .unwrap_or_else(|error| panic!("{}: {error:#}", explanation.name));
        }
    }
}
