//! Mapped device memory that shaders reach by address.

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

use ash::prelude::VkResult;
use ash::vk;
use bytemuck::Pod;
use crossbeam::queue::SegQueue;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc};
use gpu_allocator::{AllocationSizes, MemoryLocation};
use parking_lot::Mutex;

use crate::report::{self, Finding};

/// The first block that the allocator takes from the driver. Later ones are larger.
const DEVICE_BLOCK_BYTES: u64 = 4 << 20;
const LARGEST_DEVICE_BLOCK_BYTES: u64 = 64 << 20;

/// The least size of a buffer. Each is cut into blocks of one size.
const PAGE_BYTES: usize = 64 << 10;

/// The least size of a block: one cache line, so that two never share one.
const SMALLEST_BLOCK_BYTES: usize = 64;

/// Who writes a block.
#[derive(Clone, Copy)]
pub(crate) enum Flow {
    /// The host, which must not read it: that can be very slow.
    ToDevice,
    /// Shaders. Such a block is all zero when it is allocated, and must be when it is dropped.
    FromDevice,
}

#[derive(Clone, Copy)]
struct Span {
    host: NonNull<u8>,
    address: u64,
}

// SAFETY: a span is plain memory, and belongs to one free list or one block at a time.
unsafe impl Send for Span {}
// SAFETY: a shared block only reads.
unsafe impl Sync for Span {}

/// All our memory on one device. Blocks are reused, and go back to the driver with the device.
pub(crate) struct Memory {
    device: ash::Device,
    address_of: vk::PFN_vkGetBufferDeviceAddress,
    /// Shaders on all of these use our buffers, and nothing hands those from one to another.
    queue_families: Vec<u32>,
    pages: Mutex<Option<Pages>>,
    /// By flow, and by the logarithm of the size.
    free: [Vec<Arc<SegQueue<Span>>>; 2],
}

struct Pages {
    allocator: Allocator,
    buffers: Vec<(vk::Buffer, Allocation)>,
}

impl Memory {
    pub(crate) fn new(
        instance: &ash::Instance,
        physical_device: vk::PhysicalDevice,
        device: &ash::Device,
        address_of: vk::PFN_vkGetBufferDeviceAddress,
        queue_families: Vec<u32>,
    ) -> gpu_allocator::Result<Self> {
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.clone(),
            device: device.clone(),
            physical_device,
            debug_settings: Default::default(),
            buffer_device_address: true,
            allocation_sizes: AllocationSizes::new(DEVICE_BLOCK_BYTES, DEVICE_BLOCK_BYTES)
                .with_max_device_memblock_size(LARGEST_DEVICE_BLOCK_BYTES)
                .with_max_host_memblock_size(LARGEST_DEVICE_BLOCK_BYTES),
        })?;
        let pages = Mutex::new(Some(Pages { allocator, buffers: Vec::new() }));
        let free = [(); 2].map(|()| (0..usize::BITS).map(|_| Arc::default()).collect());
        Ok(Self { device: device.clone(), address_of, queue_families, pages, free })
    }

    pub(crate) fn allocate(&self, flow: Flow, bytes: usize) -> VkResult<Block> {
        let size = bytes.max(SMALLEST_BLOCK_BYTES).next_power_of_two();
        let home = Arc::clone(&self.free[flow as usize][size.ilog2() as usize]);
        if let Some(span) = home.pop() {
            return Ok(Block { span, size, home });
        }
        let page = self.add_page(flow, size.max(PAGE_BYTES)).inspect_err(|error| {
            report::note(Finding::notice(format!("the device refused shadersan memory of its own ({error:?})")));
        })?;
        for offset in (size..PAGE_BYTES).step_by(size) {
            // SAFETY: the offset is inside the page.
            home.push(Span { host: unsafe { page.host.add(offset) }, address: page.address + offset as u64 });
        }
        Ok(Block { span: page, size, home })
    }

    fn add_page(&self, flow: Flow, bytes: usize) -> VkResult<Span> {
        const FULL: vk::Result = vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
        let mut pages = self.pages.lock();
        let Pages { allocator, buffers } = pages.as_mut().ok_or(FULL)?;
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        let mut info = vk::BufferCreateInfo::default().size(bytes as u64).usage(usage);
        if self.queue_families.len() > 1 {
            info = info.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(&self.queue_families);
        }
        // SAFETY: the buffer is ours, and is bound to an allocation that meets its requirements and is mapped.
        unsafe {
            let buffer = self.device.create_buffer(&info, None)?;
            let mut requirements = self.device.get_buffer_memory_requirements(buffer);
            requirements.alignment = requirements.alignment.max(shadersan_abi::address::PAGE_BYTES.into());
            let location = match flow {
                Flow::ToDevice => MemoryLocation::CpuToGpu,
                Flow::FromDevice => MemoryLocation::GpuToCpu,
            };
            let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
            let wanted =
                AllocationCreateDesc { name: "shadersan", requirements, location, linear: true, allocation_scheme };
            let Ok(allocation) = allocator.allocate(&wanted) else {
                self.device.destroy_buffer(buffer, None);
                return Err(FULL);
            };
            let (memory, offset, host) = (allocation.memory(), allocation.offset(), allocation.mapped_ptr());
            buffers.push((buffer, allocation));
            self.device.bind_buffer_memory(buffer, memory, offset)?;
            let host = host.ok_or(FULL)?.cast::<u8>();
            if matches!(flow, Flow::FromDevice) {
                host.write_bytes(0, bytes);
            }
            Ok(Span { host, address: self.address_of(buffer) })
        }
    }

    /// # Safety
    /// The buffer is valid for `vkGetBufferDeviceAddress`.
    pub(crate) unsafe fn address_of(&self, buffer: vk::Buffer) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { (self.address_of)(self.device.handle(), &vk::BufferDeviceAddressInfo::default().buffer(buffer)) }
    }

    /// # Safety
    /// The device is idle, and no block is read or written afterwards.
    pub(crate) unsafe fn destroy(&self) {
        let Some(Pages { mut allocator, buffers }) = self.pages.lock().take() else { return };
        for (buffer, allocation) in buffers {
            // SAFETY: the caller's promise.
            unsafe { self.device.destroy_buffer(buffer, None) };
            // The allocator frees what is left when it is dropped.
            _ = allocator.free(allocation);
        }
    }
}

/// A piece of host-coherent memory.
pub(crate) struct Block {
    span: Span,
    size: usize,
    home: Arc<SegQueue<Span>>,
}

impl Block {
    pub(crate) fn address(&self) -> u64 {
        self.span.address
    }

    pub(crate) fn size(&self) -> usize {
        self.size
    }

    fn at<T>(&self, offset: usize, count: usize) -> NonNull<T> {
        assert!(offset + count * size_of::<T>() <= self.size && offset.is_multiple_of(align_of::<T>()));
        // SAFETY: the offset is inside the block.
        unsafe { self.span.host.add(offset).cast() }
    }

    #[inline]
    pub(crate) fn write<T: Pod>(&mut self, offset: usize, values: &[T]) {
        // SAFETY: the place is inside the block and aligned, and the block is ours alone.
        unsafe { self.at::<T>(offset, values.len()).as_ptr().copy_from_nonoverlapping(values.as_ptr(), values.len()) }
    }

    /// Writes a word that shaders may be reading, in one piece and after all earlier writes.
    pub(crate) fn publish(&mut self, offset: usize, word: u64) {
        fence(Ordering::SeqCst);
        // SAFETY: the place is inside the block and aligned.
        unsafe { self.at::<u64>(offset, 1).write_volatile(word) }
    }

    pub(crate) fn read<T: Pod>(&self, offset: usize) -> T {
        // SAFETY: the place is inside the block and aligned. A shader may be writing, but any bits make a `T`.
        unsafe { self.at::<T>(offset, 1).read_volatile() }
    }

    pub(crate) fn clear(&mut self) {
        self.clear_first(self.size);
    }

    pub(crate) fn clear_first(&mut self, bytes: usize) {
        // SAFETY: the bytes are inside the block, which is ours alone.
        unsafe { self.at::<u8>(0, bytes).write_bytes(0, bytes) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.home.push(self.span);
    }
}
