//! `shadersan.toml`.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use shadersan_instrument::{Checks, Kind};
use toml::Spanned;

use super::{NONE, Overrides};
use crate::file::{Mistake, Toml};
use crate::{Selector, Suppression, parse_checks};

const FORMAT: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    #[serde(rename = "format")]
    _format: Option<u32>,
    checks: Option<Spanned<Vec<Spanned<String>>>>,
    only: Option<Vec<Spanned<String>>>,
    skip: Option<Vec<Spanned<String>>>,
    stop: Option<bool>,
    strict: Option<bool>,
    baseline: Option<PathBuf>,
    json: Option<PathBuf>,
    loop_limit: Option<NonZeroU32>,
    audit: Option<bool>,
    branch: Option<bool>,
    #[serde(default)]
    suppress: Vec<Spanned<Suppression>>,
}

/// The nearest in the working folder and those above it.
pub(super) fn find() -> Option<PathBuf> {
    std::env::current_dir().ok()?.ancestors().map(|folder| folder.join("shadersan.toml")).find(|path| path.is_file())
}

pub(super) fn read(path: &Path) -> Result<(Overrides, Vec<Suppression>), Mistake> {
    let toml = Toml::read(path)?;
    let Config { checks, only, skip, stop, strict, baseline, json, loop_limit, audit, branch, suppress, .. } =
        toml.parse(FORMAT)?;
    let beside = |file: PathBuf| if file == Path::new(NONE) { file } else { path.with_file_name("").join(file) };
    let (baseline, json) = (baseline.map(beside), json.map(beside));
    let selectors = |items: Vec<Spanned<String>>| -> Result<Vec<Selector>, _> {
        items.iter().map(|item| item.get_ref().parse().map_err(|cause| toml.error(item.span(), cause))).collect()
    };
    let (only, skip) = (only.map(selectors).transpose()?, skip.map(selectors).transpose()?);
    let checks = checks.map(|names| checks_of(&names, &toml)).transpose()?;
    let suppressions =
        suppress.into_iter().map(|table| Suppression::checked(table, &toml)).collect::<Result<_, _>>()?;
    Ok((
        Overrides { checks, loop_limit, audit, branch, strict, stop, only, skip, config: None, baseline, json },
        suppressions,
    ))
}

fn checks_of(names: &Spanned<Vec<Spanned<String>>>, toml: &Toml) -> Result<Checks, Mistake> {
    if names.get_ref().is_empty() {
        return Err(toml.error(names.span(), "with no checks, nothing would be checked"));
    }
    let mut kinds = Vec::new();
    for name in names.get_ref() {
        let named = parse_checks(name.get_ref()).map_err(|cause| toml.error(name.span(), cause))?;
        kinds.extend(Kind::ALL.into_iter().filter(|&kind| named.contains(kind)));
    }
    Ok(kinds.into_iter().collect())
}
