//! The ranges of uniform buffers whose descriptors lie in descriptor buffers and heaps.
//!
//! A shader can ask a storage buffer for its range, but not a uniform buffer. And a descriptor there is bytes that only
//! the driver understands. But the driver gave the program those bytes, for a range that we saw. So at each submission
//! the host reads them through the program's own mapping, and looks them up.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering};

use ash::ext::descriptor_buffer::DeviceFn;
use ash::vk;
use parking_lot::RwLock;
use rustc_hash::{FxBuildHasher, FxHashMap};
use shadersan_abi::NO_RANGE;

use crate::checker::Checker;
use crate::tables::SetLayout;

/// The longest array of uniform buffers that is looked up. The cost comes again with every submission.
pub(crate) const MAX_UNIFORMS: u32 = 256;

/// One binding of uniform buffers in a set that lies in a descriptor buffer.
#[derive(Clone, Copy)]
pub(crate) struct Uniforms {
    /// Its position in the layout.
    pub position: usize,
    /// Its bytes from the set's start, unless it is an inline block and has no descriptor.
    pub offset: Option<u64>,
    /// Its descriptors, or the bytes of an inline block.
    pub count: u32,
}

/// The part of an allocation that the program has mapped.
struct Mapping {
    host: usize,
    offset: u64,
    size: u64,
}

pub(crate) struct Opaque {
    functions: DeviceFn,
    /// The size of a uniform buffer's descriptor, once the program has had one.
    descriptor_bytes: [AtomicUsize; 2],
    /// By the hash of a descriptor: its buffer's address, and its range.
    ranges: RwLock<FxHashMap<u64, (u64, u32)>>,
    /// Held for reading while a mapping is read.
    mappings: RwLock<FxHashMap<vk::DeviceMemory, Mapping>>,
}

impl Opaque {
    pub(crate) fn new(functions: DeviceFn) -> Self {
        let (descriptor_bytes, ranges, mappings) = Default::default();
        Self { functions, descriptor_bytes, ranges, mappings }
    }

    /// # Safety
    /// `handle` is the layout.
    pub(crate) unsafe fn uniforms(
        &self,
        checker: &Checker,
        layout: &SetLayout,
        handle: vk::DescriptorSetLayout,
    ) -> Vec<Uniforms> {
        let mut all = Vec::new();
        for (position, binding) in layout.bindings.iter().enumerate().filter(|_| layout.is_opaque) {
            if binding.ty == vk::DescriptorType::INLINE_UNIFORM_BLOCK {
                all.push(Uniforms { position, offset: None, count: binding.count });
            } else if binding.ty == vk::DescriptorType::UNIFORM_BUFFER && binding.count <= MAX_UNIFORMS {
                let (offset_of, mut offset) = (self.functions.get_descriptor_set_layout_binding_offset_ext, 0);
                // SAFETY: the layout is for descriptor buffers, and has this binding.
                unsafe { offset_of(checker.device.handle(), handle, binding.number, &mut offset) };
                all.push(Uniforms { position, offset: Some(offset), count: binding.count });
            }
        }
        all
    }

    pub(crate) fn mapped(&self, memory: vk::DeviceMemory, host: usize, offset: u64, size: u64) {
        self.mappings.write().insert(memory, Mapping { host, offset, size });
    }

    pub(crate) fn unmapped(&self, memory: vk::DeviceMemory) {
        self.mappings.write().remove(&memory);
    }

    /// Notes the bytes that the driver gave for a uniform buffer.
    pub(crate) fn learn(&self, checker: &Checker, is_heap: bool, descriptor: &[u8], address: u64, range: u64) {
        self.descriptor_bytes[usize::from(is_heap)].store(descriptor.len(), Ordering::Relaxed);
        let mut ranges = self.ranges.write();
        if ranges.len() == ranges.capacity() {
            ranges.retain(|_, (address, _)| checker.addresses.live(*address).is_some());
            let kept = ranges.len();
            ranges.reserve(kept);
        }
        // A driver may round ranges, and so give equal bytes for several.
        let known = ranges.entry(FxBuildHasher.hash_one(descriptor)).or_insert((address, 0));
        known.1 = known.1.max(range.min(NO_RANGE.into()) as u32);
    }

    pub(crate) fn descriptor_bytes(&self, is_heap: bool) -> usize {
        self.descriptor_bytes[usize::from(is_heap)].load(Ordering::Relaxed)
    }

    /// The range of the descriptor at an address: `NO_RANGE` if it is none that we saw. Fails if it cannot be read.
    pub(crate) fn range(&self, checker: &Checker, is_heap: bool, address: u64) -> Result<u32, &'static str> {
        let bytes = self.descriptor_bytes(is_heap);
        let Some(placed) =
            checker.addresses.live(address).filter(|it| bytes > 0 && bytes as u64 <= it.range.end - address)
        else {
            return Ok(NO_RANGE);
        };
        if placed.buffer.traits.is_written_by_device {
            return Err("their descriptors lie in a buffer that the device may write");
        }
        let ((memory, start), mappings) = (placed.binding, self.mappings.read());
        let host = mappings.get(&memory).and_then(|mapping| {
            let offset = (start + (address - placed.range.start)).checked_sub(mapping.offset)?;
            (offset + bytes as u64 <= mapping.size).then_some(mapping.host + offset as usize)
        });
        let host = host.ok_or("their descriptors lie in memory that is not mapped")?;
        // SAFETY: the bytes lie inside a buffer and inside its mapping, which stays while the lock is held.
        let descriptor = unsafe { std::slice::from_raw_parts(host as *const u8, bytes) };
        Ok(self.ranges.read().get(&FxBuildHasher.hash_one(descriptor)).map_or(NO_RANGE, |&(_, range)| range))
    }
}
