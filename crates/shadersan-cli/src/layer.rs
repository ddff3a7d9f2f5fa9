//! `shadersan layer`, and the layer that this binary carries.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::io::{ErrorKind, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use shadersan_report::{LAYER_NAME, printable, user_folder};

use crate::output::{Staged, print};

static LIBRARY: &[u8] = shadersan_embed::layer_library!();

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Action,
    /// Use this folder, in place of the one in which the Vulkan loader looks for this user's layers
    #[arg(long, value_name = "DIR", global = true)]
    dir: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write the layer and its manifest. It stays off until a program or vkconfig turns it on
    Install,
    /// Remove them
    Uninstall,
    /// Say whether this build's layer is installed, and exit with 1 if it is not
    Status,
}

/// The library and then its manifest, which finds it wherever the two are moved.
fn files(folder: &Path) -> [(PathBuf, Vec<u8>); 2] {
    let name = format!("{DLL_PREFIX}shadersan_layer{DLL_SUFFIX}");
    let manifest = shadersan_layer::manifest(&format!(".{}{name}", std::path::MAIN_SEPARATOR));
    [(folder.join(name), LIBRARY.to_vec()), (folder.join("shadersan.json"), manifest.into_bytes())]
}

/// Writes the layer into a folder. A program that has an older one loaded keeps that.
pub(crate) fn unpack(folder: &Path) -> Result<()> {
    ensure!(!LIBRARY.is_empty(), "this build of shadersan does not carry its layer");
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let staged: Result<Vec<_>> = files(folder).into_iter().map(|(path, bytes)| Staged::new(&path, bytes)).collect();
    staged?.into_iter().try_for_each(Staged::commit)
}

/// Gives whether there was anything to remove.
fn remove(folder: &Path) -> Result<bool> {
    let mut was_there = false;
    for (path, _) in files(folder).iter().rev() {
        match std::fs::remove_file(path) {
            Ok(()) => was_there = true,
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error).with_context(|| format!("cannot remove {}", path.display())),
        }
    }
    Ok(was_there)
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let folder = match &arguments.dir {
        Some(folder) => std::path::absolute(folder)?,
        None => {
            ensure!(!cfg!(windows), "on Windows the loader has no folder for a user's layers; choose one with --dir");
            user_folder().context("there is no home folder; choose a folder with --dir")?.join("explicit_layer.d")
        }
    };
    let place = printable(&folder.to_string_lossy());
    let absent = format!("The layer is not installed in {place}\n");
    let (text, is_well) = match arguments.action {
        Action::Install => {
            unpack(&folder)?;
            let search = arguments.dir.as_ref().map(|_| format!("    VK_ADD_LAYER_PATH={place}\n")).unwrap_or_default();
            let how = format!("Turn it on in vkconfig, or set:\n{search}    VK_INSTANCE_LAYERS={LAYER_NAME}\n");
            (format!("Installed the layer in {place}\n{how}"), true)
        }
        Action::Uninstall if remove(&folder)? => (format!("Removed the layer from {place}\n"), true),
        Action::Uninstall => (absent, true),
        Action::Status => {
            match files(&folder).map(|(path, ours)| std::fs::read(path).ok().map(|bytes| bytes == ours)) {
                [Some(true), Some(true)] => (format!("The layer is installed in {place}\n"), true),
                [None, None] => (absent, false),
                _ => (
                    format!("The layer in {place} is not this build's; `shadersan layer install` replaces it\n"),
                    false,
                ),
            }
        }
    };
    print(stdout(), &text)?;
    Ok(u8::from(!is_well).into())
}
