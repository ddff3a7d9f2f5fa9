//! The pipeline or the shader objects of a bind point, and the form in which the driver has each bound.
//!
//! A form is chosen when the program binds, and corrected at the next draw if the state has changed since. No earlier
//! time would do: until a draw, a pipeline's twin could undo state that is meant for the next pipeline.

use std::sync::Arc;

use ash::vk;
use smallvec::SmallVec;

use super::{BindPoint, Recording};
use crate::checker::Checker;
use crate::form::{Form, Hazards};
use crate::program::Program;
use crate::report;

#[derive(Default)]
pub(super) struct Shaders {
    /// A place in `Recording::programs`. After a change of shader objects, the next command fills it in.
    program: Option<u32>,
    pipeline: vk::Pipeline,
    objects: Vec<(vk::ShaderStageFlags, Arc<Program>, vk::ShaderEXT)>,
    /// Whether another form may fit by now.
    is_unsettled: bool,
}

impl Recording {
    /// Gives the form to bind.
    pub(crate) fn bind_pipeline(&mut self, checker: &Checker, point: BindPoint, own: vk::Pipeline) -> vk::Pipeline {
        let at = self.pipelines.get(&own).copied().unwrap_or_else(|| {
            let at = checker.pipelines.get(own).map(|program| self.prepare(program));
            self.pipelines.insert(own, at);
            at
        });
        let program = at.map(|at| &self.programs[at as usize].program);
        let shaders = &mut self.bound[point as usize].shaders;
        shaders.objects.clear();
        shaders.program = at;
        shaders.pipeline = program.map_or(own, |program| program.forms.get(program.form(self.hazards)));
        shaders.pipeline
    }

    /// Gives the form to bind, if there is a shader.
    pub(crate) fn bind_shader(
        &mut self,
        stage: vk::ShaderStageFlags,
        shader: Option<Arc<Program>>,
    ) -> Option<vk::ShaderEXT> {
        let point = if stage == vk::ShaderStageFlags::COMPUTE { BindPoint::Compute } else { BindPoint::Graphics };
        let shaders = &mut self.bound[point as usize].shaders;
        (shaders.program, shaders.is_unsettled) = (None, true);
        shaders.objects.retain(|&(other, ..)| other != stage);
        let shader = shader?;
        let handle = shader.forms.get(shader.form(self.hazards));
        shaders.objects.push((stage, shader, handle));
        Some(handle)
    }

    pub(crate) fn set_hazard(&mut self, hazard: Hazards, is_on: bool) {
        self.bound[BindPoint::Graphics as usize].shaders.is_unsettled |= self.hazards.contains(hazard) != is_on;
        self.hazards.set(hazard, is_on);
    }

    /// Binds the forms that fit a command, and gives the place of their program. Generated commands name the handles
    /// that are bound, so they get no early form.
    ///
    /// # Safety
    /// `handle` is this recording's command buffer.
    #[inline]
    pub(super) unsafe fn settle(
        &mut self,
        checker: &Checker,
        handle: vk::CommandBuffer,
        point: BindPoint,
        is_generated: bool,
    ) -> Option<u32> {
        if is_generated || self.bound[point as usize].shaders.is_unsettled {
            // SAFETY: the caller's promise.
            unsafe { self.rebind(checker, handle, point, is_generated) };
        }
        self.bound[point as usize].shaders.program
    }

    /// # Safety
    /// `handle` is this recording's command buffer.
    #[inline(never)]
    unsafe fn rebind(&mut self, checker: &Checker, handle: vk::CommandBuffer, point: BindPoint, is_generated: bool) {
        let Some(at) = self.bound[point as usize].shaders.program.or_else(|| self.join_objects(point)) else { return };
        let (program, shaders) = (&self.programs[at as usize].program, &mut self.bound[point as usize].shaders);
        let form =
            Some(program.form(self.hazards)).filter(|&it| !is_generated || it != Form::Early).unwrap_or_default();
        (shaders.program, shaders.is_unsettled) = (Some(at), is_generated);
        let (mut stages, mut objects) = (SmallVec::<[_; 8]>::new(), SmallVec::<[_; 8]>::new());
        for (stage, shader, bound) in &mut shaders.objects {
            if replaces(bound, shader.forms.get(form)) {
                stages.push(*stage);
                objects.push(*bound);
            }
        }
        // SAFETY: the caller's promise. Each is a twin of what the program has bound, and only graphics has twins.
        unsafe {
            if !objects.is_empty() {
                (checker.next_bind_shaders)(handle, objects.len() as u32, stages.as_ptr(), objects.as_ptr());
            } else if shaders.objects.is_empty() && replaces(&mut shaders.pipeline, program.forms.get(form)) {
                checker.device.cmd_bind_pipeline(handle, vk::PipelineBindPoint::GRAPHICS, shaders.pipeline);
            }
        }
    }

    /// The place of the program that the bound shader objects make, if there are any.
    fn join_objects(&mut self, point: BindPoint) -> Option<u32> {
        let objects = Some(&self.bound[point as usize].shaders.objects).filter(|objects| !objects.is_empty())?;
        let key: SmallVec<_> = objects.iter().map(|(_, shader, _)| shader.forms.get(Form::Own)).collect();
        if let Some(&at) = self.combinations.get(&key) {
            return Some(at);
        }
        let mut program = Program::join(objects.iter().map(|(_, shader, _)| &**shader));
        if program.holds_slot {
            program = program.plain();
            program.notices.iter().cloned().for_each(report::note);
        }
        let at = self.prepare(Arc::new(program));
        self.combinations.insert(key, at);
        Some(at)
    }
}

/// Stores a value, and says whether that changed anything.
fn replaces<T: PartialEq + Copy>(place: &mut T, value: T) -> bool {
    std::mem::replace(place, value) != value
}
