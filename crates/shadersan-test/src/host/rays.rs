//! Acceleration structures.

use ash::{khr, vk};

use super::descriptor::Resource;
use super::{Binding, Buffer, Gpu, Needs, Owned};

impl Needs {
    /// Adds what a [`Scene`] needs, device addresses among it.
    pub fn scenes(self) -> Self {
        self.extension(khr::acceleration_structure::NAME)
            .extension(khr::deferred_host_operations::NAME)
            .features(vk::PhysicalDeviceAccelerationStructureFeaturesKHR::default().acceleration_structure(true))
            .features(vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true))
    }
}

/// An acceleration structure of one box, from -1 to 1 on each axis, which is not opaque.
pub struct Scene<'g> {
    /// The top level.
    pub top: Owned<'g, vk::AccelerationStructureKHR>,
    _bottom: Owned<'g, vk::AccelerationStructureKHR>,
    _storage: [Buffer<'g>; 2],
}

impl Scene<'_> {
    /// As a descriptor.
    pub fn binding(&self) -> Binding {
        Binding::new(vk::DescriptorType::ACCELERATION_STRUCTURE_KHR, Resource::Scene(*self.top))
    }
}

impl Gpu {
    /// Builds the scene.
    pub fn scene(&self) -> Scene<'_> {
        use vk::{AccelerationStructureGeometryDataKHR as Data, AccelerationStructureTypeKHR as Level};
        let usage = vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS
            | vk::BufferUsageFlags::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR;
        let address = |buffer: &Buffer<'_>| vk::DeviceOrHostAddressConstKHR { device_address: buffer.address() };

        let corners = self.buffer_with(&[-1.0_f32, -1.0, -1.0, 1.0, 1.0, 1.0], usage);
        let aabbs = vk::AccelerationStructureGeometryAabbsDataKHR::default().data(address(&corners)).stride(24);
        let (bottom, bottom_storage) = self.build(Level::BOTTOM_LEVEL, vk::GeometryTypeKHR::AABBS, Data { aabbs });

        let extension = khr::acceleration_structure::Device::new(&self.instance, self);
        let info = vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(*bottom);
        let reference = unsafe { extension.get_acceleration_structure_device_address(&info) };
        let identity = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0].map(|it: u8| f32::from(it).to_bits());
        let visible_to_all_rays = [0xff00_0000, 0, reference as u32, (reference >> 32) as u32];
        let instance = self.buffer_with(&[&identity[..], &visible_to_all_rays].concat(), usage);
        let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default().data(address(&instance));
        let (top, top_storage) = self.build(Level::TOP_LEVEL, vk::GeometryTypeKHR::INSTANCES, Data { instances });
        Scene { top, _bottom: bottom, _storage: [bottom_storage, top_storage] }
    }

    fn build(
        &self,
        level: vk::AccelerationStructureTypeKHR,
        ty: vk::GeometryTypeKHR,
        data: vk::AccelerationStructureGeometryDataKHR<'_>,
    ) -> (Owned<'_, vk::AccelerationStructureKHR>, Buffer<'_>) {
        let extension = khr::acceleration_structure::Device::new(&self.instance, self);
        let geometries = [vk::AccelerationStructureGeometryKHR::default().geometry_type(ty).geometry(data)];
        let build = vk::AccelerationStructureBuildGeometryInfoKHR::default().ty(level).geometries(&geometries);
        let (on_device, mut sizes) = (vk::AccelerationStructureBuildTypeKHR::DEVICE, Default::default());
        unsafe { extension.get_acceleration_structure_build_sizes(on_device, &build, &[1], &mut sizes) };

        let usage =
            vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS | vk::BufferUsageFlags::ACCELERATION_STRUCTURE_STORAGE_KHR;
        let storage = self.buffer_with(&vec![0_u8; sizes.acceleration_structure_size as usize], usage);
        let info =
            vk::AccelerationStructureCreateInfoKHR::default().ty(level).buffer(*storage.handle).size(storage.size);
        let structure =
            unsafe { extension.create_acceleration_structure(&info, None) }.expect("vkCreateAccelerationStructureKHR");

        const SCRATCH_ALIGNMENT: u64 = 256;
        let scratch = self.addressed_buffer(&vec![0_u8; (sizes.build_scratch_size + SCRATCH_ALIGNMENT) as usize]);
        let start =
            vk::DeviceOrHostAddressKHR { device_address: scratch.address().next_multiple_of(SCRATCH_ALIGNMENT) };
        let build = build.dst_acceleration_structure(structure).scratch_data(start);
        let range = vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(1);
        self.execute(|commands| unsafe {
            extension.cmd_build_acceleration_structures(commands, &[build], &[&[range]])
        });
        (Owned::new(structure, move |it| unsafe { extension.destroy_acceleration_structure(it, None) }), storage)
    }
}
