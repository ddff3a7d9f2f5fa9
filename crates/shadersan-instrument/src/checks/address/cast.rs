//! Turns pointers into pairs of words, and back.
//!
//! spirv-val refuses `OpBitcast` on a pointer to 8- or 16-bit values that a module may only load and store. Such a
//! pointer goes through a 64-bit integer, where the module has those.

use shadersan_spirv::spirv::{Capability, Op};
use shadersan_spirv::{FunctionWriter, Id, Module, Type};

fn is_storage_only(module: &Module, ty: Id) -> bool {
    match module.ty(module.innermost(ty)) {
        Type::Int { width: 8, .. } => !module.has_capability(Capability::Int8),
        Type::Int { width: 16, .. } => !module.has_capability(Capability::Int16),
        Type::Float { width: 16, ieee: true } => !module.has_capability(Capability::Float16),
        Type::Vector { component: part, .. } | Type::Matrix { column: part, .. } => is_storage_only(module, part),
        Type::Struct { members } => members.iter().any(|&member| is_storage_only(module, member)),
        _ => false,
    }
}

fn refuses_bitcast(module: &Module, pointer: Id) -> bool {
    matches!(module.ty(pointer), Type::Pointer { pointee: Some(ty), .. } if is_storage_only(module, ty))
}

/// Whether a pointer of this type is cast by way of a 64-bit integer.
pub(super) fn needs_integer(module: &Module, pointer: Id) -> bool {
    module.has_capability(Capability::Int64) && refuses_bitcast(module, pointer)
}

/// Whether a pointer of this type cannot be cast at all, unless the type was declared forward.
pub(super) fn is_impossible(module: &Module, pointer: Id) -> bool {
    !module.has_capability(Capability::Int64) && refuses_bitcast(module, pointer)
}

/// An address of any type `ty` as a pair of words.
pub(super) fn to_words(code: &mut FunctionWriter<'_, '_>, mut address: Id, ty: Id) -> Id {
    if needs_integer(code.module(), ty) {
        let long = code.builder.uint_type(64);
        address = code.value(Op::ConvertPtrToU, long, &[address.0]);
    }
    let pair = code.builder.words_type(2);
    code.value(Op::Bitcast, pair, &[address.0])
}

/// A pair of words as a pointer of type `ty`.
pub(super) fn to_pointer(code: &mut FunctionWriter<'_, '_>, words: Id, ty: Id) -> Id {
    if !needs_integer(code.module(), ty) {
        return code.value(Op::Bitcast, ty, &[words.0]);
    }
    let long = code.builder.uint_type(64);
    let address = code.value(Op::Bitcast, long, &[words.0]);
    code.value(Op::ConvertUToPtr, ty, &[address.0])
}
