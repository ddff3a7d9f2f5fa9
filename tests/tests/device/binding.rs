//! The ways to bind a buffer. Each must tell the shader the range that the driver has.

use std::slice::from_ref;

use shadersan_tests::ash::{self, ext, khr};
use shadersan_tests::{Binding, Buffer, Gpu, Needs, Owned, Run, Shader, vk};

use crate::descriptors::indexing;
use crate::fixtures::{COMPUTE, OVERRUN, OVERRUN_FACTS, Poke, aliases, finds, poke, seen};

const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;

fn words(buffer: &Buffer<'_>, count: u64) -> vk::DescriptorBufferInfo {
    vk::DescriptorBufferInfo { buffer: *buffer.handle, offset: 0, range: count * 4 }
}

#[test]
fn a_dynamic_offset_belongs_to_its_dispatch() {
    finds("index=4 bound=4 count=1 offset_bytes=768 command_number=2", || {
        let gpu = Gpu::new();
        let data = gpu.buffer(&[0_u32; 256]);
        let dynamic = data.storage().range(256, 16).of_type(vk::DescriptorType::STORAGE_BUFFER_DYNAMIC);
        let program = gpu.compute_program(&Poke::shader(), &[dynamic]);
        gpu.execute(|commands| {
            unsafe { gpu.cmd_bind_pipeline(commands, COMPUTE, *program.pipeline) };
            for (offset, index) in [(0, 3), (512, 4), (256, 0)] {
                unsafe {
                    gpu.cmd_bind_descriptor_sets(
                        commands,
                        COMPUTE,
                        *program.layout,
                        0,
                        &[program.set.handle],
                        &[offset],
                    )
                };
                poke(&gpu, commands, *program.layout, &[index]);
            }
        });
        let written: Vec<_> = data.read::<u32>().into_iter().enumerate().filter(|&(_, word)| word != 0).collect();
        assert_eq!(written, [(67, 4), (128, 1)]);
    });
}

#[test]
fn the_whole_size_is_what_follows_the_offset() {
    finds("index=3 bound=3 count=1 offset_bytes=256", || {
        let gpu = Gpu::new();
        let data = gpu.buffer(&[0_u32; 67]);
        let program = gpu.compute_program(&Poke::shader(), &[data.storage().range(256, vk::WHOLE_SIZE)]);
        [2_u32, 3].into_iter().for_each(|index| program.dispatch(&[index], [1, 1, 1]));
    });
}

#[test]
fn sets_change_between_dispatches_and_handles_are_reused() {
    finds("index=5 bound=4 count=20", || {
        let gpu = Gpu::new();
        let short = Poke::new(&gpu);
        for _ in 0..20 {
            let sets = [32, 16, 32].map(|bytes| gpu.set(&[short.data.storage().range(0, bytes)]));
            gpu.execute(|commands| {
                short.program.bind(commands);
                for set in &sets {
                    unsafe {
                        gpu.cmd_bind_descriptor_sets(commands, COMPUTE, *short.program.layout, 0, &[set.handle], &[])
                    };
                    poke(&gpu, commands, *short.program.layout, &[5]);
                }
            });
            unsafe { gpu.free_descriptor_sets(*sets[0].pool, &[sets[0].handle]) }.unwrap();
            unsafe { gpu.reset_descriptor_pool(*sets[1].pool, Default::default()) }.unwrap();
        }
    });
}

#[test]
fn a_copy_takes_the_range_as_it_was() {
    finds("index=2 bound=2 count=1", || {
        let gpu = Gpu::new();
        let poke = Poke::new(&gpu);
        let source = gpu.set(&[Binding::array([32, 8].map(|bytes| poke.data.storage().range(0, bytes)))]);
        let copy = vk::CopyDescriptorSet::default().src_set(source.handle).src_array_element(1).descriptor_count(1);
        unsafe { gpu.update_descriptor_sets(&[], &[copy.dst_set(poke.program.set.handle)]) };
        source.write(0, 1, &poke.data.storage());
        poke.run(&[1, 2]);
    });
}

#[test]
fn a_write_spills_past_an_empty_binding_into_the_next() {
    let text = "layout(binding = 0) buffer First { uint first[]; };
        layout(binding = 2) buffer Second { uint second[]; };
        void main() {
            first[7] = 1;
            second[2] = 1; // error buffer-bounds binding=2 index=2 bound=2
        }";
    Run::new().check(|| {
        let gpu = Gpu::new();
        let data = gpu.buffer(&[0_u32; 8]);
        let bindings = [1, 0, 1].map(|count| Binding::unwritten(STORAGE, count));
        let program = gpu.compute_program(&Shader::inline("spill.comp", text), &bindings);
        let both = [words(&data, 8), words(&data, 2)];
        let write = vk::WriteDescriptorSet::default().dst_set(program.set.handle).descriptor_type(STORAGE);
        unsafe { gpu.update_descriptor_sets(&[write.buffer_info(&both)], &[]) };
        program.dispatch::<u32>(&[], [1, 1, 1]);
    });
}

/// A template that reads one buffer from the second of an array of them.
fn template<'g>(
    gpu: &'g Gpu,
    info: vk::DescriptorUpdateTemplateCreateInfo<'_>,
) -> Owned<'g, vk::DescriptorUpdateTemplate> {
    let entry = vk::DescriptorUpdateTemplateEntry::default().descriptor_type(STORAGE).descriptor_count(1);
    let entries = [entry.offset(size_of::<vk::DescriptorBufferInfo>())];
    let template = unsafe { gpu.create_descriptor_update_template(&info.descriptor_update_entries(&entries), None) };
    gpu.own(template.unwrap(), ash::Device::destroy_descriptor_update_template)
}

#[test]
fn a_template_by_both_of_its_names() {
    finds("index=2 bound=2 count=2", || {
        let gpu = Needs::vulkan(1).extension(khr::descriptor_update_template::NAME).gpu();
        for name in [c"vkUpdateDescriptorSetWithTemplate", c"vkUpdateDescriptorSetWithTemplateKHR"] {
            let poke = Poke::of(&gpu, &Poke::shader().target("vulkan1.1"));
            let set = &poke.program.set;
            let template =
                template(&gpu, vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_set_layout(*set.layout));
            let data = [words(&poke.data, 8), words(&poke.data, 2)];
            let update: vk::PFN_vkUpdateDescriptorSetWithTemplate = unsafe { gpu.function(name) };
            unsafe { update(gpu.handle(), set.handle, *template, data.as_ptr().cast()) };
            poke.run(&[1, 2]);
        }
    });
}

/// A device that has the commands of `VK_KHR_maintenance6` and push descriptors by their 1.4 names too.
fn both_names() -> Gpu {
    let features = vk::PhysicalDeviceMaintenance6FeaturesKHR::default().maintenance6(true);
    Needs::vulkan(4).extension(khr::push_descriptor::NAME).extension(khr::maintenance6::NAME).features(features).gpu()
}

/// Each of the eight commands pushes a range that holds element 5, and then one that does not.
#[test]
fn push_descriptors_by_every_command() {
    finds("index=5 bound=4 count=8 command_number=2", || {
        let gpu = both_names();
        let data = gpu.buffer(&[0_u32; 8]);
        let set = gpu.set_layout(&[data.storage()], vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
        let layout = gpu.layout(&[*set], 4);
        let pipeline = gpu.compute_pipeline(*layout, &Poke::shader());
        let info =
            vk::DescriptorUpdateTemplateCreateInfo::default().pipeline_bind_point(COMPUTE).pipeline_layout(*layout);
        let template = template(&gpu, info.template_type(vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR));

        let plain: [vk::PFN_vkCmdPushDescriptorSetKHR; 2] = aliases(&gpu, "vkCmdPushDescriptorSet");
        let plain2: [vk::PFN_vkCmdPushDescriptorSet2KHR; 2] = aliases(&gpu, "vkCmdPushDescriptorSet2");
        let templated: [vk::PFN_vkCmdPushDescriptorSetWithTemplateKHR; 2] =
            aliases(&gpu, "vkCmdPushDescriptorSetWithTemplate");
        let templated2: [vk::PFN_vkCmdPushDescriptorSetWithTemplate2KHR; 2] =
            aliases(&gpu, "vkCmdPushDescriptorSetWithTemplate2");
        let push = |commands, way: usize, count| unsafe {
            let buffers = [Default::default(), words(&data, count)];
            let write = vk::WriteDescriptorSet::default().descriptor_type(STORAGE).buffer_info(&buffers[1..]);
            let info =
                vk::PushDescriptorSetInfoKHR::default().stage_flags(vk::ShaderStageFlags::COMPUTE).layout(*layout);
            let by_template = vk::PushDescriptorSetWithTemplateInfoKHR::default().descriptor_update_template(*template);
            let p_data = buffers.as_ptr().cast();
            match way / 2 {
                0 => plain[way % 2](commands, COMPUTE, *layout, 0, 1, &write),
                1 => plain2[way % 2](commands, &info.descriptor_writes(from_ref(&write))),
                2 => templated[way % 2](commands, *template, *layout, 0, p_data),
                _ => templated2[way % 2](
                    commands,
                    &vk::PushDescriptorSetWithTemplateInfoKHR { p_data, ..by_template.layout(*layout) },
                ),
            }
        };
        gpu.execute(|commands| {
            unsafe { gpu.cmd_bind_pipeline(commands, COMPUTE, *pipeline) };
            for (way, count) in (0..8).flat_map(|way| [(way, 8), (way, 4)]) {
                push(commands, way, count);
                poke(&gpu, commands, *layout, &[5]);
            }
        });
    });
}

#[test]
fn sets_and_constants_by_the_commands_of_maintenance6() {
    finds("index=4 count=2", || {
        let gpu = both_names();
        let poke = Poke::new(&gpu);
        let (layout, all) = (*poke.program.layout, vk::ShaderStageFlags::ALL);
        let binds: [vk::PFN_vkCmdBindDescriptorSets2KHR; 2] = aliases(&gpu, "vkCmdBindDescriptorSets2");
        let pushes: [vk::PFN_vkCmdPushConstants2KHR; 2] = aliases(&gpu, "vkCmdPushConstants2");
        for (bind, push) in binds.into_iter().zip(pushes) {
            gpu.execute(|commands| unsafe {
                let sets =
                    vk::BindDescriptorSetsInfoKHR::default().stage_flags(vk::ShaderStageFlags::COMPUTE).layout(layout);
                bind(commands, &sets.descriptor_sets(&[poke.program.set.handle]));
                push(
                    commands,
                    &vk::PushConstantsInfoKHR::default().layout(layout).stage_flags(all).values(&4_u32.to_ne_bytes()),
                );
                gpu.cmd_bind_pipeline(commands, COMPUTE, *poke.program.pipeline);
                gpu.cmd_dispatch(commands, 1, 1, 1);
            });
        }
    });
}

#[test]
fn an_inline_uniform_block_is_as_long_as_its_binding() {
    let text = "layout(push_constant) uniform Push { uint past; };
        layout(binding = 0) buffer Seen { uint seen[]; };
        layout(binding = 1) uniform Inline { uvec4 rows[2]; };
        layout(binding = 2) buffer After { uint after[]; };
        void main() {
            seen[0] = rows[past].y;
            seen[1] = rows[1 + past].x; // error array-bounds index=2 bound=2
            seen[2] = after[past]; // error buffer-bounds binding=2 index=1 bound=1
        }";
    Run::new().check(|| {
        let gpu =
            Needs::vulkan(3).features(vk::PhysicalDeviceVulkan13Features::default().inline_uniform_block(true)).gpu();
        let (seen, after, ty) =
            (gpu.buffer(&[9_u32; 3]), gpu.buffer(&[9_u32]), vk::DescriptorType::INLINE_UNIFORM_BLOCK);
        let bindings = [seen.storage(), Binding::unwritten(ty, 32), after.storage()];
        let program = gpu.compute_program(&Shader::inline("inline.comp", text), &bindings);
        let mut block = vk::WriteDescriptorSetInlineUniformBlock::default().data(&[1; 32]);
        let write = vk::WriteDescriptorSet::default().dst_set(program.set.handle).dst_binding(1).descriptor_type(ty);
        unsafe { gpu.update_descriptor_sets(&[write.descriptor_count(32).push_next(&mut block)], &[]) };
        program.dispatch(&[1_u32], [1, 1, 1]);
        assert_eq!(seen.read::<u32>(), [0x0101_0101, 0, 0]);
    });
}

#[test]
fn an_update_after_recording_counts() {
    finds("index=5 bound=4 count=1", || {
        let gpu = indexing();
        let data = gpu.buffer(&[0_u32; 8]);
        let binding = data.storage().range(0, 4).flags(vk::DescriptorBindingFlags::UPDATE_AFTER_BIND);
        let program = gpu.compute_program(&Poke::shader(), &[binding]);
        let commands = gpu.record(|commands| {
            program.bind(commands);
            poke(&gpu, commands, *program.layout, &[5]);
        });
        for bytes in [32, 16, 24] {
            program.set.write(0, 0, &data.storage().range(0, bytes));
            commands.run();
        }
    });
}

#[test]
fn the_last_of_very_many_descriptors() {
    let text = "#extension GL_EXT_nonuniform_qualifier : require
        layout(push_constant) uniform Push { uint index; };
        layout(binding = 0) buffer Data { uint words[]; } buffers[];
        void main() {
            buffers[index].words[1] = 1; // error buffer-bounds element=199999 bound=1 // error descriptor-index bound=200000
        }";
    Run::new().unvalidated().check(|| {
        let gpu = indexing();
        let flags = vk::DescriptorBindingFlags::UPDATE_AFTER_BIND | vk::DescriptorBindingFlags::PARTIALLY_BOUND;
        let (data, many) = (gpu.buffer(&[0_u32; 2]), Binding::unwritten(STORAGE, 200_000).flags(flags));
        let program = gpu.compute_program(&Shader::inline("many.comp", text), &[many]);
        program.set.write(0, 199_998, &Binding::array([data.storage(), data.storage().range(0, 4)]));
        (199_998..=200_000_u32).for_each(|index| program.dispatch(&[index], [1, 1, 1]));
        assert_eq!(data.read::<u32>(), [0, 1]);
    });
}

#[test]
fn a_mutable_descriptor() {
    finds(OVERRUN_FACTS, || {
        let features = vk::PhysicalDeviceMutableDescriptorTypeFeaturesEXT::default().mutable_descriptor_type(true);
        let gpu = Needs::vulkan(2).extension(ext::mutable_descriptor_type::NAME).features(features).gpu();
        let (data, ty) = (gpu.buffer(&[0_u32; 8]), vk::DescriptorType::MUTABLE_EXT);
        let lists = [vk::MutableDescriptorTypeListEXT::default()
            .descriptor_types(&[vk::DescriptorType::UNIFORM_BUFFER, STORAGE])];
        let mut types = vk::MutableDescriptorTypeCreateInfoEXT::default().mutable_descriptor_type_lists(&lists);
        let binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(ty).descriptor_count(1);
        let bindings = [binding.stage_flags(vk::ShaderStageFlags::COMPUTE)];
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings).push_next(&mut types);
        let set_layout = unsafe { gpu.create_descriptor_set_layout(&info, None) }.unwrap();
        let set_layout = gpu.own(set_layout, ash::Device::destroy_descriptor_set_layout);
        let set = gpu.set_of(set_layout, &[Binding::unwritten(ty, 1)]);
        set.write(0, 0, &data.uniform());
        set.write(0, 0, &data.storage().range(0, 16));
        let layout = gpu.layout(&[*set.layout], 4);
        let pipeline = gpu.compute_pipeline(*layout, &Poke::shader());
        gpu.execute(|commands| {
            unsafe { gpu.cmd_bind_pipeline(commands, COMPUTE, *pipeline) };
            unsafe { gpu.cmd_bind_descriptor_sets(commands, COMPUTE, *layout, 0, &[set.handle], &[]) };
            poke(&gpu, commands, *layout, &[3, 4]);
        });
        assert_eq!(data.read::<u32>(), OVERRUN);
    });
}

/// They are bound one at a time, the last first.
#[test]
fn every_set_that_the_device_has() {
    finds(OVERRUN_FACTS, || {
        let gpu = Gpu::new();
        let (data, count) = (gpu.buffer(&[0_u32; 8]), gpu.limits.max_bound_descriptor_sets.min(32));
        let range = |set| if set + 1 == count { 16 } else { 32 };
        let sets: Vec<_> = (0..count).map(|set| gpu.set(&[data.storage().range(0, range(set))])).collect();
        let layout = gpu.layout(&sets.iter().map(|set| *set.layout).collect::<Vec<_>>(), 4);
        let pipeline = gpu.compute_pipeline(*layout, &Poke::shader().define(&format!("SET={}", count - 1)));
        gpu.execute(|commands| {
            for (number, set) in (0..count).zip(&sets).rev() {
                unsafe { gpu.cmd_bind_descriptor_sets(commands, COMPUTE, *layout, number, &[set.handle], &[]) };
            }
            unsafe { gpu.cmd_bind_pipeline(commands, COMPUTE, *pipeline) };
            poke(&gpu, commands, *layout, &[3, 4]);
        });
        assert_eq!(data.read::<u32>(), OVERRUN);
    });
}

#[test]
fn immutable_samplers_need_no_write() {
    let text = "layout(push_constant) uniform Push { uint past; };
        layout(binding = 0) buffer Seen { uint seen[]; };
        layout(binding = 1) uniform utexture2D image;
        layout(binding = 2) uniform sampler samplers[2];
        void main() {
            seen[0] = textureLod(usampler2D(image, samplers[past]), vec2(0), 0).x;
            seen[1] = textureLod(usampler2D(image, samplers[1 + past]), vec2(0), 0).x; // error descriptor-index index=2
        }";
    Run::new().check(|| {
        let gpu = indexing();
        let (image, sampler) = (gpu.image(shadersan_tests::Shape::flat(1, 1)).filled(6), gpu.sampler());
        let bindings = [image.sampled(), Binding::unwritten(vk::DescriptorType::SAMPLER, 2).immutable(&[*sampler; 2])];
        assert_eq!(seen(&gpu, &Shader::inline("immutable.comp", text), &bindings), [6, 0]);
    });
}
