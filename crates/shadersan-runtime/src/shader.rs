//! Instruments one stage of a pipeline, or says why not.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::hash::BuildHasher;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use ash::vk;
use shadersan_instrument::{
    AnalysisOptions, Checks, ImageRobustness, Instrumented, Kind, Module, Options, Place, ReadError, Robustness,
    Specialization, Stage, Tally, alpha_may_cut_coverage, instrument_module,
};
use shadersan_spirv::spirv::Capability;

use crate::abilities::Abilities;
use crate::chain::{array, find};
use crate::checker::Checker;
use crate::form::{Form, Hazards, Outlook};
use crate::heap::{self, HeapBinding};
use crate::program::{Program, Shader};
use crate::report::{Candidate, Finding, sink};
use crate::settings::SETTINGS;
use crate::tables::PipelineLayout;

/// Why a shader that could be checked is not.
pub(crate) const SLOT_IS_HELD: &str = "it runs beside an unchecked shader that may need every push-constant byte";

/// Why one is not that would need a plain twin.
pub(crate) const NO_PLAIN_TWIN: &str = "its original cannot be kept for use beside an unchecked shader";

pub(crate) fn unchecked(cause: &str) -> Finding {
    Finding::notice(format!("a shader is not checked: {cause}"))
}

/// A module of the program's.
pub(crate) type Code = Arc<Result<Module, ReadError>>;

/// One stage as the program gave it.
pub(crate) struct Source<'a> {
    pub module: &'a Code,
    /// The module's debug name.
    pub name: Option<String>,
    pub stage: vk::ShaderStageFlags,
    pub entry_point: &'a CStr,
    pub specialization: Option<&'a vk::SpecializationInfo<'a>>,
    /// The stage's `pNext` chain.
    pub chain: *const c_void,
    /// The pipeline's or the stage's own choice.
    pub robustness: Option<&'a vk::PipelineRobustnessCreateInfoEXT<'a>>,
}

/// What the stages of a pipeline share.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub abilities: &'a Abilities,
    /// With descriptor heaps there is none.
    pub layout: Option<&'a PipelineLayout>,
    pub outlook: Outlook,
    /// Whether generated commands may choose it from an execution set.
    pub is_indirect: bool,
}

impl Setting<'_> {
    /// Whether the program may have values of its own in the slot.
    pub(crate) fn may_be_crowded(&self) -> bool {
        self.layout.is_none_or(|layout| layout.is_crowded)
    }

    /// Whether generated commands may leave the slot to the program. An execution set can come to hold any shader, even
    /// after its commands were recorded.
    fn cedes_slot(&self) -> bool {
        self.abilities.generates_commands && self.layout.map_or(self.is_indirect, |layout| layout.is_crowded)
    }

    /// The hazards that matter to a fragment shader, unless it may never test early.
    fn hazards(&self, module: &Module) -> Option<Hazards> {
        let reads_depth = self.abilities.ordered_attachments && module.has_capability(Capability::InputAttachment);
        (!reads_depth).then(|| {
            Hazards::ALPHA_TO_COVERAGE.when(alpha_may_cut_coverage(module))
                | Hazards::FEEDBACK_LOOP.when(self.abilities.feedback_loops)
        })
    }
}

/// The result of instrumenting, before it is known whether it will be used.
pub(crate) struct Attempt {
    place: Place,
    result: Result<Instrumented, String>,
    /// The words of its early form, if it needs one, and the hazards that rule that out.
    early: Option<(Vec<u32>, Hazards)>,
    code: Option<Code>,
    /// Whether it holds the slot if it goes unchecked.
    needs_slot: bool,
    /// Whether the user wants it checked. If not, it may still have to make room for the context.
    is_selected: bool,
    is_indirect: bool,
    key: Option<u64>,
    heap: Vec<HeapBinding>,
    /// Why the result cannot be used, if it cannot.
    obstacle: Option<String>,
}

const STAGES: [(vk::ShaderStageFlags, Stage); 14] = [
    (vk::ShaderStageFlags::VERTEX, Stage::Vertex),
    (vk::ShaderStageFlags::TESSELLATION_CONTROL, Stage::TessellationControl),
    (vk::ShaderStageFlags::TESSELLATION_EVALUATION, Stage::TessellationEvaluation),
    (vk::ShaderStageFlags::GEOMETRY, Stage::Geometry),
    (vk::ShaderStageFlags::TASK_EXT, Stage::Task),
    (vk::ShaderStageFlags::MESH_EXT, Stage::Mesh),
    (vk::ShaderStageFlags::FRAGMENT, Stage::Fragment),
    (vk::ShaderStageFlags::COMPUTE, Stage::Compute),
    (vk::ShaderStageFlags::RAYGEN_KHR, Stage::RayGeneration),
    (vk::ShaderStageFlags::INTERSECTION_KHR, Stage::Intersection),
    (vk::ShaderStageFlags::ANY_HIT_KHR, Stage::AnyHit),
    (vk::ShaderStageFlags::CLOSEST_HIT_KHR, Stage::ClosestHit),
    (vk::ShaderStageFlags::MISS_KHR, Stage::Miss),
    (vk::ShaderStageFlags::CALLABLE_KHR, Stage::Callable),
];

/// The stages that some flags name.
pub(crate) fn stages(flags: vk::ShaderStageFlags) -> impl Iterator<Item = Stage> {
    STAGES.into_iter().filter(move |&(flag, _)| flags.contains(flag)).map(|(_, stage)| stage)
}

/// Reads the program's code.
///
/// # Safety
/// `code` points to `bytes` bytes.
pub(crate) unsafe fn read_module(code: *const u32, bytes: usize) -> Code {
    // SAFETY: the caller's promise.
    Arc::new(Module::from_words(unsafe { array(code, (bytes / size_of::<u32>()) as u32) }.to_vec()))
}

/// The debug name in a stage's chain.
///
/// # Safety
/// The chain is valid.
pub(crate) unsafe fn inline_name(chain: *const c_void) -> Option<String> {
    // SAFETY: the caller's promise.
    let name = unsafe { find::<vk::DebugUtilsObjectNameInfoEXT>(chain)?.object_name_as_c_str() };
    Some(name?.to_string_lossy().into_owned())
}

impl Attempt {
    /// # Safety
    /// The specialization and the chain are valid.
    pub(crate) unsafe fn new(source: &Source<'_>, setting: Setting<'_>) -> Self {
        let (stage, name) = (stages(source.stage).next(), source.entry_point.to_string_lossy().into_owned());
        let robustness = |own: Option<vk::PipelineRobustnessBufferBehaviorEXT>| match own.unwrap_or_default() {
            vk::PipelineRobustnessBufferBehaviorEXT::DEVICE_DEFAULT => setting.abilities.robustness,
            vk::PipelineRobustnessBufferBehaviorEXT::DISABLED => Robustness::None,
            _ => setting.abilities.program_robustness,
        };
        let candidate =
            |module| Candidate { stage, entry_point: &name, module, name: source.name.as_deref(), pipeline: None };
        let module = source.module.as_ref().as_ref();
        let is_selected = module.iter().all(|module| sink::selects(&candidate(module)));
        let hazards = module.ok().filter(|_| stage == Some(Stage::Fragment)).and_then(|it| setting.hazards(it));
        let is_early = hazards.map_or(Some(false), |hazards| setting.outlook.allows_early_tests(hazards));
        let is_keyed = setting.is_indirect || stage.is_some_and(Stage::traces_rays);
        let own_table = stage.filter(|_| !is_keyed).map(|stage| shadersan_instrument::record_slot(stage) as u32);
        // SAFETY: the caller's promise.
        let mapped = |module| unsafe { heap::layout(module, source.chain, own_table, setting.abilities) };
        let mapped = module.ok().filter(|_| setting.layout.is_none()).map(mapped).transpose();
        let layout = setting.layout.or(mapped.as_ref().ok().and_then(|mapped| Some(&mapped.as_ref()?.0)));
        let mut limits = setting.abilities.limits;
        // SAFETY: the caller's promise.
        if let Some(required) = unsafe { find::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>(source.chain) } {
            limits.subgroup_size = (required.required_subgroup_size, required.required_subgroup_size);
        }
        let mut options = Options {
            analysis: AnalysisOptions {
                checks: if is_selected { SETTINGS.checks } else { Checks::from_iter([]) },
                entry_point: stage.map(|stage| (stage, name.clone())),
                // SAFETY: the caller's promise.
                specialization: Specialization { values: unsafe { values(source.specialization) }, defaults: true },
                bindings: layout.map(|layout| Arc::clone(&layout.bindings)),
                limits,
                only_faults: false,
            },
            context_offset: Some(setting.abilities.context_offset),
            storage_buffers: robustness(source.robustness.map(|own| own.storage_buffers)),
            uniform_buffers: robustness(source.robustness.map(|own| own.uniform_buffers)),
            images: match source.robustness.map(|own| own.images).unwrap_or_default() {
                vk::PipelineRobustnessImageBehaviorEXT::DEVICE_DEFAULT => setting.abilities.images,
                vk::PipelineRobustnessImageBehaviorEXT::DISABLED => ImageRobustness::None,
                vk::PipelineRobustnessImageBehaviorEXT::ROBUST_IMAGE_ACCESS => ImageRobustness::Texels,
                _ => ImageRobustness::Levels,
            },
            null_descriptors: setting.abilities.null_descriptors,
            early_fragment_tests: is_early == Some(true),
            extents_in_tables: setting.abilities.small_extents,
            robust_vertex_inputs: robustness(source.robustness.map(|own| own.vertex_inputs)).is_asked_for(),
            lacks_ballots: !setting.abilities.ballots.contains(source.stage),
            shared_bytes: Some(setting.abilities.shared_bytes),
            loop_limit: SETTINGS.loop_limit.map(Into::into),
            audit: SETTINGS.audit,
            record_key: None,
            joint_records: true,
            // It slows compiling, so it is kept for the programs that run out of range on purpose.
            subgroups: setting.abilities.ballots.contains(vk::ShaderStageFlags::COMPUTE)
                && setting.abilities.robustness == setting.abilities.program_robustness,
        };
        if setting.is_indirect {
            options.analysis.bindings = layout.map(PipelineLayout::member_bindings);
        }
        // Equal code under equal options has equal sites, so it may share records.
        let key = module.ok().filter(|_| is_keyed);
        let key = key.map(|module| rustc_hash::FxBuildHasher.hash_one((module.hash(), format!("{options:?}"))) | 1);
        options.record_key = key;
        let instrument = |options: &Options| {
            let module = module.map_err(ToString::to_string)?;
            let result = catch_unwind(AssertUnwindSafe(|| instrument_module(module, options)));
            result
                .map_err(|_| "shadersan failed on it, which is a bug in shadersan")?
                .map_err(|error| error.to_string())
        };
        let result = instrument(&options);
        let late = result.as_ref().ok().filter(|late| is_early.is_none() && !late.table.sites.is_empty());
        let early = late.and_then(|late| {
            let early = instrument(&Options { early_fragment_tests: true, ..options }).ok()?;
            Some(early.words).filter(|words| *words != late.words)
        });
        let is_moved = result.as_ref().map_or(true, |checked| checked.table.moved_push_bytes > 0);
        let needs_slot = setting.may_be_crowded() && (is_moved || mapped.is_err() || setting.cedes_slot());
        let obstacle = match (&result, stage) {
            (Err(cause), _) => Some(cause.as_str()),
            (_, None) => Some("its stage is not known"),
            _ if setting.cedes_slot() || (is_moved && setting.abilities.generates_commands) => {
                Some("generated commands may write every push-constant byte, which leaves no room for its context")
            }
            (_, Some(stage)) => setting.abilities.obstacle(stage).or(mapped.as_ref().err().copied()),
        };
        let obstacle = obstacle.map(str::to_owned);
        let code = Some(Arc::clone(source.module));
        let heap = mapped.ok().flatten().map(|(_, heap)| heap).unwrap_or_default();
        Self {
            place: Place { stage, entry_point: Some(name), ..Place::default() },
            result,
            early: early.zip(hazards),
            code,
            needs_slot,
            is_selected,
            is_indirect: setting.is_indirect,
            key,
            heap,
            obstacle,
        }
    }

    /// A stage whose code cannot be seen.
    pub(crate) fn unseen(stage: vk::ShaderStageFlags, setting: Setting<'_>, cause: &str) -> Self {
        let place = Place { stage: stages(stage).next(), ..Place::default() };
        Self {
            place,
            result: Err(cause.to_owned()),
            early: None,
            code: None,
            needs_slot: setting.may_be_crowded(),
            is_selected: true,
            is_indirect: setting.is_indirect,
            key: None,
            heap: Vec::new(),
            obstacle: Some(cause.to_owned()),
        }
    }

    /// Leaves all the stages of a pipeline as the program gave them.
    pub(crate) fn give_up(attempts: &mut [Self], cause: &str) {
        attempts.iter_mut().for_each(|attempt| _ = attempt.obstacle.get_or_insert_with(|| cause.to_owned()));
    }

    /// See [`Form::Plain`].
    pub(crate) fn holds_slot(&self) -> bool {
        self.needs_slot && self.obstacle.is_some()
    }

    /// Whether it may write to transform feedback.
    pub(crate) fn captures(&self) -> bool {
        let module = self.code.as_deref().and_then(|code| code.as_ref().ok());
        module.is_none_or(|module| module.has_capability(Capability::TransformFeedback))
    }

    /// Those that rule out its early form, if it has one.
    pub(crate) fn hazards(&self) -> Option<Hazards> {
        self.early.as_ref().filter(|_| self.obstacle.is_none()).map(|&(_, hazards)| hazards)
    }

    /// The code to give the driver in place of the program's, if any.
    pub(crate) fn words(&self, form: Form) -> Option<&[u32]> {
        let checked =
            self.result.as_ref().ok().filter(|it| self.obstacle.is_none() && it.table.context_offset.is_some())?;
        match (form, &self.early) {
            (Form::Plain, _) => None,
            (Form::Early, Some((words, _))) => Some(words),
            _ => Some(&checked.words),
        }
    }

    /// Counts the shader and gives its notices, once the driver has taken it.
    pub(crate) fn commit(self, checker: &Checker, layout: Option<&PipelineLayout>) -> Program {
        let (holds_slot, captures, hazards) = (self.holds_slot(), self.captures(), self.hazards().unwrap_or_default());
        let table = self.result.ok().map(|checked| checked.table);
        // A module that cannot be read has at least one site, for all we know.
        let mut tally = table.as_ref().map_or(Tally { unchecked: 1, ..Tally::default() }, |table| table.tally);
        let mut notices = Vec::new();
        match (&self.obstacle, &table) {
            (None, Some(table)) => notices = Finding::notices_of(table),
            (Some(cause), _) if tally.checked + tally.unchecked > 0 => {
                tally.unchecked += std::mem::take(&mut tally.checked);
                let module =
                    self.code.iter().flat_map(|code| code.iter()).map(|it| format!("{:016x}", it.hash())).next();
                notices.push(Finding { module, place: self.place.clone(), ..unchecked(cause) });
            }
            _ => {}
        }
        if let Some(kind) = Kind::DESCRIPTOR_STATE.into_iter().find(|&kind| SETTINGS.checks.contains(kind))
            && layout.is_none_or(|layout| layout.sets.iter().flatten().any(|set| set.is_opaque))
        {
            let message = "descriptors in descriptor buffers and heaps are opaque, so whether they are written, live \
                           and of the right type is not checked";
            notices.push(Finding { kind: Some(kind.into()), ..Finding::notice(message.to_owned()) });
        }
        if checker.abilities.cuts_loops
            && SETTINGS.loop_limit.is_none_or(|limit| limit.get() >= u16::MAX.into())
            && table.iter().flat_map(|table| &table.sites).any(|site| site.kind == Kind::RunawayLoop)
        {
            let message = "this driver ends a loop by itself after 65,535 steps, so none is found to run away \
                           unless `loop_limit` is lower";
            notices.push(Finding { kind: Some(Kind::RunawayLoop.into()), ..Finding::notice(message.to_owned()) });
        }
        notices.retain(|_| self.is_selected);
        checker.report(|found| notices.iter().for_each(|notice| found.record(Some(notice.clone().into()))));
        sink::count(|stats| {
            if self.is_selected {
                stats.modules += 1;
                stats.sites += tally;
            } else {
                stats.skipped += 1;
            }
        });

        let table = table.filter(|it| self.obstacle.is_none() && (it.context_offset.is_some() || !it.needs.is_empty()));
        // A context that is made for one member of an execution set serves them all.
        let is_read = |set| self.is_indirect || table.iter().flat_map(|it| &it.bindings).any(|it| it.slot.set == set);
        let sets = (0..).zip(layout.iter().flat_map(|layout| &layout.sets)).filter(|&(number, _)| is_read(number));
        let sets = sets.filter_map(|(number, set)| Some((number, set.clone()?))).collect();
        let key = self.key.filter(|_| table.as_ref().is_some_and(|table| table.context_offset.is_some()));
        let shader =
            table.zip(self.place.stage).map(|(table, stage)| Shader::new(stage, table, key, self.heap, self.code));
        Program { holds_slot, captures, hazards, ..Program::of(shader, sets, notices) }
    }
}

/// # Safety
/// `info` is valid.
unsafe fn values(info: Option<&vk::SpecializationInfo<'_>>) -> BTreeMap<u32, u64> {
    let Some(info) = info else { return BTreeMap::new() };
    // SAFETY: the caller's promise.
    let (entries, data) = unsafe {
        (array(info.p_map_entries, info.map_entry_count), array(info.p_data.cast::<u8>(), info.data_size as u32))
    };
    let value = |entry: &vk::SpecializationMapEntry| {
        let bytes = data.get(entry.offset as usize..)?.get(..entry.size)?;
        Some((entry.constant_id, bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))))
    };
    entries.iter().filter_map(value).collect()
}
