//! Whether stages agree on what each binding holds.

use shadersan_instrument::Severity;

use super::{Found, Part};
use crate::{DescriptorType, Member, Resource, ScalarKind};

pub(super) fn check(earlier: &[Part<'_>], later: Part<'_>, found: &mut Found) {
    for resource in used(later) {
        let Some((set, binding)) = resource.set.zip(resource.binding) else { continue };
        // A stage may alias one binding with several variables. It is enough that one of them agrees.
        let conflict = earlier.iter().find_map(|&part| {
            let rivals = used(part).filter(|rival| (rival.set, rival.binding) == (resource.set, resource.binding));
            let conflicts: Option<Vec<_>> = rivals.map(|rival| conflict((later, resource), (part, rival))).collect();
            Some((part, conflicts?.pop()?))
        });
        if let Some((part, (severity, here, there))) = conflict {
            let message = format!("set {set}, binding {binding} {here}, but in {} it {there}", part.title());
            found.push(later.finding(severity, Some(resource.id), message));
        }
    }
    let block = |part: Part<'_>| part.entry.push_constants.as_ref().map(|push| push.block);
    let conflict =
        earlier.iter().find_map(|&part| Some((part, members((later, block(later)?), (part, block(part)?))?)));
    if let Some((part, (severity, here, there))) = conflict {
        let message = format!("the push-constant block {here}, but in {} it {there}", part.title());
        found.push(later.finding(severity, None, message));
    }
}

fn used(part: Part<'_>) -> impl Iterator<Item = &Resource> {
    part.entry.resources.iter().map(move |it| &part.reflection.resources[it.resource])
}

/// How bad it is, and what each side says.
type Conflict = (Severity, String, String);

fn conflict((here, a): (Part<'_>, &Resource), (there, b): (Part<'_>, &Resource)) -> Option<Conflict> {
    use DescriptorType::{CombinedImageSampler, SampledImage, Sampler};
    let both = |severity, say: &dyn Fn(&Resource) -> String| Some((severity, say(a), say(b)));
    // The elements of an array may hold different things, if each stage uses its own.
    let severity = if a.count == Some(1) && b.count == Some(1) { Severity::Error } else { Severity::Warning };
    let fits_combined = |it: &Resource| matches!(it.descriptor_type, Sampler | CombinedImageSampler | SampledImage);
    if a.descriptor_type != b.descriptor_type && !(fits_combined(a) && fits_combined(b)) {
        return both(severity, &|it| format!("has the descriptor type {}", it.descriptor_type));
    }
    let view = |it: &Resource| {
        let image = it.image?;
        let is_float = image.sampled_type.map(|scalar| scalar.kind == ScalarKind::Float);
        Some((image.dimension, image.arrayed, image.multisampled, is_float))
    };
    let format = |it: &Resource| it.image?.format;
    if severity == Severity::Error && view(a).zip(view(b)).is_some_and(|(a, b)| a != b) {
        return both(severity, &|it| format!("is `{}`", it.type_name));
    }
    if let Some((here, there)) = format(a).zip(format(b)).filter(|(x, y)| x != y && severity == Severity::Error) {
        return Some((Severity::Warning, format!("has the format {here:?}"), format!("has {there:?}")));
    }
    if let Some((here, there)) = a.count.zip(b.count).filter(|(a, b)| a != b) {
        return Some((Severity::Warning, format!("has a count of {here}"), format!("has {there}")));
    }
    members((here, a.block?), (there, b.block?))
}

/// Two stages may see one buffer differently, but a member of the same name is meant to be the same bytes.
fn members((here, a): (Part<'_>, u32), (there, b): (Part<'_>, u32)) -> Option<Conflict> {
    let (a, b) = (here.reflection.block(a)?, there.reflection.block(b)?);
    let shape = |it: &Member| {
        // The names of structures may differ, and so may the lengths of arrays.
        let scalars = it.block.is_none().then(|| it.type_name.split('[').next().map(str::to_owned));
        (it.offset, scalars, it.array_strides.clone(), it.matrix_stride, it.row_major)
    };
    let say = |it: &Member, name: &str| {
        let stride = it.array_strides.first().map(|stride| format!(" with stride {stride}")).unwrap_or_default();
        let major = if it.row_major { "row-major " } else { "" };
        Some(format!("has {major}`{} {name}` at offset {}{stride}", it.type_name, it.offset?))
    };
    a.members.iter().find_map(|member| {
        let name = member.name.as_ref()?;
        let rival = b.members.iter().find(|rival| rival.name == member.name && shape(rival) != shape(member))?;
        Some((Severity::Warning, say(member, name)?, say(rival, name)?))
    })
}
