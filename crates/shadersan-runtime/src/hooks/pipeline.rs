//! The commands that make pipelines.

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Part};

use super::Callbacks;
use super::plan::Request;
use super::stages::Parts;
use crate::abilities::Abilities;
use crate::chain::{array, find};
use crate::checker::Checker;
use crate::form::{Hazards, Outlook};
use crate::newer::DataGraphPipelineCreateInfo;
use crate::vertex_input::Attribute;

/// The result of a command that was done at once. Deferred, the driver would read our structures after we drop them.
fn undeferred(result: vk::Result, deferred: vk::DeferredOperationKHR) -> vk::Result {
    let was_asked = result == vk::Result::SUCCESS && deferred != vk::DeferredOperationKHR::null();
    if was_asked { vk::Result::OPERATION_NOT_DEFERRED_KHR } else { result }
}

/// A create info that lists its stages, with other parts. A pipeline that has none may point anywhere for them.
macro_rules! with_parts {
    ($info:ident, $parts:ident) => {{
        let mut info = $info.flags($parts.flags);
        info.p_next = $parts.chain.head();
        if !$parts.stages.is_empty() {
            info.p_stages = $parts.stages.as_ptr();
        }
        info
    }};
}

impl Checker {
    pub(super) unsafe fn create_compute_pipelines<'a>(
        &'a self,
        next: vk::PFN_vkCreateComputePipelines,
        device: vk::Device,
        cache: vk::PipelineCache,
        count: u32,
        infos: *const vk::ComputePipelineCreateInfo<'a>,
        callbacks: Callbacks<'_>,
        out: *mut vk::Pipeline,
    ) -> vk::Result {
        let request = |info: &'a vk::ComputePipelineCreateInfo<'a>| {
            Request::new(info.p_next, info.flags, info.layout, std::slice::from_ref(&info.stage))
        };
        // SAFETY: the program's arguments.
        unsafe {
            let create = |count, infos, out| next(device, cache, count, infos, callbacks, out);
            self.create_pipelines(
                (array(infos, count), callbacks, out),
                request,
                |info, parts| info.stage(parts.stages[0]),
                create,
            )
        }
    }

    pub(super) unsafe fn create_graphics_pipelines<'a>(
        &'a self,
        next: vk::PFN_vkCreateGraphicsPipelines,
        device: vk::Device,
        cache: vk::PipelineCache,
        count: u32,
        infos: *const vk::GraphicsPipelineCreateInfo<'a>,
        callbacks: Callbacks<'_>,
        out: *mut vk::Pipeline,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            let create = |count, infos, out| next(device, cache, count, infos, callbacks, out);
            self.create_pipelines(
                (array(infos, count), callbacks, out),
                |info| graphics_request(info, &self.abilities),
                |info, parts| with_parts!(info, parts),
                create,
            )
        }
    }

    pub(super) unsafe fn create_ray_pipelines<'a>(
        &'a self,
        next: vk::PFN_vkCreateRayTracingPipelinesKHR,
        device: vk::Device,
        deferred: vk::DeferredOperationKHR,
        cache: vk::PipelineCache,
        count: u32,
        infos: *const vk::RayTracingPipelineCreateInfoKHR<'a>,
        callbacks: Callbacks<'_>,
        out: *mut vk::Pipeline,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            let request = |info: &vk::RayTracingPipelineCreateInfoKHR<'a>| Request {
                libraries: info.p_library_info.as_ref(),
                ..Request::new(info.p_next, info.flags, info.layout, array(info.p_stages, info.stage_count))
            };
            let with_parts = |info: vk::RayTracingPipelineCreateInfoKHR<'a>, parts: &Parts<'a>| {
                let p_library_info = parts.link.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
                vk::RayTracingPipelineCreateInfoKHR { p_library_info, ..with_parts!(info, parts) }
            };
            let now = vk::DeferredOperationKHR::null();
            let create = |count, infos, out| next(device, now, cache, count, infos, callbacks, out);
            undeferred(
                self.create_pipelines((array(infos, count), callbacks, out), request, with_parts, create),
                deferred,
            )
        }
    }

    pub(super) unsafe fn create_ray_pipelines_nv<'a>(
        &'a self,
        next: vk::PFN_vkCreateRayTracingPipelinesNV,
        device: vk::Device,
        cache: vk::PipelineCache,
        count: u32,
        infos: *const vk::RayTracingPipelineCreateInfoNV<'a>,
        callbacks: Callbacks<'_>,
        out: *mut vk::Pipeline,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            let request = |info: &vk::RayTracingPipelineCreateInfoNV<'a>| {
                Request::new(info.p_next, info.flags, info.layout, array(info.p_stages, info.stage_count))
            };
            let create = |count, infos, out| next(device, cache, count, infos, callbacks, out);
            self.create_pipelines(
                (array(infos, count), callbacks, out),
                request,
                |info, parts| with_parts!(info, parts),
                create,
            )
        }
    }

    /// A data graph indexes nothing, so it has nothing to check.
    pub(super) unsafe fn create_graph_pipelines(
        &self,
        next: unsafe extern "system" fn(
            vk::Device,
            vk::DeferredOperationKHR,
            vk::PipelineCache,
            u32,
            *const DataGraphPipelineCreateInfo,
            Callbacks<'_>,
            *mut vk::Pipeline,
        ) -> vk::Result,
        device: vk::Device,
        deferred: vk::DeferredOperationKHR,
        cache: vk::PipelineCache,
        count: u32,
        infos: *const DataGraphPipelineCreateInfo,
        callbacks: Callbacks<'_>,
        out: *mut vk::Pipeline,
    ) -> vk::Result {
        // SAFETY: the program's arguments, with its layouts as it asked for them.
        unsafe {
            let mut infos = array(infos, count).to_vec();
            infos.iter_mut().for_each(|info| info.layout = self.twin(info.layout));
            let now = vk::DeferredOperationKHR::null();
            undeferred(next(device, now, cache, count, infos.as_ptr(), callbacks, out), deferred)
        }
    }

    pub(super) unsafe fn destroy_pipeline(
        &self,
        next: vk::PFN_vkDestroyPipeline,
        device: vk::Device,
        pipeline: vk::Pipeline,
        callbacks: Callbacks<'_>,
    ) {
        let twins = self.pipelines.remove(pipeline).into_iter().flat_map(|program| program.forms.twins());
        self.pipeline_names.remove(pipeline);
        // SAFETY: the program's arguments. A twin was made with the same callbacks.
        twins.chain([pipeline]).for_each(|pipeline| unsafe { next(device, pipeline, callbacks) });
    }
}

/// Reads only the state that the pipeline has: the pointers to any other may dangle.
///
/// # Safety
/// `info` is valid.
unsafe fn graphics_request<'a>(info: &'a vk::GraphicsPipelineCreateInfo<'a>, abilities: &Abilities) -> Request<'a> {
    // SAFETY: the caller's promise.
    unsafe {
        let parts = find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next).map(|library| library.flags);
        let libraries = find::<vk::PipelineLibraryCreateInfoKHR>(info.p_next);
        let is_linked = libraries.is_some_and(|it| it.library_count > 0);
        let request = Request::new(info.p_next, info.flags, info.layout, &[]);
        let is_library = request.has(vk::PipelineCreateFlags::LIBRARY_KHR);
        let has = |part| parts.map_or(!is_linked && !is_library, |it| it.intersects(part));
        let has_stages = has(Part::PRE_RASTERIZATION_SHADERS | Part::FRAGMENT_SHADER);
        let stages = if has_stages { array(info.p_stages, info.stage_count) } else { &[] };
        let dynamic = info.p_dynamic_state.as_ref();
        let dynamic = dynamic.map_or(&[][..], |it| array(it.p_dynamic_states, it.dynamic_state_count));
        // A mesh pipeline has no vertex input.
        let has_input = has(Part::VERTEX_INPUT_INTERFACE)
            && (stages.iter().any(|it| it.stage == vk::ShaderStageFlags::VERTEX)
                || !has(Part::PRE_RASTERIZATION_SHADERS))
            && !dynamic.contains(&vk::DynamicState::VERTEX_INPUT_EXT);
        let has_strides = !dynamic.contains(&vk::DynamicState::VERTEX_INPUT_BINDING_STRIDE);
        let input = if has_input { info.p_vertex_input_state.as_ref() } else { None };
        let attributes = input.map(|input| Attribute::of_pipeline(input, has_strides)).map(Into::into);
        let request = Request { stages, libraries, attributes, ..request };
        Request { outlook: outlook(info, &request, has, dynamic, abilities), ..request }
    }
}

/// What a pipeline's own state says of the hazards. `has` tells its parts.
///
/// # Safety
/// `info` is valid, and the rest was read from it.
unsafe fn outlook(
    info: &vk::GraphicsPipelineCreateInfo<'_>,
    request: &Request<'_>,
    has: impl Fn(Part) -> bool,
    dynamic: &[vk::DynamicState],
    abilities: &Abilities,
) -> Outlook {
    let (alpha, feedback) = (Hazards::ALPHA_TO_COVERAGE, Hazards::FEEDBACK_LOOP);
    let has_output = has(Part::FRAGMENT_OUTPUT_INTERFACE);
    let has_fragment = request.stages.iter().any(|it| it.stage == vk::ShaderStageFlags::FRAGMENT);
    // SAFETY: the caller's promise.
    unsafe {
        let rasterizes = if has(Part::PRE_RASTERIZATION_SHADERS) {
            dynamic.contains(&vk::DynamicState::RASTERIZER_DISCARD_ENABLE)
                || info.p_rasterization_state.as_ref().is_some_and(|it| it.rasterizer_discard_enable == 0)
        } else {
            // Of a library that it links, this is not known here.
            has_fragment || request.libraries.is_none_or(|it| it.library_count == 0)
        };
        let multisample =
            if rasterizes && (has_output || has_fragment) { info.p_multisample_state.as_ref() } else { None };
        let is_off = multisample.is_some_and(|it| it.alpha_to_coverage_enable == 0);
        let is_dynamic = has_output && dynamic.contains(&vk::DynamicState::ALPHA_TO_COVERAGE_ENABLE_EXT);
        let fixed = alpha.when(has_output && !is_dynamic && !is_off)
            | feedback.when(request.has(vk::PipelineCreateFlags::DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_EXT));
        let dynamic = alpha.when(is_dynamic)
            | feedback.when(dynamic.contains(&vk::DynamicState::ATTACHMENT_FEEDBACK_LOOP_ENABLE_EXT));
        // A library's multisample state must equal that of the one with the output, which may make it dynamic.
        let undecided = alpha.when(!has_output && (!is_off || abilities.dynamic_coverage)) | feedback;
        // With nothing to test against, a twin would gain nothing.
        let has_no_tests = has_output
            && info.render_pass == vk::RenderPass::null()
            && find::<vk::PipelineRenderingCreateInfo>(info.p_next).is_none_or(|it| {
                [it.depth_attachment_format, it.stencil_attachment_format] == [vk::Format::UNDEFINED; 2]
            });
        let undecided = undecided.when(request.has(vk::PipelineCreateFlags::LIBRARY_KHR));
        Outlook { fixed: fixed | dynamic.when(has_no_tests), dynamic, undecided }
    }
}
