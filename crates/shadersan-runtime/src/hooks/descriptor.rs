//! Layouts, descriptor sets and their updates.

use std::ffi::c_void;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;

use super::Callbacks;
use super::object::remember;
use crate::chain::{array, find};
use crate::checker::Checker;
use crate::tables::{DescriptorSet, PipelineLayout, SetLayout, Template};

impl Checker {
    pub(super) unsafe fn create_set_layout(
        &self,
        next: vk::PFN_vkCreateDescriptorSetLayout,
        device: vk::Device,
        info: *const vk::DescriptorSetLayoutCreateInfo<'_>,
        callbacks: Callbacks<'_>,
        out: *mut vk::DescriptorSetLayout,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            remember(next(device, info, callbacks, out), out, &self.set_layouts, || {
                let mut layout = SetLayout::new(&*info, &self.abilities);
                layout.uniforms = self.opaque.uniforms(self, &layout, *out);
                Arc::new(layout)
            })
        }
    }

    pub(super) unsafe fn destroy_set_layout(
        &self,
        next: vk::PFN_vkDestroyDescriptorSetLayout,
        device: vk::Device,
        layout: vk::DescriptorSetLayout,
        callbacks: Callbacks<'_>,
    ) {
        self.set_layouts.remove(layout);
        // SAFETY: the program's arguments.
        unsafe { next(device, layout, callbacks) }
    }

    pub(super) fn describe_layout(
        &self,
        sets: &[vk::DescriptorSetLayout],
        ranges: &[vk::PushConstantRange],
    ) -> PipelineLayout {
        PipelineLayout::new(sets.iter().map(|&set| self.set_layouts.get(set)).collect(), ranges, &self.abilities)
    }

    pub(super) unsafe fn create_pipeline_layout(
        &self,
        next: vk::PFN_vkCreatePipelineLayout,
        device: vk::Device,
        info: *const vk::PipelineLayoutCreateInfo<'_>,
        callbacks: Callbacks<'_>,
        out: *mut vk::PipelineLayout,
    ) -> vk::Result {
        // SAFETY: the program's arguments, with a range that covers its own.
        unsafe {
            let (info, widened) = (&*info, [self.abilities.push_range()]);
            let ranges = array(info.p_push_constant_ranges, info.push_constant_range_count);
            let has_twin = self.abilities.data_graphs && ranges.is_empty();
            let twin = match has_twin.then(|| self.device.create_pipeline_layout(info, None)).transpose() {
                Ok(twin) => twin,
                Err(error) => return error,
            };
            let result = next(device, &info.push_constant_ranges(&widened), callbacks, out);
            if let Some(twin) = twin.filter(|_| result != vk::Result::SUCCESS) {
                self.device.destroy_pipeline_layout(twin, None);
            }
            remember(result, out, &self.pipeline_layouts, || {
                let layout = self.describe_layout(array(info.p_set_layouts, info.set_layout_count), ranges);
                let has_independent_sets = info.flags.contains(vk::PipelineLayoutCreateFlags::INDEPENDENT_SETS_EXT);
                Arc::new(PipelineLayout { twin, has_independent_sets, ..layout })
            })
        }
    }

    pub(super) unsafe fn destroy_pipeline_layout(
        &self,
        next: vk::PFN_vkDestroyPipelineLayout,
        device: vk::Device,
        layout: vk::PipelineLayout,
        callbacks: Callbacks<'_>,
    ) {
        let twin = self.pipeline_layouts.remove(layout).and_then(|it| it.twin);
        // SAFETY: the program's arguments, and a layout that was used only where the program's was.
        unsafe {
            twin.into_iter().for_each(|twin| next(device, twin, std::ptr::null()));
            next(device, layout, callbacks);
        }
    }

    /// The layout to give the driver for a data graph.
    pub(super) fn twin(&self, layout: vk::PipelineLayout) -> vk::PipelineLayout {
        self.pipeline_layouts.with(layout, |it| it.twin).flatten().unwrap_or(layout)
    }

    pub(super) unsafe fn allocate_sets(
        &self,
        next: vk::PFN_vkAllocateDescriptorSets,
        device: vk::Device,
        info: *const vk::DescriptorSetAllocateInfo<'_>,
        out: *mut vk::DescriptorSet,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            let info = &*info;
            let counts = find::<vk::DescriptorSetVariableDescriptorCountAllocateInfo>(info.p_next);
            let counts = counts.map_or(&[][..], |it| array(it.p_descriptor_counts, it.descriptor_set_count));
            // The tables come first: the pool may not allow sets to be freed if there is no memory for them.
            let table = |(at, &layout)| {
                let count = counts.get(at).copied().unwrap_or(0);
                self.set_layouts.get(layout).map(|layout| DescriptorSet::new(&self.memory, layout, count)).transpose()
            };
            let tables: VkResult<Vec<_>> =
                array(info.p_set_layouts, info.descriptor_set_count).iter().enumerate().map(table).collect();
            let tables = match tables {
                Ok(tables) => tables,
                Err(error) => {
                    out.write_bytes(0, info.descriptor_set_count as usize);
                    return error;
                }
            };
            let result = next(device, info, out);
            if result == vk::Result::SUCCESS {
                let handles = array(out, info.descriptor_set_count);
                self.descriptor_pools.get_or_default(info.descriptor_pool).lock().extend(handles);
                for (&handle, set) in handles.iter().zip(tables).filter_map(|(handle, set)| Some((handle, set?))) {
                    self.sets.insert(handle, set);
                }
            }
            result
        }
    }

    pub(super) unsafe fn free_sets(
        &self,
        next: vk::PFN_vkFreeDescriptorSets,
        device: vk::Device,
        pool: vk::DescriptorPool,
        count: u32,
        sets: *const vk::DescriptorSet,
    ) -> vk::Result {
        let members = self.descriptor_pools.get_or_default(pool);
        // SAFETY: the program's arguments.
        unsafe {
            array(sets, count)
                .iter()
                .filter(|set| members.lock().remove(set))
                .for_each(|&set| _ = self.sets.remove(set));
            next(device, pool, count, sets)
        }
    }

    fn forget_sets(&self, pool: vk::DescriptorPool) {
        if let Some(members) = self.descriptor_pools.remove(pool) {
            members.lock().drain().for_each(|set| _ = self.sets.remove(set));
        }
    }

    pub(super) unsafe fn reset_descriptor_pool(
        &self,
        next: vk::PFN_vkResetDescriptorPool,
        device: vk::Device,
        pool: vk::DescriptorPool,
        flags: vk::DescriptorPoolResetFlags,
    ) -> vk::Result {
        self.forget_sets(pool);
        // SAFETY: the program's arguments.
        unsafe { next(device, pool, flags) }
    }

    pub(super) unsafe fn destroy_descriptor_pool(
        &self,
        next: vk::PFN_vkDestroyDescriptorPool,
        device: vk::Device,
        pool: vk::DescriptorPool,
        callbacks: Callbacks<'_>,
    ) {
        self.forget_sets(pool);
        // SAFETY: the program's arguments.
        unsafe { next(device, pool, callbacks) }
    }

    pub(super) unsafe fn update_sets(
        &self,
        next: vk::PFN_vkUpdateDescriptorSets,
        device: vk::Device,
        write_count: u32,
        writes: *const vk::WriteDescriptorSet<'_>,
        copy_count: u32,
        copies: *const vk::CopyDescriptorSet<'_>,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            next(device, write_count, writes, copy_count, copies);
            for writes in array(writes, write_count).chunk_by(|a, b| a.dst_set == b.dst_set) {
                self.sets.with(writes[0].dst_set, |set| set.apply_writes(writes, &self.resources));
            }
            for copy in array(copies, copy_count) {
                if let (Some(source), Some(target)) = (self.sets.get(copy.src_set), self.sets.get(copy.dst_set)) {
                    target.apply_copy(&source, copy);
                }
            }
        }
    }

    pub(super) unsafe fn create_template(
        &self,
        next: vk::PFN_vkCreateDescriptorUpdateTemplate,
        device: vk::Device,
        info: *const vk::DescriptorUpdateTemplateCreateInfo<'_>,
        callbacks: Callbacks<'_>,
        out: *mut vk::DescriptorUpdateTemplate,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            remember(next(device, info, callbacks, out), out, &self.templates, || {
                let entries =
                    array((*info).p_descriptor_update_entries, (*info).descriptor_update_entry_count).to_vec();
                Arc::new(Template { entries, bind_point: (*info).pipeline_bind_point })
            })
        }
    }

    pub(super) unsafe fn destroy_template(
        &self,
        next: vk::PFN_vkDestroyDescriptorUpdateTemplate,
        device: vk::Device,
        template: vk::DescriptorUpdateTemplate,
        callbacks: Callbacks<'_>,
    ) {
        self.templates.remove(template);
        // SAFETY: the program's arguments.
        unsafe { next(device, template, callbacks) }
    }

    pub(super) unsafe fn update_set_with_template(
        &self,
        next: vk::PFN_vkUpdateDescriptorSetWithTemplate,
        device: vk::Device,
        set: vk::DescriptorSet,
        template: vk::DescriptorUpdateTemplate,
        data: *const c_void,
    ) {
        // SAFETY: the program's arguments.
        unsafe {
            next(device, set, template, data);
            self.templates.with(template, |template| {
                self.sets.with(set, |set| set.apply_entries(&template.entries, data.cast(), &self.resources))
            });
        }
    }
}
