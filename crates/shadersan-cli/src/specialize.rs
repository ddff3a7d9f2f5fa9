//! Holds the values of `--specialize` to the constants that the files have.
//!
//! As in a pipeline, one list serves all the files, and each takes the constants that it has. An id that none of them
//! has is a mistake, and so is a value that its constant cannot hold.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use shadersan_spirv::spirv::Decoration;
use shadersan_spirv::{Module, Specialization, Type, mask, sign_extend};

use crate::input;

/// Like [`input::for_each`], but gives no result at all if an id is in none of the files.
pub(crate) fn for_each<T: Send>(
    files: &[PathBuf],
    specialization: &Specialization,
    work: impl Fn(&Path, &Module) -> Result<T> + Sync,
    take: impl FnMut(Result<T>) + Send,
) -> Result<()> {
    if specialization.values.is_empty() {
        input::for_each(files, work, take);
        return Ok(());
    }
    let results = input::map(files, |file, module| Ok((ids(module, specialization)?, work(file, module)?)));
    // A file that failed may have had the id.
    if results.iter().all(Result::is_ok) {
        let known: BTreeSet<_> = results.iter().flatten().flat_map(|(ids, _)| ids).collect();
        if let Some(id) = specialization.values.keys().find(|id| !known.contains(id)) {
            bail!("--specialize: {}", unknown(*id, &known, files));
        }
    }
    results.into_iter().map(|result| result.map(|(_, made)| made)).for_each(take);
    Ok(())
}

/// The ids of a module's specialization constants, if the values for them fit.
fn ids(module: &Module, specialization: &Specialization) -> Result<Vec<u32>> {
    let mut ids = Vec::new();
    for constant in module.specialization_constants() {
        let Some(id) = module.decoration(constant.id(2), Decoration::SpecId) else { continue };
        match (specialization.values.get(&id), module.ty(constant.id(1))) {
            (Some(&value), Type::Bool) => ensure!(value <= 1, "--specialize: constant {id} takes `true` or `false`"),
            (Some(&value), Type::Int { width, .. }) => {
                let fits = value <= mask(width) || sign_extend(value, width) == value.cast_signed();
                ensure!(fits, "--specialize: constant {id} has {width} bits, too few for {}", value.cast_signed());
            }
            _ => {}
        }
        ids.push(id);
    }
    Ok(ids)
}

fn unknown(id: u32, known: &BTreeSet<&u32>, files: &[PathBuf]) -> String {
    let lack = match files {
        [only] => format!("{} has no", only.display()),
        _ => "no file has a".to_owned(),
    };
    let known: Vec<_> = known.iter().map(ToString::to_string).collect();
    let hint = if files.iter().any(|file| shadersan_compile::is_wgsl(file)) {
        "; a WGSL `override` is compiled with its default".to_owned()
    } else if known.is_empty() {
        ", nor any other".to_owned()
    } else {
        format!("; the ids are {}", known.join(", "))
    };
    format!("{lack} specialization constant with the id {id}{hint}")
}
