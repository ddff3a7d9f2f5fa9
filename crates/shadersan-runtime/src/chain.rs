//! Reading the program's arrays and `pNext` chains, and altering a chain without writing to it.

use std::ffi::c_void;
use std::{io, ptr};

use ash::vk::{self, TaggedStructure};

use crate::generated::structures::SIZES;

/// The size of the loader's own `VkLayerDeviceCreateInfo`, which `vk.xml` does not describe.
const LOADER_NODE_BYTES: usize = 32;

/// An array of the program's. An empty one may have any pointer.
///
/// # Safety
/// Unless it is null or `count` is 0, `first` points to `count` values that live for `'a`.
pub(crate) unsafe fn array<'a, T>(first: *const T, count: u32) -> &'a [T] {
    // SAFETY: the caller's promise.
    if first.is_null() || count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count as usize) } }
}

/// The nodes of a chain.
///
/// # Safety
/// `head` is a valid `pNext` chain that lives for `'a`.
pub(crate) unsafe fn nodes<'a>(head: *const c_void) -> impl Iterator<Item = *const vk::BaseInStructure<'a>> {
    let present = |node: *const vk::BaseInStructure<'a>| Some(node).filter(|node| !node.is_null());
    // SAFETY: every node starts with these two members.
    std::iter::successors(present(head.cast()), move |&node| present(unsafe { (*node).p_next }))
}

/// The node of a type.
///
/// # Safety
/// As for [`nodes`].
pub(crate) unsafe fn find<'a, T: TaggedStructure>(head: *const c_void) -> Option<&'a T> {
    // SAFETY: the chain is valid, and a node's tag gives its type.
    unsafe { nodes(head).find(|&node| (*node).s_type == T::STRUCTURE_TYPE).map(|node| &*node.cast()) }
}

/// A chain that starts with nodes of our own and goes on with the program's, which may be read-only.
pub(crate) struct Chain {
    head: *const c_void,
    owned: Vec<Vec<u64>>,
}

impl Chain {
    /// # Safety
    /// `head` is a valid `pNext` chain that outlives the result.
    pub(crate) unsafe fn new(head: *const c_void) -> Self {
        Self { head, owned: Vec::new() }
    }

    pub(crate) fn head(&self) -> *const c_void {
        self.head
    }

    pub(crate) fn find<T: TaggedStructure>(&self) -> Option<&T> {
        // SAFETY: the chain was valid, and our nodes keep it so.
        unsafe { find(self.head) }
    }

    /// # Safety
    /// `node` points to `bytes` bytes.
    unsafe fn own(&mut self, node: *const c_void, bytes: usize) -> *mut vk::BaseInStructure<'static> {
        let mut copy = vec![0u64; bytes.div_ceil(8)];
        let start = copy.as_mut_ptr();
        self.owned.push(copy);
        // SAFETY: the copy is large enough, and moving its `Vec` does not move it.
        unsafe { ptr::copy_nonoverlapping(node.cast::<u8>(), start.cast(), bytes) };
        start.cast()
    }

    /// The node of a type, to be altered. It is copied, with all before it; if there is none, one is added.
    /// Fails if a node that is newer than our tables must be copied and cannot be.
    pub(crate) fn edit<T: TaggedStructure + Default>(&mut self) -> Result<&mut T, String> {
        // SAFETY: each node is valid and has the size that its tag says. Only our own copies are written.
        unsafe {
            if self.find::<T>().is_none() {
                let node = self.own(ptr::from_ref(&T::default()).cast(), size_of::<T>());
                (*node).p_next = std::mem::replace(&mut self.head, node.cast()).cast();
            }
            let mut previous: Option<*mut vk::BaseInStructure<'_>> = None;
            loop {
                let mut node = previous.map_or(self.head.cast(), |previous| (*previous).p_next).cast_mut();
                let tag = (*node).s_type;
                if !self.owned.iter().any(|owned| ptr::addr_eq(owned.as_ptr(), node)) {
                    node = match size_of_node(tag) {
                        Some(bytes) => self.own(node.cast(), bytes),
                        None => {
                            let failure = |error| format!("structure type {} cannot be copied: {error}", tag.as_raw());
                            let bytes = readable_bytes(node.cast()).map_err(failure)?;
                            self.own(bytes.as_ptr().cast(), bytes.len())
                        }
                    };
                    match previous {
                        Some(previous) => (*previous).p_next = node,
                        None => self.head = node.cast(),
                    }
                }
                if tag == T::STRUCTURE_TYPE {
                    return Ok(&mut *node.cast());
                }
                previous = Some(node);
            }
        }
    }
}

fn size_of_node(tag: vk::StructureType) -> Option<usize> {
    match SIZES.binary_search_by_key(&tag.as_raw(), |&(tag, _)| tag) {
        Ok(row) => Some(SIZES[row].1),
        Err(_) => (tag == vk::StructureType::LOADER_DEVICE_CREATE_INFO).then_some(LOADER_NODE_BYTES),
    }
}

/// A node of unknown size, with whatever follows it. The kernel does the reading, and so stops where memory does.
#[cfg(unix)]
fn readable_bytes(node: *const u8) -> io::Result<Vec<u8>> {
    use std::os::fd::AsRawFd;
    /// More than any structure in a chain has.
    const UNKNOWN_NODE_BYTES: usize = 1024;
    let (mut reader, writer) = io::pipe()?;
    // Pieces that are aligned to their size never cross a page.
    let piece = align_of::<vk::BaseInStructure<'_>>();
    for start in (0..UNKNOWN_NODE_BYTES).step_by(piece) {
        // SAFETY: `write` takes any address, and fails where it cannot read.
        if unsafe { libc::write(writer.as_raw_fd(), node.wrapping_add(start).cast(), piece) } < 0 {
            break;
        }
    }
    drop(writer);
    let mut bytes = Vec::new();
    io::Read::read_to_end(&mut reader, &mut bytes)?;
    if bytes.len() < size_of::<vk::BaseInStructure<'_>>() { Err(io::Error::last_os_error()) } else { Ok(bytes) }
}

#[cfg(not(unix))]
fn readable_bytes(_: *const u8) -> io::Result<Vec<u8>> {
    Err(io::Error::other("it is newer than this version of shadersan"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_copies_and_keeps_every_node() {
        let mut last = vk::PhysicalDeviceVulkan13Features::default().maintenance4(true);
        let mut middle = vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true);
        let first = vk::PhysicalDeviceFeatures2::default().push_next(&mut last).push_next(&mut middle);
        // SAFETY: the nodes outlive the chain.
        let mut chain = unsafe { Chain::new(ptr::from_ref(&first).cast()) };
        chain.edit::<vk::PhysicalDeviceVulkan12Features>().unwrap().buffer_device_address = vk::TRUE;
        chain.edit::<vk::PhysicalDeviceVulkan11Features>().unwrap().multiview = vk::TRUE;

        let edited = chain.find::<vk::PhysicalDeviceVulkan12Features>().unwrap();
        assert_eq!((edited.buffer_device_address, edited.timeline_semaphore), (vk::TRUE, vk::TRUE));
        assert_eq!(chain.find::<vk::PhysicalDeviceVulkan13Features>().unwrap().maintenance4, vk::TRUE);
        assert_eq!(chain.find::<vk::PhysicalDeviceVulkan11Features>().unwrap().multiview, vk::TRUE);
        assert_eq!(middle.buffer_device_address, vk::FALSE);
    }

    #[test]
    #[cfg(unix)]
    fn an_unknown_node_in_the_way_is_kept_whole() {
        let known = vk::PhysicalDeviceVulkan12Features::default();
        let unknown = [1_999_999_999, ptr::from_ref(&known) as u64, 7, 8];
        // SAFETY: the nodes outlive the chain, whose head is then a copy of the four words.
        unsafe {
            let mut chain = Chain::new(unknown.as_ptr().cast());
            let edited = ptr::from_mut(chain.edit::<vk::PhysicalDeviceVulkan12Features>().unwrap());
            assert_eq!(*chain.head().cast::<[u64; 4]>(), [1_999_999_999, edited as u64, 7, 8]);
            assert!(!ptr::eq(edited, &known));
        }
    }

    #[test]
    fn generated_sizes_match_the_bindings() {
        fn check<T: TaggedStructure>() {
            assert_eq!(size_of_node(T::STRUCTURE_TYPE), Some(size_of::<T>()));
        }
        check::<vk::PhysicalDeviceFeatures2>();
        check::<vk::PhysicalDeviceVulkan12Features>();
        check::<vk::DeviceGroupDeviceCreateInfo>();
        check::<vk::ShaderModuleCreateInfo>();
    }
}
