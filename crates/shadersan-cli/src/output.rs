//! Output files that appear whole or not at all.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use tempfile::TempPath;

use crate::{BAD_INPUT, complain};

/// Contents that are ready to take a file's place.
pub(crate) struct Staged {
    path: PathBuf,
    contents: Contents,
}

enum Contents {
    /// Written beside the file.
    Beside(TempPath),
    /// For a path such as `/dev/stdout`, which must be written to and not replaced.
    Held(Vec<u8>),
}

impl Staged {
    pub(crate) fn new(path: &Path, bytes: Vec<u8>) -> Result<Self> {
        let stage = || -> std::io::Result<Contents> {
            if path.is_dir() {
                return Err(ErrorKind::IsADirectory.into());
            }
            if path.symlink_metadata().is_ok_and(|existing| !existing.is_file()) {
                return Ok(Contents::Held(bytes));
            }
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
            let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
            file.write_all(&bytes)?;
            Ok(Contents::Beside(file.into_temp_path()))
        };
        Ok(Self { contents: stage().with_context(|| cannot_write(path))?, path: path.to_owned() })
    }

    /// One JSON object a line.
    pub(crate) fn json_lines<T: Serialize>(path: &Path, items: &[T]) -> Result<Self> {
        Self::new(path, json_lines(items)?)
    }

    pub(crate) fn commit(self) -> Result<()> {
        match self.contents {
            Contents::Beside(file) => file.persist(&self.path).map_err(|error| error.error),
            Contents::Held(bytes) => std::fs::write(&self.path, bytes),
        }
        .with_context(|| cannot_write(&self.path))
    }
}

/// No output may take the place of an input or of another output. Each comes with what it holds.
pub(crate) fn refuse_clashes<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = (PathBuf, String)>,
) -> Result<()> {
    let inputs: HashSet<_> = inputs.into_iter().filter_map(|file| file.canonicalize().ok()).collect();
    let mut taken = HashMap::new();
    for (path, what) in outputs {
        let resolved = path.canonicalize().or_else(|_| std::path::absolute(&path)).unwrap_or_default();
        // A device such as `/dev/null` takes any number of writes.
        if resolved.metadata().is_ok_and(|existing| !existing.is_file()) {
            continue;
        }
        ensure!(!inputs.contains(&resolved), "{} is an input, and would be overwritten", path.display());
        if let Some(other) = taken.insert(resolved, what.clone()) {
            bail!("{other} and {what} would both be written to {}", path.display());
        }
    }
    Ok(())
}

/// Writes a command's result.
pub(crate) fn print(mut stdout: impl Write, text: &(impl AsRef<[u8]> + ?Sized)) -> Result<()> {
    written(stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()))
}

/// A reader of stdout that has seen enough, as `head` does, is no error.
fn written(result: std::io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write to stdout"),
        _ => Ok(()),
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

pub(crate) fn json_lines<T: Serialize>(items: &[T]) -> Result<Vec<u8>> {
    let mut lines = Vec::with_capacity(8 << 10);
    for item in items {
        serde_json::to_writer(&mut lines, item)?;
        lines.push(b'\n');
    }
    Ok(lines)
}

/// Prints each file's text, or its error.
#[derive(Default)]
pub(crate) struct Printer {
    has_bad_input: bool,
    /// Nothing more is printed once a write has failed.
    failure: Option<std::io::Error>,
}

impl Printer {
    pub(crate) fn print(&mut self, result: Result<Vec<u8>>) {
        match result {
            _ if self.failure.is_some() => {}
            Ok(text) => self.failure = std::io::stdout().write_all(&text).err(),
            Err(error) => {
                complain(&error);
                self.has_bad_input = true;
            }
        }
    }

    /// Bad input decides the status.
    pub(crate) fn finish(self) -> Result<ExitCode> {
        written(self.failure.map_or(Ok(()), Err))?;
        Ok(if self.has_bad_input { BAD_INPUT.into() } else { ExitCode::SUCCESS })
    }
}
