//! `printf` and `assertion`, which both come from `debugPrintfEXT`.

use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Inst, Type};

use super::{Check, CheckList, Deriver, Test};
use crate::{Kind, Reason};

/// A format that starts so makes a finding.
const ASSERTION: &str = "assertion failed";

impl Deriver<'_> {
    pub(super) fn print(&self, inst: Inst<'_>) -> Option<CheckList> {
        let module = self.module;
        let ("NonSemantic.DebugPrintf", 1) = module.extended(inst)? else { return None };
        let format = module.definition(inst.id(5)).filter(|it| it.is(Op::String))?.string(2);
        let check = |kind, test| Check::new(kind, Reason::RunTime("it may run"), test, 0);
        let is_printable = |&value| {
            let scalar = module.type_of(value).map(|ty| module.ty(module.components(ty).0));
            matches!(scalar, Some(Type::Bool | Type::Int { .. } | Type::Float { ieee: true, .. }))
        };
        let print = match inst.ids_from(6).iter().all(is_printable) {
            true => check(Kind::Printf, Test::Print),
            false => Check::unsupported(Kind::Printf, "it prints a value that is no number or vector"),
        };
        let assertion = format.starts_with(ASSERTION).then(|| check(Kind::Assertion, Test::Never));
        Some(assertion.into_iter().chain((format != ASSERTION).then_some(print)).collect())
    }
}
