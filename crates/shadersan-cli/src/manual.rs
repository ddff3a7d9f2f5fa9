//! `shadersan manual`: the help, in the forms that shells and `man` read.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

/// Where each shell looks, below a prefix's `share`.
const COMPLETIONS: [(Shell, &str); 4] = [
    (Shell::Bash, "bash-completion/completions"),
    (Shell::Zsh, "zsh/site-functions"),
    (Shell::Fish, "fish/vendor_completions.d"),
    (Shell::PowerShell, "powershell"),
];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A `share` folder, such as ~/.local/share
    #[arg(value_name = "DIR")]
    share: PathBuf,
}

pub(crate) fn run(Arguments { share }: &Arguments) -> Result<ExitCode> {
    let write = |within: &str, files: &dyn Fn(PathBuf) -> std::io::Result<()>| {
        let folder = share.join(within);
        let written = std::fs::create_dir_all(&folder).and_then(|()| files(folder.clone()));
        written.with_context(|| format!("cannot write to {}", folder.display()))
    };
    let command = crate::Arguments::command;
    write("man/man1", &|folder| clap_mangen::generate_to(command(), folder))?;
    for (shell, within) in COMPLETIONS {
        write(within, &|folder| clap_complete::generate_to(shell, &mut command(), "shadersan", folder).map(drop))?;
    }
    Ok(ExitCode::SUCCESS)
}
