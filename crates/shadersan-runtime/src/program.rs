//! Checked shaders, as commands need to know them.

use std::sync::{Arc, Once};

use ash::vk;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use shadersan_instrument::{Place, SiteTable, Stage};

use crate::form::{Form, Forms, Hazards, Outlook};
use crate::heap::HeapBinding;
use crate::report::{Finding, sink};
use crate::shader::{Code, SLOT_IS_HELD, unchecked};
use crate::tables::SetLayout;
use crate::vertex_input::Attribute;

pub(crate) struct Shader {
    pub stage: Stage,
    pub table: SiteTable,
    /// Where one command may run several shaders of its stage, the key by which it finds its records.
    pub key: Option<u64>,
    /// What its table holds, if it maps its bindings onto heaps.
    pub heap: Vec<HeapBinding>,
    /// The original, if a site has no source line, and what has been disassembled of it.
    code: Option<Code>,
    excerpts: Mutex<FxHashMap<u32, Option<String>>>,
    recounted: Once,
}

impl Shader {
    pub(crate) fn new(
        stage: Stage,
        table: SiteTable,
        key: Option<u64>,
        heap: Vec<HeapBinding>,
        code: Option<Code>,
    ) -> Self {
        let mut sites = table.sites.iter().chain(&table.needs);
        let code = code.filter(|_| sites.any(|site| site.place.line.is_none()));
        Self { stage, table, key, heap, code, excerpts: Mutex::default(), recounted: Once::new() }
    }

    /// Counts its checked sites as unchecked, since its plain form is in use somewhere.
    fn recount(&self) {
        let lost = self.table.tally.checked;
        self.recounted.call_once(|| {
            sink::count(|stats| {
                stats.sites.checked -= lost;
                stats.sites.unchecked += lost;
            });
        });
    }

    /// The instructions around a site that has no source line.
    pub(crate) fn disassembly(&self, place: &Place) -> Option<String> {
        let (module, word) = (self.code.as_deref()?.as_ref().ok()?, place.word.filter(|_| place.line.is_none())?);
        self.excerpts.lock().entry(word).or_insert_with(|| shadersan_report::disassemble(module, word)).clone()
    }
}

/// The checked shaders that run together: those of a pipeline, or of one or several shader objects.
#[derive(Default)]
pub(crate) struct Program {
    pub pipeline: vk::Pipeline,
    pub shaders: Vec<Arc<Shader>>,
    /// Whether it takes push data and no push constants. One push of those would unbind its descriptor heaps.
    pub uses_heaps: bool,
    /// Those of the one pipeline or shader object that it is.
    pub forms: Forms,
    /// The hazards that rule out its early form, and what it knows of them.
    pub hazards: Hazards,
    pub outlook: Outlook,
    /// Whether it may be used with transform feedback, during which no other pipeline may be bound.
    pub captures: bool,
    /// See [`Form::Plain`].
    pub holds_slot: bool,
    /// The sets whose tables any of them reads.
    pub sets: Vec<(u32, Arc<SetLayout>)>,
    /// How many of the program's push-constant bytes they read through the context.
    pub moved_bytes: usize,
    /// Whether any of them was changed, and so reads a context. The others only name descriptors.
    pub has_context: bool,
    pub uses_addresses: bool,
    pub uses_scratch: bool,
    pub prints: bool,
    /// Its vertex input, unless that is dynamic state, and the locations that are checked.
    pub attributes: Option<Arc<[Attribute]>>,
    pub read_attributes: Vec<u32>,
    /// What went unchecked in it.
    pub notices: Vec<Finding>,
}

impl Program {
    /// The program of one shader.
    pub(crate) fn of(shader: Option<Shader>, sets: Vec<(u32, Arc<SetLayout>)>, notices: Vec<Finding>) -> Self {
        let Some(shader) = shader else { return Self { sets, notices, ..Self::default() } };
        Self {
            sets,
            moved_bytes: shader.table.moved_push_bytes as usize,
            has_context: shader.table.context_offset.is_some(),
            uses_addresses: shader.table.uses_addresses,
            uses_scratch: shader.table.uses_scratch,
            prints: !shader.table.formats.is_empty(),
            read_attributes: shader.table.attributes.clone(),
            shaders: vec![Arc::new(shader)],
            notices,
            ..Self::default()
        }
    }

    pub(crate) fn join<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.shaders.extend_from_slice(&part.shaders);
            all.sets.extend_from_slice(&part.sets);
            all.notices.extend_from_slice(&part.notices);
            all.moved_bytes = all.moved_bytes.max(part.moved_bytes);
            all.hazards |= part.hazards;
            all.outlook.fixed |= part.outlook.fixed;
            all.outlook.dynamic |= part.outlook.dynamic;
            all.captures |= part.captures;
            all.holds_slot |= part.holds_slot;
            all.uses_heaps |= part.uses_heaps;
            all.has_context |= part.has_context;
            all.uses_addresses |= part.uses_addresses;
            all.uses_scratch |= part.uses_scratch;
            all.prints |= part.prints;
            all.attributes = all.attributes.or_else(|| part.attributes.clone());
            all.read_attributes.extend(&part.read_attributes);
        }
        all.sets.sort_by_key(|&(number, _)| number);
        all.sets.dedup_by_key(|&mut (number, _)| number);
        all
    }

    /// The same program with each shader in its plain form, and a notice for each that loses its checks.
    pub(crate) fn plain(self) -> Self {
        self.shaders.iter().for_each(|shader| shader.recount());
        let lost = self.shaders.iter().filter(|it| !it.table.sites.is_empty() || !it.table.needs.is_empty());
        let notice = |shader: &Arc<Shader>| {
            let place = Place { stage: Some(shader.stage), ..Place::default() };
            Finding { module: Some(shader.table.module.clone()), place, ..unchecked(SLOT_IS_HELD) }
        };
        let notices = self.notices.into_iter().chain(lost.map(notice)).collect();
        Self { notices, uses_heaps: self.uses_heaps, holds_slot: true, ..Self::default() }
    }

    pub(crate) fn has(&self, shader: &Shader) -> bool {
        self.shaders.iter().any(|own| std::ptr::eq(&**own, shader))
    }

    /// The form to bind while commands have turned some hazards on.
    pub(crate) fn form(&self, on: Hazards) -> Form {
        if self.holds_slot {
            Form::Plain
        } else if self.hazards.intersects(self.outlook.dynamic & on) {
            Form::Own
        } else {
            Form::Early
        }
    }
}

/// The programs among which generated commands choose. They may change after such a command is recorded.
pub(crate) struct ExecutionSet {
    pub members: Mutex<Vec<Option<Arc<Program>>>>,
}
