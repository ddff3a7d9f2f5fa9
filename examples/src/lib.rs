//! What the examples share.

use anyhow::{Result, bail};

/// Whether the program was given `--fixed`, its only argument.
pub fn is_fixed() -> Result<bool> {
    match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => Ok(false),
        [only] if only == "--fixed" => Ok(true),
        _ => bail!("the only option is --fixed"),
    }
}

/// The name and the text of a file in `shaders/examples`. The text is built in, so the program runs from any folder.
/// It is read through a link, since a package holds nothing from outside its folder.
#[macro_export]
macro_rules! source {
    ($name:literal) => {
        (concat!("shaders/examples/", $name), include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $name)))
    };
}

/// Loads Vulkan, with its shaders checked.
pub fn entry() -> Result<ash::Entry> {
    // SAFETY: this is the system's Vulkan loader.
    let entry = shadersan::wrap(unsafe { ash::Entry::load() }?);
    Ok(entry)
}
