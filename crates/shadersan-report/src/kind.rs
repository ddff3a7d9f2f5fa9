//! What a finding is about.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use shadersan_instrument::{Checks, Kind};

use crate::suggestion;

/// A family of rules that a module is held to without running it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Rule {
    /// The offsets and strides of a block.
    Layout,
    /// The operands of an image instruction.
    Texture,
    /// Tensor types and the operands of their instructions.
    Tensor,
    /// What stages and their resources must agree on.
    Interface,
}

/// The kind of a finding. It can be made from, and compared with, a [`Kind`] or a [`Rule`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "&str", try_from = "String")]
#[non_exhaustive]
pub enum FindingKind {
    /// A check at run time failed.
    Check(Kind),
    /// A static rule is broken.
    Rule(Rule),
    /// A suppression covered nothing.
    UnusedSuppression,
}

impl FindingKind {
    /// Every kind.
    pub fn all() -> impl Iterator<Item = Self> {
        let rules = [Rule::Layout, Rule::Texture, Rule::Tensor, Rule::Interface].map(Self::Rule);
        Kind::ALL.into_iter().map(Self::Check).chain(rules).chain([Self::UnusedSuppression])
    }

    /// The name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Check(kind) => kind.name(),
            Self::Rule(Rule::Layout) => "layout",
            Self::Rule(Rule::Texture) => "texture",
            Self::Rule(Rule::Tensor) => "tensor",
            Self::Rule(Rule::Interface) => "interface",
            Self::UnusedSuppression => "unused-suppression",
        }
    }

    /// The run-time check, if it is one.
    pub fn check(self) -> Option<Kind> {
        if let Self::Check(kind) = self { Some(kind) } else { None }
    }
}

/// Reads kinds, `default` or `all`, with commas between. For a misspelt name, the nearest is suggested.
pub fn parse_checks(list: &str) -> Result<Checks, String> {
    let Some(wrong) = list.split(',').map(str::trim).find(|name| name.parse::<Checks>().is_err()) else {
        return list.parse();
    };
    let known = ["default", "all"].into_iter().chain(Kind::ALL.map(Kind::name));
    Err(format!("there is no check named `{wrong}`; {}", suggestion(wrong, known)))
}

impl From<Kind> for FindingKind {
    fn from(kind: Kind) -> Self {
        Self::Check(kind)
    }
}

impl From<Rule> for FindingKind {
    fn from(rule: Rule) -> Self {
        Self::Rule(rule)
    }
}

impl PartialEq<Kind> for FindingKind {
    fn eq(&self, kind: &Kind) -> bool {
        *self == Self::Check(*kind)
    }
}

impl PartialEq<Rule> for FindingKind {
    fn eq(&self, rule: &Rule) -> bool {
        *self == Self::Rule(*rule)
    }
}

impl From<FindingKind> for &str {
    fn from(kind: FindingKind) -> Self {
        kind.name()
    }
}

impl FromStr for FindingKind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let unknown = || format!("there is no kind named `{name}`; {}", suggestion(name, Self::all().map(Self::name)));
        Self::all().find(|kind| kind.name() == name).ok_or_else(unknown)
    }
}

impl TryFrom<String> for FindingKind {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
