//! The parts of Vulkan that are newer than the `ash` bindings. Names and members are those of `vk.xml`.

use std::ffi::c_void;

use ash::vk;

pub(crate) const PIPELINE_INDIRECT_BINDABLE: u64 = 1 << 38;
pub(crate) const PIPELINE_DESCRIPTOR_HEAP: u64 = 1 << 36;
pub(crate) const SHADER_INDIRECT_BINDABLE: vk::ShaderCreateFlagsEXT = vk::ShaderCreateFlagsEXT::from_raw(0x80);
pub(crate) const SHADER_DESCRIPTOR_HEAP: vk::ShaderCreateFlagsEXT = vk::ShaderCreateFlagsEXT::from_raw(0x400);
pub(crate) const BIND_POINT_DATA_GRAPH: vk::PipelineBindPoint = vk::PipelineBindPoint::from_raw(1_000_507_000);

/// The types of token that write push constants: `PUSH_CONSTANT` and `SEQUENCE_INDEX`.
pub(crate) const PUSH_CONSTANT_TOKENS: [u32; 2] = [1, 2];
/// Their like for the push data of descriptor heaps.
pub(crate) const PUSH_DATA_TOKENS: [u32; 2] = [1_000_135_000, 1_000_135_001];

/// Stands for any non-dispatchable handle that the bindings lack.
pub(crate) type Object = vk::PrivateDataSlot;

macro_rules! structures {
    ($($name:ident $(= $tag:literal)? { $($member:ident: $type:ty),* $(,)? })*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy)]
        pub(crate) struct $name {
            pub s_type: vk::StructureType,
            pub p_next: *const c_void,
            $(pub $member: $type),*
        }

        // SAFETY: it starts with a tag and a successor, and this is its tag.
        $(unsafe impl vk::TaggedStructure for $name {
            const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw($tag);
        })?
    )*};
}

structures! {
    IndirectCommandsLayoutCreateInfo {
        flags: u32,
        shader_stages: vk::ShaderStageFlags,
        indirect_stride: u32,
        pipeline_layout: vk::PipelineLayout,
        token_count: u32,
        p_tokens: *const IndirectCommandsLayoutToken,
    }
    // `data` is a union of pointers. The tokens that are read here point to a range.
    IndirectCommandsLayoutToken { ty: u32, data: *const vk::PushConstantRange, offset: u32 }
    // `info` points to the pipeline info for type 0, and otherwise to the shader info.
    IndirectExecutionSetCreateInfo { ty: u32, info: *const c_void }
    IndirectExecutionSetPipelineInfo { initial_pipeline: vk::Pipeline, max_pipeline_count: u32 }
    IndirectExecutionSetShaderInfo {
        shader_count: u32,
        p_initial_shaders: *const vk::ShaderEXT,
        p_set_layout_infos: *const c_void,
        max_shader_count: u32,
        push_constant_range_count: u32,
        p_push_constant_ranges: *const vk::PushConstantRange,
    }
    // The writes of a pipeline and of a shader have one layout.
    WriteIndirectExecutionSet { index: u32, object: u64 }
    GeneratedCommandsInfo {
        shader_stages: vk::ShaderStageFlags,
        indirect_execution_set: u64,
        indirect_commands_layout: u64,
        indirect_address: u64,
        indirect_address_size: u64,
        preprocess_address: u64,
        preprocess_size: u64,
        max_sequence_count: u32,
        sequence_count_address: u64,
        max_draw_count: u32,
    }
    GeneratedCommandsMemoryRequirementsInfo {
        indirect_execution_set: u64,
        indirect_commands_layout: u64,
        max_sequence_count: u32,
        max_draw_count: u32,
    }
    GeneratedCommandsShaderInfo = 1_000_572_014 { shader_count: u32, p_shaders: *const vk::ShaderEXT }
    DataGraphPipelineCreateInfo {
        flags: u64,
        layout: vk::PipelineLayout,
        resource_info_count: u32,
        p_resource_infos: *const c_void,
    }
    // `data` is a union of pointers. For buffers it points to an address and a size, or is null.
    ResourceDescriptorInfo { ty: vk::DescriptorType, data: *const [u64; 2] }
    BindHeapInfo { address: u64, size: u64 }
    InheritanceDescriptorHeapInfo = 1_000_135_010 { sampler_heap: *const BindHeapInfo, resource_heap: *const BindHeapInfo }
    PushDataInfo = 1_000_135_004 { offset: u32, address: *const u8, size: usize }
    ShaderDescriptorSetAndBindingMappingInfo = 1_000_135_006 {
        mapping_count: u32,
        p_mappings: *const DescriptorSetAndBindingMapping,
    }
    DescriptorSetAndBindingMapping {
        descriptor_set: u32,
        first_binding: u32,
        binding_count: u32,
        resource_mask: u32,
        source: u32,
        source_data: MappingSourceData,
    }
}

/// A union, as words. What they mean depends on the mapping's source.
#[repr(C, align(8))]
#[derive(Clone, Copy)]
pub(crate) struct MappingSourceData(pub [u32; 14]);

pub(crate) type Destroy = unsafe extern "system" fn(vk::Device, Object, *const vk::AllocationCallbacks<'_>);
pub(crate) type CmdPushData = unsafe extern "system" fn(vk::CommandBuffer, *const PushDataInfo);

impl Default for GeneratedCommandsShaderInfo {
    fn default() -> Self {
        let s_type = <Self as vk::TaggedStructure>::STRUCTURE_TYPE;
        Self { s_type, p_next: std::ptr::null(), shader_count: 0, p_shaders: std::ptr::null() }
    }
}

impl PushDataInfo {
    pub(crate) fn new(offset: u32, bytes: &[u8]) -> Self {
        let s_type = <Self as vk::TaggedStructure>::STRUCTURE_TYPE;
        Self { s_type, p_next: std::ptr::null(), offset, address: bytes.as_ptr(), size: bytes.len() }
    }
}

/// `VkHostAddressRangeEXT`.
#[repr(C)]
pub(crate) struct HostRange {
    pub address: *const u8,
    pub size: usize,
}
