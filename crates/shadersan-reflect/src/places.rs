//! Where the instructions of a module are in its source.

use rustc_hash::FxHashMap;
use shadersan_analysis::{Place, Slot};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Id, Inst, InstId, Location, Module, Position};

use crate::context::Context;

/// What placing needs to know of all functions.
#[derive(Default)]
pub(crate) struct CodeIndex {
    /// Each position, with the instruction from which it is in force.
    positions: Vec<(InstId, Position)>,
    /// For each global, the first instruction that names it.
    first_uses: FxHashMap<Id, InstId>,
}

impl CodeIndex {
    fn new(module: &Module) -> Self {
        let (mut index, mut position) = (Self::default(), Position::default());
        for inst in module.functions().iter().flat_map(|function| module.span(&function.span)) {
            if inst.is(Op::Function) || inst.is(Op::Label) {
                position = Position::default();
            }
            if index.positions.last().is_none_or(|&(_, last)| last != position) {
                index.positions.push((inst.at(), position));
            }
            position.advance(module, inst);
            module.id_operands(inst, |operand| {
                if module.operand(inst, operand).is_some_and(|it| module.is_global(it)) {
                    index.first_uses.entry(inst.id(operand)).or_insert(inst.at());
                }
            });
        }
        index
    }
}

impl Context<'_> {
    fn code(&self) -> &CodeIndex {
        self.code_index.get_or_init(|| CodeIndex::new(self.module))
    }

    /// Where an instruction is. A global variable has the line that declares it, or else that of its first use.
    pub(crate) fn place(&self, inst: Inst<'_>) -> Place {
        let declared = || self.debug_info.declared(inst.result()?, None);
        let first_use = || self.locate(*self.code().first_uses.get(&inst.result()?)?);
        let location = self.locate(inst.at()).or_else(declared).or_else(first_use);
        let place = place_of(location.unwrap_or_default(), inst.at());
        if inst.is_variable() { self.about(inst.id(2), place) } else { place }
    }

    /// The source of an instruction inside a function.
    fn locate(&self, at: InstId) -> Option<Location> {
        let (function, positions) = (self.module.function_at(at)?, &self.code().positions);
        let &(_, position) = positions[..positions.partition_point(|&(from, _)| from <= at)].last()?;
        Some(self.debug_info.locate(function.id, position))
    }

    /// Adds a variable's name, set and binding to a place.
    pub(crate) fn about(&self, variable: Id, place: Place) -> Place {
        let slot = Slot::of(self.module, variable);
        let (set, binding) = (slot.map(|slot| slot.set), slot.map(|slot| slot.binding));
        Place { resource: self.variable_name(variable), set, binding, ..place }
    }
}

pub(crate) fn place_of(Location { file, line, column, text, function }: Location, at: InstId) -> Place {
    Place { file, line, column, source: text, function, word: Some(at.0), ..Place::default() }
}
