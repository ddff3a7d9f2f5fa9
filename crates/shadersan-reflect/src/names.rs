//! The names of ids.

use shadersan_spirv::Id;

use crate::context::Context;

impl Context<'_> {
    /// The name of an id, or of one member of a structure.
    pub(crate) fn name(&self, id: Id, member: Option<u32>) -> Option<String> {
        self.debug_info.name(id, member)
    }

    /// The name of an id, or else its number.
    pub(crate) fn label(&self, id: Id) -> String {
        self.name(id, None).unwrap_or_else(|| id.to_string())
    }

    /// The one member of a block that has no name and only wraps it, as naga makes for each buffer.
    pub(crate) fn wrapped(&self, ty: Id) -> Option<Id> {
        let &[only] = self.module.members(ty) else { return None };
        (self.is_block(ty) && self.name(ty, None).is_none() && self.name(ty, Some(0)).is_none()).then_some(only)
    }

    /// A variable's name. A block without one goes by its type's.
    pub(crate) fn variable_name(&self, variable: Id) -> Option<String> {
        self.name(variable, None).or_else(|| self.name(self.module.innermost(self.module.data_type(variable)?), None))
    }
}
