//! The state that is shared while one function is rewritten.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use shadersan_analysis::{Access, Check, Describer, FunctionPlan, Length, Plan, SiteVerdict, Verdict};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Constants, FunctionWriter, Id, Module};
use smallvec::SmallVec;

use crate::checks::{Carried, Exits, Finder, Query, Shadow};
use crate::context::Channel;
use crate::interface::Interface;
use crate::joint::Joints;
use crate::numbering::Numbering;
use crate::record::Reporters;
use crate::region::Region;
use crate::{Format, Options, Place, Severity, Site, Slot, Witness};

/// What the functions of one module add to its site table.
pub(crate) struct Collected<'a> {
    pub describer: Describer<'a>,
    pub sites: Vec<Site>,
    pub joints: Joints,
    pub table_words: BTreeMap<Slot, u32>,
    pub uses_addresses: bool,
    /// The bindings that several variables name.
    pub shared_slots: BTreeSet<Slot>,
    /// The type through which buffers in a descriptor heap are measured.
    pub heap_block: Option<Id>,
    pub shared_accesses: Vec<Place>,
    pub formats: Vec<Format>,
    pub attributes: Vec<u32>,
    pub exits: Exits,
    pub uses_scratch: bool,
}

impl<'a> Collected<'a> {
    pub(crate) fn new(plan: &'a Plan<'a>) -> Self {
        let variables = plan.module.globals().filter(|inst| inst.is_variable());
        let mut seen = BTreeSet::new();
        let shared_slots = variables
            .filter_map(|inst| Slot::of(&plan.module, inst.id(2)))
            .filter(|&slot| !seen.insert(slot))
            .collect();
        Self {
            describer: Describer::new(plan),
            sites: Vec::new(),
            joints: Joints::default(),
            table_words: BTreeMap::new(),
            uses_addresses: false,
            shared_slots,
            heap_block: None,
            shared_accesses: Vec::new(),
            formats: Vec::new(),
            attributes: Vec::new(),
            exits: Exits::default(),
            uses_scratch: false,
        }
    }
}

/// A value that is the same throughout an invocation, and so is computed once, at the start of the function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Invariant {
    /// The stage's entry of `Context::records`.
    Records,
    /// `Context::command`.
    Command,
    Table {
        set: u32,
    },
    /// A field of a `Binding`, by its byte offset.
    BindingField(Slot, usize),
    Length(Length),
    Query(Query),
    /// The bound range of an element of a descriptor array.
    ElementRange(Slot, Id),
    /// The elements of an array that fit in a range far enough to hold `end` of their bytes.
    Fitting {
        range: Id,
        offset: u32,
        stride: u32,
        end: u32,
    },
    /// The word of a table at which a binding's states start.
    States(Slot),
    /// The state of an element.
    State(Slot, Id),
    /// Whether a binding's fallback is missing, or lacks some bits of state.
    UnfitFallback(Slot, Option<u32>),
    /// The room in the buffer of one address from another on, by their low words.
    Room {
        root: Id,
        origin: Id,
        reach: Id,
    },
    /// The address of a page, by its field in the map of addresses.
    Page(usize),
    Zero {
        ty: Id,
    },
}

/// Writes the checked form of one function.
pub(crate) struct Emitter<'a, 'b, 'm> {
    pub code: FunctionWriter<'b, 'm>,
    pub module: &'m Module,
    pub constants: &'a Constants<'a>,
    pub options: &'a Options,
    pub plan: &'a FunctionPlan,
    pub channel: &'a Channel,
    pub reporters: &'a mut Reporters,
    pub finder: Option<&'a Finder>,
    pub shadow: Option<&'a Shadow<'a>>,
    pub collected: &'a mut Collected<'m>,
    pub region: Region,
    /// Whether the code may lie in a loop that asks to be unrolled.
    pub is_unrolled: bool,
    pub invariants: FxHashMap<Invariant, Id>,
    pub numbering: Numbering,
    pub interface: &'a mut Interface,
    pub carried: Carried<'a>,
}

/// Whether a check becomes code.
pub(crate) fn is_emitted(check: &Check, options: &Options) -> bool {
    check.test.is_some() && !check.is_left_to_host() && (options.audit || check.reason.verdict() == Verdict::Checked)
}

impl Emitter<'_, '_, '_> {
    /// The value of an invariant. `emit` runs the first time only, and may use other invariants.
    pub(crate) fn invariant(&mut self, key: Invariant, emit: impl FnOnce(&mut Self) -> Id) -> Id {
        if let Some(&id) = self.invariants.get(&key) {
            return id;
        }
        let was_in_prologue = self.code.write_prologue(true);
        let id = emit(self);
        self.code.write_prologue(was_in_prologue);
        self.invariants.insert(key, id);
        id
    }

    /// Adds a site to the table and gives its number.
    pub(crate) fn add_site(&mut self, access: &Access, check: &Check, severity: Severity, witness: Witness) -> u32 {
        let Collected { describer, sites, .. } = &mut *self.collected;
        let place = describer.place(SiteVerdict { function: self.plan, access, check });
        let audit = check.reason.verdict() == Verdict::Proven;
        sites.push(Site { kind: check.kind, severity, audit, witness, place });
        sites.len() as u32 - 1
    }

    pub(crate) fn is_entry_point(&self) -> bool {
        self.module.entry_points()[self.plan.entry].function == self.plan.id
    }

    pub(crate) fn uint(&mut self, value: u32) -> Id {
        self.code.builder.uint(value)
    }

    /// Whether any of some conditions holds; `None` if there are none.
    pub(crate) fn any(&mut self, conditions: impl IntoIterator<Item = Id>) -> Option<Id> {
        let mut distinct = SmallVec::<[Id; 8]>::new();
        for condition in conditions {
            if !distinct.contains(&condition) {
                distinct.push(condition);
            }
        }
        distinct.into_iter().reduce(|a, b| self.compare(Op::LogicalOr, &[a, b]))
    }

    /// `condition && !exception`.
    pub(crate) fn unless(&mut self, condition: Id, exception: Option<Id>) -> Id {
        let Some(exception) = exception else { return condition };
        let allowed = self.compare(Op::LogicalNot, &[exception]);
        self.compare(Op::LogicalAnd, &[condition, allowed])
    }
}
