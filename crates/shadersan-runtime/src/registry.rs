//! What we know about the program's objects, by handle.

use ash::vk::Handle;
use rustc_hash::FxBuildHasher;

/// A map whose readers take no lock, so that threads that record do not wait for each other.
///
/// An entry is removed before the driver destroys its object, since the handle may be reused at once.
pub(crate) struct Registry<V>(papaya::HashMap<u64, V, FxBuildHasher>);

impl<V> Default for Registry<V> {
    fn default() -> Self {
        Self(papaya::HashMap::with_hasher(FxBuildHasher))
    }
}

impl<V> Registry<V> {
    pub(crate) fn insert(&self, handle: impl Handle, value: V) {
        self.0.pin().insert(handle.as_raw(), value);
    }

    pub(crate) fn with<T>(&self, handle: impl Handle, read: impl FnOnce(&V) -> T) -> Option<T> {
        self.0.pin().get(&handle.as_raw()).map(read)
    }

    pub(crate) fn remove(&self, handle: impl Handle) {
        self.0.pin().remove(&handle.as_raw());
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
        self.0.pin().get_or_insert_with(handle.as_raw(), V::default).clone()
    }

    pub(crate) fn take(&self, handle: impl Handle) -> Option<V> {
        self.0.pin().remove(&handle.as_raw()).cloned()
    }

    pub(crate) fn values(&self) -> Vec<V> {
        self.0.pin().values().cloned().collect()
    }
}
