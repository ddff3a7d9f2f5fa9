//! `shadersan.toml`.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use shadersan_instrument::Checks;
use toml::Spanned;

use super::{NONE, Overrides};
use crate::file::{Mistake, Toml};
use crate::{FindingKind, Selector, Suppression, suggestion};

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
    toml.check_format(FORMAT)?;
    let Config { checks, only, skip, stop, strict, baseline, json, loop_limit, audit, branch, suppress, .. } =
        toml.parse()?;
    let beside = |file: PathBuf| if file == Path::new(NONE) { file } else { path.with_file_name("").join(file) };
    let (baseline, json) = (baseline.map(beside), json.map(beside));
    let selectors = |items: Vec<Spanned<String>>| -> Result<Vec<Selector>, _> {
        items.iter().map(|item| item.get_ref().parse().map_err(|cause| toml.error(item.span(), cause))).collect()
    };
    let (only, skip) = (only.map(selectors).transpose()?, skip.map(selectors).transpose()?);
    let checks = checks.map(|names| parse_checks(&names, &toml)).transpose()?;
    let suppressions =
        suppress.into_iter().map(|table| Suppression::checked(table, &toml)).collect::<Result<_, _>>()?;
    Ok((
        Overrides { checks, loop_limit, audit, branch, strict, stop, only, skip, config: None, baseline, json },
        suppressions,
    ))
}

fn parse_checks(names: &Spanned<Vec<Spanned<String>>>, toml: &Toml) -> Result<Checks, Mistake> {
    let list: Vec<_> = names.get_ref().iter().map(|name| name.get_ref().as_str()).collect();
    list.join(",").parse().map_err(|cause| {
        match names.get_ref().iter().find(|it| it.get_ref().parse::<Checks>().is_err()) {
            Some(name) => {
                let known = FindingKind::all().filter(|kind| kind.check().is_some()).map(FindingKind::name);
                let help = suggestion(name.get_ref(), ["default", "all"].into_iter().chain(known));
                toml.error(name.span(), format_args!("there is no check named `{name}`; {help}"))
            }
            None if list.is_empty() => toml.error(names.span(), "with no checks, nothing would be checked"),
            None => toml.error(names.span(), cause),
        }
    })
}
