//! The rules of `SPV_ARM_tensors` for tensor types, reads, writes and queries.

use shadersan_report::{Finding, Rule};
use shadersan_spirv::spirv::{Op, TensorOperands};
use shadersan_spirv::{Id, Inst, Type};

use super::error;
use crate::context::Context;

/// The rules for one instruction, and those that it has broken so far.
struct Rules<'c> {
    context: &'c Context<'c>,
    inst: Inst<'c>,
    faults: Vec<String>,
}

/// What the rules need of a tensor's type.
#[derive(Clone, Copy)]
struct Ranked {
    element: Id,
    /// Unknown for a specialization constant.
    rank: Option<u64>,
}

pub(super) fn check(context: &Context<'_>, inst: Inst<'_>) -> Vec<Finding> {
    let mut rules = Rules { context, inst, faults: Vec::new() };
    match inst.op() {
        Some(Op::TypeTensorARM) => rules.tensor_type(),
        Some(Op::TensorReadARM) => rules.access(3, ("result", Some(inst.id(1))), 5),
        Some(Op::TensorWriteARM) => rules.access(1, ("object", context.module.type_of(inst.id(3))), 4),
        Some(Op::TensorQuerySizeARM) => rules.query(),
        _ => return Vec::new(),
    }
    rules.faults.into_iter().map(|message| error(Rule::Tensor, message, context.place(inst))).collect()
}

impl Rules<'_> {
    fn require(&mut self, holds: bool, message: impl ToString) {
        if !holds {
            self.faults.push(message.to_string());
        }
    }

    fn name(&self, ty: Option<Id>) -> String {
        ty.map_or("no value".into(), |ty| format!("`{}`", self.context.type_name(ty)))
    }

    fn is_constant(&self, id: Id) -> bool {
        self.context.module.definition(id).and_then(Inst::op).is_some_and(Op::is_constant)
    }

    fn is_integer_constant(&self, id: Id) -> bool {
        self.is_constant(id) && matches!(self.context.module.value_type(id), Type::Int { .. })
    }

    fn tensor_type(&mut self) {
        let (Context { module, constants, .. }, inst) = (self.context, self.inst);
        let is_scalar = matches!(module.ty(inst.id(2)), Type::Bool | Type::Int { .. } | Type::Float { .. });
        let element = self.name(Some(inst.id(2)));
        self.require(is_scalar, format_args!("a tensor's elements must be scalars, and these are {element}"));
        let Some(&rank) = inst.ids_from(3).first() else { return };
        self.require(self.is_integer_constant(rank), "a tensor's rank must be an integer constant");
        self.require(constants.get(rank) != Some(0), "a tensor's rank must not be 0");
        let Some(&shape) = inst.ids_from(4).first() else { return };
        self.require(self.is_constant(shape), "a tensor's shape must be a constant");
        self.one_integer_each(shape, "shape", constants.get(rank));
        let axes = module.definition(shape).map_or(0, |shape| shape.words_from(3).len().max(1) as u32);
        let is_empty = (0..axes).any(|axis| constants.component(shape, axis) == Some(0));
        self.require(!is_empty, "no size in a tensor's shape may be 0");
    }

    /// A value must be an array with an integer for each dimension.
    fn one_integer_each(&mut self, value: Id, what: &str, rank: Option<u64>) {
        let Context { module, constants, .. } = self.context;
        let name = self.name(module.type_of(value));
        match module.value_type(value) {
            Type::Array { element, length } if matches!(module.ty(element), Type::Int { .. }) => {
                if let Some((length, rank)) = constants.get(length).zip(rank) {
                    let message = format_args!("the tensor has rank {rank}, but its {what} array is {name}");
                    self.require(length == rank, message);
                }
            }
            _ => self.faults.push(format!("a tensor's {what} must be an array of integers, not {name}")),
        }
    }

    fn ranked(&mut self, position: usize) -> Option<Ranked> {
        let Context { module, constants, .. } = self.context;
        let ty = module.type_of(self.inst.id(position));
        let tensor = ty.and_then(|ty| module.definition(ty)).filter(|ty| ty.is(Op::TypeTensorARM));
        let tensor = tensor.filter(|ty| ty.words().len() > 3);
        let name = self.name(ty);
        self.require(tensor.is_some(), format_args!("the operand must be a tensor with a rank, not {name}"));
        tensor.map(|ty| Ranked { element: ty.id(2), rank: constants.get(ty.id(3)) })
    }

    /// A read or a write. The coordinates follow the tensor.
    fn access(&mut self, tensor: usize, (role, value_type): (&str, Option<Id>), mask: usize) {
        let (module, inst, ranked) = (self.context.module, self.inst, self.ranked(tensor));
        self.one_integer_each(inst.id(tensor + 1), "coordinate", ranked.and_then(|ranked| ranked.rank));
        let element = ranked.map(|ranked| ranked.element);
        let scalar = value_type.map(|ty| if let Type::Array { element, .. } = module.ty(ty) { element } else { ty });
        let (expected, found) = (self.name(element), self.name(value_type));
        let message = format_args!("the {role} must be {expected} or an array of it, as in the tensor, not {found}");
        self.require(element.is_none() || scalar == element, message);
        self.operands(mask, element);
    }

    fn operands(&mut self, mask: usize, element: Option<Id>) {
        let (module, inst) = (self.context.module, self.inst);
        let (operands, is_read) = (TensorOperands::from_bits_truncate(inst.word(mask)), inst.is(Op::TensorReadARM));
        let with_ids = [
            (TensorOperands::OUT_OF_BOUNDS_VALUE_ARM, "OutOfBoundsValueARM", true),
            (TensorOperands::MAKE_ELEMENT_AVAILABLE_ARM, "MakeElementAvailableARM", false),
            (TensorOperands::MAKE_ELEMENT_VISIBLE_ARM, "MakeElementVisibleARM", true),
        ];
        let present = with_ids.into_iter().filter(|&(bit, ..)| operands.contains(bit));
        for (position, (bit, name, is_for_reads)) in (mask + 1..).zip(present) {
            let taker = if is_for_reads { "a read" } else { "a write" };
            self.require(is_read == is_for_reads, format_args!("only {taker} of a tensor takes `{name}`"));
            let (value, ty) = (inst.id(position), module.type_of(inst.id(position)));
            if ty.is_none() {
                self.faults.push(format!("`{name}` must be followed by a value"));
            } else if bit != TensorOperands::OUT_OF_BOUNDS_VALUE_ARM {
                let is_shared = operands.contains(TensorOperands::NON_PRIVATE_ELEMENT_ARM);
                self.require(is_shared, format_args!("`{name}` needs `NonPrivateElementARM` too"));
            } else if is_read {
                let (expected, found) = (self.name(element), self.name(ty));
                let message = format_args!("the out-of-bounds value must be {expected}, as in the tensor, not {found}");
                self.require(element.is_none() || ty == element, message);
                self.require(self.is_constant(value), "the out-of-bounds value must be a constant");
            }
        }
    }

    fn query(&mut self) {
        let (Context { module, constants, .. }, inst) = (self.context, self.inst);
        let (is_integer, result) = (matches!(module.ty(inst.id(1)), Type::Int { .. }), self.name(Some(inst.id(1))));
        self.require(is_integer, format_args!("a tensor's size is an integer, not {result}"));
        let rank = self.ranked(3).and_then(|ranked| ranked.rank);
        self.require(self.is_integer_constant(inst.id(4)), "the dimension must be an integer constant");
        if let Some((dimension, rank)) = constants.get(inst.id(4)).zip(rank) {
            self.require(dimension < rank, format_args!("a tensor of rank {rank} has no dimension {dimension}"));
        }
    }
}
