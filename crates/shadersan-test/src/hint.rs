//! Help with a wrong name.

use std::collections::BTreeSet;

use shadersan_report::{nearest, suggestion};

/// What to add to a message about a name that is none of `names`.
pub(crate) fn hint<'a>(wrong: &str, names: impl Iterator<Item = &'a String>) -> String {
    let names: BTreeSet<_> = names.map(String::as_str).collect();
    if names.is_empty() { String::new() } else { format!("; {}", suggestion(wrong, names)) }
}

/// What to add where the name is the right one, and one of `given` may be a misspelling of it.
pub(crate) fn instead<'a>(wanted: &str, given: impl Iterator<Item = &'a String>) -> String {
    let given: Vec<_> = given.map(String::as_str).collect();
    match nearest(wanted, given.iter().copied()) {
        Some(name) => format!("; there is `{name}`"),
        None if given.is_empty() => String::new(),
        None => format!("; there are only {}", given.join(", ")),
    }
}
