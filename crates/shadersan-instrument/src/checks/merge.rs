//! The numbers that travel beside a variable pointer.
//!
//! ```glsl
//! p = c ? &a[i] : &b[j];
//! beside_p = c ? uvec3(i * stride, 0, range_a) : uvec3(j * stride, 0, range_b);     // the place in 64 bits, the limit
//! ```
//!
//! A phi gets a phi beside it, whose values are computed at the ends of the blocks that lead there.

use rustc_hash::FxHashMap;
use shadersan_analysis::{Arm, Merge};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Builder, Id, Inst, Module};

use super::Target;
use super::span::Wide;
use crate::emitter::Emitter;

/// The ids of what travels beside one function's merges. They are chosen first, since a phi looks ahead.
#[derive(Default)]
pub(crate) struct Carried<'p> {
    /// By the pointer.
    results: FxHashMap<Id, (&'p Merge, Id)>,
    /// By a block's label: the phis that it starts with, each with its operands.
    phis: FxHashMap<Id, Vec<(Id, Vec<u32>)>>,
    /// By a block's label: what it computes for the phis that follow it.
    arms: FxHashMap<Id, Vec<(&'p Arm, Id)>>,
}

impl<'p> Carried<'p> {
    pub(crate) fn new(builder: &mut Builder<'_>, function: Id, merges: &'p [Merge]) -> Self {
        let (module, mut carried): (&Module, _) = (builder.module(), Self::default());
        for merge in merges {
            let result = builder.fresh_id();
            carried.results.insert(merge.pointer, (merge, result));
            if let Some(phi) = module.definition(merge.pointer).filter(|inst| inst.is(Op::Phi))
                && let Some(function) = module.function(function)
                && let Some(block) = function.block_at(phi.at())
            {
                let mut operands = Vec::new();
                for (arm, &[_, parent]) in merge.arms.iter().zip(phi.ids_from(3).as_chunks().0) {
                    let value = builder.fresh_id();
                    operands.extend([value.0, parent.0]);
                    carried.arms.entry(parent).or_default().push((arm, value));
                }
                carried.phis.entry(function.blocks[block.index()].label).or_default().push((result, operands));
            }
        }
        carried
    }

    /// The phis that a block gains: for each, its type, its result and its operands.
    pub(crate) fn phis(&mut self, builder: &mut Builder<'_>, label: Id) -> Vec<Vec<u32>> {
        let phis = self.phis.remove(&label).into_iter().flatten();
        phis.map(|(result, operands)| [vec![builder.words_type(3).0, result.0], operands].concat()).collect()
    }
}

impl Emitter<'_, '_, '_> {
    /// Where a merged pointer points, and its limit.
    pub(super) fn carried(&mut self, pointer: Id) -> (Wide, Id) {
        let ty = self.code.builder.words_type(3);
        let numbers = match self.carried.results.get(&pointer) {
            Some(&(_, numbers)) => numbers,
            None => self.code.builder.null(ty),
        };
        let [low, high, limit] = [0, 1, 2].map(|at| self.component(numbers, ty, at));
        (Wide { low, high }, limit)
    }

    /// Follows an `OpSelect` of pointers.
    pub(crate) fn carry_selection(&mut self, select: Inst<'_>) {
        if let Some(&(merge, result)) = self.carried.results.get(&select.id(2))
            && let [yes, no] = merge.arms.as_slice()
        {
            let (yes, no, ty) = (self.numbers(yes), self.numbers(no), self.code.builder.words_type(3));
            let chosen = [0, 1, 2].map(|at| self.word(Op::Select, &[select.id(3), yes[at], no[at]]).0);
            self.code.define(Op::CompositeConstruct, ty, result, &chosen);
        }
    }

    /// Computes what the phis after a block take from it.
    pub(crate) fn carry_onwards(&mut self, label: Id) {
        for (arm, result) in self.carried.arms.remove(&label).into_iter().flatten() {
            let (numbers, ty) = (self.numbers(arm), self.code.builder.words_type(3));
            self.code.define(Op::CompositeConstruct, ty, result, &numbers.map(|id| id.0));
        }
    }

    fn numbers(&mut self, arm: &Arm) -> [Id; 3] {
        let target = Target { root: arm.path.root, indices: &arm.path.indices, unusable: None, operand: arm.path.root };
        let tests = arm.checks.iter().filter(|check| !check.is_left_to_host());
        let tests = tests.filter_map(|check| Some((check.kind, check.test.as_ref()?)));
        let failures: Vec<_> = tests.map(|(kind, test)| self.test(target, kind, test).failed).collect();
        let (place, extent) = self.locate(target, &arm.place);
        let zero = self.uint(0);
        let limit =
            self.any(failures).map_or(extent.limit, |failed| self.word(Op::Select, &[failed, zero, extent.limit]));
        [place.low, place.high, limit]
    }
}
