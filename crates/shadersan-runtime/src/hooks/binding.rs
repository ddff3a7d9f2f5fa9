//! The commands that bind shaders, descriptors and push constants.

use std::ffi::c_void;

use ash::vk;

use crate::chain::array;
use crate::checker::Checker;
use crate::form::Hazards;
use crate::newer::{BIND_POINT_DATA_GRAPH, CmdPushData, PushDataInfo};
use crate::recording::BindPoint;
use crate::tables::DescriptorSet;

impl Checker {
    pub(super) unsafe fn bind_pipeline(
        &self,
        next: vk::PFN_vkCmdBindPipeline,
        commands: vk::CommandBuffer,
        point: vk::PipelineBindPoint,
        mut pipeline: vk::Pipeline,
    ) {
        // SAFETY: the program's arguments, or a twin of its pipeline.
        unsafe {
            if let Some(point) = BindPoint::of(point) {
                self.record(commands, |recording| pipeline = recording.bind_pipeline(self, point, pipeline));
            }
            next(commands, point, pipeline);
        }
    }

    pub(super) unsafe fn set_alpha_to_coverage(
        &self,
        next: vk::PFN_vkCmdSetAlphaToCoverageEnableEXT,
        commands: vk::CommandBuffer,
        is_on: vk::Bool32,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            self.record(commands, |recording| recording.set_hazard(Hazards::ALPHA_TO_COVERAGE, is_on != vk::FALSE));
            next(commands, is_on);
        }
    }

    pub(super) unsafe fn set_feedback_loop(
        &self,
        next: vk::PFN_vkCmdSetAttachmentFeedbackLoopEnableEXT,
        commands: vk::CommandBuffer,
        aspects: vk::ImageAspectFlags,
    ) {
        let is_on = aspects.intersects(vk::ImageAspectFlags::DEPTH | vk::ImageAspectFlags::STENCIL);
        // SAFETY: the program's arguments.
        unsafe {
            self.record(commands, |recording| recording.set_hazard(Hazards::FEEDBACK_LOOP, is_on));
            next(commands, aspects);
        }
    }

    #[inline(always)]
    pub(super) unsafe fn bind_sets(
        &self,
        next: vk::PFN_vkCmdBindDescriptorSets,
        commands: vk::CommandBuffer,
        point: vk::PipelineBindPoint,
        layout: vk::PipelineLayout,
        first: u32,
        count: u32,
        sets: *const vk::DescriptorSet,
        offset_count: u32,
        offsets: *const u32,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            if let Some(point) = BindPoint::of(point) {
                let (sets, offsets) = (array(sets, count), array(offsets, offset_count));
                self.try_record(commands, |recording| recording.bind_sets(self, point, first, sets, offsets));
            }
            let layout = if point == BIND_POINT_DATA_GRAPH { self.twin(layout) } else { layout };
            next(commands, point, layout, first, count, sets, offset_count, offsets);
        }
    }

    pub(super) unsafe fn bind_sets2(
        &self,
        next: vk::PFN_vkCmdBindDescriptorSets2KHR,
        commands: vk::CommandBuffer,
        info: *const vk::BindDescriptorSetsInfoKHR<'_>,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            let info = &*info;
            let sets = array(info.p_descriptor_sets, info.descriptor_set_count);
            let offsets = array(info.p_dynamic_offsets, info.dynamic_offset_count);
            for point in BindPoint::of_stages(info.stage_flags) {
                self.try_record(commands, |recording| recording.bind_sets(self, point, info.first_set, sets, offsets));
            }
            next(commands, info);
        }
    }

    unsafe fn push_descriptors(
        &self,
        commands: vk::CommandBuffer,
        points: impl IntoIterator<Item = BindPoint>,
        (layout, set): (vk::PipelineLayout, u32),
        update: impl Fn(&DescriptorSet),
    ) {
        let Some(layout) = self.pipeline_layouts.with(layout, |it| it.sets.get(set as usize)?.clone()).flatten() else {
            return;
        };
        for point in points {
            // SAFETY: the program's command buffer.
            unsafe { self.try_record(commands, |recording| recording.push_set(self, point, (set, &layout), &update)) };
        }
    }

    pub(super) unsafe fn push_set(
        &self,
        next: vk::PFN_vkCmdPushDescriptorSetKHR,
        commands: vk::CommandBuffer,
        point: vk::PipelineBindPoint,
        layout: vk::PipelineLayout,
        set: u32,
        count: u32,
        writes: *const vk::WriteDescriptorSet<'_>,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            let update = |set: &DescriptorSet| set.apply_writes(array(writes, count), &self.resources);
            self.push_descriptors(commands, BindPoint::of(point), (layout, set), update);
            next(commands, point, layout, set, count, writes);
        }
    }

    pub(super) unsafe fn push_set2(
        &self,
        next: vk::PFN_vkCmdPushDescriptorSet2KHR,
        commands: vk::CommandBuffer,
        info: *const vk::PushDescriptorSetInfoKHR<'_>,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            let info = &*info;
            let writes = array(info.p_descriptor_writes, info.descriptor_write_count);
            let update = |set: &DescriptorSet| set.apply_writes(writes, &self.resources);
            self.push_descriptors(commands, BindPoint::of_stages(info.stage_flags), (info.layout, info.set), update);
            next(commands, info);
        }
    }

    /// # Safety
    /// `data` is as the template says.
    unsafe fn push_template(
        &self,
        commands: vk::CommandBuffer,
        template: vk::DescriptorUpdateTemplate,
        set: (vk::PipelineLayout, u32),
        data: *const c_void,
    ) {
        // SAFETY: the program's command buffer, and the caller's promise.
        self.templates.with(template, |template| unsafe {
            let update = |set: &DescriptorSet| set.apply_entries(&template.entries, data.cast(), &self.resources);
            self.push_descriptors(commands, BindPoint::of(template.bind_point), set, update);
        });
    }

    pub(super) unsafe fn push_set_with_template(
        &self,
        next: vk::PFN_vkCmdPushDescriptorSetWithTemplateKHR,
        commands: vk::CommandBuffer,
        template: vk::DescriptorUpdateTemplate,
        layout: vk::PipelineLayout,
        set: u32,
        data: *const c_void,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            self.push_template(commands, template, (layout, set), data);
            next(commands, template, layout, set, data);
        }
    }

    pub(super) unsafe fn push_set_with_template2(
        &self,
        next: vk::PFN_vkCmdPushDescriptorSetWithTemplate2KHR,
        commands: vk::CommandBuffer,
        info: *const vk::PushDescriptorSetWithTemplateInfoKHR<'_>,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            let info = &*info;
            self.push_template(commands, info.descriptor_update_template, (info.layout, info.set), info.p_data);
            next(commands, info);
        }
    }

    #[inline(always)]
    pub(super) unsafe fn push_constants(
        &self,
        next: vk::PFN_vkCmdPushConstants,
        commands: vk::CommandBuffer,
        layout: vk::PipelineLayout,
        stages: vk::ShaderStageFlags,
        offset: u32,
        size: u32,
        values: *const c_void,
    ) {
        // SAFETY: the program's arguments, with the stages of the range that its layout was given.
        unsafe {
            self.record(commands, |recording| recording.push_constants(stages, offset, array(values.cast(), size)));
            next(commands, layout, vk::ShaderStageFlags::ALL, offset, size, values);
        }
    }

    pub(super) unsafe fn push_data(&self, next: CmdPushData, commands: vk::CommandBuffer, info: *const PushDataInfo) {
        // SAFETY: the program's arguments.
        unsafe {
            let values = array((*info).address, (*info).size as u32);
            self.record(commands, |recording| recording.push_data((*info).offset, values));
            next(commands, info);
        }
    }

    pub(super) unsafe fn push_constants2(
        &self,
        next: vk::PFN_vkCmdPushConstants2KHR,
        commands: vk::CommandBuffer,
        info: *const vk::PushConstantsInfoKHR<'_>,
    ) {
        // SAFETY: the program's arguments, with the stages of the range that its layout was given.
        unsafe {
            let info = &*info;
            let values = array(info.p_values.cast(), info.size);
            self.record(commands, |recording| recording.push_constants(info.stage_flags, info.offset, values));
            next(commands, &info.stage_flags(vk::ShaderStageFlags::ALL));
        }
    }
}
