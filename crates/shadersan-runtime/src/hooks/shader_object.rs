//! Shader objects.
//!
//! A shader's binary has no SPIR-V to check, and a checked one would crash a run that gives it no context. So no
//! binary is accepted, which every program must be ready for, and those that we hand out are accepted by no driver.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use ash::vk;
use smallvec::SmallVec;

use super::Callbacks;
use crate::chain::array;
use crate::checker::Checker;
use crate::form::{Form, Forms, Hazards, Outlook};
use crate::newer::{SHADER_DESCRIPTOR_HEAP, SHADER_INDIRECT_BINDABLE};
use crate::program::Program;
use crate::shader::{Attempt, NO_PLAIN_TWIN, Setting, Source, inline_name, read_module};

const NO_BINARY: &[u8] = b"shadersan keeps no shader binaries, so that every run compiles the SPIR-V.";

fn is_linked(info: &vk::ShaderCreateInfoEXT<'_>) -> bool {
    info.flags.contains(vk::ShaderCreateFlagsEXT::LINK_STAGE)
}

/// A shader with the code of one of its forms.
fn in_form<'a>(info: vk::ShaderCreateInfoEXT<'a>, attempt: &'a Attempt, form: Form) -> vk::ShaderCreateInfoEXT<'a> {
    attempt.words(form).map_or(info, |words| info.code(bytemuck::cast_slice(words)))
}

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
        let widened = [self.abilities.push_range()];
        // SAFETY: the program's arguments, with code and a range that outlive the call.
        unsafe {
            let mut infos = array(infos, count).to_vec();
            if let Some(binary) = infos.iter().position(|info| info.code_type != vk::ShaderCodeTypeEXT::SPIRV) {
                out.write_bytes(0, infos.len());
                // The first null handle tells the program which shader was refused. Linked ones fail together.
                let splits_link = infos[binary..].iter().any(is_linked);
                let before = infos[..binary].iter().take_while(|info| !(splits_link && is_linked(info))).count();
                let create = || self.create_shaders(next, device, before as u32, infos.as_ptr(), callbacks, out);
                let failure = (before > 0).then(create).filter(|&result| result != vk::Result::SUCCESS);
                return failure.unwrap_or(vk::Result::INCOMPATIBLE_SHADER_BINARY_EXT);
            }
            let outlook = Outlook { dynamic: Hazards::all(), ..Outlook::default() };
            let (mut attempts, mut layouts, mut may_meet_holder) = (Vec::new(), Vec::new(), Vec::new());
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
                    outlook,
                    is_indirect: info.flags.contains(SHADER_INDIRECT_BINDABLE),
                };
                attempts.push(Attempt::new(&source, setting));
                may_meet_holder.push(info.stage != vk::ShaderStageFlags::COMPUTE && setting.may_be_crowded());
                layouts.push(layout);
            }

            let needs_plain = |at: usize| may_meet_holder[at] && attempts[at].words(Form::Own).is_some();
            let plain = self.create_twins(next, (&infos, &attempts), Form::Plain, needs_plain, callbacks);
            if plain.is_none() {
                Attempt::give_up(&mut attempts, NO_PLAIN_TWIN);
            }
            let checked: Vec<_> = infos.iter().zip(&attempts).map(|(&info, it)| in_form(info, it, Form::Own)).collect();
            let destroy = |shader| (self.next_destroy_shader)(device, shader, callbacks);
            let mut result = next(device, count, checked.as_ptr(), callbacks, out);
            if result.as_raw() < 0 && attempts.iter().any(|attempt| attempt.words(Form::Own).is_some()) {
                array(out, count).iter().copied().for_each(destroy);
                Attempt::give_up(&mut attempts, &format!("the driver refused the checked code ({result:?})"));
                result = next(device, count, infos.as_ptr(), callbacks, out);
            }
            let needs_early = |at: usize| result == vk::Result::SUCCESS && attempts[at].hazards().is_some();
            let early = self.create_twins(next, (&infos, &attempts), Form::Early, needs_early, callbacks);
            for (at, ((&own, attempt), layout)) in array(out, count).iter().zip(attempts).zip(layouts).enumerate() {
                let [early, plain] = [&early, &plain].map(|twins| twins.as_ref()?[at]);
                if own == vk::ShaderEXT::null() {
                    plain.into_iter().for_each(destroy);
                    continue;
                }
                let (uses_heaps, forms) = (layout.is_none(), Forms::new(own, early, plain));
                let program = Program { uses_heaps, forms, outlook, ..attempt.commit(self, layout.as_ref()) };
                self.shader_objects.add(own, Arc::new(program));
            }
            result
        }
    }

    /// Makes a form of each shader that needs it, or is linked to one that does. If the driver refuses, none is made.
    ///
    /// # Safety
    /// The infos and the callbacks are valid for `next`.
    unsafe fn create_twins(
        &self,
        next: vk::PFN_vkCreateShadersEXT,
        (infos, attempts): (&[vk::ShaderCreateInfoEXT<'_>], &[Attempt]),
        form: Form,
        is_needed: impl Fn(usize) -> bool,
        callbacks: Callbacks<'_>,
    ) -> Option<Vec<Option<vk::ShaderEXT>>> {
        let needs_link = (0..infos.len()).any(|at| is_needed(at) && is_linked(&infos[at]));
        let chosen: Vec<_> =
            (0..infos.len()).filter(|&at| is_needed(at) || (needs_link && is_linked(&infos[at]))).collect();
        let again: Vec<_> = chosen.iter().map(|&at| in_form(infos[at], &attempts[at], form)).collect();
        let (device, mut made, mut twins) =
            (self.device.handle(), vec![vk::ShaderEXT::null(); again.len()], vec![None; infos.len()]);
        // SAFETY: the caller's promise, and the code outlives the call.
        unsafe {
            if !again.is_empty()
                && next(device, again.len() as u32, again.as_ptr(), callbacks, made.as_mut_ptr()) != vk::Result::SUCCESS
            {
                made.into_iter().for_each(|twin| (self.next_destroy_shader)(device, twin, callbacks));
                return None;
            }
        }
        chosen.into_iter().zip(made).for_each(|(at, twin)| twins[at] = Some(twin));
        Some(twins)
    }

    pub(super) unsafe fn bind_shaders(
        &self,
        next: vk::PFN_vkCmdBindShadersEXT,
        commands: vk::CommandBuffer,
        count: u32,
        stages: *const vk::ShaderStageFlags,
        shaders: *const vk::ShaderEXT,
    ) {
        // SAFETY: the program's arguments, with twins of its shaders.
        unsafe {
            let mut shaders = SmallVec::<[_; 8]>::from_slice(array(shaders, count));
            shaders.resize(count as usize, vk::ShaderEXT::null());
            self.record(commands, |recording| {
                for (&stage, handle) in array(stages, count).iter().zip(&mut shaders) {
                    *handle = recording.bind_shader(stage, self.shader_objects.get(*handle)).unwrap_or(*handle);
                }
            });
            next(commands, count, stages, shaders.as_ptr());
        }
    }

    pub(super) unsafe fn destroy_shader(
        &self,
        next: vk::PFN_vkDestroyShaderEXT,
        device: vk::Device,
        shader: vk::ShaderEXT,
        callbacks: Callbacks<'_>,
    ) {
        let twins = self.shader_objects.remove(shader).into_iter().flat_map(|program| program.forms.twins());
        // SAFETY: the program's arguments. A twin was made with the same callbacks.
        twins.chain([shader]).for_each(|shader| unsafe { next(device, shader, callbacks) });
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
