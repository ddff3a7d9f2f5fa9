//! `vk_layer_settings.txt`, in which vkconfig passes settings to layers.

use std::path::PathBuf;

use super::{LAYER_NAME, Overrides};
use crate::file::{Mistake, decode};

const NAME: &str = "vk_layer_settings.txt";

/// Where the Vulkan loader and vkconfig keep a user's files, on every system but Windows.
pub fn user_folder() -> Option<PathBuf> {
    let data = std::env::var_os("XDG_DATA_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    Some(data.or_else(|| Some(std::env::home_dir()?.join(".local/share")))?.join("vulkan"))
}

/// Looks where Khronos's layers look, in their order.
fn find() -> Option<PathBuf> {
    let vkconfig = user_folder().map(|folder| folder.join("settings.d").join(NAME));
    let chosen = std::env::var_os("VK_LAYER_SETTINGS_PATH").map(PathBuf::from);
    let chosen = chosen.map(|path| if path.is_dir() { path.join(NAME) } else { path });
    [vkconfig, chosen, Some(NAME.into())].into_iter().flatten().find(|path| path.is_file())
}

pub(super) fn read() -> Result<Overrides, Mistake> {
    let mut given = Overrides::default();
    // The file is other layers' too, so only our own lines can be mistakes.
    let Some((bytes, path)) = find().and_then(|path| Some((std::fs::read(&path).ok()?, path))) else {
        return Ok(given);
    };
    let prefix = format!("{}.", LAYER_NAME.trim_start_matches("VK_LAYER_").to_lowercase());
    for (number, line) in (1..).zip(decode(&bytes).0.lines()) {
        let Some(line) = line.split('#').next().and_then(|line| line.trim().strip_prefix(&prefix)) else { continue };
        let (key, value) = line.split_once('=').ok_or_else(|| Mistake::at(&path, number, "there is no `=`"))?;
        // vkconfig writes every setting, and those left at their defaults must not override `shadersan.toml`.
        if !["", "false"].contains(&value.trim()) {
            given.set(key.trim(), value.trim().as_ref()).map_err(|cause| Mistake::at(&path, number, cause))?;
        }
    }
    Ok(given)
}
