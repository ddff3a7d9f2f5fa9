//! Turns on what the checks need, in a copy of the program's `VkDeviceCreateInfo`.

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char};
use std::ptr;

use ash::vk::{self, TaggedStructure};
use shadersan_abi::{ADDRESS_BYTES, MAX_EXTENT};
use shadersan_analysis::Limits;
use shadersan_instrument::{ImageRobustness, Robustness};

use crate::abilities::Abilities;
use crate::chain::{Chain, array};
use crate::dispatch::Instance;
use crate::settings::SETTINGS;

/// Extensions with which a device cannot be checked. The first excludes the device addresses that we use. With the
/// others, push constants reach a shader, or a shader is launched, by a way that is not hooked.
pub(crate) const UNSUPPORTED: [&CStr; 7] = [
    c"VK_EXT_buffer_device_address",
    c"VK_AMDX_shader_enqueue",
    c"VK_HUAWEI_subpass_shading",
    c"VK_NV_command_buffer_inheritance",
    c"VK_NV_device_generated_commands",
    c"VK_NV_per_stage_descriptor_set",
    c"VK_NV_push_constant_bank",
];

/// Extensions that run code of their own, which is left unchecked beside what is checked.
pub(crate) const PASSED_OVER: [&CStr; 2] = [c"VK_NV_cuda_kernel_launch", c"VK_NVX_binary_import"];

/// The extension that is not offered to the program. A pipeline's binary has no SPIR-V to check, and a checked one
/// would crash a run that gives it no context.
pub(crate) const HIDDEN: &CStr = c"VK_KHR_pipeline_binary";

/// The push-constant bytes that devices keep in their fastest memory, at most.
const FAST_PUSH_BYTES: u32 = 256;

/// The program's request for a device, with our additions.
pub(crate) struct Request<'a> {
    original: &'a vk::DeviceCreateInfo<'a>,
    chain: Chain,
    extensions: Vec<*const c_char>,
    core: vk::PhysicalDeviceFeatures,
}

/// What a physical device offers.
struct Offer<'a> {
    instance: &'a Instance,
    physical: vk::PhysicalDevice,
    extensions: Vec<vk::ExtensionProperties>,
}

impl Offer<'_> {
    fn has(&self, extension: &CStr) -> bool {
        self.extensions.iter().any(|offered| offered.extension_name_as_c_str() == Ok(extension))
    }

    fn limits(&self, core: &vk::PhysicalDeviceLimits, version: u32) -> Limits {
        let (workgroup_size, workgroup_count) = (core.max_compute_work_group_size, core.max_compute_work_group_count);
        let mut limits = Limits { workgroup_size, workgroup_count, ..Limits::default() };
        if version >= vk::API_VERSION_1_3 || self.has(vk::EXT_SUBGROUP_SIZE_CONTROL_NAME) {
            let sizes: vk::PhysicalDeviceSubgroupSizeControlProperties = self.properties();
            if sizes.min_subgroup_size > 0 {
                limits.subgroup_size = (sizes.min_subgroup_size, sizes.max_subgroup_size);
            }
        }
        if version >= vk::API_VERSION_1_1 {
            limits.views = self.properties::<vk::PhysicalDeviceMultiviewProperties>().max_multiview_view_count.max(1);
        }
        limits
    }

    fn ballots(&self, version: u32) -> vk::ShaderStageFlags {
        let subgroups =
            (version >= vk::API_VERSION_1_1).then(|| self.properties::<vk::PhysicalDeviceSubgroupProperties>());
        let subgroups = subgroups.filter(|it| it.supported_operations.contains(vk::SubgroupFeatureFlags::BALLOT));
        subgroups.map(|it| it.supported_stages).unwrap_or_default()
    }

    fn is_old_lavapipe(&self) -> bool {
        let driver: vk::PhysicalDeviceDriverProperties = self.properties();
        let release = driver.driver_info_as_c_str().unwrap_or_default().to_string_lossy();
        let major = release.strip_prefix("Mesa ").and_then(|version| version.split('.').next()?.parse::<u32>().ok());
        driver.driver_id == vk::DriverId::MESA_LLVMPIPE && major.is_some_and(|major| major <= 22)
    }

    fn heap_uniform_bytes(&self) -> usize {
        type SizeOf = Option<unsafe extern "system" fn(vk::PhysicalDevice, vk::DescriptorType) -> u64>;
        // SAFETY: the function has the type of its name, and the device has its extension.
        unsafe {
            let name = c"vkGetPhysicalDeviceDescriptorSizeEXT";
            let function = (self.instance.next_proc_addr)(self.instance.next.handle(), name.as_ptr());
            let function = std::mem::transmute::<vk::PFN_vkVoidFunction, SizeOf>(function);
            function.map_or(0, |size_of| size_of(self.physical, vk::DescriptorType::UNIFORM_BUFFER) as usize)
        }
    }

    fn features<T: vk::ExtendsPhysicalDeviceFeatures2 + Default>(&self) -> T {
        let mut features = T::default();
        let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut features);
        // SAFETY: the handle is the program's, and the chain is ours.
        unsafe { self.instance.next.get_physical_device_features2(self.physical, &mut all) };
        features
    }

    fn properties<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(&self) -> T {
        let mut properties = T::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut properties);
        // SAFETY: the handle is the program's, and the chain is ours.
        unsafe { self.instance.next.get_physical_device_properties2(self.physical, &mut all) };
        properties
    }
}

impl<'a> Request<'a> {
    /// Fails, with the reason, if the device cannot be checked.
    ///
    /// # Safety
    /// The arguments are valid for `vkCreateDevice`.
    pub(crate) unsafe fn new(
        instance: &Instance,
        physical: vk::PhysicalDevice,
        original: &'a vk::DeviceCreateInfo<'a>,
    ) -> Result<(Self, Abilities), String> {
        // SAFETY: the caller's promise.
        let (mut request, properties, supported, extensions) = unsafe {
            let chain = Chain::new(original.p_next);
            let chained = chain.find::<vk::PhysicalDeviceFeatures2>().map(|features| &features.features);
            let core = chained.or(original.p_enabled_features.as_ref()).copied().unwrap_or_default();
            let extensions = array(original.pp_enabled_extension_names, original.enabled_extension_count).to_vec();
            (
                Self { original, chain, extensions, core },
                instance.next.get_physical_device_properties(physical),
                instance.next.get_physical_device_features(physical),
                instance.next.enumerate_device_extension_properties(physical).map_err(|error| error.to_string())?,
            )
        };
        let offer = Offer { instance, physical, extensions };
        if let Some(name) = UNSUPPORTED.into_iter().find(|name| request.enables(name)) {
            return Err(format!("it enables {}, which is not supported", name.to_string_lossy()));
        }
        if request.any(|group: &vk::DeviceGroupDeviceCreateInfo| u32::from(group.physical_device_count > 1)) {
            return Err("it is a group of several devices".to_owned());
        }
        if request.queues().iter().any(|queue| queue.flags.contains(vk::DeviceQueueCreateFlags::PROTECTED)) {
            return Err("it has a protected queue, whose shaders may not write our memory".to_owned());
        }
        let version = instance.api_version.min(properties.api_version);
        request.add_addresses(&offer, version)?;
        request.add_device_scope(&offer)?;
        let robustness = request.add_robustness(&offer)?;
        request.core.vertex_pipeline_stores_and_atomics |= supported.vertex_pipeline_stores_and_atomics;
        request.core.fragment_stores_and_atomics |= supported.fragment_stores_and_atomics;
        if request.chain.find::<vk::PhysicalDeviceFeatures2>().is_some() {
            request.chain.edit::<vk::PhysicalDeviceFeatures2>()?.features = request.core;
        }
        let push_bytes = properties.limits.max_push_constants_size;
        let abilities = Abilities {
            push_bytes,
            context_offset: (push_bytes.min(FAST_PUSH_BYTES) / ADDRESS_BYTES - 1) * ADDRESS_BYTES,
            shared_bytes: properties.limits.max_compute_shared_memory_size,
            ballots: offer.ballots(version),
            limits: offer.limits(&properties.limits, version),
            robustness,
            program_robustness: request.program_robustness(),
            images: request.image_robustness(),
            null_descriptors: request.any(|it: &vk::PhysicalDeviceRobustness2FeaturesEXT| it.null_descriptor),
            small_extents: properties.limits.max_image_dimension2_d <= MAX_EXTENT,
            ordered_attachments: request.any(|it: &vk::PhysicalDeviceRasterizationOrderAttachmentAccessFeaturesEXT| {
                it.rasterization_order_depth_attachment_access | it.rasterization_order_stencil_attachment_access
            }),
            core_addresses: version >= vk::API_VERSION_1_2,
            dynamic_coverage: request.any(|it: &vk::PhysicalDeviceExtendedDynamicState3FeaturesEXT| {
                it.extended_dynamic_state3_alpha_to_coverage_enable
            }),
            feedback_loops: request.enables(vk::EXT_ATTACHMENT_FEEDBACK_LOOP_LAYOUT_NAME),
            library_handles: request
                .any(|it: &vk::PhysicalDevicePipelineLibraryGroupHandlesFeaturesEXT| it.pipeline_library_group_handles),
            heap_uniform_bytes: if request.enables(c"VK_EXT_descriptor_heap") { offer.heap_uniform_bytes() } else { 0 },
            data_graphs: request.enables(c"VK_ARM_data_graph"),
            generates_commands: request.enables(c"VK_EXT_device_generated_commands"),
            cuts_loops: version >= vk::API_VERSION_1_2 && offer.is_old_lavapipe(),
            vertex_stores: supported.vertex_pipeline_stores_and_atomics != 0,
            fragment_stores: supported.fragment_stores_and_atomics != 0,
        };
        Ok((request, abilities))
    }

    /// It points into `self`.
    pub(crate) fn info(&self) -> vk::DeviceCreateInfo<'_> {
        let is_chained = self.chain.find::<vk::PhysicalDeviceFeatures2>().is_some();
        let p_enabled_features = if is_chained { ptr::null() } else { ptr::from_ref(&self.core) };
        vk::DeviceCreateInfo { p_next: self.chain.head(), p_enabled_features, ..*self.original }
            .enabled_extension_names(&self.extensions)
    }

    fn queues(&self) -> &[vk::DeviceQueueCreateInfo<'_>] {
        // SAFETY: `new` was promised a valid create info.
        unsafe { array(self.original.p_queue_create_infos, self.original.queue_create_info_count) }
    }

    pub(crate) fn queue_families(&self) -> Vec<u32> {
        BTreeSet::from_iter(self.queues().iter().map(|queue| queue.queue_family_index)).into_iter().collect()
    }

    pub(crate) fn enables(&self, extension: &CStr) -> bool {
        // SAFETY: each is a string of the program's or of ours.
        self.extensions.iter().any(|&name| unsafe { CStr::from_ptr(name) } == extension)
    }

    fn enable(&mut self, extension: &'static CStr) {
        if !self.enables(extension) {
            self.extensions.push(extension.as_ptr());
        }
    }

    fn any<T: TaggedStructure>(&self, bits: impl FnOnce(&T) -> vk::Bool32) -> bool {
        self.chain.find().is_some_and(|node| bits(node) != 0)
    }

    fn program_robustness(&self) -> Robustness {
        if self.any(|it: &vk::PhysicalDeviceCooperativeMatrixFeaturesKHR| it.cooperative_matrix_robust_buffer_access)
            || self.any(|it: &vk::PhysicalDeviceCooperativeMatrixFeaturesNV| it.cooperative_matrix_robust_buffer_access)
        {
            Robustness::Program
        } else {
            Robustness::ProgramExceptMatrices
        }
    }

    fn image_robustness(&self) -> ImageRobustness {
        if self.any(|it: &vk::PhysicalDeviceRobustness2FeaturesEXT| it.robust_image_access2) {
            ImageRobustness::Levels
        } else if self.any(|it: &vk::PhysicalDeviceVulkan13Features| it.robust_image_access)
            || self.any(|it: &vk::PhysicalDeviceImageRobustnessFeatures| it.robust_image_access)
        {
            ImageRobustness::Texels
        } else {
            ImageRobustness::None
        }
    }

    fn add_addresses(&mut self, offer: &Offer<'_>, version: u32) -> Result<(), String> {
        type Single<'a> = vk::PhysicalDeviceBufferDeviceAddressFeatures<'a>;
        let needed = [
            (vk::API_VERSION_1_2, vk::KHR_BUFFER_DEVICE_ADDRESS_NAME),
            (vk::API_VERSION_1_1, vk::KHR_DEVICE_GROUP_NAME),
        ];
        for (_, extension) in needed.into_iter().filter(|&(core, _)| version < core) {
            if !offer.has(extension) {
                return Err(format!("it lacks {}", extension.to_string_lossy()));
            }
            self.enable(extension);
        }
        // A query through a dynamic descriptor index is marked as non-uniform.
        if version < vk::API_VERSION_1_2 && offer.has(vk::EXT_DESCRIPTOR_INDEXING_NAME) {
            self.enable(vk::EXT_DESCRIPTOR_INDEXING_NAME);
            self.enable(vk::KHR_MAINTENANCE3_NAME);
        }
        if offer.features::<Single>().buffer_device_address == 0 {
            return Err("it lacks bufferDeviceAddress".to_owned());
        }
        // A feature may be named once only.
        if self.chain.find::<vk::PhysicalDeviceVulkan12Features>().is_some() {
            self.chain.edit::<vk::PhysicalDeviceVulkan12Features>()?.buffer_device_address = vk::TRUE;
        } else {
            self.chain.edit::<Single>()?.buffer_device_address = vk::TRUE;
        }
        Ok(())
    }

    /// With the Vulkan memory model on, the atomics of a module that does not use it need one more feature.
    fn add_device_scope(&mut self, offer: &Offer<'_>) -> Result<(), String> {
        type Single<'a> = vk::PhysicalDeviceVulkanMemoryModelFeatures<'a>;
        let offered = || offer.features::<Single>().vulkan_memory_model_device_scope;
        if self.any(|it: &vk::PhysicalDeviceVulkan12Features| it.vulkan_memory_model) {
            self.chain.edit::<vk::PhysicalDeviceVulkan12Features>()?.vulkan_memory_model_device_scope |= offered();
        } else if self.any(|it: &Single| it.vulkan_memory_model) {
            self.chain.edit::<Single>()?.vulkan_memory_model_device_scope |= offered();
        }
        Ok(())
    }

    fn add_robustness(&mut self, offer: &Offer<'_>) -> Result<Robustness, String> {
        type Robust<'a> = vk::PhysicalDeviceRobustness2FeaturesEXT<'a>;
        if self.core.robust_buffer_access != 0 {
            return Ok(self.program_robustness());
        }
        macro_rules! updates_after_bind {
            ($features:ty) => {
                self.any(|it: &$features| {
                    it.descriptor_binding_uniform_buffer_update_after_bind
                        | it.descriptor_binding_storage_buffer_update_after_bind
                        | it.descriptor_binding_uniform_texel_buffer_update_after_bind
                        | it.descriptor_binding_storage_texel_buffer_update_after_bind
                })
            };
        }
        let is_forbidden = (updates_after_bind!(vk::PhysicalDeviceVulkan12Features)
            || updates_after_bind!(vk::PhysicalDeviceDescriptorIndexingFeatures))
            && offer
                .properties::<vk::PhysicalDeviceDescriptorIndexingProperties>()
                .robust_buffer_access_update_after_bind
                == 0;
        // Robustness can change the size of the descriptors that such programs write themselves.
        let writes_descriptors =
            self.enables(vk::EXT_DESCRIPTOR_BUFFER_NAME) || self.enables(c"VK_EXT_descriptor_heap");
        let extension = [vk::EXT_ROBUSTNESS2_NAME, c"VK_KHR_robustness2"].into_iter().find(|name| offer.has(name));
        match extension.filter(|_| !SETTINGS.branch && !is_forbidden && !writes_descriptors) {
            Some(extension) if offer.features::<Robust>().robust_buffer_access2 != 0 => {
                self.enable(extension);
                self.core.robust_buffer_access = vk::TRUE;
                self.chain.edit::<Robust>()?.robust_buffer_access2 = vk::TRUE;
                Ok(Robustness::Added)
            }
            _ => Ok(Robustness::None),
        }
    }
}
