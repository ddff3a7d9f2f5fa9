//! The keys of a description file.
//!
//! Files of format 1 must open in every later release, and mean the same there. So a key may be added, but none may
//! be removed, renamed or given another default. Unknown keys are refused, so that an older release never passes a
//! test of which it understood only a part.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZero;

use ash::vk;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use shadersan::{Operation, Severity, Stage};
use shadersan_report::FindingKind;
use toml::Spanned;

use crate::texel::Number;

/// The latest format that this release reads.
pub(super) const FORMAT: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    #[serde(rename = "format")]
    _format: NonZero<u32>,
    pub ignore: Option<String>,
    pub time_limit: Option<Spanned<f64>>,
    pub checks: Option<Spanned<Names>>,
    #[serde(default)]
    pub allow: Vec<Allowance>,
    #[serde(default)]
    pub buffers: BTreeMap<Spanned<String>, Buffer>,
    #[serde(default)]
    pub images: BTreeMap<Spanned<String>, Image>,
    #[serde(default)]
    pub samplers: BTreeMap<Spanned<String>, Sampler>,
    pub steps: Spanned<Vec<Spanned<Step>>>,
    #[serde(default)]
    pub findings: Vec<Spanned<Finding>>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Allowance {
    Warnings,
    Notices,
}

/// What a buffer or an image starts with, and what it must end with.
pub(super) struct Contents<'f> {
    pub values: Option<&'f Node>,
    pub file: Option<&'f Spanned<String>>,
    pub expect: Option<&'f Node>,
    pub expect_file: Option<&'f Spanned<String>>,
    pub tolerance: Option<&'f Spanned<f64>>,
    pub relative_tolerance: Option<&'f Spanned<f64>>,
}

/// Adds the keys of [`Contents`] to a table's own. serde's `flatten` would lose their lines, and let unknown keys by.
macro_rules! with_contents {
    (struct $name:ident { $($own:tt)* }) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) struct $name {
            $($own)*
            values: Option<Node>,
            file: Option<Spanned<String>>,
            expect: Option<Node>,
            expect_file: Option<Spanned<String>>,
            tolerance: Option<Spanned<f64>>,
            relative_tolerance: Option<Spanned<f64>>,
        }

        impl $name {
            pub(super) fn contents(&self) -> Contents<'_> {
                Contents {
                    values: self.values.as_ref(),
                    file: self.file.as_ref(),
                    expect: self.expect.as_ref(),
                    expect_file: self.expect_file.as_ref(),
                    tolerance: self.tolerance.as_ref(),
                    relative_tolerance: self.relative_tolerance.as_ref(),
                }
            }
        }
    };
}

with_contents! {
    struct Buffer {
        #[serde(rename = "type")]
        pub ty: Option<Spanned<String>>,
        pub format: Option<Spanned<String>>,
        pub length: Option<Spanned<usize>>,
    }
}

with_contents! {
    struct Image {
        pub format: Spanned<String>,
        pub size: Spanned<Vec<u32>>,
        pub layers: Option<u32>,
        pub mips: Option<u32>,
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Sampler {
    pub filter: Option<Filter>,
    pub address: Option<Address>,
}

/// An enumeration of a file's names for Vulkan's values.
macro_rules! names_for {
    ($name:ident: $vulkan:ident { $($variant:ident = $value:ident),* }) => {
        #[derive(Clone, Copy, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub(super) enum $name { $($variant),* }

        impl From<$name> for vk::$vulkan {
            fn from(name: $name) -> Self {
                match name { $($name::$variant => Self::$value),* }
            }
        }
    };
}

names_for!(Filter: Filter { Nearest = NEAREST, Linear = LINEAR });
names_for!(Address: SamplerAddressMode { Clamp = CLAMP_TO_EDGE, Repeat = REPEAT, Mirror = MIRRORED_REPEAT });
names_for!(Topology: PrimitiveTopology {
    Points = POINT_LIST, Lines = LINE_LIST, LineStrip = LINE_STRIP, Triangles = TRIANGLE_LIST,
    TriangleStrip = TRIANGLE_STRIP
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Step {
    pub shader: Option<Names>,
    pub entry_point: Option<Names>,
    pub defines: Option<Names>,
    pub constants: Option<BTreeMap<String, Node>>,
    pub push: Option<Node>,
    pub bind: Option<BTreeMap<String, Names>>,
    pub dispatch: Option<Spanned<Vec<u32>>>,
    pub draw: Option<Draw>,
    pub repeat: Option<NonZero<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Draw {
    pub target: String,
    pub vertices: u32,
    pub instances: Option<u32>,
    pub indices: Option<String>,
    pub topology: Option<Topology>,
    #[serde(default)]
    pub depth_test: bool,
}

/// The keys are those of a finding's JSON.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Finding {
    kind: FindingKind,
    severity: Option<Severity>,
    file: Option<String>,
    line: Option<u32>,
    source: Option<String>,
    function: Option<String>,
    stage: Option<Stage>,
    entry_point: Option<String>,
    access: Option<Operation>,
    resource: Option<String>,
    set: Option<u32>,
    binding: Option<u32>,
    index: Option<i64>,
    bound: Option<u32>,
    coordinate: Option<Vec<i32>>,
    invocation: Option<Vec<u32>>,
    count: Option<u64>,
}

/// One string, or a list of them.
#[derive(Deserialize)]
#[serde(untagged, expecting = "this takes a string, or a list of strings")]
pub(super) enum Names {
    One(String),
    Several(Vec<String>),
}

impl Names {
    pub(super) fn all(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Several(names) => names,
        }
    }
}

/// A value in which every part knows its line.
pub(super) type Node = Spanned<Value>;

pub(super) enum Value {
    Number(Number),
    Text(String),
    List(Vec<Node>),
    Table(Vec<(String, Node)>),
}

impl Value {
    pub(super) fn is_plain(&self) -> bool {
        matches!(self, Self::Number(_) | Self::Text(_))
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number of up to 64 bits, a buffer's name, a list or a table")
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Value, E> {
        self.visit_u64(value.into())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Number(Number::Integer(value.into())))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Value, E> {
        Ok(Value::Number(Number::Integer(value.into())))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Value, E> {
        Ok(Value::Number(Number::Float(value)))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Value, E> {
        Ok(Value::Text(value.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Value::Table)
    }
}
