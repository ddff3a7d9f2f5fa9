//! Runs part of a test in a child process, under shadersan.
//!
//! The child is this test binary, told to run the one test. It is handed the reports of the test's earlier runs, so it
//! takes the parent's path to the run that it was started for. There it calls the closure, and exits.

use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde::de::DeserializeOwned;
use shadersan_test::host::Unavailable;

use crate::Report;

/// In a child, names the folder that it shares with its parent.
const FOLDER: &str = "SHADERSAN_TEST_FOLDER";
const FIXED: &str = "SHADERSAN_TEST_FIXED";
const FURTHER: &str = "SHADERSAN_TEST_FURTHER";

thread_local! {
    /// The reports of this thread's test so far.
    static REPORTS: RefCell<Vec<Report>> = const { RefCell::new(Vec::new()) };
}

/// Asserts that `program` has exactly the findings that its shaders expect: by default, with proven sites checked too,
/// and with a branch at each site. Then asserts that its correct twin has none.
///
/// Like every run, it gives no report if it was skipped. Otherwise it gives the first.
pub fn check(program: impl Fn()) -> Option<Report> {
    Run::new().check_all(program)
}

/// Whether this is the run of the correct twin, in which shaders are compiled with `FIXED` defined.
pub fn is_fixed() -> bool {
    env::var_os(FIXED).is_some()
}

/// The first value in a faulty run, and the second in the run of its correct twin.
pub fn pick<T>(faulty: T, fixed: T) -> T {
    if is_fixed() { fixed } else { faulty }
}

/// Ends a run as skipped, from inside it. Where the variable `CI` is set, that is a failure.
pub fn skip(reason: &str) -> ! {
    fs::write(folder().expect("only a run can be skipped").join("skipped"), reason).unwrap();
    std::process::exit(0)
}

/// From inside a run, calls its closure again in a process of its own, in which [`is_further_process`] holds.
pub fn run_further_process() {
    let mut further = Command::new(env::current_exe().unwrap());
    assert!(further.args(env::args().skip(1)).env(FURTHER, "1").status().unwrap().success());
}

/// Whether [`run_further_process`] started this one.
pub fn is_further_process() -> bool {
    env::var_os(FURTHER).is_some()
}

/// The `shadersan` command of this build.
pub fn shadersan() -> Command {
    let test = env::current_exe().unwrap();
    let binary = test.ancestors().nth(2).unwrap().join(format!("shadersan{}", env::consts::EXE_SUFFIX));
    assert!(binary.exists(), "{} is missing: run `cargo build -p shadersan-cli`", binary.display());
    Command::new(binary)
}

fn folder() -> Option<PathBuf> {
    env::var_os(FOLDER).map(PathBuf::from)
}

/// In a child, passes one line to the parent.
pub(crate) fn tell_parent(file: &str, line: &str) {
    if let Some(folder) = folder() {
        let mut file = fs::File::options().create(true).append(true).open(folder.join(file)).unwrap();
        file.write_all(format!("{line}\n").as_bytes()).unwrap();
    }
}

/// How to run a closure.
#[derive(Clone, Default)]
#[must_use]
pub struct Run {
    arguments: Vec<String>,
    variables: Vec<(String, OsString)>,
    is_bare: bool,
    tolerates_validation: bool,
}

impl Run {
    /// Under `shadersan run` with its defaults, and the validation layer.
    pub fn new() -> Self {
        Self::default().env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
    }

    /// Adds an option of `shadersan run`, such as `--checks=all`.
    pub fn arg(mut self, argument: &str) -> Self {
        self.arguments.push(argument.to_owned());
        self
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name.to_owned(), value.as_ref().to_owned()));
        self
    }

    /// Checks proven sites too.
    pub fn audit(self) -> Self {
        self.arg("--audit")
    }

    /// Branches round each bad access, as on a device with no robustness.
    pub fn branch(self) -> Self {
        self.env("SHADERSAN_BRANCH", "1")
    }

    /// Runs the correct twin: see [`is_fixed`].
    pub fn fixed(self) -> Self {
        self.env(FIXED, "1")
    }

    /// Leaves out `shadersan run`.
    pub fn bare(self) -> Self {
        Self { is_bare: true, ..self }
    }

    /// Leaves out the validation layer, for a program that is long or whose host code is wrong on purpose.
    pub fn unvalidated(self) -> Self {
        self.env("VK_INSTANCE_LAYERS", "")
    }

    /// Leaves the validation layer's messages in [`Report::stdout`], and does not fail on them.
    pub fn tolerating_validation(self) -> Self {
        Self { tolerates_validation: true, ..self }
    }

    /// [`check`], with these settings.
    pub fn check_all(&self, program: impl Fn()) -> Option<Report> {
        let report = self.check(&program)?;
        for run in [self.clone().audit(), self.clone().branch(), self.clone().audit().fixed()] {
            run.check(&program);
        }
        Some(report)
    }

    /// One run, which must reach its end with exactly the findings that its shaders expect.
    pub fn check(&self, program: impl FnOnce()) -> Option<Report> {
        let report = self.report(program)?;
        report.assert_finished();
        report.assert_as_expected();
        Some(report)
    }

    /// One run, of which nothing is asserted but that the validation layer was silent.
    pub fn report(&self, program: impl FnOnce()) -> Option<Report> {
        let report = match folder() {
            None => self.spawn(),
            Some(folder) => {
                lines(&folder.join("reports")).into_iter().nth(REPORTS.with_borrow(Vec::len)).unwrap_or_else(|| {
                    if let Err(panic) = catch_unwind(AssertUnwindSafe(program)) {
                        Unavailable::of_panic(&*panic).inspect(|cause| skip(&cause.to_string()));
                        resume_unwind(panic);
                    }
                    tell_parent("finished", "");
                    std::process::exit(0)
                })
            }
        };
        REPORTS.with_borrow_mut(|reports| reports.push(report.clone()));
        if report.is_skipped {
            return None;
        }
        assert!(self.tolerates_validation || !report.has_validation_message(), "the validation layer spoke\n{report}");
        Some(report)
    }

    fn spawn(&self) -> Report {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        let earlier =
            REPORTS.with_borrow(|all| all.iter().map(|it| serde_json::to_string(it).unwrap()).collect::<Vec<_>>());
        fs::write(path("reports"), earlier.join("\n")).unwrap();
        let thread = std::thread::current();
        let test = thread.name().expect("a run starts on its test's own thread");

        let this = env::current_exe().unwrap();
        let mut command = if self.is_bare { Command::new(&this) } else { shadersan() };
        if !self.is_bare {
            command.arg("run").args(&self.arguments);
            command.arg("--json").arg(path("findings")).arg("--stats").arg(path("stats")).arg("--").arg(this);
        }
        command.args([test, "--exact", "--nocapture", "--include-ignored"]).env(FOLDER, folder.path());
        // The child exits without dropping what the test made on its way, so its temporary files go with this folder.
        command.envs(["TMPDIR", "TMP"].map(|name| (name, folder.path())));
        command.env("VK_KHRONOS_VALIDATION_REPORT_FLAGS", "error,warn");
        command.env("VK_KHRONOS_VALIDATION_CHECK_SHADERS_CACHING", "false");
        let output = command.envs(self.variables.iter().cloned()).output().unwrap();

        let skipped = fs::read_to_string(path("skipped"));
        if let Ok(reason) = &skipped {
            assert!(env::var_os("CI").is_none(), "no test may be skipped in CI, but {reason}");
            // The test harness would swallow `eprintln!`.
            _ = writeln!(std::io::stderr(), "skipped {test}: {reason}");
        }
        Report {
            settings: format!("{:?} {:?}", self.arguments, self.variables),
            findings: lines(&path("findings")),
            stats: lines(&path("stats")),
            expectations: lines(&path("expectations")),
            is_skipped: skipped.is_ok(),
            has_finished: path("finished").exists(),
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// The JSON lines of a file, or none if there is no file.
fn lines<T: DeserializeOwned>(path: &Path) -> Vec<T> {
    let text = fs::read_to_string(path).unwrap_or_default();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
