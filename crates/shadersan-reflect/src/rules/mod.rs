//! The rules that a module is held to without running it.

mod bounds;
mod layout;
mod pipeline;
mod tensor;
mod texture;

use shadersan_analysis::{Place, Slot};
use shadersan_instrument::Severity;
use shadersan_report::{Finding, FindingKind};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Id, Inst, InstId, Location, Module, Position, Specialization};

pub use self::layout::LayoutFeatures;
pub use self::pipeline::{PipelineShader, check_pipeline};
use crate::context::Context;

/// What a module is checked for.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The layouts that the device takes.
    pub layout: LayoutFeatures,
    /// Whether offsets and strides go unchecked.
    pub skip_block_layout: bool,
    /// Whether a type may have a layout in a storage class that forbids one.
    pub skip_forbidden_layout: bool,
    /// Whether indices go unchecked. Proofs about them take most of the time.
    pub skip_bounds: bool,
    /// Whether the device has `maintenance4`, which lets an output vector be longer than its input.
    pub maintenance4: bool,
    /// The values of specialization constants. By default, only what is wrong for all values is reported.
    pub specialization: Specialization,
}

/// Finds the faults of one module, in the order of its instructions.
pub fn check(module: &Module, options: &Options) -> Vec<Finding> {
    let context = Context::new(module, &options.specialization);
    let mut findings = layout::check(&context, options);
    for inst in module.instructions().filter(|inst| inst.op().is_some_and(is_on_resource)) {
        findings.extend(tensor::check(&context, inst));
        findings.extend(texture::check(&context, inst));
    }
    if !options.skip_bounds {
        findings.extend(bounds::check(module, options));
    }
    findings.sort_by_key(|finding| finding.place.word);
    if !findings.is_empty() {
        let hash = hash(module);
        findings.iter_mut().for_each(|finding| finding.module = Some(hash.clone()));
    }
    findings
}

/// Whether an instruction may be about an image or a tensor.
fn is_on_resource(op: Op) -> bool {
    let plain = [
        Op::Variable..=Op::Variable,
        Op::Load..=Op::Transpose,
        Op::ConvertFToU..=Op::BitCount,
        Op::Phi..=Op::Unreachable,
    ];
    !plain.iter().any(|range| range.contains(&op))
}

fn hash(module: &Module) -> String {
    format!("{:016x}", module.hash())
}

fn error(kind: impl Into<FindingKind>, message: String, place: Place) -> Finding {
    Finding { severity: Severity::Error, kind: Some(kind.into()), place, ..Finding::notice(message) }
}

impl Context<'_> {
    /// Where an instruction is. A global variable has the line that declares it, or else that of its first use.
    fn place(&self, inst: Inst<'_>) -> Place {
        let module = self.module;
        let declared = || self.debug_info.declared(inst.result()?, None);
        let first_use = || {
            let (id, mut code) = (inst.result()?, module.functions().iter().flat_map(|it| module.span(&it.span)));
            self.locate(code.find(|&user| {
                let mut names_it = false;
                module.id_operands(user, |position| names_it |= user.id(position) == id);
                names_it
            })?)
        };
        let place = place_of(self.locate(inst).or_else(declared).or_else(first_use).unwrap_or_default(), inst.at());
        if inst.is(Op::Variable) || inst.is(Op::UntypedVariableKHR) { self.about(inst.id(2), place) } else { place }
    }

    /// The source of an instruction inside a function.
    fn locate(&self, inst: Inst<'_>) -> Option<Location> {
        let function = self.module.function_at(inst.at())?;
        let block = function.block_at(inst.at()).map(|block| function.blocks[block.index()].body.start);
        let (mut position, before) = (Position::default(), block.unwrap_or(inst.at())..inst.at());
        self.module.span(&before).for_each(|earlier| position.advance(self.module, earlier));
        Some(self.debug_info.locate(function.id, position))
    }

    /// Adds a variable's name, set and binding to a place.
    fn about(&self, variable: Id, place: Place) -> Place {
        let slot = Slot::of(self.module, variable);
        let (set, binding) = (slot.map(|slot| slot.set), slot.map(|slot| slot.binding));
        Place { resource: self.variable_name(variable), set, binding, ..place }
    }
}

fn place_of(Location { file, line, column, text, function }: Location, at: InstId) -> Place {
    Place { file, line, column, source: text, function, word: Some(at.0), ..Place::default() }
}
