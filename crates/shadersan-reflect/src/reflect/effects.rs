//! Carrying what accesses do back to the variables that they may reach.
//!
//! Each place on the way remembers the effects that have passed it, and passes on only news. There are few kinds of
//! effect, so the work grows with the number of pointers, however many accesses go through each.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use shadersan_analysis::Chain;
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Function, Inst};

use super::origin::{Depth, Origin, Origins, View};
use super::{Heap, ImageUse};

/// What is done through a pointer or a handle. The lists are sorted.
#[derive(Clone, Default)]
pub(super) struct Effects {
    pub read: bool,
    pub written: bool,
    pub atomic: bool,
    pub image_uses: Vec<ImageUse>,
    pub samplers: Vec<Origin>,
}

impl Effects {
    /// Takes in more effects, and says whether any was new.
    pub(super) fn absorb(&mut self, other: &Self) -> bool {
        let extent = |it: &Self| (it.read, it.written, it.atomic, it.image_uses.len(), it.samplers.len());
        let before = extent(self);
        self.read |= other.read;
        self.written |= other.written;
        self.atomic |= other.atomic;
        unite(&mut self.image_uses, &other.image_uses);
        unite(&mut self.samplers, &other.samplers);
        extent(self) != before
    }
}

fn unite<T: Copy + Ord>(sorted: &mut Vec<T>, more: &[T]) {
    for &item in more {
        if let Err(at) = sorted.binary_search(&item) {
            sorted.insert(at, item);
        }
    }
}

/// The effects of some accesses, carried as far as they can be.
pub(super) struct Trace<'t> {
    origins: &'t Origins<'t>,
    /// The function that the trace stays in. It ends at the parameters, and at whatever is defined elsewhere.
    /// With none, it ends at global variables.
    within: Option<&'t Function>,
    reached: FxHashMap<Origin, Effects>,
    work: Vec<Origin>,
}

impl<'t> Trace<'t> {
    pub(super) fn new(origins: &'t Origins<'t>, within: Option<&'t Function>) -> Self {
        Self { origins, within, reached: FxHashMap::default(), work: Vec::new() }
    }

    pub(super) fn add(&mut self, value: Origin, effects: &Effects) {
        let module = self.origins.context.module;
        // Most accesses have a chain of their own, which is not worth remembering.
        match module.definition(value.id).filter(|&inst| value.depth == Depth::Value && Chain::of(inst).is_some()) {
            Some(chain) => self.origins.step(value, chain, &mut self.work),
            None => self.work.push(value),
        }
        while let Some(origin) = self.work.pop() {
            match self.reached.entry(origin) {
                Entry::Vacant(entry) => _ = entry.insert(effects.clone()),
                Entry::Occupied(mut entry) => {
                    if !entry.get_mut().absorb(effects) {
                        continue;
                    }
                }
            }
            if let Some(inst) = module.definition(origin.id).filter(|&inst| !self.ends_at(origin, inst)) {
                self.origins.step(origin, inst, &mut self.work);
            }
        }
    }

    /// Adds effects with other samplers: those at which a trace from these values ends.
    pub(super) fn add_paired(
        &mut self,
        value: Origin,
        effects: &Effects,
        samplers: impl ExactSizeIterator<Item = Origin>,
    ) {
        if samplers.len() == 0 {
            return self.add(value, effects);
        }
        let mut trace = Self::new(self.origins, self.within);
        samplers.for_each(|sampler| trace.add(sampler, &Effects::default()));
        let samplers: BTreeSet<_> = trace.finish().into_iter().map(|(end, _)| end).collect();
        self.add(value, &Effects { samplers: Vec::from_iter(samplers), ..effects.clone() });
    }

    /// The ends that were reached, in no order. One may come twice.
    pub(super) fn finish(mut self) -> Vec<(Origin, Effects)> {
        let context = self.origins.context;
        let ends = std::mem::take(&mut self.reached).into_iter().filter_map(|(mut origin, effects)| {
            let inst = context.module.definition(origin.id).filter(|&inst| self.ends_at(origin, inst))?;
            let is_variable = origin.depth == Depth::Value && inst.is_variable();
            if is_variable && matches!(origin.view, View::Descriptor(..)) && Heap::of(context, origin.id).is_none() {
                origin.view = View::Whole;
            }
            Some((origin, effects))
        });
        ends.collect()
    }

    fn ends_at(&self, origin: Origin, inst: Inst<'_>) -> bool {
        match self.within {
            Some(function) => !function.span.contains(&inst.at()) || inst.is(Op::FunctionParameter),
            None => origin.depth == Depth::Value && inst.is_variable() && self.origins.context.module.is_global(inst),
        }
    }
}
