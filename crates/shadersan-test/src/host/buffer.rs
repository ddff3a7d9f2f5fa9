//! Buffers that the host can read and write.

use ash::vk;
use bytemuck::Pod;

use super::descriptor::Resource;
use super::{Binding, Gpu, Owned};

/// A buffer in coherent memory of its own.
pub struct Buffer<'g> {
    /// The buffer.
    pub handle: Owned<'g, vk::Buffer>,
    /// Its memory.
    pub memory: Owned<'g, vk::DeviceMemory>,
    /// Its size in bytes.
    pub size: u64,
    gpu: &'g Gpu,
}

impl Gpu {
    /// A buffer that holds `data`, with every usage of Vulkan 1.0.
    pub fn buffer<T: Pod>(&self, data: &[T]) -> Buffer<'_> {
        self.buffer_with(data, vk::BufferUsageFlags::empty())
    }

    /// A buffer that has an [`address`](Buffer::address) too.
    pub fn addressed_buffer<T: Pod>(&self, data: &[T]) -> Buffer<'_> {
        self.buffer_with(data, vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS)
    }

    /// A buffer with further usages.
    pub fn buffer_with<T: Pod>(&self, data: &[T], usage: vk::BufferUsageFlags) -> Buffer<'_> {
        const VULKAN_1_0_USAGES: vk::BufferUsageFlags = vk::BufferUsageFlags::from_raw(0x1ff);
        let info = vk::BufferCreateInfo::default().size(size_of_val(data) as u64).usage(usage | VULKAN_1_0_USAGES);
        let buffer = self.buffer_from(&info);
        buffer.write(data);
        buffer
    }

    /// Any buffer. Its contents are not yet defined.
    pub fn buffer_from(&self, info: &vk::BufferCreateInfo<'_>) -> Buffer<'_> {
        let handle =
            self.own(unsafe { self.create_buffer(info, None) }.expect("vkCreateBuffer"), ash::Device::destroy_buffer);
        let memory = self.allocate(
            unsafe { self.get_buffer_memory_requirements(*handle) },
            vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT,
            info.usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS),
        );
        unsafe { self.bind_buffer_memory(*handle, *memory, 0) }.expect("vkBindBufferMemory");
        Buffer { handle, memory, size: info.size, gpu: self }
    }
}

impl<'g> Buffer<'g> {
    /// Lends the buffer's bytes.
    pub fn map<R>(&self, visit: impl FnOnce(&mut [u8]) -> R) -> R {
        let start =
            unsafe { self.gpu.map_memory(*self.memory, 0, vk::WHOLE_SIZE, Default::default()) }.expect("vkMapMemory");
        // SAFETY: the memory holds the buffer from byte 0, and stays mapped until the visit is over.
        let result = visit(unsafe { std::slice::from_raw_parts_mut(start.cast(), self.size as usize) });
        unsafe { self.gpu.unmap_memory(*self.memory) };
        result
    }

    /// Overwrites the start of the buffer.
    pub fn write<T: Pod>(&self, data: &[T]) {
        self.map(|bytes| bytes[..size_of_val(data)].copy_from_slice(bytemuck::cast_slice(data)));
    }

    /// The whole buffer.
    pub fn read<T: Pod>(&self) -> Vec<T> {
        self.map(|bytes| bytemuck::pod_collect_to_vec(bytes))
    }

    /// The device address.
    pub fn address(&self) -> u64 {
        unsafe { self.gpu.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(*self.handle)) }
    }

    /// The whole buffer as a storage buffer.
    pub fn storage(&self) -> Binding {
        let info = vk::DescriptorBufferInfo { buffer: *self.handle, offset: 0, range: vk::WHOLE_SIZE };
        Binding::new(vk::DescriptorType::STORAGE_BUFFER, Resource::Buffer(info))
    }

    /// The whole buffer as a uniform buffer.
    pub fn uniform(&self) -> Binding {
        self.storage().of_type(vk::DescriptorType::UNIFORM_BUFFER)
    }

    /// A view for [`Binding::texels`].
    pub fn view(&self, format: vk::Format, offset: u64, range: u64) -> Owned<'g, vk::BufferView> {
        let info = vk::BufferViewCreateInfo::default().buffer(*self.handle).format(format).offset(offset).range(range);
        self.gpu.own(
            unsafe { self.gpu.create_buffer_view(&info, None) }.expect("vkCreateBufferView"),
            ash::Device::destroy_buffer_view,
        )
    }
}
