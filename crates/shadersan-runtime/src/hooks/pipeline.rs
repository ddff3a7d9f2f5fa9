//! Pipelines are made from checked copies of their stages.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use ash::vk;

use super::Callbacks;
use crate::chain::{Chain, array, find, nodes};
use crate::checker::Checker;
use crate::shader::{Attempt, Program, Setting, Source, read_module};
use crate::tables::PipelineLayout;

// Values that are newer than the bindings.
const CREATE_CAPTURE_DATA: u64 = 1 << 31;
const CREATE_DESCRIPTOR_HEAP: u64 = 1 << 36;
const PIPELINE_BINARY_INFO: vk::StructureType = vk::StructureType::from_raw(1_000_483_002);

type StageInfo<'a> = vk::PipelineShaderStageCreateInfo<'a>;

/// What all kinds of pipeline have in their create infos.
struct Request<'a> {
    chain: *const c_void,
    flags: vk::PipelineCreateFlags,
    layout: vk::PipelineLayout,
    stages: &'a [StageInfo<'a>],
    early_fragment_tests: bool,
}

/// The stages of one pipeline, checked where that is possible.
struct Rewritten<'a> {
    stages: Vec<StageInfo<'a>>,
    attempts: Vec<Attempt>,
    layout: Option<Arc<PipelineLayout>>,
    libraries: &'a [vk::Pipeline],
    uses_heaps: bool,
    /// What `stages` refers to, until the driver has made the pipeline.
    modules: Vec<vk::ShaderModule>,
    chains: Vec<Chain>,
}

impl Checker {
    /// # Safety
    /// The request is valid.
    unsafe fn attempt<'a>(&self, request: &Request<'a>) -> Rewritten<'a> {
        // SAFETY: the caller's promise.
        unsafe {
            let chain = request.chain;
            let flags = find::<vk::PipelineCreateFlags2CreateInfoKHR>(chain)
                .map_or(request.flags.as_raw().into(), |it| it.flags.as_raw());
            let layout = self.pipeline_layouts.get(request.layout);
            let reads_depth =
                flags & u64::from(vk::PipelineCreateFlags::DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_EXT.as_raw()) != 0;
            let early_fragment_tests =
                request.early_fragment_tests && !reads_depth && !self.abilities.ordered_attachments;
            let setting = Setting { abilities: &self.abilities, layout: layout.as_deref(), early_fragment_tests };
            let attempt = |stage: &StageInfo<'_>| {
                let inline = find::<vk::ShaderModuleCreateInfo>(stage.p_next)
                    .filter(|_| stage.module == vk::ShaderModule::null());
                let module = inline
                    .map(|it| Arc::new(read_module(it.p_code, it.code_size)))
                    .or_else(|| self.modules.get(stage.module));
                let Some(module) = module else {
                    return Attempt::unseen(stage.stage, "it is given by identifier or as a binary");
                };
                let source = Source {
                    module: &module,
                    stage: stage.stage,
                    entry_point: CStr::from_ptr(stage.p_name),
                    specialization: stage.p_specialization_info.as_ref(),
                    robustness: find(stage.p_next).or(find(chain)),
                };
                Attempt::new(&source, setting)
            };
            let mut attempts: Vec<_> = request.stages.iter().map(attempt).collect();
            // The count of binaries is the first member after the two that every node has.
            let has_binaries = |node: *const vk::BaseInStructure<'_>| {
                (*node).s_type == PIPELINE_BINARY_INFO && *node.add(1).cast::<u32>() > 0
            };
            if flags & CREATE_CAPTURE_DATA != 0 || nodes(chain).any(has_binaries) {
                Attempt::give_up(&mut attempts, "pipeline binaries are not supported");
            }
            Attempt::protect_push_constants(&mut attempts, layout.as_deref());
            let libraries = find::<vk::PipelineLibraryCreateInfoKHR>(chain)
                .map_or(&[][..], |it| array(it.p_libraries, it.library_count));
            let uses_heaps = flags & CREATE_DESCRIPTOR_HEAP != 0;
            Rewritten {
                stages: request.stages.to_vec(),
                attempts,
                layout,
                libraries,
                uses_heaps,
                modules: Vec::new(),
                chains: Vec::new(),
            }
        }
    }

    /// Puts the checked code in the place of the program's.
    ///
    /// # Safety
    /// The stages are valid.
    unsafe fn substitute(&self, rewritten: &mut Rewritten<'_>) -> Result<(), String> {
        for (stage, attempt) in rewritten.stages.iter_mut().zip(&rewritten.attempts) {
            let Some(words) = attempt.words() else { continue };
            // SAFETY: the caller's promise. The words and the chain live as long as the stage.
            unsafe {
                if stage.module == vk::ShaderModule::null() {
                    let mut chain = Chain::new(stage.p_next);
                    let inline = chain.edit::<vk::ShaderModuleCreateInfo>()?;
                    *inline = inline.code(words);
                    stage.p_next = chain.head();
                    rewritten.chains.push(chain);
                } else {
                    let module =
                        self.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None);
                    stage.module = module.map_err(|error| error.to_string())?;
                    rewritten.modules.push(stage.module);
                }
            }
        }
        Ok(())
    }

    /// Makes pipelines of one kind. If the driver refuses the checked stages, it is given the program's own.
    ///
    /// # Safety
    /// The arguments are those of the command that `create` calls, and `request` reads one of `infos`.
    unsafe fn create_pipelines<'a, T: Copy>(
        &self,
        (infos, callbacks, out): (&'a [T], Callbacks<'_>, *mut vk::Pipeline),
        request: impl Fn(&'a T) -> Request<'a>,
        with_stages: impl Fn(T, &[StageInfo<'a>]) -> T,
        create: impl Fn(*const T) -> vk::Result,
    ) -> vk::Result {
        // SAFETY: the caller's promise.
        unsafe {
            let mut all: Vec<_> = infos.iter().map(|info| self.attempt(&request(info))).collect();
            let is_changed = |it: &Rewritten<'_>| it.attempts.iter().any(|attempt| attempt.words().is_some());
            let checked = all.iter_mut().try_for_each(|it| self.substitute(it)).and_then(|()| {
                let changed = |(&info, it): (&T, &Rewritten<'a>)| {
                    if is_changed(it) { with_stages(info, &it.stages) } else { info }
                };
                let result = create(infos.iter().zip(&all).map(changed).collect::<Vec<_>>().as_ptr());
                if result.as_raw() >= 0 || !all.iter().any(is_changed) {
                    return Ok(result);
                }
                for &pipeline in array(out, infos.len() as u32) {
                    self.device.destroy_pipeline(pipeline, callbacks.as_ref());
                }
                Err(format!("the driver refused the checked code ({result:?})"))
            });
            let result = checked.unwrap_or_else(|cause| {
                all.iter_mut().for_each(|it| Attempt::give_up(&mut it.attempts, &cause));
                create(infos.as_ptr())
            });
            for (&pipeline, it) in array(out, infos.len() as u32).iter().zip(all) {
                it.modules.iter().for_each(|&module| self.device.destroy_shader_module(module, None));
                if pipeline != vk::Pipeline::null() {
                    self.register(pipeline, it);
                }
            }
            result
        }
    }

    fn register(&self, pipeline: vk::Pipeline, rewritten: Rewritten<'_>) {
        let Rewritten { attempts, layout, libraries, uses_heaps, .. } = rewritten;
        let mut shaders: Vec<_> =
            attempts.into_iter().filter_map(|attempt| attempt.commit(layout.as_deref())).collect();
        for library in libraries.iter().filter_map(|&library| self.pipelines.get(library)) {
            shaders.extend_from_slice(&library.shaders);
        }
        if uses_heaps || !shaders.is_empty() {
            self.pipelines.insert(pipeline, Arc::new(Program { pipeline, shaders, uses_heaps }));
        }
    }

    pub(super) unsafe fn create_compute_pipelines<'a>(
        &self,
        next: vk::PFN_vkCreateComputePipelines,
        device: vk::Device,
        cache: vk::PipelineCache,
        count: u32,
        infos: *const vk::ComputePipelineCreateInfo<'a>,
        callbacks: Callbacks<'_>,
        out: *mut vk::Pipeline,
    ) -> vk::Result {
        let request = |info: &'a vk::ComputePipelineCreateInfo<'a>| {
            let stages = std::slice::from_ref(&info.stage);
            Request { chain: info.p_next, flags: info.flags, layout: info.layout, stages, early_fragment_tests: false }
        };
        // SAFETY: the program's arguments.
        unsafe {
            let create = |infos| next(device, cache, count, infos, callbacks, out);
            self.create_pipelines(
                (array(infos, count), callbacks, out),
                request,
                |info, stages| info.stage(stages[0]),
                create,
            )
        }
    }

    pub(super) unsafe fn create_graphics_pipelines<'a>(
        &self,
        next: vk::PFN_vkCreateGraphicsPipelines,
        device: vk::Device,
        cache: vk::PipelineCache,
        count: u32,
        infos: *const vk::GraphicsPipelineCreateInfo<'a>,
        callbacks: Callbacks<'_>,
        out: *mut vk::Pipeline,
    ) -> vk::Result {
        let with_stages =
            |info, stages: &[StageInfo<'a>]| vk::GraphicsPipelineCreateInfo { p_stages: stages.as_ptr(), ..info };
        // SAFETY: the program's arguments.
        unsafe {
            let create = |infos| next(device, cache, count, infos, callbacks, out);
            self.create_pipelines(
                (array(infos, count), callbacks, out),
                |info| graphics_request(info),
                with_stages,
                create,
            )
        }
    }

    /// Gives the notices of a ray-tracing pipeline, whose stages go to the driver as they are.
    ///
    /// # Safety
    /// The request is valid.
    unsafe fn pass_over(&self, chain: *const c_void, layout: vk::PipelineLayout, stages: &[StageInfo<'_>]) {
        let request =
            Request { chain, flags: vk::PipelineCreateFlags::empty(), layout, stages, early_fragment_tests: false };
        // SAFETY: the caller's promise.
        unsafe { self.attempt(&request) }.attempts.into_iter().for_each(|attempt| _ = attempt.commit(None));
    }

    pub(super) unsafe fn create_ray_pipelines(
        &self,
        next: vk::PFN_vkCreateRayTracingPipelinesKHR,
        device: vk::Device,
        deferred: vk::DeferredOperationKHR,
        cache: vk::PipelineCache,
        count: u32,
        infos: *const vk::RayTracingPipelineCreateInfoKHR<'_>,
        callbacks: Callbacks<'_>,
        out: *mut vk::Pipeline,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            array(infos, count)
                .iter()
                .for_each(|it| self.pass_over(it.p_next, it.layout, array(it.p_stages, it.stage_count)));
            next(device, deferred, cache, count, infos, callbacks, out)
        }
    }

    pub(super) unsafe fn create_ray_pipelines_nv(
        &self,
        next: vk::PFN_vkCreateRayTracingPipelinesNV,
        device: vk::Device,
        cache: vk::PipelineCache,
        count: u32,
        infos: *const vk::RayTracingPipelineCreateInfoNV<'_>,
        callbacks: Callbacks<'_>,
        out: *mut vk::Pipeline,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            array(infos, count)
                .iter()
                .for_each(|it| self.pass_over(it.p_next, it.layout, array(it.p_stages, it.stage_count)));
            next(device, cache, count, infos, callbacks, out)
        }
    }

    pub(super) unsafe fn destroy_pipeline(
        &self,
        next: vk::PFN_vkDestroyPipeline,
        device: vk::Device,
        pipeline: vk::Pipeline,
        callbacks: Callbacks<'_>,
    ) {
        self.pipelines.remove(pipeline);
        self.pipeline_names.remove(pipeline);
        // SAFETY: the program's arguments.
        unsafe { next(device, pipeline, callbacks) }
    }
}

/// Reads only the state that the pipeline has: the pointers to any other may dangle.
///
/// # Safety
/// `info` is valid.
unsafe fn graphics_request<'a>(info: &'a vk::GraphicsPipelineCreateInfo<'a>) -> Request<'a> {
    use vk::GraphicsPipelineLibraryFlagsEXT as Parts;
    // SAFETY: the caller's promise.
    unsafe {
        let parts = find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next).map(|library| library.flags);
        let is_linked = find::<vk::PipelineLibraryCreateInfoKHR>(info.p_next).is_some_and(|it| it.library_count > 0);
        let has_stages =
            parts.map_or(!is_linked, |it| it.intersects(Parts::PRE_RASTERIZATION_SHADERS | Parts::FRAGMENT_SHADER));
        let stages = if has_stages { array(info.p_stages, info.stage_count) } else { &[] };
        let early_fragment_tests =
            parts.is_none() && stages.iter().any(|it| it.stage == vk::ShaderStageFlags::FRAGMENT) && {
                let dynamic = info
                    .p_dynamic_state
                    .as_ref()
                    .map_or(&[][..], |it| array(it.p_dynamic_states, it.dynamic_state_count));
                let rasterizes = dynamic.contains(&vk::DynamicState::RASTERIZER_DISCARD_ENABLE)
                    || info.p_rasterization_state.as_ref().is_some_and(|it| it.rasterizer_discard_enable == 0);
                rasterizes
                    && !dynamic.contains(&vk::DynamicState::ALPHA_TO_COVERAGE_ENABLE_EXT)
                    && !dynamic.contains(&vk::DynamicState::ATTACHMENT_FEEDBACK_LOOP_ENABLE_EXT)
                    && info.p_multisample_state.as_ref().is_some_and(|it| it.alpha_to_coverage_enable == 0)
            };
        Request { chain: info.p_next, flags: info.flags, layout: info.layout, stages, early_fragment_tests }
    }
}
