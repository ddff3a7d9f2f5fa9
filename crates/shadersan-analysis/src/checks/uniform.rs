//! `nonuniform`: a descriptor's index must be the same throughout a subgroup, unless it is marked.

use shadersan_spirv::spirv::Decoration;
use shadersan_spirv::{Inst, Module};

use super::{Check, Deriver, Test};
use crate::{Kind, Path, Reason, derived_from};

/// Compilers mark the index, the pointer or the handle, and drivers take any of them.
fn is_marked(module: &Module, user: Inst<'_>, position: usize) -> bool {
    module.is_decorated(user.id(position), Decoration::NonUniform)
        || module
            .operand(user, position)
            .is_some_and(|link| derived_from(module, link).iter().any(|&at| is_marked(module, link, at)))
}

impl Deriver<'_> {
    pub(super) fn uniform(&self, inst: Inst<'_>, operand: usize, path: &Path) -> Option<Check> {
        let module = self.module;
        let index = *path.indices.first().filter(|_| module.descriptor_arrays(path.root) > 0)?;
        let may_differ = self.is_integer(index.id) && !module.is_global(module.definition(index.id)?);
        (may_differ && !module.is_decorated(index.id, Decoration::NonUniform) && !is_marked(module, inst, operand))
            .then(|| {
                Check::new(
                    Kind::NonUniform,
                    Reason::RunTime("the index may differ between invocations"),
                    Test::Uniform(index),
                    0,
                )
            })
    }
}
