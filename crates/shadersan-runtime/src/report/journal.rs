//! How findings travel from a process to its launcher: through one file for each process, in a shared folder.
//!
//! The first line holds the [`Stats`], and each later one a count and a [`Finding`]. The stats and the counts have a
//! fixed width and are overwritten in place. So a file stays small however long the faults go on, and is whole
//! whenever the process dies.
//!
//! A process that cannot create or write its file raises the folder's [`Alarm`](super::alarm::Alarm).

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::{Finding, Stats, alarm};

const STATS_WIDTH: usize = 255;

/// Fails if this process may not have a file of that size. A write would raise a signal that ends the program.
pub(super) fn refuse_past_limit(bytes: u64) -> io::Result<()> {
    #[cfg(unix)]
    let limit = {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        // SAFETY: it writes one such structure.
        unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
        limit.rlim_cur
    };
    #[cfg(not(unix))]
    let limit = u64::MAX;
    if bytes <= limit { Ok(()) } else { Err(io::ErrorKind::FileTooLarge.into()) }
}

pub(super) struct Writer {
    file: File,
    /// Where each finding's line starts.
    lines: Vec<u64>,
}

impl Writer {
    pub(super) fn new(folder: &Path, stats: &Stats) -> io::Result<Self> {
        let (file, _) = tempfile::NamedTempFile::new_in(folder)?.keep()?;
        let mut writer = Self { file, lines: Vec::new() };
        writer.stats(stats)?;
        Ok(writer)
    }

    fn write(&mut self, at: SeekFrom, text: &str) -> io::Result<u64> {
        let start = self.file.seek(at)?;
        refuse_past_limit(start + text.len() as u64)?;
        self.file.write_all(text.as_bytes()).map(|()| start)
    }

    pub(super) fn stats(&mut self, stats: &Stats) -> io::Result<()> {
        self.write(SeekFrom::Start(0), &format!("{:STATS_WIDTH$}\n", serde_json::to_string(stats)?)).map(drop)
    }

    /// Appends the next finding, or updates the count of an earlier one.
    pub(super) fn finding(&mut self, position: usize, finding: &Finding) -> io::Result<()> {
        let count = format!("{:020}", finding.fault.count.unwrap_or(0));
        if let Some(&start) = self.lines.get(position) {
            return self.write(SeekFrom::Start(start), &count).map(drop);
        }
        let start = self.write(SeekFrom::End(0), &format!("{count} {}\n", serde_json::to_string(finding)?))?;
        self.lines.push(start);
        Ok(())
    }
}

/// Follows the files of a folder while their processes run.
pub struct Reader {
    folder: PathBuf,
    /// How far each file has been read.
    read: FxHashMap<PathBuf, u64>,
}

/// What a [`Reader`] found, as it stood then.
#[derive(Default)]
pub struct News {
    /// Those of the processes that were not seen before.
    pub stats: Vec<Stats>,
    /// The findings that were not seen before. Two processes may each have one for the same site.
    pub findings: Vec<Finding>,
}

impl Reader {
    /// Starts at the beginning of every file.
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), read: FxHashMap::default() }
    }

    /// Reads the whole lines that have been added.
    pub fn poll(&mut self) -> io::Result<News> {
        let mut news = News::default();
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            let read = self.read.entry(entry.path()).or_default();
            if entry.file_name() == alarm::NAME || entry.metadata()?.len() == *read {
                continue;
            }
            let mut file = BufReader::new(File::open(entry.path())?);
            file.seek(SeekFrom::Start(*read))?;
            let mut line = Vec::new();
            while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
                let text = String::from_utf8_lossy(&line);
                match text.split_once(' ').filter(|_| *read > 0) {
                    Some((count, json)) => {
                        let mut finding: Finding = serde_json::from_str(json)?;
                        finding.fault.count = finding.fault.count.and(count.parse().ok());
                        news.findings.push(finding);
                    }
                    None => news.stats.push(serde_json::from_str(&text)?),
                }
                *read += line.len() as u64;
                line.clear();
            }
        }
        Ok(news)
    }
}
