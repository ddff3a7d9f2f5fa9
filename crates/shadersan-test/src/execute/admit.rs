//! Refuses what would be an invalid use of Vulkan, before any of it is made.

use ash::vk;
use shadersan_reflect::DescriptorType;

use super::pipeline::push_bytes;
use crate::hint::hint;
use crate::plan::{Pass, Plan, place};
use crate::resource::Form;
use crate::test::{Action, Step};
use crate::texel::Texel;
use crate::{Data, Device, Error, Test};

/// The mistakes that would be mistakes on any device.
pub(super) fn contents(test: &Test, plan: &Plan) -> Result<(), Error> {
    for (name, resource) in &test.resources {
        let check = || {
            let given = resource.data.bytes.len();
            match resource.form {
                Form::Buffer(_) if given == 0 => return Err("a buffer cannot be empty".to_owned()),
                Form::Buffer(_) => {}
                Form::Image(image) => {
                    let needed = image.texels()?.saturating_mul(Texel::of(image.format)?.bytes());
                    if given != 0 && given != needed {
                        return Err(format!("the image has {needed} bytes, but is given {given}"));
                    }
                }
            }
            links(test, &resource.data)
        };
        check().map_err(|cause| Error::Resource(name.clone(), cause))?;
    }
    for (number, (step, pass)) in test.steps.iter().zip(&plan.passes).enumerate() {
        let (needed, given) = (push_bytes(pass), step.state.push.bytes.len());
        let mistake = |cause| Error::Step(number, cause);
        if given < needed as usize {
            return Err(mistake(format!("the shader has {needed} bytes of push constants, but is given {given}")));
        }
        links(test, &step.state.push).map_err(mistake)?;
        if let Action::Draw(draw) = &step.action
            && let Some(name) = &draw.indices
            && let indices = test.resources[name].data.bytes.len() / size_of::<u32>()
            && indices < draw.vertices as usize
        {
            return Err(mistake(format!("it draws {} vertices, but `{name}` has {indices} indices", draw.vertices)));
        }
    }
    Ok(())
}

fn links(test: &Test, data: &Data) -> Result<(), String> {
    for (byte, name) in &data.links {
        if !test.resources.get(name).is_some_and(|it| matches!(it.form, Form::Buffer(_))) {
            return Err(format!("there is no buffer `{name}` to point at{}", hint(name, test.resources.keys())));
        }
        if byte.saturating_add(size_of::<u64>()) > data.bytes.len() {
            return Err(format!("the address of `{name}` does not fit at byte {byte}"));
        }
    }
    Ok(())
}

/// What this device cannot do.
pub(super) fn on_device(test: &Test, plan: &Plan, device: &Device) -> Result<(), Error> {
    for (name, shape) in &plan.images {
        device.require(device.gpu.offers(shape), || format!("images like `{name}`: {:?}", shape.format))?;
    }
    test.steps.iter().zip(&plan.passes).try_for_each(|(step, pass)| {
        commands(step, pass, device)?;
        descriptors(test, pass, device)
    })
}

fn commands(step: &Step, pass: &Pass, device: &Device) -> Result<(), Error> {
    let limits = &device.gpu.limits;
    let within = |sizes: [u32; 3], limits: [u32; 3]| sizes.into_iter().zip(limits).all(|(size, limit)| size <= limit);
    pass.entries.iter().try_for_each(|entry| device.admit(&entry.module))?;
    let push = push_bytes(pass);
    device.require(push <= limits.max_push_constants_size, || format!("{push} bytes of push constants"))?;
    let Action::Dispatch(groups) = step.action else {
        for input in &pass.inputs {
            let features = device.gpu.format_features(input.texel.format).buffer_features;
            let is_offered = features.contains(vk::FormatFeatureFlags::VERTEX_BUFFER);
            device.require(is_offered, || format!("vertex inputs of {:?}", input.texel.format))?;
        }
        return device.require(device.offer.can_draw, || "a graphics queue".to_owned());
    };
    let size = pass.entries[0].point.workgroup_size.unwrap_or([1; 3]);
    let invocations = size.into_iter().fold(1, u32::saturating_mul);
    let fits = within(size, limits.max_compute_work_group_size);
    device.require(fits && invocations <= limits.max_compute_work_group_invocations, || {
        format!("workgroups of {size:?}")
    })?;
    device.require(within(groups, limits.max_compute_work_group_count), || format!("dispatches of {groups:?}"))
}

fn descriptors(test: &Test, pass: &Pass, device: &Device) -> Result<(), Error> {
    use vk::FormatFeatureFlags as Feature;
    let limits = &device.gpu.limits;
    for slot in pass.slots.iter().filter(|slot| slot.variable.used) {
        let (ty, (set, _)) = (slot.variable.descriptor_type, place(&slot.variable));
        device.require(set < limits.max_bound_descriptor_sets, || format!("descriptor set {set}"))?;
        let is_full = ty == DescriptorType::Sampler || slot.given.len() >= slot.variable.count.unwrap_or(1) as usize;
        device.require(is_full || device.offer.partial_binding, || "partially bound descriptors".to_owned())?;
        for name in &slot.given {
            let (resource, features) = (&test.resources[name], |format| device.gpu.format_features(format));
            let bytes = resource.data.bytes.len();
            let is_offered = match (ty, resource.form) {
                (DescriptorType::UniformBuffer, _) => bytes <= limits.max_uniform_buffer_range as usize,
                (DescriptorType::StorageBuffer, _) => bytes <= limits.max_storage_buffer_range as usize,
                (_, Form::Buffer(Some(format))) => {
                    let is_uniform = ty == DescriptorType::UniformTexelBuffer;
                    let needed = if is_uniform { Feature::UNIFORM_TEXEL_BUFFER } else { Feature::STORAGE_TEXEL_BUFFER };
                    let texels = Texel::of(format).map_or(0, |texel| bytes / texel.bytes());
                    features(format).buffer_features.contains(needed)
                        && texels <= limits.max_texel_buffer_elements as usize
                }
                (_, Form::Image(image)) if slot.sampler.filter == vk::Filter::LINEAR => {
                    features(image.format).optimal_tiling_features.contains(Feature::SAMPLED_IMAGE_FILTER_LINEAR)
                }
                _ => true,
            };
            device.require(is_offered, || format!("a {ty} of the size and format of `{name}`"))?;
        }
    }
    Ok(())
}
