//! A reason in words.

use shadersan_spirv::spirv::{Decoration, Op, StorageClass};
use shadersan_spirv::{Id, Module, Type};

use super::expression::{root, spell};
use crate::{Check, Length, Reason, Test};

/// The words for the things that a reason speaks of.
pub(super) struct Wording {
    index: String,
    container: &'static str,
    bound: String,
    cause: String,
}

impl Default for Wording {
    fn default() -> Self {
        Self { index: "the index".to_owned(), container: "array", bound: "its bound".to_owned(), cause: String::new() }
    }
}

impl Wording {
    pub(super) fn of(&self, reason: Reason) -> String {
        let Self { index, container, bound, cause } = self;
        match reason {
            Reason::Index { range, length, .. } => {
                let values = match range {
                    Some((low, high)) if low == high => format!("is {low}"),
                    Some((low, high)) => format!("is in {low}..={high}"),
                    None => "has no known limit".to_owned(),
                };
                format!("{index} {values}, the {container} has {length}{cause}")
            }
            Reason::Inside => format!("the shader keeps {index} below {bound}"),
            Reason::Outside => format!("{index} is never below {bound}"),
            Reason::Unreachable => "it cannot run".to_owned(),
            Reason::OverBudget => "the shader is too large for the analysis to finish".to_owned(),
            Reason::UnknownLength => format!("{bound} is not known until the pipeline is made"),
            Reason::DescriptorCount => "the number of descriptors is known only at run time".to_owned(),
            Reason::BoundRange => "the bound range is known only at run time".to_owned(),
            Reason::RunTime(cause) | Reason::Unsupported(cause) => cause.to_owned(),
        }
    }
}

impl Check {
    /// The reason, in the names of the source: "`i + 2` is in 2..=65, the array has 64". `module` is the plan's.
    pub fn explain(&self, module: &Module) -> String {
        let quoted =
            |id| spell(module, id).filter(|text| text.parse::<i128>().is_err()).map(|text| format!("`{text}`"));
        if self.reason == Reason::Inside
            && let Some(cause) = self.test.as_ref().and_then(why_it_holds)
        {
            return cause.to_owned();
        }
        let mut wording = Wording::default();
        let (index, bound) = match &self.test {
            Some(Test::Index(index, length)) => {
                if self.kind == crate::Kind::DescriptorIndex {
                    wording.container = "descriptor array";
                }
                let bound = match *length {
                    Length::Known(length) => Some(length.to_string()),
                    Length::Constant(length) => quoted(length).map(|length| format!("the length {length}")),
                    _ => None,
                };
                (Some(index.id), bound.unwrap_or("the length".to_owned()))
            }
            Some(Test::Range(test)) => {
                (test.outer.filter(|it| it.run_time).map(|it| it.index.id), "the buffer's length".to_owned())
            }
            Some(Test::Image(texture, part)) => match *part {
                crate::ImagePart::Level(level) => (Some(level.id), "the number of levels".to_owned()),
                crate::ImagePart::Sample(sample) => (Some(sample.id), "the number of samples".to_owned()),
                _ => (texture.coordinate.map(|it| it.value.id), "the image's size".to_owned()),
            },
            Some(Test::Span(_)) => {
                wording.index = "the last element".to_owned();
                (None, "the length".to_owned())
            }
            _ => (None, wording.bound),
        };
        wording.bound = bound;
        wording.index = index.and_then(quoted).unwrap_or(wording.index);
        if let Reason::Index { cause: Some(cause), .. } = self.reason {
            wording.cause = match (quoted(cause), source(module, cause)) {
                (Some(name), source) if name != wording.index => format!("; it depends on {name}, {source}"),
                (Some(_), source) => format!("; it is {source}"),
                (None, source) => format!("; it depends on {source}"),
            };
        }
        wording.of(self.reason)
    }
}

/// For a proven test that has no index and no bound.
fn why_it_holds(test: &Test) -> Option<&'static str> {
    Some(match test {
        Test::Operands(_) => "the shader keeps the operands in range",
        Test::Uniform(_) => "the index is the same for all invocations",
        Test::Loop(_) => "the loop's counter limits its steps",
        Test::Shared(_) => "barriers separate it from every access that it could race with",
        _ => return None,
    })
}

/// Where a value comes from.
fn source(module: &Module, value: Id) -> &'static str {
    let op = module.definition(value).and_then(|inst| inst.op());
    let variable = root(module, value);
    match (op, module.value_type(variable)) {
        (Some(Op::Variable | Op::Phi), Type::Pointer { class: StorageClass::Function | StorageClass::Private, .. })
        | (Some(Op::Phi), _) => "a value that a loop or a branch sets",
        _ if module.is_decorated(variable, Decoration::BuiltIn) => "a built-in input",
        (_, Type::Pointer { class, .. }) => match class {
            StorageClass::PushConstant => "a push constant",
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => {
                "a value from a buffer"
            }
            StorageClass::Workgroup => "a value from shared memory",
            StorageClass::Input => "an input of the stage",
            StorageClass::Function | StorageClass::Private => "a variable whose value cannot be followed",
            _ => "a value from memory",
        },
        (Some(Op::ConvertFToU | Op::ConvertFToS), _) => "a float, which may be NaN",
        (Some(Op::FunctionParameter | Op::FunctionCall), _) => "a value that crosses a call",
        (Some(op), _) if op.is_constant() => "a specialization constant",
        (Some(Op::CooperativeMatrixLengthKHR), _) => "a length that the device chooses",
        (Some(Op::Undef), _) => "an undefined value",
        _ => "a result with no known limit",
    }
}
