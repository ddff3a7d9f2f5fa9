//! The process that owns the device, and runs one test after another on it.
//!
//! Vulkan cannot stop a shader that never ends, and a driver may crash. So the tests run in a child, which is killed
//! and replaced in those cases alone. It reads a path on each line, and gives an [`Answer`] to each.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use crossbeam::channel::{Receiver, RecvTimeoutError, unbounded};
use serde::{Deserialize, Serialize};
use shadersan_instrument::Checks;
use shadersan_report::Settings;
use shadersan_test::Device;
use shadersan_test::description::{Description, Verdict};

/// Comes before each answer, since drivers and layers print on the same stream.
const MARK: &str = "\u{1}shadersan ";
const TIME_TO_START: Duration = Duration::from_secs(60);
const TIME_TO_END: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
enum Answer {
    /// The device's name, or why there is none.
    Started(Result<String, String>),
    Ran(Verdict),
}

/// The child's side.
pub(super) fn serve(device: Option<&str>) -> Result<ExitCode> {
    let answer = |answer: Answer| anyhow::Ok(writeln!(std::io::stdout(), "{MARK}{}", serde_json::to_string(&answer)?)?);
    let (sender, lines) = unbounded();
    std::thread::spawn(move || {
        std::io::stdin().lines().map_while(Result::ok).for_each(|line| _ = sender.send(line));
        drop(sender);
        // The parent is gone. A test that is still running must not outlive it.
        std::thread::sleep(2 * TIME_TO_END);
        std::process::abort()
    });
    let device = Device::new(device);
    answer(Answer::Started(device.as_ref().map(|it| it.name().to_owned()).map_err(ToString::to_string)))?;
    let Ok(device) = device else { return Ok(ExitCode::FAILURE) };
    for line in lines {
        let description = Description::read(serde_json::from_str::<OsString>(&line)?.as_ref());
        answer(Answer::Ran(description.map_or_else(|it| Verdict::Mistaken(it.to_string()), |it| it.run(&device))))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The parent's side. Dropping it ends the child.
pub(super) struct Worker {
    child: Child,
    lines: Receiver<String>,
    pub checks: Checks,
    pub device: String,
    /// What the child has printed besides its answers.
    pub output: String,
}

impl Worker {
    pub(super) fn start(device: Option<&str>, settings: &Settings, checks: Checks) -> Result<Self> {
        let (reader, writer) = std::io::pipe()?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["test", "--serve"]).args(device.map(|device| format!("--device={device}")));
        command.envs(Settings { checks, ..settings.clone() }.to_environment());
        let child = command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn();
        let child = child.context("cannot start a process for the tests")?;
        drop(command);
        let (sender, lines) = unbounded();
        std::thread::spawn(move || {
            let lines = BufReader::new(reader).split(b'\n').map_while(Result::ok);
            lines.for_each(|line| _ = sender.send(String::from_utf8_lossy(&line).into_owned()));
        });
        let mut worker = Self { child, lines, checks, device: String::new(), output: String::new() };
        match worker.answer(TIME_TO_START) {
            Ok(Answer::Started(device)) => worker.device = device.map_err(anyhow::Error::msg)?,
            Ok(Answer::Ran(_)) => bail!("the tests' process answered out of turn"),
            Err(cause) => bail!("cannot make a device: {cause} {}", worker.output.trim()),
        }
        Ok(worker)
    }

    /// After an error, the child is gone.
    pub(super) fn run(&mut self, path: &Path, limit: Duration) -> Result<Verdict> {
        let line = serde_json::to_string(path.as_os_str())?;
        // If the child has died, the wait for its answer tells how.
        _ = self.child.stdin.as_mut().map(|stdin| writeln!(stdin, "{line}"));
        let Answer::Ran(verdict) = self.answer(limit)? else { bail!("the tests' process answered out of turn") };
        Ok(verdict)
    }

    fn answer(&mut self, limit: Duration) -> Result<Answer> {
        let start = Instant::now();
        loop {
            let line = match self.lines.recv_timeout(limit.saturating_sub(start.elapsed())) {
                Ok(line) => line,
                Err(RecvTimeoutError::Disconnected) => bail!("the process ended with {}", self.child.wait()?),
                Err(RecvTimeoutError::Timeout) => {
                    self.child.kill()?;
                    return Err(anyhow!("it ran past its time limit of {limit:?}"));
                }
            };
            let (printed, answer) = line.split_once(MARK).map_or((&*line, None), |(before, it)| (before, Some(it)));
            self.output += printed;
            match answer {
                Some(answer) => return Ok(serde_json::from_str(answer)?),
                None => self.output.push('\n'),
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // A proper end lets the driver save its cache.
        drop(self.child.stdin.take());
        let deadline = Instant::now() + TIME_TO_END;
        while self.lines.recv_deadline(deadline).is_ok() {}
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
