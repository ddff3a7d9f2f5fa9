//! Whether a stage's inputs match the outputs of the stage before it.

use rustc_hash::FxHashMap;
use shadersan_analysis::Stage;
use shadersan_instrument::Severity;
use shadersan_spirv::Id;

use super::{Found, Part};
use crate::{InterfaceSlot, Options, ScalarKind};

pub(super) fn check(producer: Part<'_>, consumer: Part<'_>, options: &Options, found: &mut Found) {
    use Stage::*;
    match (producer.stage, consumer.stage) {
        (Task, Mesh) => return payload(producer, consumer, found),
        (Vertex, TessellationControl) | (TessellationControl, TessellationEvaluation) | (Mesh, Fragment) => {}
        (Vertex | TessellationEvaluation | Geometry, Geometry | Fragment) => {}
        _ if consumer.stage.traces_rays() => return,
        _ => {
            let message = format!("inputs are not compared: a stage is missing after {}", producer.title());
            return found.push(consumer.finding(Severity::Notice, None, message));
        }
    }
    let outputs = producer.entry.outputs.iter();
    let outputs: FxHashMap<_, _> =
        outputs.flat_map(|output| words(output).map(move |word| ((word, output.patch), output))).collect();
    for input in &consumer.entry.inputs {
        let (title, mut faults) = (producer.title(), Vec::new());
        for word @ (location, component) in words(input) {
            let output = outputs.get(&(word, input.patch)).or_else(|| outputs.get(&(word, !input.patch)));
            faults.extend(match output {
                Some(output) => mismatch(input, output, &title, options),
                None => {
                    let part = if component == 0 { String::new() } else { format!("component {component} of ") };
                    Some((Severity::Error, format!("{title} has no output at {part}location {location}")))
                }
            });
        }
        // An array whose length is a specialization constant is taken as one element, and may well be longer.
        let is_sized = |part: Part<'_>, slot: &InterfaceSlot| {
            part.context
                .module
                .data_type(Id(slot.id))
                .is_some_and(|ty| slot.per_vertex || part.context.count(ty).is_some())
        };
        let may_reach = |output: &InterfaceSlot| {
            output.location < input.location.saturating_add(input.locations) && !is_sized(producer, output)
        };
        let worst = faults.iter().find(|(severity, _)| *severity == Severity::Error).or(faults.first());
        if let Some((severity, fault)) = worst {
            let severity = if producer.entry.outputs.iter().any(may_reach) { Severity::Warning } else { *severity };
            let message = format!("input {} is at location {}, but {fault}", describe(input), input.location);
            found.push(consumer.finding(severity, Some(input.id), message));
        }
    }
}

/// The locations and components that a slot covers.
fn words(slot: &InterfaceSlot) -> impl Iterator<Item = (u32, u32)> + use<> {
    let InterfaceSlot { location, locations, component, .. } = *slot;
    let count = slot.components * slot.scalar.bits.div_ceil(32).min(2);
    let vectors = (0..locations).step_by(count.div_ceil(4).max(1) as usize);
    vectors.flat_map(move |first| {
        let words = (0..count).map(move |word| word.saturating_add(component));
        words.map(move |word| (location.saturating_add(first).saturating_add(word / 4), word % 4))
    })
}

fn describe(slot: &InterfaceSlot) -> String {
    slot.name.as_ref().map_or(format!("`{}`", slot.type_name), |name| format!("`{} {name}`", slot.type_name))
}

fn mismatch(
    input: &InterfaceSlot,
    output: &InterfaceSlot,
    title: &str,
    options: &Options,
) -> Option<(Severity, String)> {
    let number = |slot: &InterfaceSlot| (slot.scalar.kind == ScalarKind::Float, slot.scalar.bits);
    let (severity, remark) = if number(input) != number(output) {
        (Severity::Error, "")
    } else if input.patch != output.patch {
        (Severity::Error, ", and only one of them is `patch`")
    } else if input.per_primitive != output.per_primitive {
        (Severity::Error, ", and only one of them is per primitive")
    } else if input.scalar != output.scalar {
        (Severity::Warning, ", and only one of them is signed")
    } else if output.components > input.components && !options.maintenance4 {
        (Severity::Error, "; a longer output needs the feature maintenance4 of Vulkan 1.3")
    } else if input.used && !output.written {
        (Severity::Warning, " and never writes it")
    } else {
        return None;
    };
    Some((severity, format!("{title} has {} there{remark}", describe(output))))
}

fn payload(task: Part<'_>, mesh: Part<'_>, found: &mut Found) {
    let Some(taken) = mesh.entry.task_payload.as_ref().and_then(|payload| payload.size) else { return };
    let given = task.entry.task_payload.as_ref().map_or(Some(0), |payload| payload.size);
    if let Some(given) = given.filter(|&given| given != taken) {
        let severity = if given < taken { Severity::Error } else { Severity::Warning };
        let message = format!("the task payload has {taken} bytes, but {} gives {given}", task.title());
        found.push(mesh.finding(severity, None, message));
    }
}
