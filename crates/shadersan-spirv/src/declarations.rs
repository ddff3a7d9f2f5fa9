//! The debug instruction that declares each variable, function, structure and member.

use rustc_hash::FxHashMap;
use spirv::NonsemanticShaderDebuginfo100Op as DebugOp;

use crate::debug_info::debug_op;
use crate::id::Target;
use crate::{InstId, Module, Type};

pub(crate) type Declarations = FxHashMap<Target, InstId>;

pub(crate) fn find(module: &Module) -> Declarations {
    let (mut found, mut types) = (Declarations::default(), Vec::new());
    if !module.imports.iter().any(|(_, set)| set.contains("DebugInfo")) {
        return found;
    }
    for inst in module.instructions() {
        match debug_op(module, inst) {
            Some(DebugOp::DebugGlobalVariable) => {
                found.insert(Target::new(inst.id(12), None), inst.at());
                types.extend(module.data_type(inst.id(12)).zip(module.operand(inst, 6)));
            }
            Some(DebugOp::DebugFunctionDefinition) => {
                found.extend(module.operand(inst, 5).map(|function| (Target::new(inst.id(6), None), function.at())));
            }
            _ => {}
        }
    }
    // Debug types do not name the types that they describe, so the two are walked side by side.
    while let Some((ty, described)) = types.pop() {
        let ty = module.innermost(ty);
        match (debug_op(module, described), module.ty(ty)) {
            (Some(DebugOp::DebugTypePointer), Type::Pointer { pointee, .. }) => {
                let structure = pointee.filter(|&pointee| matches!(module.ty(pointee), Type::Struct { .. }));
                types.extend(structure.zip(module.definition(described.id(5))));
            }
            (Some(DebugOp::DebugTypeArray | DebugOp::DebugTypeQualifier | DebugOp::DebugTypePointer), _) => {
                types.extend(module.operand(described, 5).map(|inner| (ty, inner)));
            }
            (Some(DebugOp::DebugTypedef), _) => types.extend(module.operand(described, 6).map(|inner| (ty, inner))),
            (Some(DebugOp::DebugTypeComposite), Type::Struct { members })
                if !found.contains_key(&Target::new(ty, None)) =>
            {
                found.insert(Target::new(ty, None), described.at());
                let parts = described.ids_from(14).iter().filter_map(|&part| module.definition(part));
                let parts = parts.filter(|&part| debug_op(module, part) == Some(DebugOp::DebugTypeMember));
                for ((index, &member), part) in (0..).zip(members).zip(parts) {
                    found.insert(Target::new(ty, Some(index)), part.at());
                    types.extend(module.definition(part.id(6)).map(|described| (member, described)));
                }
            }
            _ => {}
        }
    }
    found
}
