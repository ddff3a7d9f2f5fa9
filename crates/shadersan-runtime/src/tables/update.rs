//! Applies the program's descriptor writes, copies and templates to a set.

use ash::vk;
use shadersan_abi::NO_RANGE;

use super::layout::is_buffer;
use super::{BoundRange, DescriptorSet};
use crate::registry::Registry;

/// A descriptor update template.
pub(crate) struct Template {
    pub entries: Vec<vk::DescriptorUpdateTemplateEntry>,
    /// Where it pushes, if it is for push descriptors.
    pub bind_point: vk::PipelineBindPoint,
}

impl DescriptorSet {
    /// # Safety
    /// `writes` are valid for this set.
    pub(crate) unsafe fn apply_writes(&self, writes: &[vk::WriteDescriptorSet<'_>], buffer_sizes: &Registry<u64>) {
        for write in writes {
            let entry = vk::DescriptorUpdateTemplateEntry {
                dst_binding: write.dst_binding,
                dst_array_element: write.dst_array_element,
                descriptor_count: write.descriptor_count,
                descriptor_type: write.descriptor_type,
                offset: 0,
                stride: size_of::<vk::DescriptorBufferInfo>(),
            };
            // SAFETY: a write of buffers has an array of them.
            unsafe { self.apply_entries(&[entry], write.p_buffer_info.cast(), buffer_sizes) }
        }
    }

    /// # Safety
    /// `data` holds a `VkDescriptorBufferInfo` wherever an entry for buffers says.
    pub(crate) unsafe fn apply_entries(
        &self,
        entries: &[vk::DescriptorUpdateTemplateEntry],
        data: *const u8,
        buffer_sizes: &Registry<u64>,
    ) {
        for entry in entries {
            let mut place = data.wrapping_add(entry.offset);
            self.write(entry.dst_binding, entry.dst_array_element, entry.descriptor_count, || {
                if !is_buffer(entry.descriptor_type) {
                    return BoundRange::NONE;
                }
                // SAFETY: the caller's promise.
                let info = unsafe { place.cast::<vk::DescriptorBufferInfo>().read_unaligned() };
                place = place.wrapping_add(entry.stride);
                let Some(size) = buffer_sizes.get(info.buffer) else { return BoundRange::NONE };
                let room = size.saturating_sub(info.offset);
                let range = info.range.min(room).min(u64::from(NO_RANGE - 1)) as u32;
                BoundRange { buffer: info.buffer, offset: info.offset, range, room }
            });
        }
    }

    pub(crate) fn apply_copy(&self, source: &Self, copy: &vk::CopyDescriptorSet<'_>) {
        let mut ranges = source.read(copy.src_binding, copy.src_array_element, copy.descriptor_count).into_iter();
        let next = || ranges.next().unwrap_or(BoundRange::NONE);
        self.write(copy.dst_binding, copy.dst_array_element, copy.descriptor_count, next);
    }
}
