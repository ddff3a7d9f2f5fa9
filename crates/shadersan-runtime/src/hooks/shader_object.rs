//! Shader objects.
//!
//! A shader's binary has no SPIR-V to check, and a checked one would crash a run that gives it no context. So no
//! binary is accepted, which every program must be ready for, and those that we hand out are accepted by no driver.
//!
//! Whether a checked fragment shader may keep early tests depends on alpha to coverage, which is dynamic here. So it is
//! made both ways, with any shaders that are linked to it, and the twin that fits is bound.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use ash::vk;
use smallvec::SmallVec;

use super::Callbacks;
use crate::abilities::Abilities;
use crate::chain::array;
use crate::checker::Checker;
use crate::newer::{SHADER_DESCRIPTOR_HEAP, SHADER_INDIRECT_BINDABLE};
use crate::program::Program;
use crate::shader::{Attempt, Setting, Source, inline_name, read_module};

const NO_BINARY: &[u8] = b"shadersan keeps no shader binaries, so that every run compiles the SPIR-V.";

fn is_linked(info: &vk::ShaderCreateInfoEXT<'_>) -> bool {
    info.flags.contains(vk::ShaderCreateFlagsEXT::LINK_STAGE)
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
            // A shader that reads depth would see its own write, and generated commands name the shaders that are bound.
            let Abilities { ordered_attachments, dynamic_feedback, generates_commands, .. } = self.abilities;
            let allows_twins = !ordered_attachments && !dynamic_feedback && !generates_commands;
            let (mut attempts, mut layouts, mut early) = (Vec::new(), Vec::new(), Vec::new());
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
                let may_be_early = info.stage == vk::ShaderStageFlags::FRAGMENT && allows_twins;
                early.push(
                    may_be_early.then(|| Attempt::new(&source, Setting { early_fragment_tests: true, ..setting })),
                );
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
            let early = attempts.iter().zip(&early).map(|(own, early)| {
                let own = own.words().filter(|_| result == vk::Result::SUCCESS)?;
                early.as_ref()?.words().filter(|&words| words != own)
            });
            let twins = self.create_twins(next, &checked, &early.collect::<Vec<_>>(), callbacks);
            for (((&handle, twin), attempt), layout) in array(out, count).iter().zip(twins).zip(attempts).zip(layouts) {
                if handle != vk::ShaderEXT::null() {
                    let (uses_heaps, twins) = (layout.is_none(), twin.map(|twin| [handle, twin]));
                    let program = Program { uses_heaps, twins, ..attempt.commit(self, layout.as_ref()) };
                    if program.matters() || twins.is_some() {
                        self.shader_objects.add(handle, Arc::new(program));
                    }
                }
            }
            result
        }
    }

    /// Makes each shader again that has `early` code, or is linked to one that has. If the driver refuses, none is made.
    ///
    /// # Safety
    /// The driver has accepted `infos`.
    unsafe fn create_twins(
        &self,
        next: vk::PFN_vkCreateShadersEXT,
        infos: &[vk::ShaderCreateInfoEXT<'_>],
        early: &[Option<&[u32]>],
        callbacks: Callbacks<'_>,
    ) -> Vec<Option<vk::ShaderEXT>> {
        let links_early = (0..infos.len()).any(|at| early[at].is_some() && is_linked(&infos[at]));
        let chosen: Vec<_> =
            (0..infos.len()).filter(|&at| early[at].is_some() || (links_early && is_linked(&infos[at]))).collect();
        let with_code = |&at: &usize| early[at].map_or(infos[at], |words| infos[at].code(bytemuck::cast_slice(words)));
        let again: Vec<_> = chosen.iter().map(with_code).collect();
        let (device, mut made, mut twins) =
            (self.device.handle(), vec![vk::ShaderEXT::null(); again.len()], vec![None; infos.len()]);
        // SAFETY: the caller's promise, and the code outlives the call.
        unsafe {
            if !again.is_empty()
                && next(device, again.len() as u32, again.as_ptr(), callbacks, made.as_mut_ptr()) != vk::Result::SUCCESS
            {
                made.drain(..).for_each(|twin| (self.next_destroy_shader)(device, twin, callbacks));
            }
        }
        chosen.into_iter().zip(made).for_each(|(at, twin)| twins[at] = Some(twin));
        twins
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
                    let shader = self.shader_objects.get(*handle);
                    *handle = shader.as_ref().and_then(|shader| recording.twin_of(shader)).unwrap_or(*handle);
                    recording.bind_shader(stage, shader);
                }
            });
            next(commands, count, stages, shaders.as_ptr());
        }
    }

    pub(super) unsafe fn set_alpha_to_coverage(
        &self,
        next: vk::PFN_vkCmdSetAlphaToCoverageEnableEXT,
        commands: vk::CommandBuffer,
        is_on: vk::Bool32,
    ) {
        let (mut stages, mut shaders) = Default::default();
        // SAFETY: the program's arguments, and twins of the shaders that it has bound.
        unsafe {
            self.record(commands, |recording| (stages, shaders) = recording.set_alpha_to_coverage(is_on != vk::FALSE));
            if !shaders.is_empty() {
                (self.next_bind_shaders)(commands, shaders.len() as u32, stages.as_ptr(), shaders.as_ptr());
            }
            next(commands, is_on);
        }
    }

    pub(super) unsafe fn destroy_shader(
        &self,
        next: vk::PFN_vkDestroyShaderEXT,
        device: vk::Device,
        shader: vk::ShaderEXT,
        callbacks: Callbacks<'_>,
    ) {
        let twin = self.shader_objects.remove(shader).and_then(|program| Some(program.twins?[1]));
        // SAFETY: the program's arguments. A twin was made with the same callbacks.
        twin.into_iter().chain([shader]).for_each(|shader| unsafe { next(device, shader, callbacks) });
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
