//! How a draw's attributes lie in its vertex buffers.

use std::sync::LazyLock;

use ash::vk;

use crate::chain::{array, find};

/// One attribute, with what its binding says.
#[derive(Clone, Copy)]
pub(crate) struct Attribute {
    pub location: u32,
    pub binding: u32,
    /// The byte of an element at which it ends.
    end: u32,
    /// `None` if it is dynamic state.
    pub stride: Option<u32>,
    /// For an attribute of the instance, how many instances share an element.
    pub divisor: Option<u32>,
}

/// The formats of Vulkan 1.0 are looked up, since some programs set their vertex input for every draw.
fn bytes(format: vk::Format) -> u32 {
    static CORE: LazyLock<Vec<u32>> = LazyLock::new(|| {
        (0..=vk::Format::E5B9G9R9_UFLOAT_PACK32.as_raw()).map(vk::Format::from_raw).map(bytes_by_name).collect()
    });
    CORE.get(format.as_raw() as usize).copied().unwrap_or_else(|| bytes_by_name(format))
}

/// The names of formats give their bits.
fn bytes_by_name(format: vk::Format) -> u32 {
    let name = format!("{format:?}");
    let components = name.split('_').next().filter(|it| it.starts_with(char::is_alphabetic)).unwrap_or_default();
    let bits: u32 = components.split(char::is_alphabetic).filter_map(|bits| bits.parse::<u32>().ok()).sum();
    (bits / 8).max(1)
}

impl Attribute {
    /// # Safety
    /// `state` is valid.
    pub(crate) unsafe fn of_pipeline(
        state: &vk::PipelineVertexInputStateCreateInfo<'_>,
        has_strides: bool,
    ) -> Vec<Self> {
        // SAFETY: the caller's promise.
        let (attributes, bindings, divisors) = unsafe {
            let divisors = find::<vk::PipelineVertexInputDivisorStateCreateInfoKHR>(state.p_next);
            (
                array(state.p_vertex_attribute_descriptions, state.vertex_attribute_description_count),
                array(state.p_vertex_binding_descriptions, state.vertex_binding_description_count),
                divisors.map_or(&[][..], |it| array(it.p_vertex_binding_divisors, it.vertex_binding_divisor_count)),
            )
        };
        let attribute = |&vk::VertexInputAttributeDescription { location, binding, format, offset }| {
            let own = bindings.iter().find(|it| it.binding == binding)?;
            let divisor = divisors.iter().find(|it| it.binding == binding).map_or(1, |it| it.divisor);
            let divisor = (own.input_rate == vk::VertexInputRate::INSTANCE).then_some(divisor);
            let (end, stride) = (offset.saturating_add(bytes(format)), has_strides.then_some(own.stride));
            Some(Self { location, binding, end, stride, divisor })
        };
        attributes.iter().filter_map(attribute).collect()
    }

    pub(crate) fn of_command(
        attribute: &vk::VertexInputAttributeDescription2EXT<'_>,
        bindings: &[vk::VertexInputBindingDescription2EXT<'_>],
    ) -> Option<Self> {
        let &vk::VertexInputAttributeDescription2EXT { location, binding, format, offset, .. } = attribute;
        let own = bindings.iter().find(|it| it.binding == binding)?;
        let divisor = (own.input_rate == vk::VertexInputRate::INSTANCE).then_some(own.divisor);
        Some(Self { location, binding, end: offset.saturating_add(bytes(format)), stride: None, divisor })
    }

    /// The first vertex or instance that surely lies outside some bytes, if any does.
    pub(crate) fn limit(self, bytes: u64, stride: u64) -> Option<u32> {
        let Some(room) = bytes.checked_sub(self.end.into()) else { return Some(0) };
        let elements = room.checked_div(stride)? + 1;
        let limit = elements.checked_mul(self.divisor.unwrap_or(1).into())?;
        u32::try_from(limit).ok().filter(|&limit| limit > 0 && limit < u32::MAX)
    }
}
