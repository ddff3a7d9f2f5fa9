//! Decides which forms of a pipeline are made, and from which code and libraries.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use ash::vk::{self, PipelineCreateFlags as Flags};

use crate::chain::{array, find};
use crate::checker::Checker;
use crate::form::{Form, Forms, Hazards, Outlook};
use crate::newer::{PIPELINE_DESCRIPTOR_HEAP, PIPELINE_INDIRECT_BINDABLE};
use crate::program::Program;
use crate::shader::{Attempt, NO_PLAIN_TWIN, SLOT_IS_HELD, Setting, Source, inline_name, read_module};
use crate::tables::PipelineLayout;
use crate::vertex_input::Attribute;

pub(super) type StageInfo<'a> = vk::PipelineShaderStageCreateInfo<'a>;

/// What all kinds of pipeline have in their create infos.
pub(super) struct Request<'a> {
    pub chain: *const c_void,
    pub flags: Flags,
    pub layout: vk::PipelineLayout,
    pub stages: &'a [StageInfo<'a>],
    pub libraries: Option<&'a vk::PipelineLibraryCreateInfoKHR<'a>>,
    /// That of its own state, without its libraries'.
    pub outlook: Outlook,
    pub attributes: Option<Arc<[Attribute]>>,
}

impl<'a> Request<'a> {
    pub(super) fn new(
        chain: *const c_void,
        flags: Flags,
        layout: vk::PipelineLayout,
        stages: &'a [StageInfo<'a>],
    ) -> Self {
        Self { chain, flags, layout, stages, libraries: None, outlook: Outlook::default(), attributes: None }
    }

    /// Its flags, which those in its chain replace.
    ///
    /// # Safety
    /// The chain is valid.
    unsafe fn all_flags(&self) -> u64 {
        // SAFETY: the caller's promise.
        let chained = unsafe { find::<vk::PipelineCreateFlags2CreateInfoKHR>(self.chain) };
        chained.map_or(self.flags.as_raw().into(), |it| it.flags.as_raw())
    }

    /// # Safety
    /// The chain is valid.
    pub(super) unsafe fn has(&self, flag: Flags) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.all_flags() & u64::from(flag.as_raw()) != 0 }
    }
}

/// One pipeline, with its stages checked where that is possible.
pub(super) struct Plan<'a> {
    pub request: Request<'a>,
    pub attempts: Vec<Attempt>,
    layout: Option<Arc<PipelineLayout>>,
    libraries: Vec<(vk::Pipeline, Option<Arc<Program>>)>,
    /// What the libraries come to.
    linked: Program,
    outlook: Outlook,
    uses_heaps: bool,
    is_library: bool,
    /// Whether it is a library that may be linked with one that holds the slot.
    may_meet_holder: bool,
    /// Whether its own form is plain throughout.
    pub is_plain: bool,
}

impl<'a> Plan<'a> {
    /// # Safety
    /// The request is valid.
    pub(super) unsafe fn new(checker: &Checker, request: Request<'a>) -> Self {
        // SAFETY: the caller's promise.
        let (flags, is_library, is_relinked, handles) = unsafe {
            (
                request.all_flags(),
                request.has(Flags::LIBRARY_KHR),
                request.has(Flags::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT),
                request.libraries.map_or(&[][..], |it| array(it.p_libraries, it.library_count)),
            )
        };
        let libraries: Vec<_> = handles.iter().map(|&library| (library, checker.pipelines.get(library))).collect();
        let linked = Program::join(libraries.iter().filter_map(|(_, program)| program.as_deref()));
        let (fixed, dynamic) = (request.outlook.fixed | linked.outlook.fixed, request.outlook.dynamic);
        let outlook = Outlook { fixed, dynamic: dynamic | linked.outlook.dynamic, ..request.outlook };
        let layout = checker.pipeline_layouts.get(request.layout);
        let is_indirect = flags & PIPELINE_INDIRECT_BINDABLE != 0;
        let setting = Setting { abilities: &checker.abilities, layout: layout.as_deref(), outlook, is_indirect };
        // SAFETY: the caller's promise.
        let attempts =
            request.stages.iter().map(|it| unsafe { attempt(checker, it, request.chain, setting) }).collect();
        // Only libraries with independent sets that are optimized together may differ in their push constants.
        let may_differ = is_relinked && layout.as_ref().is_some_and(|it| it.has_independent_sets);
        let may_meet_holder = is_library && (setting.may_be_crowded() || may_differ);
        let uses_heaps = flags & PIPELINE_DESCRIPTOR_HEAP != 0;
        let mut plan = Self {
            request,
            attempts,
            layout,
            libraries,
            linked,
            outlook,
            uses_heaps,
            is_library,
            may_meet_holder,
            is_plain: false,
        };
        plan.respect_holders();
        let mut stages = plan.request.stages.iter().flat_map(|it| crate::shader::stages(it.stage));
        let traces_rays =
            stages.any(|it| it.traces_rays()) || plan.linked.shaders.iter().any(|it| it.stage.traces_rays());
        if traces_rays && checker.abilities.library_handles && plan.needs_plain_twin() {
            plan.go_plain(NO_PLAIN_TWIN);
        }
        plan
    }

    fn respect_holders(&mut self) {
        if self.linked.holds_slot || self.attempts.iter().any(Attempt::holds_slot) {
            self.go_plain(SLOT_IS_HELD);
        }
    }

    /// Leaves its own stages as the program gave them.
    pub(super) fn give_up(&mut self, cause: &str) {
        Attempt::give_up(&mut self.attempts, cause);
        self.respect_holders();
    }

    /// Does so for those of its libraries too.
    pub(super) fn go_plain(&mut self, cause: &str) {
        Attempt::give_up(&mut self.attempts, cause);
        self.is_plain = true;
    }

    pub(super) fn needs_plain_twin(&self) -> bool {
        let has_context = self.linked.has_context || self.attempts.iter().any(|it| it.words(Form::Own).is_some());
        self.may_meet_holder && has_context && !self.is_plain
    }

    /// Those that rule out the early form of its fragment shader, if that has one.
    fn hazards(&self) -> Option<Hazards> {
        let linked = Some(self.linked.hazards).filter(|hazards| !hazards.is_empty() && !self.is_plain);
        self.attempts.iter().find_map(Attempt::hazards).or(linked)
    }

    pub(super) fn needs_early_twin(&self) -> bool {
        let captures = self.linked.captures || self.attempts.iter().any(Attempt::captures);
        self.hazards().is_some_and(|it| self.outlook.allows_early_tests(it).is_none()) && (self.is_library || !captures)
    }

    /// Those to link for one of its forms, unless they are the program's own.
    pub(super) fn libraries(&self, form: Form) -> Option<Vec<vk::Pipeline>> {
        let is_early = self.hazards().and_then(|it| self.outlook.allows_early_tests(it)) == Some(true);
        let form = match form {
            Form::Own if self.is_plain => Form::Plain,
            Form::Own if is_early => Form::Early,
            _ => form,
        };
        let chosen = self.libraries.iter().map(|(own, program)| program.as_ref().map_or(*own, |it| it.forms.get(form)));
        Some(chosen.collect::<Vec<_>>()).filter(|chosen| !chosen.iter().eq(self.libraries.iter().map(|(own, _)| own)))
    }

    /// Counts the shaders and gives their notices, once the driver has made the pipeline.
    pub(super) fn commit(self, checker: &Checker, forms: Forms) -> Program {
        let hazards = self.hazards().filter(|_| self.needs_early_twin()).unwrap_or_default();
        let mut linked = self.linked;
        let attributes = self.request.attributes.or(linked.attributes.take());
        if self.is_plain {
            linked = linked.plain();
            checker.report(|found| linked.notices.iter().for_each(|notice| found.record(Some(notice.clone().into()))));
        }
        let own: Vec<_> = self.attempts.into_iter().map(|it| it.commit(checker, self.layout.as_deref())).collect();
        let (pipeline, outlook, uses_heaps) = (forms.get(Form::Own), self.outlook, self.uses_heaps);
        let joined = Program::join(own.iter().chain([&linked]));
        Program { pipeline, forms, hazards, outlook, uses_heaps, attributes, ..joined }
    }
}

/// # Safety
/// The stage and its pipeline's chain are valid.
unsafe fn attempt(checker: &Checker, stage: &StageInfo<'_>, chain: *const c_void, setting: Setting<'_>) -> Attempt {
    // SAFETY: the caller's promise.
    unsafe {
        let inline =
            find::<vk::ShaderModuleCreateInfo>(stage.p_next).filter(|_| stage.module == vk::ShaderModule::null());
        let module =
            inline.map(|it| read_module(it.p_code, it.code_size)).or_else(|| checker.modules.get(stage.module));
        let Some(module) = module else {
            return Attempt::unseen(stage.stage, setting, "the driver made it without its code");
        };
        let source = Source {
            module: &module,
            stage: stage.stage,
            entry_point: CStr::from_ptr(stage.p_name),
            specialization: stage.p_specialization_info.as_ref(),
            name: checker.module_names.get(stage.module).or_else(|| inline_name(stage.p_next)),
            chain: stage.p_next,
            robustness: find(stage.p_next).or(find(chain)),
        };
        Attempt::new(&source, setting)
    }
}
