//! Shader modules and debug names. These are only remembered.

use std::sync::Arc;

use ash::vk::{self, Handle};

use super::Callbacks;
use crate::checker::Checker;
use crate::dispatch::raw;
use crate::form::Forms;
use crate::program::Program;
use crate::registry::Registry;
use crate::shader::read_module;

/// Remembers an object if the driver made it.
///
/// # Safety
/// After success, `out` holds the handle.
pub(super) unsafe fn remember<H: Handle + Copy, V>(
    result: vk::Result,
    out: *const H,
    registry: &Registry<V>,
    describe: impl FnOnce() -> V,
) -> vk::Result {
    if result == vk::Result::SUCCESS {
        // SAFETY: the caller's promise.
        registry.add(unsafe { *out }, describe());
    }
    result
}

impl Checker {
    /// A module is instrumented when a pipeline is made from it, since only then is it specialized.
    pub(super) unsafe fn create_shader_module(
        &self,
        next: vk::PFN_vkCreateShaderModule,
        device: vk::Device,
        info: *const vk::ShaderModuleCreateInfo<'_>,
        callbacks: Callbacks<'_>,
        out: *mut vk::ShaderModule,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        unsafe {
            let read = || read_module((*info).p_code, (*info).code_size);
            remember(next(device, info, callbacks, out), out, &self.modules, read)
        }
    }

    pub(super) unsafe fn destroy_shader_module(
        &self,
        next: vk::PFN_vkDestroyShaderModule,
        device: vk::Device,
        module: vk::ShaderModule,
        callbacks: Callbacks<'_>,
    ) {
        self.modules.remove(module);
        self.module_names.remove(module);
        // SAFETY: the program's arguments.
        unsafe { next(device, module, callbacks) }
    }

    pub(super) unsafe fn set_object_name(
        &self,
        next: vk::PFN_vkSetDebugUtilsObjectNameEXT,
        device: vk::Device,
        info: *const vk::DebugUtilsObjectNameInfoEXT<'_>,
    ) -> vk::Result {
        // SAFETY: the program's arguments.
        let (result, info, name) = unsafe { (next(device, info), &*info, (*info).object_name_as_c_str()) };
        let (handle, name) = (raw(info.object_handle), name.filter(|name| !name.is_empty()));
        let name = name.map(|name| name.to_string_lossy().into_owned());
        let forms = |all: &Registry<Arc<Program>>| all.with(handle, |program| program.forms);
        let forms = match info.object_type {
            vk::ObjectType::PIPELINE => forms(&self.pipelines),
            vk::ObjectType::SHADER_EXT => forms(&self.shader_objects),
            _ => None,
        };
        // The layers beneath see a twin bound in its original's place.
        for twin in forms.into_iter().flat_map(Forms::twins::<vk::Pipeline>) {
            // SAFETY: a twin has the type of its original, which the program synchronizes.
            _ = unsafe { next(device, &vk::DebugUtilsObjectNameInfoEXT { object_handle: twin.as_raw(), ..*info }) };
        }
        let names = match info.object_type {
            vk::ObjectType::SHADER_MODULE => &self.module_names,
            vk::ObjectType::PIPELINE => &self.pipeline_names,
            vk::ObjectType::COMMAND_BUFFER => &self.command_buffer_names,
            ty => {
                self.resources.of_type(ty).and_then(|all| all.with(handle, |resource| *resource.name.lock() = name));
                return result;
            }
        };
        match name {
            Some(name) => names.insert(handle, name),
            None => _ = names.remove(handle),
        }
        result
    }
}
