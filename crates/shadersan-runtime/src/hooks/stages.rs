//! Makes pipelines of any kind from checked copies of their stages.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use ash::vk;

use super::Callbacks;
use crate::chain::{Chain, array, find};
use crate::checker::Checker;
use crate::newer::{PIPELINE_DESCRIPTOR_HEAP, PIPELINE_INDIRECT_BINDABLE};
use crate::program::Program;
use crate::shader::{Attempt, Setting, Source, inline_name, read_module};
use crate::tables::PipelineLayout;
use crate::vertex_input::Attribute;

/// Takes the place of a module's identifier. No cache has it, so the driver asks the program for the code.
const NO_IDENTIFIER: &[u8] = b"shadersan needs the SPIR-V";

type Identifier<'a> = vk::PipelineShaderStageModuleIdentifierCreateInfoEXT<'a>;
pub(super) type StageInfo<'a> = vk::PipelineShaderStageCreateInfo<'a>;

/// What all kinds of pipeline have in their create infos.
pub(super) struct Request<'a> {
    pub chain: *const c_void,
    pub flags: vk::PipelineCreateFlags,
    pub layout: vk::PipelineLayout,
    pub stages: &'a [StageInfo<'a>],
    pub libraries: Option<&'a vk::PipelineLibraryCreateInfoKHR<'a>>,
    pub early_fragment_tests: bool,
    pub attributes: Option<Arc<[Attribute]>>,
}

impl<'a> Request<'a> {
    pub(super) fn new(
        chain: *const c_void,
        flags: vk::PipelineCreateFlags,
        layout: vk::PipelineLayout,
        stages: &'a [StageInfo<'a>],
    ) -> Self {
        Self { chain, flags, layout, stages, libraries: None, early_fragment_tests: false, attributes: None }
    }
}

/// A pipeline's flags, which those in its chain replace.
///
/// # Safety
/// The chain is valid.
pub(super) unsafe fn flags(chain: *const c_void, own: vk::PipelineCreateFlags) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { find::<vk::PipelineCreateFlags2CreateInfoKHR>(chain) }.map_or(own.as_raw().into(), |it| it.flags.as_raw())
}

/// The stages of one pipeline, checked where that is possible.
struct Rewritten<'a> {
    stages: Vec<StageInfo<'a>>,
    attempts: Vec<Attempt>,
    layout: Option<Arc<PipelineLayout>>,
    libraries: &'a [vk::Pipeline],
    uses_heaps: bool,
    attributes: Option<Arc<[Attribute]>>,
    /// What `stages` refers to, until the driver has made the pipeline.
    modules: Vec<vk::ShaderModule>,
    chains: Vec<Chain>,
}

impl Checker {
    /// # Safety
    /// The request is valid.
    unsafe fn attempt<'a>(&self, request: &Request<'a>) -> Rewritten<'a> {
        // SAFETY: the caller's promise.
        unsafe {
            let chain = request.chain;
            let flags = flags(chain, request.flags);
            let layout = self.pipeline_layouts.get(request.layout);
            let reads_depth =
                flags & u64::from(vk::PipelineCreateFlags::DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_EXT.as_raw()) != 0;
            let early_fragment_tests =
                request.early_fragment_tests && !reads_depth && !self.abilities.ordered_attachments;
            let is_indirect = flags & PIPELINE_INDIRECT_BINDABLE != 0;
            let setting =
                Setting { abilities: &self.abilities, layout: layout.as_deref(), early_fragment_tests, is_indirect };
            let attempt = |stage: &StageInfo<'_>| {
                let inline = find::<vk::ShaderModuleCreateInfo>(stage.p_next)
                    .filter(|_| stage.module == vk::ShaderModule::null());
                let module =
                    inline.map(|it| read_module(it.p_code, it.code_size)).or_else(|| self.modules.get(stage.module));
                let Some(module) = module else {
                    return Attempt::unseen(stage.stage, "the driver made it without its code");
                };
                let source = Source {
                    module: &module,
                    stage: stage.stage,
                    entry_point: CStr::from_ptr(stage.p_name),
                    specialization: stage.p_specialization_info.as_ref(),
                    name: self.module_names.get(stage.module).or_else(|| inline_name(stage.p_next)),
                    chain: stage.p_next,
                    robustness: find(stage.p_next).or(find(chain)),
                };
                Attempt::new(&source, setting)
            };
            let mut attempts: Vec<_> = request.stages.iter().map(attempt).collect();
            Attempt::protect_push_constants(&mut attempts, layout.as_deref());
            let libraries = request.libraries.map_or(&[][..], |it| array(it.p_libraries, it.library_count));
            let uses_heaps = flags & PIPELINE_DESCRIPTOR_HEAP != 0;
            Rewritten {
                stages: request.stages.to_vec(),
                attempts,
                layout,
                libraries,
                uses_heaps,
                attributes: request.attributes.clone(),
                modules: Vec::new(),
                chains: Vec::new(),
            }
        }
    }

    /// Puts the checked code in the place of the program's.
    ///
    /// # Safety
    /// The stages are valid.
    unsafe fn substitute(&self, rewritten: &mut Rewritten<'_>) -> Result<(), String> {
        for (stage, attempt) in rewritten.stages.iter_mut().zip(&rewritten.attempts) {
            // SAFETY: the caller's promise. The words and the chain live as long as the stage.
            unsafe {
                let mut chain = Chain::new(stage.p_next);
                if chain.find::<Identifier<'_>>().is_some_and(|it| it.identifier_size > 0) {
                    let identifier = chain.edit::<Identifier<'_>>()?;
                    *identifier = identifier.identifier(NO_IDENTIFIER);
                    stage.p_next = chain.head();
                    rewritten.chains.push(chain);
                    continue;
                }
                let Some(words) = attempt.words() else { continue };
                if stage.module == vk::ShaderModule::null() {
                    let inline = chain.edit::<vk::ShaderModuleCreateInfo>()?;
                    *inline = inline.code(words);
                    stage.p_next = chain.head();
                    rewritten.chains.push(chain);
                } else {
                    let module =
                        self.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None);
                    stage.module = module.map_err(|error| error.to_string())?;
                    rewritten.modules.push(stage.module);
                }
            }
        }
        Ok(())
    }

    /// Makes pipelines of one kind. If the driver refuses the checked stages, it is given the program's own.
    ///
    /// # Safety
    /// The arguments are those of the command that `create` calls, and `request` reads one of `infos`.
    pub(super) unsafe fn create_pipelines<'a, T: Copy>(
        &self,
        (infos, callbacks, out): (&'a [T], Callbacks<'_>, *mut vk::Pipeline),
        request: impl Fn(&'a T) -> Request<'a>,
        with_stages: impl Fn(T, &[StageInfo<'a>]) -> T,
        create: impl Fn(*const T) -> vk::Result,
    ) -> vk::Result {
        // SAFETY: the caller's promise.
        unsafe {
            let mut all: Vec<_> = infos.iter().map(|info| self.attempt(&request(info))).collect();
            let is_changed = |it: &Rewritten<'_>| !it.modules.is_empty() || !it.chains.is_empty();
            let checked = all.iter_mut().try_for_each(|it| self.substitute(it)).and_then(|()| {
                let changed = |(&info, it): (&T, &Rewritten<'a>)| {
                    if is_changed(it) { with_stages(info, &it.stages) } else { info }
                };
                let result = create(infos.iter().zip(&all).map(changed).collect::<Vec<_>>().as_ptr());
                if result.as_raw() >= 0 || !all.iter().any(is_changed) {
                    return Ok(result);
                }
                for &pipeline in array(out, infos.len() as u32) {
                    self.device.destroy_pipeline(pipeline, callbacks.as_ref());
                }
                Err(format!("the driver refused the checked code ({result:?})"))
            });
            let result = checked.unwrap_or_else(|cause| {
                all.iter_mut().for_each(|it| Attempt::give_up(&mut it.attempts, &cause));
                create(infos.as_ptr())
            });
            for (&pipeline, it) in array(out, infos.len() as u32).iter().zip(all) {
                it.modules.iter().for_each(|&module| self.device.destroy_shader_module(module, None));
                if pipeline != vk::Pipeline::null() {
                    self.register(pipeline, it);
                }
            }
            result
        }
    }

    fn register(&self, pipeline: vk::Pipeline, rewritten: Rewritten<'_>) {
        let Rewritten { attempts, layout, libraries, uses_heaps, attributes, .. } = rewritten;
        let own: Vec<_> = attempts.into_iter().map(|attempt| attempt.commit(self, layout.as_deref())).collect();
        let linked: Vec<_> = libraries.iter().filter_map(|&library| self.pipelines.get(library)).collect();
        let program = Program::join(own.iter().chain(linked.iter().map(Arc::as_ref)));
        let program = Program { pipeline, uses_heaps, attributes: attributes.or(program.attributes), ..program };
        if program.matters() {
            self.pipelines.add(pipeline, Arc::new(program));
        }
    }
}
