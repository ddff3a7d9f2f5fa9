//! A module with what is known of its constants and names.

use std::cell::OnceCell;

use shadersan_spirv::spirv::{Decoration, Op, StorageClass};
use shadersan_spirv::{Constants, Id, Module, Specialization, Type};

use crate::names::Declarations;

pub(crate) struct Context<'m> {
    pub module: &'m Module,
    pub constants: Constants<'m>,
    /// The variables outside functions, in order.
    pub variables: Vec<Variable>,
    pub declarations: OnceCell<Declarations>,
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
        let declared = module.globals().filter(|inst| inst.is(Op::Variable) || inst.is(Op::UntypedVariableKHR));
        let variables = declared.filter_map(|inst| {
            let id = inst.id(2);
            Some(Variable { id, class: StorageClass::from_u32(inst.word(3))?, ty: module.data_type(id) })
        });
        let constants = Constants::new(module, specialization);
        Self { module, constants, variables: variables.collect(), declarations: OnceCell::new() }
    }

    /// The value of a constant that fits a word.
    pub(crate) fn word(&self, constant: Id) -> Option<u32> {
        self.constants.get(constant)?.try_into().ok()
    }

    /// The element of an array type.
    pub(crate) fn element(&self, ty: Id) -> Option<Id> {
        match self.module.ty(ty) {
            Type::Array { element, .. } | Type::RuntimeArray { element } => Some(element),
            _ => None,
        }
    }

    /// What is left of a type inside all its arrays.
    pub(crate) fn innermost(&self, ty: Id) -> Id {
        self.element(ty).map_or(ty, |element| self.innermost(element))
    }

    /// How many innermost elements a type holds, unless one of its lengths is unknown.
    pub(crate) fn count(&self, ty: Id) -> Option<u32> {
        match self.module.ty(ty) {
            Type::Array { element, length } => self.word(length)?.checked_mul(self.count(element)?),
            Type::RuntimeArray { .. } => None,
            _ => Some(1),
        }
    }

    pub(crate) fn members(&self, ty: Id) -> &'m [Id] {
        match self.module.ty(ty) {
            Type::Struct { members } => members,
            _ => &[],
        }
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
