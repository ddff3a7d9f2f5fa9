//! Starts a program under the layer that this binary carries.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

use anyhow::{Context, Result};
use shadersan_report::{LAYER_NAME, Settings};
use shadersan_runtime::report::alarm::Alarm;

/// Unpacks the layer into `folder`, and starts the program with its own stdin, stdout and stderr.
pub(crate) fn spawn(
    program: &OsStr,
    arguments: &[OsString],
    settings: &Settings,
    alarm: &Alarm,
    folder: &Path,
) -> Result<Child> {
    crate::layer::unpack(folder)?;
    let mut command = Command::new(program);
    command.args(arguments).envs(settings.to_environment()).envs([alarm.variable()]);
    // The loader ignores the second variable when the first is set. The first layer in a list is nearest the program.
    let search = if std::env::var_os("VK_LAYER_PATH").is_some() { "VK_LAYER_PATH" } else { "VK_ADD_LAYER_PATH" };
    for (variable, ours) in [(search, folder), ("VK_INSTANCE_LAYERS", Path::new(LAYER_NAME))] {
        let theirs = std::env::var_os(variable).unwrap_or_default();
        let theirs = std::env::split_paths(&theirs).filter(|item| item != ours && !item.as_os_str().is_empty());
        command.env(variable, std::env::join_paths([ours.to_owned()].into_iter().chain(theirs))?);
    }
    command.spawn().with_context(|| format!("cannot run {}", program.display()))
}

/// Passes on the signals that would stop us, so that the program ends first and its findings are still reported.
/// Those from the terminal have reached it already.
#[cfg(unix)]
pub(crate) fn forward_signals(child: &Child) -> Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    use signal_hook::iterator::{SignalsInfo, exfiltrator::WithOrigin};

    let mut signals = SignalsInfo::<WithOrigin>::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
    let child = child.id().cast_signed();
    std::thread::spawn(move || {
        for origin in signals.forever().filter(|origin| origin.process.is_some()) {
            // SAFETY: `kill` takes any numbers.
            unsafe { libc::kill(child, origin.signal) };
        }
    });
    Ok(())
}

#[cfg(not(unix))]
pub(crate) fn forward_signals(_: &Child) -> Result<()> {
    Ok(())
}

/// The status of a program that failed, as a shell gives it.
pub(crate) fn failure(status: ExitStatus) -> Option<u8> {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Some(128 + signal as u8);
    }
    status.code().filter(|&code| code != 0).map(|code| u8::try_from(code).unwrap_or(u8::MAX))
}
