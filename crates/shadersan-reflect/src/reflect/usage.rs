//! What an entry point does to each variable, with all that it calls.
//!
//! Each function is summarized once, callees first. An entry point gathers the summaries of those that it reaches, and
//! follows the pointers that came to them by other ways than their parameters.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};
use shadersan_spirv::Id;

use super::direct::DirectUses;
use super::effects::{Effects, Trace};
use super::origin::{Origin, Origins};
use super::summary::{Atomics, Summary};
use crate::context::Context;

#[derive(Clone, Default)]
pub(super) struct Usage {
    /// The functions that it calls.
    pub functions: BTreeSet<Id>,
    /// The global variables that an instruction names, which Vulkan calls statically used.
    pub variables: FxHashSet<Id>,
    /// What it does to resources, inputs and outputs.
    pub effects: FxHashMap<Origin, Effects>,
    pub atomics: Atomics,
}

impl Usage {
    /// Takes in what another does to variables.
    pub(super) fn merge(&mut self, other: &Self) {
        self.variables.extend(&other.variables);
        other.effects.iter().for_each(|(&origin, effects)| self.add(origin, effects));
    }

    pub(super) fn add(&mut self, origin: Origin, effects: &Effects) {
        self.effects.entry(origin).or_default().absorb(effects);
    }
}

pub(super) struct Summaries<'c> {
    origins: Origins<'c>,
    direct: DirectUses,
    by_function: FxHashMap<Id, Summary>,
}

impl<'c> Summaries<'c> {
    pub(super) fn new(context: &'c Context<'c>) -> Self {
        Self { origins: Origins::new(context), direct: DirectUses::new(context), by_function: FxHashMap::default() }
    }

    /// What a function does, with all that it calls.
    pub(super) fn of(&mut self, root: Id) -> Usage {
        self.summarize_from(root);
        let module = self.origins.context.module;
        let (mut usage, mut trace, mut work) = (Usage::default(), Trace::new(&self.origins, None), vec![root]);
        while let Some(id) = work.pop() {
            let Some((function, summary)) = module.function(id).zip(self.by_function.get(&id)) else { continue };
            let callees = function.callees.iter().filter(|&&callee| module.function(callee).is_some());
            work.extend(callees.filter(|&&callee| usage.functions.insert(callee)));
            usage.variables.extend(&summary.variables);
            usage.atomics.extend(&summary.atomics);
            for (origin, effects) in &summary.own {
                trace.add_paired(*origin, effects, effects.samplers.iter().copied());
            }
        }
        // The way may have led through the functions of other entry points, to variables that this one never names.
        let ends = trace.finish();
        usage.effects.reserve(ends.len());
        for (origin, mut effects) in ends {
            effects.samplers.retain(|sampler| usage.variables.contains(&sampler.id));
            if usage.variables.contains(&origin.id) {
                usage.add(origin, &effects);
            }
        }
        usage
    }

    fn summarize_from(&mut self, root: Id) {
        let mut work = vec![(root, false)];
        while let Some((id, callees_are_done)) = work.pop() {
            let Some(function) = self.origins.context.module.function(id) else { continue };
            if callees_are_done {
                let summary = Summary::of(function, &self.origins, &mut self.direct, &self.by_function);
                self.by_function.insert(id, summary);
            } else if let Entry::Vacant(entry) = self.by_function.entry(id) {
                // A recursive call, which is invalid, finds this.
                entry.insert(Summary::default());
                work.push((id, true));
                work.extend(function.callees.iter().map(|&callee| (callee, false)));
            }
        }
    }
}
