//! `shadersan test`.

mod progress;
mod worker;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use crossbeam::channel::{Receiver, unbounded};
use shadersan_instrument::Checks;
use shadersan_report::file::Mistake;
use shadersan_report::junit::{self, Case, Outcome};
use shadersan_report::{Overrides, Settings, parse_checks, printable};
use shadersan_test::description::{self, Description, ENDING, Verdict};

use self::progress::Progress;
use self::worker::Worker;
use crate::BAD_INPUT;
use crate::output::{Staged, print, refuse_clashes};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Description files, and folders in which to look for *.test.toml
    #[arg(value_name = "PATH", required_unless_present = "serve")]
    paths: Vec<PathBuf>,
    /// Run only the tests whose paths hold this text, or that of another --filter
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Leave out the tests whose paths hold this text
    #[arg(long, value_name = "TEXT")]
    exclude: Vec<String>,
    /// Run only part K of N, counted from 1
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// Print the tests' paths, and run nothing
    #[arg(long, conflicts_with = "junit")]
    list: bool,
    /// A device's number, or part of its name, as `shadersan doctor` shows them
    #[arg(long, value_name = "DEVICE")]
    device: Option<String>,
    /// The time for each test that has no limit of its own
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    time_limit: Duration,
    /// How many tests run at once, each on a device of its own
    #[arg(long, short, value_name = "N", default_value = "1")]
    jobs: NonZero<usize>,
    /// Start no more tests once one has failed
    #[arg(long)]
    fail_fast: bool,
    /// Fail a test that needs what the device lacks, and do not skip it
    #[arg(long)]
    no_skips: bool,
    /// The kinds to check in each test that names none: kinds, `default` or `all`, with commas
    #[arg(long, value_name = "LIST", value_parser = parse_checks)]
    checks: Option<Checks>,
    /// Write the results here as JUnit XML
    #[arg(long, value_name = "OUT")]
    junit: Option<PathBuf>,
    /// Be a worker of another `shadersan test`
    #[arg(long, hide = true)]
    serve: bool,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(part, parts)| part.parse().ok().zip(parts.parse().ok()));
    numbers.filter(|&(part, parts)| (1..=parts).contains(&part)).ok_or("write K/N, with K from 1 to N")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("give a number of seconds above 0")
}

struct Job<'a> {
    path: &'a Path,
    description: Result<Description, Mistake>,
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    if arguments.serve {
        return worker::serve(arguments.device.as_deref());
    }
    let paths = arguments.select()?;
    if arguments.list {
        let lines = paths.iter().map(|path| printable(&path.to_string_lossy()) + "\n");
        return print(std::io::stdout(), &lines.collect::<String>()).map(|()| ExitCode::SUCCESS);
    }
    let settings = Settings::load(Overrides { checks: arguments.checks, stop: Some(false), ..Overrides::default() })?;
    if let Some(junit) = &arguments.junit {
        refuse_clashes(&paths, [(junit.clone(), "the results".to_owned())])?;
        Staged::new(junit, Vec::new())?;
    }

    let mut jobs: Vec<_> = paths.iter().map(|path| Job { path, description: Description::read(path) }).collect();
    // A worker serves one set of checks, so tests with the same set go together.
    jobs.sort_by_cached_key(|job| job.description.as_ref().ok().and_then(|it| it.checks).map(|it| it.to_string()));
    let mut progress = Progress::new(jobs.len());
    // Given a journal, the runtime does not print findings. Each test's verdict has those that matter.
    let journal = tempfile::tempdir().context("cannot create a temporary folder")?;
    let settings = Settings { journal: Some(journal.path().to_owned()), ..settings };
    let suite = Suite { arguments, settings, is_stopped: AtomicBool::new(false) };
    let device = suite.run(jobs, &mut progress).inspect_err(|_| progress.clear())?;
    let (mut cases, totals) = progress.finish(device.as_deref());
    if let Some(path) = &arguments.junit {
        cases.sort_by(|a, b| a.file.cmp(&b.file));
        let mut xml = Vec::new();
        junit::write(&mut xml, "shadersan test", &cases)?;
        Staged::new(path, xml)?.commit()?;
    }
    // A shard may be left with no test, or with skipped ones alone.
    let has_run = totals.passed + totals.failed + totals.mistaken > 0;
    ensure!(has_run || arguments.shard.is_some(), "nothing was checked: every test was skipped");
    Ok(if totals.mistaken > 0 { BAD_INPUT } else { u8::from(totals.failed > 0) }.into())
}

impl Arguments {
    fn select(&self) -> Result<Vec<PathBuf>> {
        let mut paths = description::find(&self.paths)?;
        ensure!(!paths.is_empty(), "there are no tests: no file's name ends in {ENDING}");
        let holds = |path: &Path, texts: &[String]| texts.iter().any(|text| path.to_string_lossy().contains(text));
        paths.retain(|path| (self.filter.is_empty() || holds(path, &self.filter)) && !holds(path, &self.exclude));
        ensure!(!paths.is_empty(), "the filters leave no test");
        let (part, parts) = self.shard.unwrap_or((1, 1));
        Ok(paths.into_iter().skip(part - 1).step_by(parts).collect())
    }
}

struct Suite<'a> {
    arguments: &'a Arguments,
    settings: Settings,
    is_stopped: AtomicBool,
}

impl Suite<'_> {
    /// Gives the device's name, if one was needed.
    fn run(&self, jobs: Vec<Job<'_>>, progress: &mut Progress) -> Result<Option<String>> {
        let ((sender, queue), (report, results)) = (unbounded(), unbounded());
        let workers = self.arguments.jobs.get().min(jobs.len());
        jobs.into_iter().for_each(|job| _ = sender.send(job));
        drop(sender);
        std::thread::scope(|scope| {
            let start = |report: crossbeam::channel::Sender<Case>| {
                let queue = &queue;
                scope.spawn(move || self.work_off(queue, |case| _ = report.send(case)))
            };
            let threads: Vec<_> = std::iter::repeat_n(report, workers).map(start).collect();
            results.into_iter().for_each(|case| progress.add(case));
            let ends = threads.into_iter().map(|thread| thread.join().ok().context("a thread of the runner failed")?);
            Ok(ends.collect::<Result<Vec<_>>>()?.into_iter().flatten().next())
        })
    }

    fn work_off(&self, queue: &Receiver<Job<'_>>, report: impl Fn(Case)) -> Result<Option<String>> {
        let (mut worker, mut device) = (None::<Worker>, None);
        for Job { path, description } in queue.iter().take_while(|_| !self.is_stopped.load(Ordering::Relaxed)) {
            let (mut time, mut output) = (Duration::ZERO, String::new());
            let verdict = match description {
                Err(mistake) => Verdict::Mistaken(mistake.to_string()),
                Ok(Description { ignore: Some(reason), .. }) => {
                    report(Case { outcome: Outcome::Skipped(reason), ..case(path) });
                    continue;
                }
                Ok(description) => {
                    let checks = description.checks.unwrap_or(self.settings.checks);
                    let mut ready = match worker.take().filter(|worker| worker.checks == checks) {
                        Some(ready) => ready,
                        None => Worker::start(self.arguments.device.as_deref(), &self.settings, checks)?,
                    };
                    device.get_or_insert_with(|| ready.device.clone());
                    let start = Instant::now();
                    let answer = ready.run(path, description.time_limit.unwrap_or(self.arguments.time_limit));
                    (time, output) = (start.elapsed(), std::mem::take(&mut ready.output));
                    worker = answer.is_ok().then_some(ready);
                    answer.unwrap_or_else(|cause| Verdict::Failed(format!("{cause}\n{}", std::mem::take(&mut output))))
                }
            };
            let headline = |text: &str| text.lines().next().unwrap_or_default().to_owned();
            let (outcome, details) = match verdict {
                Verdict::Passed => (Outcome::Passed, output),
                Verdict::Unsupported(cause) if !self.arguments.no_skips => (Outcome::Skipped(cause), output),
                Verdict::Failed(text) | Verdict::Unsupported(text) => {
                    (Outcome::Failed(headline(&text)), text + "\n" + &output)
                }
                Verdict::Mistaken(text) => (Outcome::Error(headline(&text)), text),
            };
            let has_failed = matches!(outcome, Outcome::Failed(_) | Outcome::Error(_));
            self.is_stopped.fetch_or(has_failed && self.arguments.fail_fast, Ordering::Relaxed);
            report(Case { time, outcome, details: details.trim_end().to_owned(), ..case(path) });
        }
        Ok(device)
    }
}

fn case(path: &Path) -> Case {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let (name, file) = (name.trim_end_matches(ENDING).to_owned(), Some(path.display().to_string()));
    Case { name, class: folder.display().to_string(), file, ..Case::default() }
}
