//! Shader objects.
//!
//! A shader's binary has no SPIR-V to check, and a checked one would crash a run that gives it no context. So no
//! binary is accepted, which every program must be ready for, and those that we hand out are accepted by no driver.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use ash::vk;

use super::Callbacks;
use crate::chain::array;
use crate::checker::{Checker, push_range};
use crate::newer::{SHADER_DESCRIPTOR_HEAP, SHADER_INDIRECT_BINDABLE};
use crate::program::Program;
use crate::shader::{Attempt, Setting, Source, inline_name, read_module};

const NO_BINARY: &[u8] = b"shadersan keeps no shader binaries, so that every run compiles the SPIR-V.";

impl Checker {
    pub(super) unsafe fn create_shaders(
        &self,
        next: vk::PFN_vkCreateShadersEXT,
        device: vk::Device,
        count: u32,
        infos: *const vk::ShaderCreateInfoEXT<'_>,
        callbacks: Callbacks<'_>,
        out: *mut vk::ShaderEXT,
    ) -> vk::Result {
        let widened = [push_range(&self.abilities)];
        // SAFETY: the program's arguments, with code and a range that outlive the call.
        unsafe {
            let mut infos = array(infos, count).to_vec();
            if infos.iter().any(|info| info.code_type != vk::ShaderCodeTypeEXT::SPIRV) {
                out.write_bytes(0, infos.len());
                return vk::Result::INCOMPATIBLE_SHADER_BINARY_EXT;
            }
            let (mut attempts, mut layouts) = (Vec::new(), Vec::new());
            for info in &mut infos {
                let layout = (!info.flags.contains(SHADER_DESCRIPTOR_HEAP)).then(|| {
                    let ranges = array(info.p_push_constant_ranges, info.push_constant_range_count);
                    *info = info.push_constant_ranges(&widened);
                    self.describe_layout(array(info.p_set_layouts, info.set_layout_count), ranges)
                });
                let source = Source {
                    module: &read_module(info.p_code.cast(), info.code_size),
                    stage: info.stage,
                    entry_point: CStr::from_ptr(info.p_name),
                    specialization: info.p_specialization_info.as_ref(),
                    name: inline_name(info.p_next),
                    chain: info.p_next,
                    robustness: None,
                };
                let setting = Setting {
                    abilities: &self.abilities,
                    layout: layout.as_ref(),
                    early_fragment_tests: false,
                    is_indirect: info.flags.contains(SHADER_INDIRECT_BINDABLE),
                };
                attempts.push(Attempt::new(&source, setting));
                layouts.push(layout);
            }
            Attempt::protect_push_constants(&mut attempts, layouts.iter().flatten().find(|layout| layout.is_crowded));
            let mut checked = infos.clone();
            for (info, words) in checked.iter_mut().zip(&attempts).filter_map(|(info, it)| Some((info, it.words()?))) {
                (info.p_code, info.code_size) = (words.as_ptr().cast(), size_of_val(words));
            }
            let mut result = next(device, count, checked.as_ptr(), callbacks, out);
            if result.as_raw() < 0 && attempts.iter().any(|attempt| attempt.words().is_some()) {
                array(out, count).iter().for_each(|&shader| (self.next_destroy_shader)(device, shader, callbacks));
                Attempt::give_up(&mut attempts, &format!("the driver refused the checked code ({result:?})"));
                result = next(device, count, infos.as_ptr(), callbacks, out);
            }
            for ((&handle, attempt), layout) in array(out, count).iter().zip(attempts).zip(layouts) {
                if handle != vk::ShaderEXT::null() {
                    let program = Program { uses_heaps: layout.is_none(), ..attempt.commit(self, layout.as_ref()) };
                    if program.matters() {
                        self.shader_objects.insert(handle, Arc::new(program));
                    }
                }
            }
            result
        }
    }

    pub(super) unsafe fn destroy_shader(
        &self,
        next: vk::PFN_vkDestroyShaderEXT,
        device: vk::Device,
        shader: vk::ShaderEXT,
        callbacks: Callbacks<'_>,
    ) {
        self.shader_objects.remove(shader);
        // SAFETY: the program's arguments.
        unsafe { next(device, shader, callbacks) }
    }

    pub(super) unsafe fn get_shader_binary(
        &self,
        _: vk::PFN_vkGetShaderBinaryDataEXT,
        _: vk::Device,
        _: vk::ShaderEXT,
        size: *mut usize,
        data: *mut c_void,
    ) -> vk::Result {
        // SAFETY: the program's arguments: `data` is null, or has room for `size` bytes.
        unsafe {
            if !data.is_null() {
                if *size < NO_BINARY.len() {
                    *size = 0;
                    return vk::Result::INCOMPLETE;
                }
                data.copy_from_nonoverlapping(NO_BINARY.as_ptr().cast(), NO_BINARY.len());
            }
            *size = NO_BINARY.len();
        }
        vk::Result::SUCCESS
    }
}
