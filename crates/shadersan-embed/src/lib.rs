//! Carries the layer's shared library inside the `shadersan` program.
//!
//! `cargo install` copies programs only, and stable Cargo cannot depend on a library file. But Cargo builds every
//! crate type of a dependency, so the layer's `cdylib` lies beside the `rlib` that the compiler is given. A macro runs
//! inside the compiler and can read that path from its arguments. This works from a checkout, a git URL and a
//! registry alike, and nothing is built twice.

#![forbid(unsafe_code)]

use std::path::Path;

use proc_macro::TokenStream;

/// The bytes of the layer's library, as a `&[u8]`. The crate that uses this must depend on `shadersan-layer`.
///
/// They are empty where no library is built, as under `cargo check`.
#[proc_macro]
pub fn layer_library(_: TokenStream) -> TokenStream {
    let rlib = std::env::args().find_map(|argument| Some(argument.strip_prefix("shadersan_layer=")?.to_owned()));
    let code = match rlib.as_ref().map(Path::new).filter(|path| path.extension().is_some_and(|it| it == "rlib")) {
        None => "&[]".to_owned(),
        Some(rlib) => {
            let name = rlib.file_stem().unwrap_or_default().to_string_lossy();
            let names =
                [format!("{name}.so"), format!("{name}.dylib"), format!("{}.dll", name.trim_start_matches("lib"))];
            match names.iter().map(|name| rlib.with_file_name(name)).find(|path| path.exists()) {
                Some(library) => format!("include_bytes!({library:?})"),
                None => "compile_error!(\"the layer's shared library was not built for this target\")".to_owned(),
            }
        }
    };
    code.parse().unwrap_or_default()
}
