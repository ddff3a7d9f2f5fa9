//! The ways to record a draw or a dispatch.

use shadersan_tests::ash::{ext, khr};
use shadersan_tests::{Commands, Gpu, Needs, Shader, Target, vk};

use crate::fixtures::{OVERRUN, Points, Poke, aliases, finds};

const SIMULTANEOUS: vk::CommandBufferUsageFlags = vk::CommandBufferUsageFlags::SIMULTANEOUS_USE;

fn secondary<'g>(
    gpu: &'g Gpu,
    flags: vk::CommandBufferUsageFlags,
    pass: vk::RenderPass,
    record: impl FnOnce(vk::CommandBuffer),
) -> Commands<'g> {
    let commands = gpu.commands(vk::CommandBufferLevel::SECONDARY);
    let inheritance = vk::CommandBufferInheritanceInfo::default().render_pass(pass);
    commands.record(&vk::CommandBufferBeginInfo::default().flags(flags).inheritance_info(&inheritance), record);
    commands
}

pub(crate) fn begin_rendering(
    gpu: &Gpu,
    commands: vk::CommandBuffer,
    target: &Target<'_>,
    flags: vk::RenderingFlags,
    has_depth: bool,
) {
    let color =
        vk::RenderingAttachmentInfo::default().image_view(*target.color.view).image_layout(vk::ImageLayout::GENERAL);
    let colors = [color.load_op(vk::AttachmentLoadOp::CLEAR)];
    let far = vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } };
    let depth = colors[0].image_view(*target.depth.view).clear_value(far);
    let mut info =
        vk::RenderingInfo::default().flags(flags).render_area(target.area).layer_count(1).color_attachments(&colors);
    if has_depth {
        info = info.depth_attachment(&depth);
    }
    unsafe { gpu.cmd_begin_rendering(commands, &info) };
}

const BY_WORKGROUP: &str = "layout(binding = 0) buffer Data { uint data[]; };
    void main() {
        data[gl_WorkGroupID.x] = 1; // error buffer-bounds index=4 bound=4 invocation=[4,0,0]
    }";

#[test]
fn an_indirect_dispatch() {
    finds("count=1 command=vkCmdDispatchIndirect", || {
        let gpu = Gpu::new();
        let (poke, groups) = (Poke::of(&gpu, &Shader::inline("groups.comp", BY_WORKGROUP)), gpu.buffer(&[0_u32; 3]));
        let commands = gpu.record(|commands| {
            poke.program.bind(commands);
            unsafe { gpu.cmd_dispatch_indirect(commands, *groups.handle, 0) };
        });
        groups.write(&[5_u32, 1, 1]);
        commands.run();
        assert_eq!(poke.data.read::<u32>(), [1, 1, 1, 1, 0, 0, 0, 0]);
    });
}

#[test]
fn a_dispatch_with_a_base_by_both_names() {
    finds("count=2 command=vkCmdDispatchBase", || {
        let gpu = Needs::vulkan(2)
            .instance_extension(khr::device_group_creation::NAME)
            .extension(khr::device_group::NAME)
            .gpu();
        let poke = Poke::made_by(&gpu, |layout| {
            gpu.stages(&[&Shader::inline("groups.comp", BY_WORKGROUP)]).with_infos(|stages| {
                let info = vk::ComputePipelineCreateInfo::default().flags(vk::PipelineCreateFlags::DISPATCH_BASE);
                gpu.compute_pipeline_from(info.layout(layout).stage(stages[0]))
            })
        });
        for dispatch in aliases::<vk::PFN_vkCmdDispatchBase>(&gpu, "vkCmdDispatchBase") {
            gpu.execute(|commands| {
                poke.program.bind(commands);
                unsafe { dispatch(commands, 3, 0, 0, 2, 1, 1) };
            });
        }
        assert_eq!(poke.data.read::<u32>(), [0, 0, 0, 1, 0, 0, 0, 0]);
    });
}

/// Each command has a command buffer to itself, so one that was given no context would have none at all.
#[test]
fn every_kind_of_draw() {
    finds("index=4 count=10", || {
        let gpu = Needs::vulkan(2)
            .core(|it| it.draw_indirect_first_instance(true))
            .features(vk::PhysicalDeviceVulkan12Features::default().draw_indirect_count(true))
            .extension(khr::draw_indirect_count::NAME)
            .extension(ext::multi_draw::NAME)
            .features(vk::PhysicalDeviceMultiDrawFeaturesEXT::default().multi_draw(true))
            .gpu();
        let (points, multi) = (Points::new(&gpu), ext::multi_draw::Device::new(&gpu.instance, &gpu));
        // At byte 0 a draw, at 16 an indexed draw; a count of 1 at 0, and an index of 0 at 8.
        let arguments = gpu.buffer(&[1_u32, 1, 0, 4, 1, 1, 0, 0, 4]);
        let buffer = *arguments.handle;
        let counted: [vk::PFN_vkCmdDrawIndirectCount; 2] = aliases(&gpu, "vkCmdDrawIndirectCount");
        let indexed: [vk::PFN_vkCmdDrawIndirectCount; 2] = aliases(&gpu, "vkCmdDrawIndexedIndirectCount");
        let (one, one_indexed) = (
            [vk::MultiDrawInfoEXT::default().vertex_count(1)],
            [vk::MultiDrawIndexedInfoEXT::default().index_count(1)],
        );
        for way in 0..10 {
            points.target.render(|commands| unsafe {
                points.program.bind(commands);
                gpu.cmd_bind_index_buffer(commands, buffer, 8, vk::IndexType::UINT32);
                match way {
                    0 | 1 => counted[way](commands, buffer, 0, buffer, 0, 1, 16),
                    2 | 3 => indexed[way - 2](commands, buffer, 16, buffer, 0, 1, 20),
                    4 => gpu.cmd_draw(commands, 1, 1, 0, 4),
                    5 => gpu.cmd_draw_indexed(commands, 1, 1, 0, 0, 4),
                    6 => gpu.cmd_draw_indirect(commands, buffer, 0, 1, 16),
                    7 => gpu.cmd_draw_indexed_indirect(commands, buffer, 16, 1, 20),
                    8 => (multi.fp().cmd_draw_multi_ext)(commands, 1, one.as_ptr(), 1, 4, 8),
                    _ => (multi.fp().cmd_draw_multi_indexed_ext)(
                        commands,
                        1,
                        one_indexed.as_ptr(),
                        1,
                        4,
                        12,
                        std::ptr::null(),
                    ),
                }
            });
        }
    });
}

#[test]
fn a_secondary_twice_between_dispatches_of_its_primary() {
    finds("index=4 count=3", || {
        let gpu = Gpu::new();
        let poke = Poke::new(&gpu);
        let inner = secondary(&gpu, SIMULTANEOUS, vk::RenderPass::null(), |commands| poke.record(commands, &[4]));
        gpu.execute(|commands| {
            poke.record(commands, &[3]);
            unsafe { gpu.cmd_execute_commands(commands, &[inner.handle; 2]) };
            poke.record(commands, &[4]);
        });
        assert_eq!(poke.data.read::<u32>(), OVERRUN);
    });
}

#[test]
fn a_secondary_in_the_render_passes_of_two_primaries() {
    finds("index=4 count=2 command=vkCmdDraw", || {
        let gpu = Gpu::new();
        let points = Points::new(&gpu);
        let flags = vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE;
        let inner = secondary(&gpu, flags, *points.target.pass, |commands| points.record(&gpu, commands, &[4, 2]));
        for _ in 0..2 {
            gpu.execute(|commands| {
                let execute = || unsafe { gpu.cmd_execute_commands(commands, &[inner.handle]) };
                points.target.record_pass(commands, vk::SubpassContents::SECONDARY_COMMAND_BUFFERS, execute);
            });
        }
        assert_eq!(points.pixel(), 3);
    });
}

#[test]
fn a_secondary_within_a_secondary() {
    finds("index=4 count=1", || {
        let features = vk::PhysicalDeviceNestedCommandBufferFeaturesEXT::default().nested_command_buffer(true);
        let gpu = Needs::vulkan(2).extension(ext::nested_command_buffer::NAME).features(features).gpu();
        let (poke, none) = (Poke::new(&gpu), vk::RenderPass::null());
        let inner = secondary(&gpu, Default::default(), none, |commands| poke.record(commands, &[4]));
        let outer =
            secondary(&gpu, Default::default(), none, |it| unsafe { gpu.cmd_execute_commands(it, &[inner.handle]) });
        gpu.execute(|commands| unsafe { gpu.cmd_execute_commands(commands, &[outer.handle]) });
    });
}

#[test]
fn a_command_buffer_is_counted_once_for_each_submission() {
    finds("index=4 count=6", || {
        let gpu = Gpu::new();
        let poke = Poke::new(&gpu);
        let commands = gpu.record(|commands| poke.record(commands, &[4]));
        (0..3).for_each(|_| commands.run());
        let begin = vk::CommandBufferBeginInfo::default();
        commands.record(&begin, |commands| poke.record(commands, &[4, 4]));
        unsafe { gpu.reset_command_buffer(commands.handle, Default::default()) }.unwrap();
        commands.record(&begin, |commands| poke.record(commands, &[3]));
        commands.run();
        unsafe { gpu.reset_command_pool(*commands.pool, Default::default()) }.unwrap();
        commands.record(&begin, |commands| poke.record(commands, &[4, 4, 4]));
        commands.run();
    });
}

#[test]
fn a_command_buffer_may_be_pending_several_times() {
    finds("index=4 count=5", || {
        let gpu = Gpu::new();
        let (poke, commands, fences) =
            (Poke::new(&gpu), gpu.commands(vk::CommandBufferLevel::PRIMARY), [gpu.fence(), gpu.fence()]);
        commands.record(&vk::CommandBufferBeginInfo::default().flags(SIMULTANEOUS), |it| poke.record(it, &[4]));
        fences.iter().for_each(|fence| gpu.submit(&[commands.handle; 2], **fence));
        fences.iter().for_each(|fence| gpu.wait(**fence));
        commands.run();
    });
}

/// No barrier may stand between the command buffers, and the last one draws nothing.
#[test]
fn dynamic_rendering_suspended_across_command_buffers() {
    finds("index=4 count=2", || {
        use vk::RenderingFlags as Flags;
        let gpu =
            Needs::vulkan(3).features(vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true)).gpu();
        let points = Points::made_by(&gpu, |graphics, target, layout| {
            graphics.with_info(target, layout, |info| {
                let mut formats =
                    vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[vk::Format::R32_UINT]);
                gpu.graphics_pipeline_from(info.render_pass(vk::RenderPass::null()).push_next(&mut formats))
            })
        });
        let parts =
            [(Flags::SUSPENDING, &[4][..]), (Flags::RESUMING | Flags::SUSPENDING, &[4, 1]), (Flags::RESUMING, &[])];
        let parts = parts.map(|(flags, instances)| {
            let part = gpu.commands(vk::CommandBufferLevel::PRIMARY);
            part.record(&Default::default(), |commands| {
                begin_rendering(&gpu, commands, &points.target, flags, false);
                points.record(&gpu, commands, instances);
                unsafe { gpu.cmd_end_rendering(commands) };
            });
            part
        });
        let (after, fence) = (gpu.record(|_| ()), gpu.fence());
        gpu.submit(&[parts[0].handle, parts[1].handle, parts[2].handle, after.handle], *fence);
        gpu.wait(*fence);
        assert_eq!(points.pixel(), 2);
    });
}

#[test]
fn indirect_draws_of_meshes() {
    let text = "#extension GL_EXT_mesh_shader : require
        layout(points, max_vertices = 1, max_primitives = 1) out;
        layout(binding = 0) readonly buffer Data { uint data[]; };
        void main() {
            SetMeshOutputsEXT(data[4], 0); // error buffer-bounds
        }";
    finds("stage=mesh index=4 count=2 command=vkCmdDrawMeshTasksIndirectEXT", || {
        let gpu = Needs::vulkan(2)
            .extension(ext::mesh_shader::NAME)
            .features(vk::PhysicalDeviceMeshShaderFeaturesEXT::default().mesh_shader(true))
            .features(vk::PhysicalDeviceVulkan12Features::default().draw_indirect_count(true))
            .gpu();
        let points = Points::of(&gpu, &[&Shader::inline("a.mesh", text)]);
        let (ones, meshes) = (gpu.buffer(&[1_u32; 3]), ext::mesh_shader::Device::new(&gpu.instance, &gpu));
        points.target.render(|commands| unsafe {
            points.program.bind(commands);
            meshes.cmd_draw_mesh_tasks_indirect(commands, *ones.handle, 0, 1, 12);
        });
        points.target.render(|commands| unsafe {
            points.program.bind(commands);
            meshes.cmd_draw_mesh_tasks_indirect_count(commands, *ones.handle, 0, *ones.handle, 0, 1, 12);
        });
    });
}

#[test]
fn a_dispatch_that_a_condition_skips_is_not_reported() {
    finds("index=5 count=1 command_number=2", || {
        let features = vk::PhysicalDeviceConditionalRenderingFeaturesEXT::default().conditional_rendering(true);
        let gpu = Needs::vulkan(2).extension(ext::conditional_rendering::NAME).features(features).gpu();
        let (poke, conditional) = (Poke::new(&gpu), ext::conditional_rendering::Device::new(&gpu.instance, &gpu));
        let conditions = gpu.buffer_with(&[0_u32, 1], vk::BufferUsageFlags::CONDITIONAL_RENDERING_EXT);
        gpu.execute(|commands| {
            for (offset, index) in [(0, 4), (4, 5)] {
                let info = vk::ConditionalRenderingBeginInfoEXT::default().buffer(*conditions.handle).offset(offset);
                unsafe { (conditional.fp().cmd_begin_conditional_rendering_ext)(commands, &info) };
                poke.record(commands, &[index]);
                unsafe { (conditional.fp().cmd_end_conditional_rendering_ext)(commands) };
            }
        });
    });
}
