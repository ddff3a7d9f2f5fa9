//! Applies the program's descriptor writes, copies and templates to a set.

use ash::vk;
use shadersan_abi::NO_RANGE;

use super::{DescriptorSet, Target};
use crate::chain::find;
use crate::registry::Lent;
use crate::resource::{Resource, Resources};

/// A descriptor update template.
pub(crate) struct Template {
    pub entries: Vec<vk::DescriptorUpdateTemplateEntry>,
    /// Where it pushes, if it is for push descriptors.
    pub bind_point: vk::PipelineBindPoint,
}

/// The forms in which the program gives a descriptor.
#[derive(Clone, Copy)]
enum Form {
    Image,
    Buffer,
    TexelBuffer,
    Structure,
    Other,
}

impl Form {
    fn of(ty: vk::DescriptorType) -> Self {
        use vk::DescriptorType as Type;
        match ty {
            Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => Self::TexelBuffer,
            Type::ACCELERATION_STRUCTURE_KHR => Self::Structure,
            _ if (Type::UNIFORM_BUFFER..=Type::STORAGE_BUFFER_DYNAMIC).contains(&ty) => Self::Buffer,
            _ if ty <= Type::INPUT_ATTACHMENT => Self::Image,
            _ => Self::Other,
        }
    }
}

/// # Safety
/// `place` holds a descriptor of this type, in its form.
unsafe fn read(
    ty: vk::DescriptorType,
    place: *const u8,
    has_immutable_sampler: bool,
    resources: &Resources,
) -> Target<Lent<Resource>> {
    // SAFETY: the caller's promise.
    unsafe {
        match Form::of(ty) {
            Form::Image => {
                let info = place.cast::<vk::DescriptorImageInfo>().read_unaligned();
                let has_sampler = ty <= vk::DescriptorType::COMBINED_IMAGE_SAMPLER && !has_immutable_sampler;
                let view = (ty != vk::DescriptorType::SAMPLER).then(|| resources.lend(info.image_view)).flatten();
                let mut target = Target::new(ty, view);
                target.resources[1] = has_sampler.then(|| resources.lend(info.sampler)).flatten();
                target
            }
            Form::Buffer => {
                let info = place.cast::<vk::DescriptorBufferInfo>().read_unaligned();
                let buffer = resources.lend(info.buffer);
                let room = buffer.as_ref().map(|buffer| buffer.traits.size.saturating_sub(info.offset));
                let range = room.map_or(NO_RANGE, |room| info.range.min(room).min(u64::from(NO_RANGE - 1)) as u32);
                Target { offset: info.offset, range, ..Target::new(ty, buffer) }
            }
            Form::TexelBuffer => Target::new(ty, resources.lend(place.cast::<vk::BufferView>().read_unaligned())),
            Form::Structure => {
                Target::new(ty, resources.lend(place.cast::<vk::AccelerationStructureKHR>().read_unaligned()))
            }
            Form::Other => Target::new(ty, None),
        }
    }
}

impl DescriptorSet {
    /// # Safety
    /// `writes` are valid for this set.
    pub(crate) unsafe fn apply_writes(&self, writes: &[vk::WriteDescriptorSet<'_>], resources: &Resources) {
        fn list<T>(first: *const T) -> (*const u8, usize) {
            (first.cast(), size_of::<T>())
        }
        for write in writes {
            // SAFETY: a write has a valid chain, and an array in the form of its type.
            unsafe {
                let (data, stride) = match Form::of(write.descriptor_type) {
                    Form::Image => list(write.p_image_info),
                    Form::Buffer => list(write.p_buffer_info),
                    Form::TexelBuffer | Form::Other => list(write.p_texel_buffer_view),
                    Form::Structure => match find::<vk::WriteDescriptorSetAccelerationStructureKHR>(write.p_next) {
                        Some(structures) => list(structures.p_acceleration_structures),
                        None => continue,
                    },
                };
                let entry = vk::DescriptorUpdateTemplateEntry {
                    dst_binding: write.dst_binding,
                    dst_array_element: write.dst_array_element,
                    descriptor_count: write.descriptor_count,
                    descriptor_type: write.descriptor_type,
                    offset: 0,
                    stride,
                };
                self.apply_entries(&[entry], data, resources);
            }
        }
    }

    /// # Safety
    /// `data` holds descriptors wherever the entries say.
    pub(crate) unsafe fn apply_entries(
        &self,
        entries: &[vk::DescriptorUpdateTemplateEntry],
        data: *const u8,
        resources: &Resources,
    ) {
        for entry in entries {
            let mut places = (0..).map(|element| data.wrapping_add(entry.offset + element * entry.stride));
            self.write(entry.dst_binding, entry.dst_array_element, entry.descriptor_count, |has_immutable_sampler| {
                // SAFETY: the caller's promise.
                unsafe { read(entry.descriptor_type, places.next().unwrap_or(data), has_immutable_sampler, resources) }
            });
        }
    }

    pub(crate) fn apply_copy(&self, source: &Self, copy: &vk::CopyDescriptorSet<'_>) {
        let targets = source.read(copy.src_binding, copy.src_array_element, copy.descriptor_count);
        let mut targets = targets.iter().map(Target::lent);
        self.write(copy.dst_binding, copy.dst_array_element, copy.descriptor_count, |has_immutable_sampler| {
            let mut target = targets.next().unwrap_or_default();
            target.resources[1].take_if(|_| has_immutable_sampler);
            target
        });
    }
}
