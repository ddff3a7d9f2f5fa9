//! Says where a check is and what it guards, in the names of the source.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{DebugInfo, Id, Module, Type};

use crate::origin::Chain;
use crate::{Access, Operation, Plan, SiteVerdict, Slot, Stage, Use};

/// Where a site is, and what it accesses. What the module does not say is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The source file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The column, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    /// The text of the line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The function.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// The offset of the instruction in the original module, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub word: Option<u32>,
    /// The stage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<Stage>,
    /// The entry point's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry_point: Option<String>,
    /// Whether it loads, stores or is atomic.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access: Option<Operation>,
    /// The variable's name. For a block with no name of its own, the member's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<String>,
    /// The array that is indexed, or the member that is accessed, as in `nodes[_].children`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The variable's descriptor set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<u32>,
    /// The variable's binding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding: Option<u32>,
}

/// Makes the [`Place`]s of one plan.
pub struct Describer<'p> {
    plan: &'p Plan<'p>,
    debug_info: DebugInfo<'p>,
}

impl<'p> Describer<'p> {
    /// The module's source text is read once, when it is first needed.
    pub fn new(plan: &'p Plan<'p>) -> Self {
        Self { plan, debug_info: DebugInfo::new(&plan.module) }
    }

    /// Where a site is.
    pub fn place(&self, SiteVerdict { function, access, check }: SiteVerdict<'_>) -> Place {
        let module = &*self.plan.module;
        let location = self.debug_info.locate(function.id, access.position);
        let slot = Slot::of(module, access.root);
        let path = path(module, access, check.depth);
        Place {
            file: location.file,
            line: location.line,
            column: location.column,
            source: location.text,
            function: location.function,
            word: Some(access.word),
            stage: Some(function.stage),
            entry_point: Some(self.plan.entry_point(function).name.clone()),
            access: Some(access.operation).filter(|_| access.usage != Use::Value),
            resource: module.name(access.root).or_else(|| Some(path.as_ref()?.split(['.', '[']).next()?.to_owned())),
            path,
            set: slot.map(|slot| slot.set),
            binding: slot.map(|slot| slot.binding),
        }
    }
}

/// The expression for the first `depth` indices of an access, unless nothing in it has a name.
fn path(module: &Module, access: &Access, depth: usize) -> Option<String> {
    let literal = |id: Id| module.definition(id).filter(|inst| inst.is(Op::Constant)).map(|inst| inst.word(3));
    // A vector value that was loaded from a variable goes by that variable's name.
    let loaded_from = || module.name(module.definition(access.root).filter(|inst| inst.is(Op::Load))?.id(3));
    let mut text = module.name(access.root).or_else(loaded_from).unwrap_or_default();
    let mut ty = module.data_type(access.root);
    for index in access.indices.iter().take(depth) {
        let chain = Chain::of(module.inst(index.user)).filter(|chain| index.position == chain.base + 1);
        ty = chain.and_then(|chain| chain.base_type).or(ty);
        if chain.is_some_and(|chain| chain.moves) {
            continue;
        }
        let container = ty?;
        ty = match module.ty(container) {
            Type::Struct { members } => {
                let member = literal(index.id)?;
                match module.member_name(container, member) {
                    Some(name) if text.is_empty() => text = name,
                    Some(name) => write!(text, ".{name}").ok()?,
                    // Some compilers wrap a variable in a block with one nameless member.
                    None if members.len() == 1 || text.is_empty() => {}
                    None => write!(text, ".{member}").ok()?,
                }
                members.get(member as usize).copied()
            }
            Type::Array { element, .. }
            | Type::RuntimeArray { element }
            | Type::Matrix { column: element, .. }
            | Type::Vector { component: element, .. } => {
                match literal(index.id) {
                    _ if text.is_empty() => {}
                    Some(value) => write!(text, "[{value}]").ok()?,
                    None => text.push_str("[_]"),
                }
                Some(element)
            }
            _ => None,
        };
    }
    // A block with no name of its own goes by its type's.
    let block = || module.name(module.data_type(access.root)?).filter(|_| Slot::of(module, access.root).is_some());
    Some(text).filter(|text| !text.is_empty()).or_else(|| block().filter(|_| depth == 0))
}
