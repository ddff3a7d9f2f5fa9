//! The objects that descriptors and addresses lead to, and what ends with each.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use ash::vk::{self, Handle};
use parking_lot::Mutex;
use shadersan_abi::{NO_RANGE, state};
use slab::Slab;

use crate::extent::ImageSize;
use crate::registry::{Lent, Registry};
use crate::tables::DescriptorSet;

const TYPES: [(vk::ObjectType, &str); 7] = [
    (vk::ObjectType::BUFFER, "buffer"),
    (vk::ObjectType::IMAGE_VIEW, "image view"),
    (vk::ObjectType::SAMPLER, "sampler"),
    (vk::ObjectType::BUFFER_VIEW, "buffer view"),
    (vk::ObjectType::ACCELERATION_STRUCTURE_KHR, "acceleration structure"),
    (vk::ObjectType::IMAGE, "image"),
    (vk::ObjectType::DEVICE_MEMORY, "memory"),
];

/// What is known of a resource from its creation.
#[derive(Clone, Copy)]
pub(crate) struct Traits {
    /// The bits of a descriptor's state that it allows.
    pub state: u32,
    /// A buffer's bytes.
    pub size: u64,
    /// An image's texels.
    pub image: Option<ImageSize>,
    /// What a table gives as a view's range.
    pub extent: u32,
    /// Whether it is a buffer with a device address.
    pub has_address: bool,
    /// Whether it is a buffer that commands or shaders may write.
    pub is_written_by_device: bool,
}

impl Default for Traits {
    fn default() -> Self {
        Self {
            state: state::ANY,
            size: 0,
            image: None,
            extent: NO_RANGE,
            has_address: false,
            is_written_by_device: false,
        }
    }
}

pub(crate) struct Resource {
    pub traits: Traits,
    pub handle: u64,
    noun: &'static str,
    pub name: Mutex<Option<String>>,
    /// A buffer's device address, once it has one.
    pub address: OnceLock<u64>,
    /// What became of it, once it may no longer be used.
    pub fate: OnceLock<String>,
    links: Mutex<Links>,
}

#[derive(Default)]
struct Links {
    /// What cannot be used without it.
    dependents: Vec<Weak<Resource>>,
    watchers: Slab<Watcher>,
}

/// A descriptor whose state a shader reads: its set, and its place there. The set holds the link that removes this.
pub(crate) struct Watcher(pub *const DescriptorSet, pub u32);

// SAFETY: it stands for a shared reference to a set, which is `Sync`.
unsafe impl Send for Watcher {}

/// A descriptor's hold on a resource.
pub(crate) struct Link {
    pub resource: Arc<Resource>,
    watch: Option<u32>,
}

impl Link {
    /// With a `watcher`, that descriptor is told when the resource ends.
    pub(crate) fn new(resource: Arc<Resource>, watcher: Option<Watcher>) -> Self {
        let watch = watcher.and_then(|watcher| {
            let mut links = resource.links.lock();
            resource.is_alive().then(|| links.watchers.insert(watcher) as u32)
        });
        Self { resource, watch }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Some(watch) = self.watch {
            self.resource.links.lock().watchers.try_remove(watch as usize);
        }
    }
}

impl Resource {
    pub(crate) fn is_alive(&self) -> bool {
        self.fate.get().is_none()
    }

    /// As in `buffer "Particles"`.
    pub(crate) fn describe(&self) -> String {
        match &*self.name.lock() {
            Some(name) => format!("{} \"{name}\"", self.noun),
            None => format!("{} {:#x}", self.noun, self.handle),
        }
    }

    pub(crate) fn support(&self, dependent: &Arc<Self>) {
        let dependents = &mut self.links.lock().dependents;
        if dependents.len() == dependents.capacity() {
            dependents.retain(|it| it.upgrade().is_some_and(|it| it.is_alive()));
            dependents.reserve(dependents.len());
        }
        dependents.push(Arc::downgrade(dependent));
    }

    /// Ends it and all that depends on it, and tells `ended` of each.
    fn end(self: &Arc<Self>, cause: &str, is_direct: bool, ended: &mut impl FnMut(&Arc<Self>)) {
        let (dependents, watchers) = {
            let mut links = self.links.lock();
            let fate =
                if is_direct { cause.to_owned() } else { format!("{} is unusable since {cause}", self.describe()) };
            if self.fate.set(fate).is_err() {
                return;
            }
            let Links { dependents, watchers } = std::mem::take(&mut *links);
            // SAFETY: a set's links are dropped before the rest of it, and each needs the lock that is held here.
            let share = |(_, Watcher(set, at))| Some((unsafe { DescriptorSet::share(set) }?, at));
            (dependents, watchers.into_iter().filter_map(share).collect::<Vec<_>>())
        };
        ended(self);
        watchers.into_iter().for_each(|(set, at)| set.review(at));
        dependents.iter().filter_map(Weak::upgrade).for_each(|dependent| dependent.end(cause, false, ended));
    }
}

/// The resources of a device.
#[derive(Default)]
pub(crate) struct Resources {
    by_type: [Registry<Arc<Resource>>; TYPES.len()],
    /// How many have ended while a descriptor held them.
    losses: AtomicU64,
}

fn position(ty: vk::ObjectType) -> Option<usize> {
    TYPES.iter().position(|&(known, _)| known == ty)
}

impl Resources {
    pub(crate) fn of_type(&self, ty: vk::ObjectType) -> Option<&Registry<Arc<Resource>>> {
        Some(&self.by_type[position(ty)?])
    }

    pub(crate) fn get<H: Handle>(&self, handle: H) -> Option<Arc<Resource>> {
        self.of_type(H::TYPE)?.get(handle)
    }

    /// # Safety
    /// The handle is an argument of the running command.
    pub(crate) unsafe fn lend<H: Handle>(&self, handle: H) -> Option<Lent<Resource>> {
        // SAFETY: the caller's promise.
        unsafe { self.of_type(H::TYPE)?.lend(handle) }
    }

    /// Changes whenever a descriptor that was valid may no longer be.
    pub(crate) fn losses(&self) -> u64 {
        self.losses.load(Ordering::Acquire)
    }

    pub(crate) fn add<H: Handle + Copy>(&self, handle: H, traits: Traits) -> Option<Arc<Resource>> {
        let at = position(H::TYPE)?;
        let resource = self.get(handle).filter(|equal| equal.is_alive()).unwrap_or_else(|| {
            let (name, address, fate, links) = Default::default();
            Arc::new(Resource { traits, handle: handle.as_raw(), noun: TYPES[at].1, name, address, fate, links })
        });
        self.by_type[at].add(handle, Arc::clone(&resource));
        Some(resource)
    }

    /// Tells `ended` of the resource and of all that depended on it.
    pub(crate) fn destroy<H: Handle>(&self, handle: H, mut ended: impl FnMut(&Arc<Resource>)) {
        let Some(resource) = self.of_type(H::TYPE).and_then(|all| all.remove(handle)) else { return };
        let verb = if H::TYPE == vk::ObjectType::DEVICE_MEMORY { "freed" } else { "destroyed" };
        let mut was_held = false;
        resource.end(&format!("{} was {verb}", resource.describe()), true, &mut |resource| {
            was_held |= Arc::strong_count(resource) > 1;
            ended(resource);
        });
        self.losses.fetch_add(was_held.into(), Ordering::Release);
    }
}
