//! Description files: tests with no host code, which `shadersan test` runs. The manual gives their keys.

mod build;
mod contents;
mod layout;
mod schema;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shadersan::Checks;
use shadersan_report::file::{Mistake, Toml};
use shadersan_report::parse_checks;

use self::build::{Built, build, locate};
use self::schema::{Allowance, FORMAT, File};
use crate::{Device, Error, Expected, Outcome, execute};

/// How the name of a description file ends.
pub const ENDING: &str = ".test.toml";

/// The files among `paths`, and the description files beneath the folders among them: in order, and each once.
/// Hidden folders and build folders are passed over.
pub fn find(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Mistake> {
    let (mut files, mut seen) = (Vec::new(), std::collections::BTreeSet::new());
    for path in paths {
        let is_searched = |entry: &walkdir::DirEntry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            let is_cache = entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
            entry.depth() == 0 || !(is_hidden || is_cache)
        };
        for entry in walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_searched) {
            let entry = entry.map_err(|error| match (error.path(), error.io_error()) {
                (Some(path), Some(cause)) => Mistake::new(path.display(), cause),
                _ => Mistake::new(path.display(), &error),
            })?;
            let is_named = entry.depth() == 0 || entry.file_name().to_string_lossy().to_lowercase().ends_with(ENDING);
            let file = entry.path().strip_prefix(".").unwrap_or(entry.path());
            if is_named && !entry.path().is_dir() && seen.insert(std::path::absolute(file).unwrap_or_default()) {
                files.push(file.to_owned());
            }
        }
    }
    Ok(files)
}

/// One description file, which is one test.
pub struct Description {
    toml: Toml,
    file: File,
    folder: PathBuf,
    /// Why it is not to be run, if it is not.
    pub ignore: Option<String>,
    /// Its own time limit, for a runner to enforce.
    pub time_limit: Option<Duration>,
    /// The kinds that it needs checked. They are a setting of the whole process, which a runner must start with them.
    pub checks: Option<Checks>,
}

/// How a description's run ended. Each text is whole, with its file and line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    /// The contents and the findings were as expected.
    Passed,
    /// They were not.
    Failed(String),
    /// The device lacks something that the test needs.
    Unsupported(String),
    /// The description or one of its shaders has a mistake.
    Mistaken(String),
}

impl Description {
    /// Reads a file. The mistakes that only its shaders can show come to light when it is run.
    pub fn read(path: &Path) -> Result<Self, Mistake> {
        let toml = Toml::read(path)?;
        let file: File = toml.parse(FORMAT)?;
        let time_limit = file.time_limit.as_ref().map(|seconds| {
            let limit = Duration::try_from_secs_f64(*seconds.get_ref()).ok().filter(|limit| !limit.is_zero());
            limit.ok_or_else(|| toml.error(seconds.span(), "a time limit is a number of seconds above 0"))
        });
        let checks = file.checks.as_ref().map(|names| {
            parse_checks(&names.get_ref().all().join(",")).map_err(|cause| toml.error(names.span(), cause))
        });
        let (time_limit, checks, ignore) = (time_limit.transpose()?, checks.transpose()?, file.ignore.clone());
        Ok(Self { toml, file, folder: path.parent().unwrap_or(path).to_owned(), ignore, time_limit, checks })
    }

    /// Finds the mistakes that its shaders show, with no device.
    pub fn prepare(&self) -> Result<(), Mistake> {
        build(&self.file, &self.folder).map(drop).map_err(|(span, cause)| self.toml.error(span, cause))
    }

    /// Runs it, and waits.
    pub fn run(&self, device: &Device) -> Verdict {
        let mistaken = |(span, cause)| Verdict::Mistaken(self.toml.error(span, cause).to_string());
        let built = match build(&self.file, &self.folder) {
            Ok(built) => built,
            Err(slip) => return mistaken(slip),
        };
        match execute::run(&built.test, &built.plan, device) {
            Ok(outcome) => self.judge(&built, &outcome),
            Err(Error::Unsupported(cause)) => Verdict::Unsupported(cause),
            Err(error) => mistaken(locate(&self.file, &error)),
        }
    }

    fn judge(&self, built: &Built, outcome: &Outcome) -> Verdict {
        let (mut complaints, mut rest) = (Vec::new(), outcome.report.clone());
        for written in &self.file.findings {
            let mut facts = serde_json::json!(written.get_ref()).as_object().cloned().unwrap_or_default();
            facts.retain(|_, value| !value.is_null());
            let expected = Expected(facts);
            if !outcome.has(&expected) {
                complaints.push(self.toml.error(written.span(), format!("no finding has {expected}")).to_string());
            }
            rest = rest.without(|finding| expected.matches(finding));
        }
        let rest = self.file.allow.iter().fold(rest, |rest, allowed| match allowed {
            Allowance::Warnings => rest.allow_warnings(),
            Allowance::Notices => rest.allow_notices(),
        });
        complaints.extend(rest.complaint());
        for expectation in &built.expectations {
            let complaint = expectation.complaint(outcome);
            complaints.extend(complaint.map(|it| self.toml.error(expectation.span.clone(), it).to_string()));
        }
        if complaints.is_empty() { Verdict::Passed } else { Verdict::Failed(complaints.join("\n\n")) }
    }
}
