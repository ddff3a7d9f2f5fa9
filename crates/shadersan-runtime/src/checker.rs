//! The state of one checked device.

use std::ffi::CStr;
use std::sync::Arc;
use std::{mem, ptr};

use ash::prelude::VkResult;
use ash::vk;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use shadersan_abi::shadow::SCRATCH_BYTES;

use crate::abilities::Abilities;
use crate::addresses::Addresses;
use crate::dispatch::Instance;
use crate::hooks::Swapchains;
use crate::memory::{Block, Flow, Memory};
use crate::newer::{CmdPushData, Destroy};
use crate::opaque::Opaque;
use crate::program::{ExecutionSet, Program};
use crate::recording::{CommandBuffer, Preprocessed};
use crate::registry::Registry;
use crate::report::Found;
use crate::report::messenger::Messenger;
use crate::resource::Resources;
use crate::shader::Code;
use crate::submissions::Submissions;
use crate::tables::{DescriptorSet, PipelineLayout, SetLayout, Template};

/// The objects that were allocated from a pool, and end with it.
pub(crate) type Pool<H> = Arc<Mutex<FxHashSet<H>>>;

pub(crate) struct Checker {
    /// The next level, for calls of our own.
    pub device: ash::Device,
    pub abilities: Abilities,
    pub memory: Memory,
    /// Where shaders keep the shadow of their shared memory, if it does not fit beside it.
    scratch: Mutex<Option<Block>>,
    /// A layout with no sets, through which we push. Every layout has the same range, so it is compatible with all.
    pub push_layout: vk::PipelineLayout,
    pub push_data: Option<CmdPushData>,
    pub next_bind_shaders: vk::PFN_vkCmdBindShadersEXT,
    pub next_destroy_shader: vk::PFN_vkDestroyShaderEXT,
    pub next_destroy_commands_layout: Option<Destroy>,
    messenger: Option<Arc<Messenger>>,
    pub submissions: Submissions,

    pub resources: Resources,
    pub swapchains: Swapchains,
    pub addresses: Addresses,
    pub opaque: Opaque,
    pub module_names: Registry<String>,
    pub pipeline_names: Registry<String>,
    pub command_buffer_names: Registry<String>,
    pub modules: Registry<Code>,
    pub set_layouts: Registry<Arc<SetLayout>>,
    pub pipeline_layouts: Registry<Arc<PipelineLayout>>,
    pub templates: Registry<Arc<Template>>,
    pub descriptor_pools: Registry<Pool<vk::DescriptorSet>>,
    pub sets: Registry<Arc<DescriptorSet>>,
    pub pipelines: Registry<Arc<Program>>,
    pub shader_objects: Registry<Arc<Program>>,
    pub execution_sets: Registry<Arc<ExecutionSet>>,
    /// By the layout of the generated commands.
    pub preprocessed: Registry<Arc<Preprocessed>>,
    /// For a layout whose tokens write the slot, a twin whose tokens do not.
    pub sparing_layouts: Registry<u64>,
    pub command_pools: Registry<Pool<vk::CommandBuffer>>,
    pub command_buffers: Registry<Arc<CommandBuffer>>,
}

impl Checker {
    /// # Safety
    /// `device` was just made from `physical` with these abilities and queues, and `load` gives its functions.
    pub(crate) unsafe fn new(
        instance: &Instance,
        physical: vk::PhysicalDevice,
        device: ash::Device,
        load: impl Fn(&CStr) -> vk::PFN_vkVoidFunction,
        abilities: Abilities,
        queue_families: Vec<u32>,
    ) -> Result<Self, String> {
        let load_pointer = |name: &CStr| load(name).map_or(ptr::null(), |function| function as _);
        let address_of = if abilities.core_addresses {
            device.fp_v1_2().get_buffer_device_address
        } else {
            ash::khr::buffer_device_address::DeviceFn::load(load_pointer).get_buffer_device_address_khr
        };
        let memory = Memory::new(&instance.next, physical, &device, address_of, queue_families)
            .map_err(|error| error.to_string())?;
        let ranges = [abilities.push_range()];
        let layout = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&ranges);
        // SAFETY: the device is live, and the range is within its limit.
        let push_layout = unsafe { device.create_pipeline_layout(&layout, None) }.map_err(|error| error.to_string())?;
        let objects = ash::ext::shader_object::DeviceFn::load(load_pointer);
        Ok(Self {
            device,
            abilities,
            memory,
            scratch: Mutex::default(),
            push_layout,
            // SAFETY: the function has the type of its name.
            push_data: unsafe {
                mem::transmute::<vk::PFN_vkVoidFunction, Option<CmdPushData>>(load(c"vkCmdPushDataEXT"))
            },
            next_bind_shaders: objects.cmd_bind_shaders_ext,
            next_destroy_shader: objects.destroy_shader_ext,
            // SAFETY: as above.
            next_destroy_commands_layout: unsafe {
                mem::transmute::<vk::PFN_vkVoidFunction, Option<Destroy>>(load(c"vkDestroyIndirectCommandsLayoutEXT"))
            },
            messenger: instance.messenger.clone(),
            execution_sets: Registry::default(),
            preprocessed: Registry::default(),
            sparing_layouts: Registry::default(),
            submissions: Submissions::default(),
            resources: Resources::default(),
            swapchains: Swapchains::default(),
            addresses: Addresses::default(),
            opaque: Opaque::new(ash::ext::descriptor_buffer::DeviceFn::load(load_pointer)),
            module_names: Registry::default(),
            pipeline_names: Registry::default(),
            command_buffer_names: Registry::default(),
            modules: Registry::default(),
            set_layouts: Registry::default(),
            pipeline_layouts: Registry::default(),
            templates: Registry::default(),
            descriptor_pools: Registry::default(),
            sets: Registry::default(),
            pipelines: Registry::default(),
            shader_objects: Registry::default(),
            command_pools: Registry::default(),
            command_buffers: Registry::default(),
        })
    }

    /// Tells the program's callbacks what `read` finds, so the caller must hold no lock.
    pub(crate) fn report<T>(&self, read: impl FnOnce(&mut Found) -> T) -> T {
        let mut found = Found::default();
        let result = read(&mut found);
        found.tell(self.messenger.as_deref());
        result
    }

    /// # Safety
    /// The device is idle, and no hook runs on it afterwards.
    pub(crate) unsafe fn destroy(&self) {
        self.submissions.finish_all(self);
        // Once they are reset, not even an exit on another thread reads our memory.
        self.report(|found| self.command_buffers.values().iter().for_each(|commands| commands.reset(self, found)));
        // SAFETY: the caller's promise.
        unsafe {
            self.device.destroy_pipeline_layout(self.push_layout, None);
            self.memory.destroy();
        }
    }

    /// The `Context::scratch` of every command.
    pub(crate) fn scratch(&self) -> VkResult<u64> {
        let mut scratch = self.scratch.lock();
        let block = scratch.take().map_or_else(|| self.memory.allocate(Flow::FromDevice, SCRATCH_BYTES), Ok)?;
        Ok(scratch.insert(block).address())
    }
}
