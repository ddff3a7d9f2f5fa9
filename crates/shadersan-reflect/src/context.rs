//! A module with what is known of its constants and names.

use std::cell::OnceCell;

use shadersan_spirv::spirv::{Decoration, FPEncoding, StorageClass};
use shadersan_spirv::{Constants, DebugInfo, Id, Layout, Module, Specialization, Step, Type};

use crate::places::CodeIndex;

pub(crate) struct Context<'m> {
    pub module: &'m Module,
    pub constants: Constants<'m>,
    /// The variables outside functions, in order.
    pub variables: Vec<Variable>,
    pub debug_info: DebugInfo<'m>,
    pub code_index: OnceCell<CodeIndex>,
}

#[derive(Clone, Copy)]
pub(crate) struct Variable {
    pub id: Id,
    pub class: StorageClass,
    /// An untyped variable need not declare one.
    pub ty: Option<Id>,
}

impl<'m> Context<'m> {
    pub(crate) fn new(module: &'m Module, specialization: &Specialization) -> Self {
        let mut variables = Vec::with_capacity(module.variables().len());
        variables.extend(module.variables().filter_map(|inst| {
            let id = inst.id(2);
            Some(Variable { id, class: StorageClass::from_u32(inst.word(3))?, ty: module.data_type(id) })
        }));
        let constants = Constants::new(module, specialization);
        Self { module, constants, variables, debug_info: DebugInfo::new(module), code_index: OnceCell::new() }
    }

    /// How many innermost elements a type holds, unless one of its lengths is unknown.
    pub(crate) fn count(&self, ty: Id) -> Option<u32> {
        match self.module.ty(ty) {
            Type::Array { element, length } => self.constants.word(length)?.checked_mul(self.count(element)?),
            Type::RuntimeArray { .. } => None,
            _ => Some(1),
        }
    }

    /// The members of a structure with their numbers, in the order of their offsets.
    pub(crate) fn members_by_offset(&self, structure: Id) -> Vec<(u32, Step)> {
        let mut members = Vec::with_capacity(self.module.members(structure).len());
        members.extend((0..).zip(Layout::of(structure).members(self.module, &self.constants)));
        members.sort_by_key(|(_, step)| (step.bytes.is_none(), step.bytes));
        members
    }

    /// The encoding of a floating-point type that is not IEEE's.
    pub(crate) fn encoding(&self, ty: Id) -> Option<FPEncoding> {
        FPEncoding::from_u32(*self.module.definition(ty)?.words().get(3)?)
    }

    /// Whether a type is a structure that is decorated as a block.
    pub(crate) fn is_block(&self, ty: Id) -> bool {
        self.has(ty, None, Decoration::Block) || self.has(ty, None, Decoration::BufferBlock)
    }

    /// Whether an id, or one member of a structure, has a decoration.
    pub(crate) fn has(&self, target: Id, member: Option<u32>, decoration: Decoration) -> bool {
        self.module.decorations(target, member).any(|found| found.is(decoration))
    }

    /// The first operand of a decoration of an id, or of one member of a structure.
    pub(crate) fn value(&self, target: Id, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        self.module.decorations(target, member).find(|found| found.is(decoration))?.value()
    }
}
