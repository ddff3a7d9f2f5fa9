//! `descriptor-index`: an index must be below the number of descriptors that the shader and the layout both have.

use shadersan_spirv::{Id, Type};

use super::walk::Level;
use super::{Check, Deriver, Length};
use crate::{BindingInfo, Kind, Slot};

impl Deriver<'_> {
    /// A variable's binding, and what the layout says about it if a layout was given.
    pub(super) fn binding(&self, variable: Id) -> Result<(Slot, Option<BindingInfo>), &'static str> {
        let slot = Slot::of(self.module, variable).ok_or("the variable has no set and binding")?;
        let Some(bindings) = &self.options.bindings else { return Ok((slot, None)) };
        Ok((slot, Some(*bindings.get(&slot).ok_or("the binding is not in the pipeline's layout")?)))
    }

    pub(super) fn descriptor(&self, variable: Id, level: &Level) -> Check {
        let declared = match self.module.ty(level.container.ty) {
            Type::Array { length, .. } => Some(length),
            _ => None,
        };
        let length = self.binding(variable).and_then(|(slot, info)| {
            Ok(match (self.length(level.container.ty), info.map(|info| info.count)) {
                (Some(Length::Known(length)), Some(Some(count))) => Length::Known(length.min(count)),
                (None, Some(Some(count))) => Length::Known(count),
                (Some(length), None | Some(Some(_))) => length,
                _ if info.is_some_and(|info| info.table_word.is_none()) => return Err(OPAQUE),
                _ => Length::Descriptors(slot, declared),
            })
        });
        match length {
            Ok(length) => self.index(Kind::DescriptorIndex, level.index, length, 0),
            Err(cause) => Check::unsupported(Kind::DescriptorIndex, cause),
        }
    }
}

const OPAQUE: &str = "the host cannot see how many descriptors the array has";
