//! Giving 0 in place of the result of a failed access, whatever its type.

use shadersan_spirv::spirv::{Capability, Op};
use shadersan_spirv::{FunctionWriter, Id, Module, Type};

use crate::emitter::{Emitter, Invariant};

/// The longest array of device addresses that is zeroed element by element.
const MAX_CONSTRUCTED: u32 = 4096;

/// The type in which a result is selected or merged.
///
/// A module that may only load and store 8- or 16-bit values may not select them, so those go by way of 32 bits.
#[derive(Clone, Copy)]
pub(crate) struct Carrier {
    pub ty: Id,
    /// The result's own type, and the opcode that converts both ways.
    narrow: Option<(Id, Op)>,
}

impl Carrier {
    pub(crate) fn new(code: &mut FunctionWriter<'_, '_>, ty: Id) -> Self {
        let module = code.module();
        let (component, count) = module.components(ty);
        let (wide, op) = match module.ty(component) {
            Type::Int { width: 8, .. } if !module.has_capability(Capability::Int8) => {
                (code.builder.uint_type(32), Op::SConvert)
            }
            Type::Int { width: 16, .. } if !module.has_capability(Capability::Int16) => {
                (code.builder.uint_type(32), Op::SConvert)
            }
            Type::Float { width: 16, ieee: true } if !module.has_capability(Capability::Float16) => {
                (code.builder.intern(Op::TypeFloat, None, &[32]), Op::FConvert)
            }
            _ => return Self { ty, narrow: None },
        };
        Self { ty: code.builder.vector_type(wide, count), narrow: Some((ty, op)) }
    }

    pub(crate) fn enter(self, code: &mut FunctionWriter<'_, '_>, value: Id) -> Id {
        self.narrow.map_or(value, |(_, op)| code.value(op, self.ty, &[value.0]))
    }

    /// Defines `result` from an instruction in the carrier's type.
    pub(crate) fn leave(self, code: &mut FunctionWriter<'_, '_>, result: Id, op: Op, operands: &[u32]) {
        match self.narrow {
            None => code.define(op, self.ty, result, operands),
            Some((ty, convert)) => {
                let wide = code.value(op, self.ty, operands);
                code.define(convert, ty, result, &[wide.0]);
            }
        }
    }
}

/// Whether `OpSelect` takes this type in every version of SPIR-V.
pub(crate) fn is_selectable(module: &Module, ty: Id) -> bool {
    matches!(module.ty(ty), Type::Bool | Type::Int { .. } | Type::Float { .. } | Type::Vector { .. })
}

fn holds_pointer(module: &Module, ty: Id) -> bool {
    match module.ty(ty) {
        Type::Pointer { .. } => true,
        Type::Array { element, .. } => holds_pointer(module, element),
        Type::Struct { members } => members.iter().any(|&member| holds_pointer(module, member)),
        _ => false,
    }
}

impl Emitter<'_, '_, '_> {
    /// The zero of a type. There is no null constant of a device address, so types that hold one are built by code.
    pub(crate) fn zero(&mut self, ty: Id) -> Id {
        let module = self.module;
        if !holds_pointer(module, ty) {
            return self.code.builder.null(ty);
        }
        self.invariant(Invariant::Zero { ty }, |this| {
            let (op, operands) = match module.ty(ty) {
                Type::Struct { members } => {
                    (Op::CompositeConstruct, members.iter().map(|&it| this.zero(it).0).collect())
                }
                Type::Array { element, length } => match module.definition(length) {
                    Some(length) if length.is(Op::Constant) && length.word(3) <= MAX_CONSTRUCTED => {
                        (Op::CompositeConstruct, vec![this.zero(element).0; length.word(3) as usize])
                    }
                    _ => (Op::Undef, Vec::new()),
                },
                Type::Pointer { class: shadersan_spirv::spirv::StorageClass::PhysicalStorageBuffer, .. } => {
                    let address = this.code.builder.words_type(2);
                    (Op::Bitcast, vec![this.code.builder.null(address).0])
                }
                _ => return this.code.builder.null(ty),
            };
            this.code.value(op, ty, &operands)
        })
    }

    /// Defines `result` as `failed ? 0 : value`.
    pub(crate) fn zero_if(&mut self, failed: Id, ty: Id, value: Id, result: Id) {
        let carrier = Carrier::new(&mut self.code, ty);
        let (zero, value) = (self.zero(carrier.ty), carrier.enter(&mut self.code, value));
        let code = &mut self.code;
        if !is_selectable(self.module, ty) {
            let ((), [inside, around]) = code.selection(failed, true, |_| ());
            return carrier.leave(code, result, Op::Phi, &[zero.0, inside.0, value.0, around.0]);
        }
        // Before SPIR-V 1.4, a vector is selected by a vector of conditions.
        let (count, boolean) = (self.module.components(ty).1, code.builder.bool_type());
        let conditions = code.builder.vector_type(boolean, count);
        let failed = if count == 1 {
            failed
        } else {
            code.value(Op::CompositeConstruct, conditions, &vec![failed.0; count as usize])
        };
        carrier.leave(code, result, Op::Select, &[failed.0, zero.0, value.0]);
    }
}
