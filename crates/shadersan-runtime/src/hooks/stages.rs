//! Makes pipelines of any kind from checked copies of their stages.

use std::sync::Arc;

use ash::vk;

use super::Callbacks;
use super::plan::{Plan, Request, StageInfo};
use crate::chain::{Chain, array};
use crate::checker::Checker;
use crate::form::{Form, Forms};
use crate::shader::NO_PLAIN_TWIN;

/// Takes the place of a module's identifier. No cache has it, so the driver asks the program for the code.
const NO_IDENTIFIER: &[u8] = b"shadersan needs the SPIR-V";

type Identifier<'a> = vk::PipelineShaderStageModuleIdentifierCreateInfoEXT<'a>;
type Link<'a> = vk::PipelineLibraryCreateInfoKHR<'a>;

/// What takes the place of parts of a create info, for one form of a pipeline.
pub(super) struct Parts<'a> {
    pub chain: Chain,
    pub flags: vk::PipelineCreateFlags,
    pub stages: Vec<StageInfo<'a>>,
    /// For the kinds of pipeline that do not have it in their chain.
    pub link: Option<Link<'a>>,
    /// What those refer to, until the driver has made the pipeline.
    _libraries: Option<Vec<vk::Pipeline>>,
    modules: Vec<vk::ShaderModule>,
    stage_chains: Vec<Chain>,
    device: &'a ash::Device,
}

impl<'a> Parts<'a> {
    /// Has the program's own stages, and the libraries that the form needs.
    ///
    /// # Safety
    /// The plan's request is valid.
    unsafe fn linking(device: &'a ash::Device, plan: &Plan<'a>, form: Form) -> Result<Self, String> {
        let Request { chain, mut flags, stages, libraries: link, .. } = plan.request;
        // SAFETY: the caller's promise.
        let (mut chain, mut link, libraries) = (unsafe { Chain::new(chain) }, link.copied(), plan.libraries(form));
        if let Some((link, libraries)) = link.as_mut().zip(libraries.as_ref()) {
            link.p_libraries = libraries.as_ptr();
            if chain.find::<Link<'_>>().is_some() {
                match chain.edit::<Link<'_>>() {
                    Ok(chained) => chained.p_libraries = libraries.as_ptr(),
                    // Late tests are always right.
                    Err(_) if form == Form::Own && !plan.is_plain => {}
                    Err(cause) => return Err(cause),
                }
            }
        }
        // A twin is made alone, so it cannot name its base by an index.
        // SAFETY: the caller's promise.
        if form != Form::Own && unsafe { plan.request.has(vk::PipelineCreateFlags::DERIVATIVE) } {
            flags &= !vk::PipelineCreateFlags::DERIVATIVE;
            if chain.find::<vk::PipelineCreateFlags2CreateInfoKHR>().is_some() {
                chain.edit::<vk::PipelineCreateFlags2CreateInfoKHR>()?.flags &=
                    !vk::PipelineCreateFlags2KHR::DERIVATIVE;
            }
        }
        let (stages, modules, stage_chains) = (stages.to_vec(), Vec::new(), Vec::new());
        Ok(Self { chain, flags, stages, link, _libraries: libraries, modules, stage_chains, device })
    }

    /// Also has the form's code in the place of the program's.
    ///
    /// # Safety
    /// The plan's request is valid, and the plan outlives the result.
    unsafe fn new(device: &'a ash::Device, plan: &Plan<'a>, form: Form) -> Result<Self, String> {
        // SAFETY: the caller's promise.
        unsafe {
            let mut parts = Self::linking(device, plan, form)?;
            for (stage, attempt) in parts.stages.iter_mut().zip(&plan.attempts) {
                let mut chain = Chain::new(stage.p_next);
                if chain.find::<Identifier<'_>>().is_some_and(|it| it.identifier_size > 0) {
                    let identifier = chain.edit::<Identifier<'_>>()?;
                    *identifier = identifier.identifier(NO_IDENTIFIER);
                } else {
                    let Some(words) = attempt.words(form) else { continue };
                    if stage.module == vk::ShaderModule::null() {
                        let inline = chain.edit::<vk::ShaderModuleCreateInfo>()?;
                        *inline = inline.code(words);
                    } else {
                        let info = vk::ShaderModuleCreateInfo::default().code(words);
                        stage.module = device.create_shader_module(&info, None).map_err(|error| error.to_string())?;
                        parts.modules.push(stage.module);
                    }
                }
                stage.p_next = chain.head();
                parts.stage_chains.push(chain);
            }
            Ok(parts)
        }
    }

    fn has_our_code(&self) -> bool {
        !self.stage_chains.is_empty()
    }
}

impl Drop for Parts<'_> {
    fn drop(&mut self) {
        // SAFETY: the modules are ours, and the pipeline has been made.
        self.modules.iter().for_each(|&module| unsafe { self.device.destroy_shader_module(module, None) });
    }
}

impl Checker {
    /// Makes pipelines of one kind, with their twins. If the driver refuses the checked stages, it is given the
    /// program's own.
    ///
    /// # Safety
    /// The arguments are those of the command that `create` calls, and `request` reads one of `infos`.
    pub(super) unsafe fn create_pipelines<'a, T: Copy>(
        &'a self,
        (infos, callbacks, out): (&'a [T], Callbacks<'_>, *mut vk::Pipeline),
        request: impl Fn(&'a T) -> Request<'a>,
        with_parts: impl Fn(T, &Parts<'a>) -> T,
        create: impl Fn(u32, *const T, *mut vk::Pipeline) -> vk::Result,
    ) -> vk::Result {
        // SAFETY: the caller's promise.
        unsafe {
            let (device, count) = (&self.device, infos.len() as u32);
            let destroy = |pipeline| device.destroy_pipeline(pipeline, callbacks.as_ref());
            let create_all = |all: &[Parts<'a>]| {
                let infos: Vec<_> = infos.iter().zip(all).map(|(&info, parts)| with_parts(info, parts)).collect();
                create(count, infos.as_ptr(), out)
            };
            let create_twin = |info, plan: &Plan<'a>, form| {
                let (parts, mut twin) = (Parts::new(device, plan, form).ok()?, vk::Pipeline::null());
                (create(1, &with_parts(info, &parts), &mut twin) == vk::Result::SUCCESS).then_some(twin)
            };

            let (mut plans, mut plain_twins) = (Vec::new(), Vec::new());
            for info in infos {
                let mut plan = Plan::new(self, request(info));
                let twin = plan.needs_plain_twin().then(|| create_twin(*info, &plan, Form::Plain));
                if twin == Some(None) {
                    plan.go_plain(NO_PLAIN_TWIN);
                }
                plain_twins.push(twin.flatten());
                plans.push(plan);
            }
            let checked: Result<Vec<_>, _> = plans.iter().map(|plan| Parts::new(device, plan, Form::Own)).collect();
            let checked = checked.and_then(|all| {
                let result = create_all(&all);
                if result.as_raw() >= 0 || !all.iter().any(Parts::has_our_code) {
                    return Ok(result);
                }
                array(out, count).iter().copied().for_each(destroy);
                Err(format!("the driver refused the checked code ({result:?})"))
            });
            let result = checked.unwrap_or_else(|cause| {
                plans.iter_mut().for_each(|plan| plan.give_up(&cause));
                out.write_bytes(0, infos.len());
                let all: Result<Vec<_>, _> = plans.iter().map(|plan| Parts::linking(device, plan, Form::Own)).collect();
                all.map_or(vk::Result::ERROR_UNKNOWN, |all| create_all(&all))
            });
            for (((&info, &own), plan), plain) in infos.iter().zip(array(out, count)).zip(plans).zip(plain_twins) {
                if own == vk::Pipeline::null() {
                    plain.into_iter().for_each(destroy);
                    continue;
                }
                let early = plan.needs_early_twin().then(|| create_twin(info, &plan, Form::Early)).flatten();
                self.pipelines.add(own, Arc::new(plan.commit(self, Forms::new(own, early, plain))));
            }
            result
        }
    }
}
