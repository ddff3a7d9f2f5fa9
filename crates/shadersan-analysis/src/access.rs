//! Which instructions touch memory or descriptors, and through which operands.

use serde::{Deserialize, Serialize};
use shadersan_spirv::spirv::{GlslStd450Op, Op, StorageClass};
use shadersan_spirv::{Inst, Module, Type};

use crate::origin::derived_from;

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    /// It reads.
    Load,
    /// It writes.
    Store,
    /// It is atomic.
    Atomic,
}

/// How an instruction uses an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// It touches the memory that a pointer points to.
    Memory,
    /// It uses a descriptor, but touches no buffer's bytes through it.
    Descriptor,
    /// It picks a component of a vector value by a dynamic index.
    Component,
    /// It computes with a value, and touches nothing.
    Value,
    /// It touches memory in a way that has no check.
    Opaque(&'static str),
    /// It passes a pointer or a handle on to where it cannot be followed.
    Escape,
}

const TENSOR_LAYOUT: &str = "a shader cannot ask a cooperative matrix's tensor layout what it covers";

/// The position of an atomic instruction's pointer.
pub(crate) fn atomic_pointer(op: Op) -> Option<usize> {
    match op {
        Op::AtomicStore => Some(1),
        Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => Some(3),
        _ => (Op::AtomicLoad..=Op::AtomicXor).contains(&op).then_some(3),
    }
}

/// Calls `found` with the position of each operand through which an instruction accesses something.
pub fn find(module: &Module, inst: Inst<'_>, mut found: impl FnMut(usize, Operation, Use)) {
    use Operation::{Atomic, Load, Store};
    let mut each_resource = |operation, pointer_use, handle_use| {
        module.id_operands(inst, |position| match module.value_type(inst.id(position)) {
            Type::Pointer { .. } => found(position, operation, pointer_use),
            Type::Handle => found(position, operation, handle_use),
            _ => {}
        });
    };
    let Some(op) = inst.op() else {
        let unknown = Use::Opaque("the instruction is newer than this version of shadersan");
        return each_resource(Load, unknown, unknown);
    };
    match op {
        // Most instructions are arithmetic or comparisons.
        _ if (Op::SNegate..=Op::BitCount).contains(&op) && op != Op::Select => {}
        _ if !derived_from(module, inst).is_empty() || module.is_non_semantic(inst) => {}
        Op::Load => found(3, Load, Use::Memory),
        Op::Store => {
            found(1, Store, Use::Memory);
            if matches!(module.value_type(inst.id(2)), Type::Pointer { .. } | Type::Handle) {
                found(2, Load, Use::Escape);
            }
        }
        Op::CopyMemory | Op::CopyMemorySized => {
            found(2, Load, Use::Memory);
            found(1, Store, Use::Memory);
        }
        _ if let Some(position) = atomic_pointer(op) => found(position, Atomic, Use::Memory),
        Op::VectorExtractDynamic => found(4, Load, Use::Component),
        Op::VectorInsertDynamic => found(5, Store, Use::Component),
        Op::ArrayLength => found(3, Load, Use::Descriptor),
        Op::UntypedArrayLengthKHR => found(4, Load, Use::Descriptor),
        Op::BufferPointerEXT => found(3, Load, Use::Descriptor),
        Op::Variable | Op::UntypedVariableKHR | Op::UntypedPrefetchKHR => {}
        Op::RawAccessChainNV => found(3, Load, Use::Escape),
        Op::Phi | Op::Select | Op::FunctionCall | Op::ReturnValue | Op::CompositeConstruct | Op::Bitcast => {
            each_resource(Load, Use::Escape, Use::Escape);
        }
        Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff | Op::ConvertPtrToU => {}
        Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixLoadNV | Op::CooperativeVectorLoadNV => {
            found(3, Load, Use::Memory)
        }
        Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixStoreNV | Op::CooperativeVectorStoreNV => {
            found(1, Store, Use::Memory)
        }
        Op::CooperativeMatrixLoadTensorNV => found(3, Load, Use::Opaque(TENSOR_LAYOUT)),
        Op::CooperativeMatrixStoreTensorNV => found(1, Store, Use::Opaque(TENSOR_LAYOUT)),
        _ => match module.glsl(inst) {
            Some(
                GlslStd450Op::InterpolateAtCentroid
                | GlslStd450Op::InterpolateAtSample
                | GlslStd450Op::InterpolateAtOffset,
            ) => found(5, Load, Use::Memory),
            Some(GlslStd450Op::Modf | GlslStd450Op::Frexp) => found(6, Store, Use::Memory),
            _ => {
                let operation = if matches!(op, Op::ImageWrite | Op::TensorWriteARM) { Store } else { Load };
                module.id_operands(inst, |position| match module.value_type(inst.id(position)) {
                    // Such as a ray query, which is used whole.
                    Type::Pointer { class: StorageClass::Function | StorageClass::Private, .. }
                        if op != Op::ExtInst =>
                    {
                        found(position, operation, Use::Memory);
                    }
                    Type::Pointer { .. } => {
                        found(position, operation, Use::Opaque("this instruction's use of a pointer is not checked"))
                    }
                    Type::Handle => found(position, operation, Use::Descriptor),
                    _ => {}
                });
            }
        },
    }
}

pub(crate) fn is_atomic(inst: Inst<'_>) -> bool {
    inst.op().and_then(atomic_pointer).is_some()
}
