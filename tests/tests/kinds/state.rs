//! `descriptor-unset`, `descriptor-stale` and `descriptor-type`.

use shadersan_tests::{Binding, Gpu, Needs, Run, Shader, Shape, check, pick, vk};

const PARTIAL: vk::DescriptorBindingFlags = vk::DescriptorBindingFlags::PARTIALLY_BOUND;
const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;

fn gpu() -> Gpu {
    let features = vk::PhysicalDeviceVulkan12Features::default()
        .runtime_descriptor_array(true)
        .descriptor_binding_partially_bound(true)
        .descriptor_binding_storage_buffer_update_after_bind(true)
        .shader_uniform_texel_buffer_array_dynamic_indexing(true);
    let core = |it: vk::PhysicalDeviceFeatures| {
        it.shader_storage_buffer_array_dynamic_indexing(true).shader_sampled_image_array_dynamic_indexing(true)
    };
    Needs::vulkan(2).core(core).features(features).instance_extension(vk::EXT_DEBUG_UTILS_NAME).gpu()
}

pub(crate) fn name(gpu: &Gpu, handle: impl vk::Handle, name: &std::ffi::CStr) {
    let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(handle).object_name(name);
    let utils = shadersan_tests::ash::ext::debug_utils::Device::new(&gpu.instance, gpu);
    unsafe { utils.set_debug_utils_object_name(&info) }.unwrap();
}

#[test]
fn holes_and_ended_resources_of_every_kind() {
    let report = check(|| {
        let gpu = gpu();
        let (seen, kept, gone) = (gpu.buffer(&[9_u32; 8]), gpu.buffer(&[1_u32]), gpu.buffer(&[2_u32]));
        let [image, gone_image] = [1, 2].map(|value| gpu.image(Shape::flat(1, 1)).filled(value));
        let (sampler, gone_sampler) = (gpu.sampler(), gpu.sampler());
        let [view, orphan] = [&kept, &gone].map(|buffer| buffer.view(vk::Format::R32_UINT, 0, 4));
        let texels = |view| Binding::texels(vk::DescriptorType::UNIFORM_TEXEL_BUFFER, view);
        let valid = [kept.storage(), image.sampled(), Binding::sampler(*sampler), texels(*view)];
        let bindings = valid.map(|binding| binding.count(3).flags(PARTIAL));
        let bindings = [&[seen.storage()], &bindings[..], &[Binding::unwritten(STORAGE, 1).flags(PARTIAL)]].concat();
        let program = gpu.compute_program(&Shader::file("descriptor-state/holes.comp"), &bindings);
        let doomed = [gone.storage(), gone_image.sampled(), Binding::sampler(*gone_sampler), texels(*orphan)];
        (1..).zip(&doomed).for_each(|(binding, contents)| program.set.write(binding, 2, contents));
        name(&gpu, *gone.handle, c"Old chunk");
        drop((gone, gone_image, gone_sampler));
        program.dispatch::<u32>(&[], [1, 1, 1]);
        assert_eq!(seen.read::<u32>(), pick([0; 8], [1; 8]));
    });
    let Some(report) = report else { return };
    let note = |facts| report.finding(facts)["notes"][0].as_str().unwrap().to_owned();
    assert_eq!(note("binding=1 access=store"), "buffer \"Old chunk\" was destroyed");
    assert!(note("binding=4").ends_with("is unusable since buffer \"Old chunk\" was destroyed"));
}

#[test]
fn views_of_the_wrong_type() {
    let report = check(|| {
        let gpu = gpu();
        let (seen, flat) = (gpu.buffer(&[9_u32; 4]), gpu.image(Shape::flat(1, 1)).filled(1));
        let stack = flat.part(vk::ImageViewType::TYPE_2D_ARRAY, Shape::flat(1, 1).whole());
        let floats = gpu.image(Shape { format: vk::Format::R32_SFLOAT, ..Shape::flat(1, 1) }).filled(1);
        let stack = Binding::image(vk::DescriptorType::SAMPLED_IMAGE, *stack, vk::Sampler::null());
        let views = Binding::array([flat.sampled(), stack, floats.sampled()]).flags(PARTIAL);
        gpu.compute(&Shader::file("descriptor-state/types.comp"), &[seen.storage(), views], [1, 1, 1]);
        assert_eq!(seen.read::<u32>(), pick([0; 4], [1; 4]));
    });
    let message = "load from `flats[1]`, but its descriptor is a 2D array view and not a 2D view";
    report.inspect(|report| assert_eq!(report.finding("index=1")["message"], message));
}

const INDEXED: &str = "
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) buffer Seen { uint seen; };
layout(binding = 1) buffer Word { uint word; } buffers[];
layout(push_constant) uniform Push { uint index; };
void main() { seen = buffers[index].word; } // error descriptor-stale count=1";

#[test]
fn a_rewritten_element_forgets_its_old_resource_and_a_recorded_command_sees_the_new_state() {
    Run::new().check(|| {
        let gpu = gpu();
        let (seen, first, second) = (gpu.buffer(&[9_u32]), gpu.buffer(&[1_u32]), gpu.buffer(&[2_u32]));
        let array = Binding::unwritten(STORAGE, 100_000).flags(PARTIAL | vk::DescriptorBindingFlags::UPDATE_AFTER_BIND);
        let program = gpu.compute_program(&Shader::inline("indexed.comp", INDEXED), &[seen.storage(), array]);
        let commands = gpu.record(|commands| {
            program.bind(commands);
            program.push(commands, &[99_999_u32]);
            unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
        });
        program.set.write(1, 99_999, &first.storage());
        program.set.write(1, 99_999, &second.storage());
        drop(first);
        commands.run();
        assert_eq!(seen.read::<u32>(), [2]);
        drop(second);
        commands.run();
        assert_eq!(seen.read::<u32>(), [0]);
    });
}

#[test]
fn a_plain_binding_is_judged_by_the_host_even_if_its_line_does_not_run() {
    let shader = "
        layout(binding = 0) buffer Unset { uint unset; };
        layout(binding = 1) buffer Stale { uint stale; };
        layout(binding = 2, r32ui) uniform uimage3D volume;
        void main() {
            if (gl_WorkGroupID.x > 0) {
                unset = 1; // error descriptor-unset command_number=1 resource=Unset
                stale = 1; // error descriptor-stale
                imageStore(volume, ivec3(0), uvec4(1)); // warning descriptor-type
            }
        }";
    Run::new().unvalidated().check(|| {
        let gpu = gpu();
        let (gone, flat) = (gpu.buffer(&[1_u32]), gpu.image(Shape::flat(1, 1)));
        let bindings = [Binding::unwritten(STORAGE, 1), gone.storage(), flat.storage()];
        let program = gpu.compute_program(&Shader::inline("plain.comp", shader), &bindings);
        drop(gone);
        program.dispatch::<u32>(&[], [0, 1, 1]);
    });
}
