//! The short way from an access to its variable.
//!
//! Nearly every load and store goes through typed chains alone. Handing the variable on from each chain's base to its
//! result takes one look-up, where a [`Trace`](super::effects::Trace) would take many.

use shadersan_spirv::spirv::StorageClass;
use shadersan_spirv::{Id, IdTable, Inst};

use crate::context::Context;

/// What the function that is being read does to one variable.
#[derive(Clone, Copy)]
pub(super) struct Direct {
    pub variable: Id,
    /// Whether it is a buffer, and so its reads and writes are of interest.
    pub is_buffer: bool,
    pub read: bool,
    pub written: bool,
    /// Whether nothing is lost by taking each access as one to the whole variable.
    is_plain: bool,
    is_named: bool,
}

/// The slot of a pointer whose variable is not known.
const UNKNOWN: u32 = 0;
/// The slot that all the variables of functions share.
const LOCAL: u32 = 1;

pub(super) struct DirectUses {
    /// The slot of each variable, and of each chain into a plain one.
    slot_of: IdTable,
    slots: Vec<Direct>,
    /// The slots of the global variables that the function has named.
    named: Vec<u32>,
}

impl DirectUses {
    pub(super) fn new(context: &Context<'_>) -> Self {
        use StorageClass::{Private, PushConstant, StorageBuffer, Uniform, Workgroup};
        let unknown =
            Direct { variable: Id(0), is_buffer: false, read: false, written: false, is_plain: false, is_named: true };
        let (mut slot_of, mut slots) = (IdTable::new(context.module), Vec::with_capacity(2 + context.variables.len()));
        slots.extend([unknown, Direct { is_plain: true, ..unknown }]);
        for variable in &context.variables {
            let is_buffer = matches!(variable.class, Uniform | StorageBuffer);
            let is_plain = is_buffer || matches!(variable.class, Private | PushConstant | Workgroup);
            slot_of.replace(variable.id, slots.len() as u32);
            slots.push(Direct { variable: variable.id, is_buffer, is_plain, is_named: false, ..unknown });
        }
        Self { slot_of, named: Vec::with_capacity(slots.len()), slots }
    }

    /// Notes an operand, which may be a global variable. Gives its slot if it points into a plain variable.
    #[inline]
    pub(super) fn name(&mut self, operand: Id) -> Option<&mut Direct> {
        let slot = self.slot_of.get(operand);
        let direct = &mut self.slots[slot as usize];
        if !direct.is_named {
            direct.is_named = true;
            self.named.push(slot);
        }
        direct.is_plain.then_some(direct)
    }

    /// Notes a function's own `OpVariable`.
    #[inline]
    pub(super) fn declare(&mut self, variable: Inst<'_>) {
        self.name(variable.id(4));
        self.slot_of.replace(variable.id(2), LOCAL);
    }

    /// Notes an `OpAccessChain`.
    #[inline]
    pub(super) fn derive(&mut self, chain: Inst<'_>) {
        let slot = if self.name(chain.id(3)).is_some() { self.slot_of.get(chain.id(3)) } else { UNKNOWN };
        self.slot_of.replace(chain.id(2), slot);
    }

    /// Ends a function, and gives the global variables that it named.
    pub(super) fn take(&mut self) -> impl ExactSizeIterator<Item = Direct> {
        self.named.drain(..).map(|slot| {
            let direct = &mut self.slots[slot as usize];
            std::mem::replace(direct, Direct { read: false, written: false, is_named: false, ..*direct })
        })
    }
}
