//! The device commands that are hooked.
//!
//! Each line of the table below makes an `extern "system"` function. It finds the device, and calls the method of
//! [`Checker`](crate::checker::Checker) with the same name, giving it the next level's function first. The arguments
//! are the program's, so they are valid for the command; every `unsafe` block in the hooks rests on that.

#![allow(clippy::too_many_arguments, reason = "the parameters are Vulkan's")]

mod binding;
mod boundary;
mod command;
#[cfg(test)]
mod coverage;
mod descriptor;
mod generated_commands;
mod object;
mod opaque;
mod pipeline;
mod plan;
mod queue;
mod resource;
mod shader_object;
pub(crate) mod spare;
mod stages;
mod swapchain;
mod vertices;

use std::ffi::c_void;

use ash::vk;

pub(crate) use self::boundary::{Failure, contained, trampolines};
pub(crate) use self::swapchain::Swapchains;
use crate::newer::{self, Object};

pub(crate) struct Hook {
    /// The command's names, those of extensions first.
    pub names: &'static [&'static str],
    pub function: *const (),
}

/// Every hook, in the order of `Device::next`.
pub(crate) fn all() -> impl Iterator<Item = &'static Hook> {
    HOOKS.iter().chain(crate::generated::actions::HOOKS)
}

/// The table of draws and dispatches. Their arguments are only passed on.
macro_rules! actions {
    ($($point:ident $hook:ident [$($name:literal),+] ($($parameter:ident: $type:ty),*);)*) => {
        $crate::hooks::trampolines! {
            $crate::hooks::HOOKS.len();
            $($hook [$($name),+] (commands: ::ash::vk::CommandBuffer $(, $parameter: $type)*) => |checker, next| {
                if checker.before_launch(commands, $crate::recording::BindPoint::$point, stringify!($hook)) {
                    next(commands $(, $parameter)*);
                }
            };)*
        }
    };
}
pub(crate) use actions;

/// With `as`, a line calls a method that serves several commands.
macro_rules! hooks {
    ($($hook:ident $(as $method:ident)? [$($name:literal),+] ($($parameter:ident: $type:ty),+) $(-> $result:ty)?;)*) => {
        trampolines! {
            0;
            $($hook [$($name),+] ($($parameter: $type),+) $(-> $result)?
                => |checker, next| hooks!(@ $($method)? $hook)(checker, next, $($parameter),+);)*
        }
    };
    (@ $method:ident $($hook:ident)?) => { crate::checker::Checker::$method };
}

/// The program's allocation callbacks, which are only passed on.
type Callbacks<'a> = *const vk::AllocationCallbacks<'a>;

hooks! {
    create_buffer ["vkCreateBuffer"]
        (device: vk::Device, info: *const vk::BufferCreateInfo, callbacks: Callbacks, out: *mut vk::Buffer) -> vk::Result;
    destroy_buffer as destroy_resource ["vkDestroyBuffer"]
        (device: vk::Device, handle: vk::Buffer, callbacks: Callbacks);
    create_buffer_view ["vkCreateBufferView"]
        (device: vk::Device, info: *const vk::BufferViewCreateInfo, callbacks: Callbacks, out: *mut vk::BufferView) -> vk::Result;
    destroy_buffer_view as destroy_resource ["vkDestroyBufferView"]
        (device: vk::Device, handle: vk::BufferView, callbacks: Callbacks);
    create_image ["vkCreateImage"]
        (device: vk::Device, info: *const vk::ImageCreateInfo, callbacks: Callbacks, out: *mut vk::Image) -> vk::Result;
    destroy_image as destroy_resource ["vkDestroyImage"]
        (device: vk::Device, handle: vk::Image, callbacks: Callbacks);
    create_image_view ["vkCreateImageView"]
        (device: vk::Device, info: *const vk::ImageViewCreateInfo, callbacks: Callbacks, out: *mut vk::ImageView) -> vk::Result;
    destroy_image_view as destroy_resource ["vkDestroyImageView"]
        (device: vk::Device, handle: vk::ImageView, callbacks: Callbacks);
    create_sampler as create_resource ["vkCreateSampler"]
        (device: vk::Device, info: *const vk::SamplerCreateInfo, callbacks: Callbacks, out: *mut vk::Sampler) -> vk::Result;
    destroy_sampler as destroy_resource ["vkDestroySampler"]
        (device: vk::Device, handle: vk::Sampler, callbacks: Callbacks);
    create_structure ["vkCreateAccelerationStructureKHR"]
        (device: vk::Device, info: *const vk::AccelerationStructureCreateInfoKHR, callbacks: Callbacks,
            out: *mut vk::AccelerationStructureKHR) -> vk::Result;
    destroy_structure as destroy_resource ["vkDestroyAccelerationStructureKHR"]
        (device: vk::Device, handle: vk::AccelerationStructureKHR, callbacks: Callbacks);
    allocate_memory as create_resource ["vkAllocateMemory"]
        (device: vk::Device, info: *const vk::MemoryAllocateInfo, callbacks: Callbacks, out: *mut vk::DeviceMemory) -> vk::Result;
    free_memory ["vkFreeMemory"] (device: vk::Device, memory: vk::DeviceMemory, callbacks: Callbacks);
    bind_buffer as bind_memory ["vkBindBufferMemory"]
        (device: vk::Device, buffer: vk::Buffer, memory: vk::DeviceMemory, offset: u64) -> vk::Result;
    bind_image as bind_memory ["vkBindImageMemory"]
        (device: vk::Device, image: vk::Image, memory: vk::DeviceMemory, offset: u64) -> vk::Result;
    bind_buffers ["vkBindBufferMemory2KHR", "vkBindBufferMemory2"]
        (device: vk::Device, count: u32, infos: *const vk::BindBufferMemoryInfo) -> vk::Result;
    bind_images ["vkBindImageMemory2KHR", "vkBindImageMemory2"]
        (device: vk::Device, count: u32, infos: *const vk::BindImageMemoryInfo) -> vk::Result;
    create_swapchain ["vkCreateSwapchainKHR"]
        (device: vk::Device, info: *const vk::SwapchainCreateInfoKHR, callbacks: Callbacks, out: *mut vk::SwapchainKHR)
        -> vk::Result;
    create_shared_swapchains ["vkCreateSharedSwapchainsKHR"]
        (device: vk::Device, count: u32, infos: *const vk::SwapchainCreateInfoKHR, callbacks: Callbacks,
            out: *mut vk::SwapchainKHR) -> vk::Result;
    get_swapchain_images ["vkGetSwapchainImagesKHR"]
        (device: vk::Device, swapchain: vk::SwapchainKHR, count: *mut u32, out: *mut vk::Image) -> vk::Result;
    destroy_swapchain ["vkDestroySwapchainKHR"] (device: vk::Device, swapchain: vk::SwapchainKHR, callbacks: Callbacks);

    map_memory ["vkMapMemory"]
        (device: vk::Device, memory: vk::DeviceMemory, offset: u64, size: u64, flags: vk::MemoryMapFlags,
            out: *mut *mut c_void) -> vk::Result;
    map_memory2 ["vkMapMemory2KHR", "vkMapMemory2"]
        (device: vk::Device, info: *const vk::MemoryMapInfoKHR, out: *mut *mut c_void) -> vk::Result;
    unmap_memory ["vkUnmapMemory"] (device: vk::Device, memory: vk::DeviceMemory);
    unmap_memory2 ["vkUnmapMemory2KHR", "vkUnmapMemory2"]
        (device: vk::Device, info: *const vk::MemoryUnmapInfoKHR) -> vk::Result;
    get_descriptor ["vkGetDescriptorEXT"]
        (device: vk::Device, info: *const vk::DescriptorGetInfoEXT, size: usize, out: *mut c_void);
    write_heap_descriptors ["vkWriteResourceDescriptorsEXT"]
        (device: vk::Device, count: u32, infos: *const newer::ResourceDescriptorInfo, out: *const newer::HostRange)
        -> vk::Result;
    bind_descriptor_buffers ["vkCmdBindDescriptorBuffersEXT"]
        (commands: vk::CommandBuffer, count: u32, infos: *const vk::DescriptorBufferBindingInfoEXT);
    set_buffer_offsets ["vkCmdSetDescriptorBufferOffsetsEXT"]
        (commands: vk::CommandBuffer, point: vk::PipelineBindPoint, layout: vk::PipelineLayout, first: u32, count: u32,
            buffers: *const u32, offsets: *const u64);
    set_buffer_offsets2 ["vkCmdSetDescriptorBufferOffsets2EXT"]
        (commands: vk::CommandBuffer, info: *const vk::SetDescriptorBufferOffsetsInfoEXT);
    bind_resource_heap ["vkCmdBindResourceHeapEXT"] (commands: vk::CommandBuffer, info: *const newer::BindHeapInfo);
    bind_sampler_heap ["vkCmdBindSamplerHeapEXT"] (commands: vk::CommandBuffer, info: *const newer::BindHeapInfo);

    create_shader_module ["vkCreateShaderModule"]
        (device: vk::Device, info: *const vk::ShaderModuleCreateInfo, callbacks: Callbacks, out: *mut vk::ShaderModule)
        -> vk::Result;
    destroy_shader_module ["vkDestroyShaderModule"] (device: vk::Device, module: vk::ShaderModule, callbacks: Callbacks);
    set_object_name ["vkSetDebugUtilsObjectNameEXT"]
        (device: vk::Device, info: *const vk::DebugUtilsObjectNameInfoEXT) -> vk::Result;

    create_set_layout ["vkCreateDescriptorSetLayout"]
        (device: vk::Device, info: *const vk::DescriptorSetLayoutCreateInfo, callbacks: Callbacks,
            out: *mut vk::DescriptorSetLayout) -> vk::Result;
    destroy_set_layout ["vkDestroyDescriptorSetLayout"]
        (device: vk::Device, layout: vk::DescriptorSetLayout, callbacks: Callbacks);
    create_pipeline_layout ["vkCreatePipelineLayout"]
        (device: vk::Device, info: *const vk::PipelineLayoutCreateInfo, callbacks: Callbacks, out: *mut vk::PipelineLayout)
        -> vk::Result;
    destroy_pipeline_layout ["vkDestroyPipelineLayout"]
        (device: vk::Device, layout: vk::PipelineLayout, callbacks: Callbacks);
    allocate_sets ["vkAllocateDescriptorSets"]
        (device: vk::Device, info: *const vk::DescriptorSetAllocateInfo, out: *mut vk::DescriptorSet) -> vk::Result;
    free_sets ["vkFreeDescriptorSets"]
        (device: vk::Device, pool: vk::DescriptorPool, count: u32, sets: *const vk::DescriptorSet) -> vk::Result;
    reset_descriptor_pool ["vkResetDescriptorPool"]
        (device: vk::Device, pool: vk::DescriptorPool, flags: vk::DescriptorPoolResetFlags) -> vk::Result;
    destroy_descriptor_pool ["vkDestroyDescriptorPool"] (device: vk::Device, pool: vk::DescriptorPool, callbacks: Callbacks);
    update_sets ["vkUpdateDescriptorSets"]
        (device: vk::Device, write_count: u32, writes: *const vk::WriteDescriptorSet, copy_count: u32,
            copies: *const vk::CopyDescriptorSet);
    create_template ["vkCreateDescriptorUpdateTemplateKHR", "vkCreateDescriptorUpdateTemplate"]
        (device: vk::Device, info: *const vk::DescriptorUpdateTemplateCreateInfo, callbacks: Callbacks,
            out: *mut vk::DescriptorUpdateTemplate) -> vk::Result;
    destroy_template ["vkDestroyDescriptorUpdateTemplateKHR", "vkDestroyDescriptorUpdateTemplate"]
        (device: vk::Device, template: vk::DescriptorUpdateTemplate, callbacks: Callbacks);
    update_set_with_template ["vkUpdateDescriptorSetWithTemplateKHR", "vkUpdateDescriptorSetWithTemplate"]
        (device: vk::Device, set: vk::DescriptorSet, template: vk::DescriptorUpdateTemplate, data: *const c_void);

    create_compute_pipelines ["vkCreateComputePipelines"]
        (device: vk::Device, cache: vk::PipelineCache, count: u32, infos: *const vk::ComputePipelineCreateInfo,
            callbacks: Callbacks, out: *mut vk::Pipeline) -> vk::Result;
    create_graphics_pipelines ["vkCreateGraphicsPipelines"]
        (device: vk::Device, cache: vk::PipelineCache, count: u32, infos: *const vk::GraphicsPipelineCreateInfo,
            callbacks: Callbacks, out: *mut vk::Pipeline) -> vk::Result;
    create_ray_pipelines ["vkCreateRayTracingPipelinesKHR"]
        (device: vk::Device, deferred: vk::DeferredOperationKHR, cache: vk::PipelineCache, count: u32,
            infos: *const vk::RayTracingPipelineCreateInfoKHR, callbacks: Callbacks, out: *mut vk::Pipeline) -> vk::Result;
    create_ray_pipelines_nv ["vkCreateRayTracingPipelinesNV"]
        (device: vk::Device, cache: vk::PipelineCache, count: u32, infos: *const vk::RayTracingPipelineCreateInfoNV,
            callbacks: Callbacks, out: *mut vk::Pipeline) -> vk::Result;
    create_graph_pipelines ["vkCreateDataGraphPipelinesARM"]
        (device: vk::Device, deferred: vk::DeferredOperationKHR, cache: vk::PipelineCache, count: u32,
            infos: *const newer::DataGraphPipelineCreateInfo, callbacks: Callbacks, out: *mut vk::Pipeline) -> vk::Result;
    destroy_pipeline ["vkDestroyPipeline"] (device: vk::Device, pipeline: vk::Pipeline, callbacks: Callbacks);
    create_shaders ["vkCreateShadersEXT"]
        (device: vk::Device, count: u32, infos: *const vk::ShaderCreateInfoEXT, callbacks: Callbacks,
            out: *mut vk::ShaderEXT) -> vk::Result;
    destroy_shader ["vkDestroyShaderEXT"] (device: vk::Device, shader: vk::ShaderEXT, callbacks: Callbacks);
    get_shader_binary ["vkGetShaderBinaryDataEXT"]
        (device: vk::Device, shader: vk::ShaderEXT, size: *mut usize, data: *mut c_void) -> vk::Result;

    allocate_command_buffers ["vkAllocateCommandBuffers"]
        (device: vk::Device, info: *const vk::CommandBufferAllocateInfo, out: *mut vk::CommandBuffer) -> vk::Result;
    free_command_buffers ["vkFreeCommandBuffers"]
        (device: vk::Device, pool: vk::CommandPool, count: u32, buffers: *const vk::CommandBuffer);
    reset_command_pool ["vkResetCommandPool"]
        (device: vk::Device, pool: vk::CommandPool, flags: vk::CommandPoolResetFlags) -> vk::Result;
    destroy_command_pool ["vkDestroyCommandPool"] (device: vk::Device, pool: vk::CommandPool, callbacks: Callbacks);
    reset_command_buffer ["vkResetCommandBuffer"]
        (commands: vk::CommandBuffer, flags: vk::CommandBufferResetFlags) -> vk::Result;
    begin_command_buffer ["vkBeginCommandBuffer"]
        (commands: vk::CommandBuffer, info: *const vk::CommandBufferBeginInfo) -> vk::Result;
    end_command_buffer ["vkEndCommandBuffer"] (commands: vk::CommandBuffer) -> vk::Result;
    execute_commands ["vkCmdExecuteCommands"]
        (commands: vk::CommandBuffer, count: u32, secondaries: *const vk::CommandBuffer);
    begin_rendering ["vkCmdBeginRenderingKHR", "vkCmdBeginRendering"]
        (commands: vk::CommandBuffer, info: *const vk::RenderingInfo);
    begin_label ["vkCmdBeginDebugUtilsLabelEXT"] (commands: vk::CommandBuffer, label: *const vk::DebugUtilsLabelEXT);
    end_label ["vkCmdEndDebugUtilsLabelEXT"] (commands: vk::CommandBuffer);

    bind_pipeline ["vkCmdBindPipeline"] (commands: vk::CommandBuffer, point: vk::PipelineBindPoint, pipeline: vk::Pipeline);
    bind_shaders ["vkCmdBindShadersEXT"]
        (commands: vk::CommandBuffer, count: u32, stages: *const vk::ShaderStageFlags, shaders: *const vk::ShaderEXT);
    set_alpha_to_coverage ["vkCmdSetAlphaToCoverageEnableEXT"] (commands: vk::CommandBuffer, is_on: vk::Bool32);
    set_feedback_loop ["vkCmdSetAttachmentFeedbackLoopEnableEXT"] (commands: vk::CommandBuffer, aspects: vk::ImageAspectFlags);
    bind_vertex_buffers ["vkCmdBindVertexBuffers"]
        (commands: vk::CommandBuffer, first: u32, count: u32, buffers: *const vk::Buffer, offsets: *const u64);
    bind_vertex_buffers2 ["vkCmdBindVertexBuffers2EXT", "vkCmdBindVertexBuffers2"]
        (commands: vk::CommandBuffer, first: u32, count: u32, buffers: *const vk::Buffer, offsets: *const u64,
            sizes: *const u64, strides: *const u64);
    set_vertex_input ["vkCmdSetVertexInputEXT"]
        (commands: vk::CommandBuffer, binding_count: u32, bindings: *const vk::VertexInputBindingDescription2EXT,
            attribute_count: u32, attributes: *const vk::VertexInputAttributeDescription2EXT);
    bind_sets ["vkCmdBindDescriptorSets"]
        (commands: vk::CommandBuffer, point: vk::PipelineBindPoint, layout: vk::PipelineLayout, first: u32, count: u32,
            sets: *const vk::DescriptorSet, offset_count: u32, offsets: *const u32);
    bind_sets2 ["vkCmdBindDescriptorSets2KHR", "vkCmdBindDescriptorSets2"]
        (commands: vk::CommandBuffer, info: *const vk::BindDescriptorSetsInfoKHR);
    push_set ["vkCmdPushDescriptorSetKHR", "vkCmdPushDescriptorSet"]
        (commands: vk::CommandBuffer, point: vk::PipelineBindPoint, layout: vk::PipelineLayout, set: u32, count: u32,
            writes: *const vk::WriteDescriptorSet);
    push_set2 ["vkCmdPushDescriptorSet2KHR", "vkCmdPushDescriptorSet2"]
        (commands: vk::CommandBuffer, info: *const vk::PushDescriptorSetInfoKHR);
    push_set_with_template ["vkCmdPushDescriptorSetWithTemplateKHR", "vkCmdPushDescriptorSetWithTemplate"]
        (commands: vk::CommandBuffer, template: vk::DescriptorUpdateTemplate, layout: vk::PipelineLayout, set: u32,
            data: *const c_void);
    push_set_with_template2 ["vkCmdPushDescriptorSetWithTemplate2KHR", "vkCmdPushDescriptorSetWithTemplate2"]
        (commands: vk::CommandBuffer, info: *const vk::PushDescriptorSetWithTemplateInfoKHR);
    push_constants ["vkCmdPushConstants"]
        (commands: vk::CommandBuffer, layout: vk::PipelineLayout, stages: vk::ShaderStageFlags, offset: u32, size: u32,
            values: *const c_void);
    push_constants2 ["vkCmdPushConstants2KHR", "vkCmdPushConstants2"]
        (commands: vk::CommandBuffer, info: *const vk::PushConstantsInfoKHR);

    push_data ["vkCmdPushDataEXT"] (commands: vk::CommandBuffer, info: *const newer::PushDataInfo);

    create_commands_layout ["vkCreateIndirectCommandsLayoutEXT"]
        (device: vk::Device, info: *const newer::IndirectCommandsLayoutCreateInfo, callbacks: Callbacks, out: *mut Object)
        -> vk::Result;
    destroy_commands_layout ["vkDestroyIndirectCommandsLayoutEXT"] (device: vk::Device, layout: Object, callbacks: Callbacks);
    measure_generated_commands ["vkGetGeneratedCommandsMemoryRequirementsEXT"]
        (device: vk::Device, info: *const newer::GeneratedCommandsMemoryRequirementsInfo, out: *mut vk::MemoryRequirements2);
    create_execution_set ["vkCreateIndirectExecutionSetEXT"]
        (device: vk::Device, info: *const newer::IndirectExecutionSetCreateInfo, callbacks: Callbacks, out: *mut Object)
        -> vk::Result;
    destroy_execution_set ["vkDestroyIndirectExecutionSetEXT"] (device: vk::Device, set: Object, callbacks: Callbacks);
    set_member_pipelines ["vkUpdateIndirectExecutionSetPipelineEXT"]
        (device: vk::Device, set: Object, count: u32, writes: *const newer::WriteIndirectExecutionSet);
    set_member_shaders ["vkUpdateIndirectExecutionSetShaderEXT"]
        (device: vk::Device, set: Object, count: u32, writes: *const newer::WriteIndirectExecutionSet);
    preprocess_commands ["vkCmdPreprocessGeneratedCommandsEXT"]
        (commands: vk::CommandBuffer, info: *const newer::GeneratedCommandsInfo, state: vk::CommandBuffer);
    execute_generated_commands ["vkCmdExecuteGeneratedCommandsEXT"]
        (commands: vk::CommandBuffer, is_preprocessed: vk::Bool32, info: *const newer::GeneratedCommandsInfo);

    acquire_image ["vkAcquireNextImageKHR"]
        (device: vk::Device, swapchain: vk::SwapchainKHR, timeout: u64, semaphore: vk::Semaphore, fence: vk::Fence,
            out: *mut u32) -> vk::Result;
    acquire_image2 ["vkAcquireNextImage2KHR"]
        (device: vk::Device, info: *const vk::AcquireNextImageInfoKHR, out: *mut u32) -> vk::Result;
    wait_for_present ["vkWaitForPresentKHR"]
        (device: vk::Device, swapchain: vk::SwapchainKHR, id: u64, timeout: u64) -> vk::Result;
    bind_sparse ["vkQueueBindSparse"]
        (queue: vk::Queue, count: u32, infos: *const vk::BindSparseInfo, fence: vk::Fence) -> vk::Result;
    queue_present ["vkQueuePresentKHR"] (queue: vk::Queue, info: *const vk::PresentInfoKHR) -> vk::Result;
    get_event_status ["vkGetEventStatus"] (device: vk::Device, event: vk::Event) -> vk::Result;
    get_query_results ["vkGetQueryPoolResults"]
        (device: vk::Device, pool: vk::QueryPool, first: u32, count: u32, size: usize, data: *mut c_void, stride: u64,
            flags: vk::QueryResultFlags) -> vk::Result;
    queue_submit ["vkQueueSubmit"]
        (queue: vk::Queue, count: u32, submits: *const vk::SubmitInfo, fence: vk::Fence) -> vk::Result;
    queue_submit2 ["vkQueueSubmit2KHR", "vkQueueSubmit2"]
        (queue: vk::Queue, count: u32, submits: *const vk::SubmitInfo2, fence: vk::Fence) -> vk::Result;
    queue_wait_idle ["vkQueueWaitIdle"] (queue: vk::Queue) -> vk::Result;
    device_wait_idle ["vkDeviceWaitIdle"] (device: vk::Device) -> vk::Result;
    wait_for_fences ["vkWaitForFences"]
        (device: vk::Device, count: u32, fences: *const vk::Fence, all: vk::Bool32, timeout: u64) -> vk::Result;
    get_fence_status ["vkGetFenceStatus"] (device: vk::Device, fence: vk::Fence) -> vk::Result;
    wait_semaphores ["vkWaitSemaphoresKHR", "vkWaitSemaphores"]
        (device: vk::Device, info: *const vk::SemaphoreWaitInfo, timeout: u64) -> vk::Result;
    get_semaphore_value ["vkGetSemaphoreCounterValueKHR", "vkGetSemaphoreCounterValue"]
        (device: vk::Device, semaphore: vk::Semaphore, value: *mut u64) -> vk::Result;
}
