//! What the host remembers of one descriptor.

use std::ops::Deref;
use std::sync::Arc;

use ash::vk;
use shadersan_abi::{NO_RANGE, state};

use crate::resource::{Link, Resource};

/// What a descriptor was written with. The default is an unwritten one.
#[derive(Clone)]
pub(crate) struct Target<R = Arc<Resource>> {
    /// The resource, and a combined descriptor's sampler.
    pub resources: [Option<R>; 2],
    /// Its state word, as long as those live.
    pub state: u32,
    /// The bytes that a buffer descriptor covers. An image view has its extent as its range.
    pub offset: u64,
    pub range: u32,
}

/// A target that is in a set.
pub(super) type Descriptor = Target<Link>;

impl<R> Default for Target<R> {
    fn default() -> Self {
        Self { resources: [None, None], state: 0, offset: 0, range: NO_RANGE }
    }
}

impl Target {
    pub(super) fn lent(&self) -> Target<&Arc<Resource>> {
        let Self { state, offset, range, .. } = *self;
        Target { resources: self.resources.each_ref().map(Option::as_ref), state, offset, range }
    }
}

impl Descriptor {
    pub(super) fn target(&self) -> Target {
        let resources = self.resources.each_ref().map(|link| Some(Arc::clone(&link.as_ref()?.resource)));
        Target { resources, state: self.state, offset: self.offset, range: self.range }
    }

    /// Its state word as it is now.
    pub(super) fn state(&self) -> u32 {
        if self.resources.iter().flatten().all(|link| link.resource.is_alive()) { self.state } else { state::STALE }
    }

    /// The range that is left inside the buffer under a dynamic offset.
    pub(super) fn range_at(&self, offset: u32) -> u32 {
        let size = self.resources[0].as_ref().map_or(u64::MAX, |link| link.resource.traits.size);
        size.saturating_sub(self.offset + u64::from(offset)).min(self.range.into()) as u32
    }
}

impl<R: Deref<Target = Arc<Resource>>> Target<R> {
    /// A descriptor of a type for a resource. A null one, or one that we do not know, fits any use of that type.
    pub(super) fn new(ty: vk::DescriptorType, resource: Option<R>) -> Self {
        use vk::DescriptorType as Type;
        let kinds = match ty {
            Type::SAMPLER => state::SAMPLER,
            Type::COMBINED_IMAGE_SAMPLER => state::SAMPLER | state::SAMPLED_IMAGE,
            Type::SAMPLED_IMAGE => state::SAMPLED_IMAGE,
            Type::STORAGE_IMAGE => state::STORAGE_IMAGE,
            Type::UNIFORM_TEXEL_BUFFER => state::UNIFORM_TEXELS,
            Type::STORAGE_TEXEL_BUFFER => state::STORAGE_TEXELS,
            Type::UNIFORM_BUFFER | Type::UNIFORM_BUFFER_DYNAMIC | Type::INLINE_UNIFORM_BLOCK => state::UNIFORM_BUFFER,
            Type::STORAGE_BUFFER | Type::STORAGE_BUFFER_DYNAMIC => state::STORAGE_BUFFER,
            Type::INPUT_ATTACHMENT => state::INPUT_ATTACHMENT,
            Type::ACCELERATION_STRUCTURE_KHR => state::ACCELERATION_STRUCTURE,
            _ => state::ANY,
        };
        let (state, range) = resource.as_ref().map_or((state::ANY, NO_RANGE), |it| (it.traits.state, it.traits.extent));
        Self { resources: [resource, None], state: state & (kinds | !state::GROUPS[0]), offset: 0, range }
    }
}
