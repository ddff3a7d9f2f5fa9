//! What we know about the program's objects, by handle.
//!
//! Programs call Vulkan from exit handlers and from the destructors of statics, when thread-local values with
//! destructors are gone. So nothing here may need one, which rules out the lock-free maps.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ash::vk::Handle;
use dashmap::{DashMap, Entry};
use rustc_hash::FxBuildHasher;

/// Each thread remembers `1 << RECENT_BITS` of the objects that it borrowed.
const RECENT_BITS: u32 = 10;

#[derive(Clone, Copy)]
struct Recent {
    epoch: u64,
    handle: u64,
    object: *const (),
}

thread_local! {
    static RECENT: [Cell<Recent>; 1 << RECENT_BITS] =
        const { [const { Cell::new(Recent { epoch: 0, handle: 0, object: ptr::null() }) }; 1 << RECENT_BITS] };
}

/// A number that nothing else in this process has had.
pub(crate) fn unique() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub(crate) type Lent<T> = ManuallyDrop<Arc<T>>;

/// An entry is removed before the driver destroys its object, since the handle may be reused at once.
pub(crate) struct Registry<V> {
    /// Each value, and how many further objects have its handle.
    map: DashMap<u64, (V, u32), FxBuildHasher>,
    /// Changes whenever an entry goes. No two registries share a value.
    epoch: AtomicU64,
}

impl<V> Default for Registry<V> {
    fn default() -> Self {
        Self { map: DashMap::with_hasher(FxBuildHasher), epoch: AtomicU64::new(unique()) }
    }
}

impl<V> Registry<V> {
    fn retire(&self, gone: Option<V>) -> Option<V> {
        gone.inspect(|_| self.epoch.store(unique(), Ordering::Release))
    }

    pub(crate) fn insert(&self, handle: impl Handle, value: V) {
        self.retire(self.map.insert(handle.as_raw(), (value, 0)).map(|(value, _)| value));
    }

    /// For an object that was just created. A driver may give equal objects one handle, which stays until each of them
    /// has been removed.
    pub(crate) fn add(&self, handle: impl Handle, value: V) {
        match self.map.entry(handle.as_raw()) {
            Entry::Occupied(mut known) => _ = self.retire(Some(known.insert((value, known.get().1 + 1)).0)),
            Entry::Vacant(new) => _ = new.insert((value, 0)),
        }
    }

    /// `read` must not change this registry.
    pub(crate) fn with<T>(&self, handle: impl Handle, read: impl FnOnce(&V) -> T) -> Option<T> {
        self.map.get(&handle.as_raw()).map(|entry| read(&entry.0))
    }

    pub(crate) fn remove(&self, handle: impl Handle) -> Option<V> {
        let is_last = |_: &u64, (_, others): &mut (V, u32)| std::mem::replace(others, others.saturating_sub(1)) == 0;
        self.retire(self.map.remove_if_mut(&handle.as_raw(), is_last).map(|(_, (value, _))| value))
    }
}

impl<V: Clone> Registry<V> {
    pub(crate) fn get(&self, handle: impl Handle) -> Option<V> {
        self.with(handle, V::clone)
    }

    pub(crate) fn get_or_default(&self, handle: impl Handle) -> V
    where
        V: Default,
    {
        self.map.entry(handle.as_raw()).or_default().0.clone()
    }

    pub(crate) fn values(&self) -> Vec<V> {
        self.map.iter().map(|entry| entry.0.clone()).collect()
    }
}

impl<T> Registry<Arc<T>> {
    /// Finds an object with no lock if this thread found it lately, so that threads that record share none.
    ///
    /// # Safety
    /// The entry stays while the result is in use. That is so for any argument of the running Vulkan command.
    #[inline]
    pub(crate) unsafe fn borrow(&self, handle: impl Handle) -> Option<&T> {
        // SAFETY: the caller's promise.
        self.find(handle).map(|object| unsafe { &*object })
    }

    /// Like `borrow`, for a caller that may go on to share the object.
    ///
    /// # Safety
    /// As for `borrow`.
    #[inline]
    pub(crate) unsafe fn lend(&self, handle: impl Handle) -> Option<Lent<T>> {
        // SAFETY: the pointer is from a live `Arc`, whose count this one leaves alone.
        self.find(handle).map(|object| ManuallyDrop::new(unsafe { Arc::from_raw(object) }))
    }

    #[inline]
    fn find(&self, handle: impl Handle) -> Option<*const T> {
        let (handle, epoch) = (handle.as_raw(), self.epoch.load(Ordering::Acquire));
        let slot = (handle.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - RECENT_BITS)) as usize;
        let found = RECENT.with(|recent| recent[slot].get());
        // The epoch shows that the pointer is from this registry, and that no entry has gone since.
        if (found.epoch, found.handle) == (epoch, handle) {
            Some(found.object.cast())
        } else {
            self.search(handle, epoch, slot)
        }
    }

    #[cold]
    fn search(&self, handle: u64, epoch: u64, slot: usize) -> Option<*const T> {
        let object = Arc::as_ptr(&self.map.get(&handle)?.0);
        RECENT.with(|recent| recent[slot].set(Recent { epoch, handle, object: object.cast() }));
        Some(object)
    }
}

#[cfg(test)]
mod tests {
    use ash::vk;

    use super::*;

    #[test]
    fn a_handle_of_two_objects_stays_until_both_are_gone() {
        let (registry, handle) = (Registry::default(), vk::Pipeline::from_raw(7));
        (0..2).for_each(|_| registry.add(handle, 1));
        assert_eq!((registry.remove(handle), registry.get(handle)), (None, Some(1)));
        assert_eq!((registry.remove(handle), registry.get(handle)), (Some(1), None));
    }

    #[test]
    fn a_reused_handle_gives_the_new_object() {
        let (first, second, handle) = (Registry::default(), Registry::default(), vk::Buffer::from_raw(7));
        first.insert(handle, Arc::new(1));
        second.insert(handle, Arc::new(2));
        // SAFETY: each result is compared before the next change.
        unsafe {
            assert_eq!((first.borrow(handle), second.borrow(handle)), (Some(&1), Some(&2)));
            second.remove(handle);
            assert_eq!(second.borrow(handle), None);
            second.insert(handle, Arc::new(3));
            assert_eq!(second.borrow(handle), Some(&3));
        }
    }
}
