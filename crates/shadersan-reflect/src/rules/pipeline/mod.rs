//! What the stages of one pipeline must agree on.

mod bindings;
mod interface;

use shadersan_analysis::{Place, Stage};
use shadersan_instrument::Severity;
use shadersan_report::{Finding, Rule};
use shadersan_spirv::{Id, Module};

use super::{Options, error, hash};
use crate::context::Context;
use crate::{EntryPoint, Reflection};

/// A module that is given as a part of a pipeline.
#[derive(Clone, Copy)]
pub struct PipelineShader<'m> {
    /// What findings call it, such as its file's name.
    pub name: &'m str,
    /// The module.
    pub module: &'m Module,
}

/// One entry point of the pipeline.
#[derive(Clone, Copy)]
struct Part<'p> {
    /// The position of its module among those that were given.
    shader: usize,
    name: &'p str,
    stage: Stage,
    context: &'p Context<'p>,
    reflection: &'p Reflection,
    entry: &'p EntryPoint,
}

/// Findings, each with the position of the module that it is in.
type Found = Vec<(usize, Finding)>;

/// Compares modules that make one pipeline: a graphics pipeline with each stage once, or a ray-tracing pipeline with
/// one ray generation shader. Compute shaders stand alone. Each finding comes with the position of its module.
///
/// If a stage occurs twice, which shaders go together is unknown, and a notice says that none were compared.
pub fn check_pipeline(shaders: &[PipelineShader<'_>], options: &Options) -> Vec<(usize, Finding)> {
    let mut all = Vec::new();
    for (shader, PipelineShader { module, .. }) in shaders.iter().enumerate() {
        let stages = module.entry_points().iter().map(|entry| entry.model.and_then(Stage::of));
        all.extend(stages.enumerate().filter_map(|(entry, stage)| Some((stage?, shader, entry))));
    }
    all.retain(|&(stage, ..)| stage != Stage::Compute);
    all.sort();
    let (graphics, rays) = all.split_at(all.partition_point(|(stage, ..)| !stage.traces_rays()));
    let mut found = Found::new();
    for group in [graphics, rays] {
        let Some(&(first_stage, first_shader, _)) = group.first() else { continue };
        if group.iter().all(|it| it.1 == first_shader) || group.iter().all(|it| it.0 == first_stage) {
            continue;
        }
        let rivals = group.array_windows().find(|[(a, ..), (b, ..)]| match (*a, *b) {
            (_, Stage::Task | Stage::Mesh) if *a <= Stage::Geometry => true,
            _ => a == b && *a <= Stage::RayGeneration,
        });
        match rivals {
            Some(&[(a, first, _), (b, second, _)]) => {
                let (a, b) = (
                    format!("{a} shader in {}", shaders[first].name),
                    format!("{b} shader in {}", shaders[second].name),
                );
                let message = format!("stages are not compared: the {a} and the {b} cannot be in one pipeline");
                found.push((second, Finding { kind: Some(Rule::Interface.into()), ..Finding::notice(message) }));
            }
            None => compare(shaders, group, options, &mut found),
        }
    }
    found
}

fn compare(shaders: &[PipelineShader<'_>], group: &[(Stage, usize, usize)], options: &Options, found: &mut Found) {
    let context = |&(_, shader, _): &(_, usize, _)| Context::new(shaders[shader].module, &options.specialization);
    let contexts: Vec<_> = group.iter().map(context).collect();
    let reflections: Vec<_> = contexts.iter().map(Reflection::of).collect();
    let parts =
        group.iter().zip(&contexts).zip(&reflections).map(|((&(stage, shader, entry), context), reflection)| Part {
            shader,
            name: shaders[shader].name,
            stage,
            context,
            reflection,
            entry: &reflection.entry_points[entry],
        });
    let parts: Vec<_> = parts.collect();
    for (at, &later) in parts.iter().enumerate().skip(1) {
        interface::check(parts[at - 1], later, options, found);
        bindings::check(&parts[..at], later, found);
    }
}

impl Part<'_> {
    /// How a message names it.
    fn title(&self) -> String {
        format!("the {} shader in {}", self.stage, self.name)
    }

    /// A finding about one of its variables, or else about the entry point.
    fn finding(&self, severity: Severity, variable: Option<u32>, message: String) -> (usize, Finding) {
        let declaration = variable.and_then(|id| self.context.module.definition(Id(id)));
        let place = declaration.map(|inst| self.context.place(inst)).unwrap_or_default();
        let place = Place { stage: Some(self.stage), entry_point: Some(self.entry.name.clone()), ..place };
        let module = Some(hash(self.context.module));
        (self.shader, Finding { severity, module, ..error(Rule::Interface, message, place) })
    }
}
