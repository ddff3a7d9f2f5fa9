//! `non-finite`: a float that leaves the shader must be neither NaN nor infinite.

use shadersan_spirv::spirv::{Op, StorageClass};
use shadersan_spirv::{Id, Inst, Module, Type};

use super::{Breach, Condition, OperandTest};

pub(super) fn test(module: &Module, inst: Inst<'_>, root: Id) -> Option<OperandTest> {
    use StorageClass::{Output, PhysicalStorageBuffer, StorageBuffer, Uniform};
    let value = match (inst.op()?, module.value_type(root)) {
        (Op::Store, Type::Pointer { class: Output | StorageBuffer | Uniform | PhysicalStorageBuffer, .. }) => 2,
        (Op::ImageWrite, _) => 3,
        (Op::AtomicFAddEXT, Type::Pointer { class, .. }) if class != StorageClass::Workgroup => 6,
        _ => return None,
    };
    // A constant is meant as it is, and so are an integer's bits.
    let is_meant = |it: Inst<'_>| module.is_global(it) || it.is(Op::Bitcast);
    (!module.operand(inst, value).is_some_and(is_meant))
        .then(|| OperandTest::new(Breach::NonFinite, &[inst.id(value)], Condition::NonFinite(0)))
}
