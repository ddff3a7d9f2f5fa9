//! Descriptors that change under a command buffer, or that outlast a bind.

use shadersan_tests::ash::khr;
use shadersan_tests::{Binding, Gpu, Needs, Shader, vk};

use crate::descriptors::indexing;
use crate::fixtures::{COMPUTE, GRAPHICS, Points, Poke, finds, poke};

const TWO_BUFFERS: &str = "layout(push_constant) uniform Push { uint index; };
    layout(binding = 0) buffer First { uint first[]; };
    layout(binding = 1) buffer Second { uint second[]; };
    void main() {
        first[index] = 1;
        second[index] = 1; // error buffer-bounds
    }";

#[test]
fn an_unused_descriptor_is_written_while_its_set_is_pending() {
    let text = "layout(push_constant) uniform Push { uint index; };
        layout(binding = 0) buffer Data { uint words[]; } buffers[2];
        void main() {
            buffers[index].words[1] = 1; // error buffer-bounds
        }";
    finds("element=1 index=1 bound=1 count=1", || {
        let gpu = indexing();
        let flags =
            vk::DescriptorBindingFlags::UPDATE_UNUSED_WHILE_PENDING | vk::DescriptorBindingFlags::PARTIALLY_BOUND;
        let (data, fences) = (gpu.buffer(&[0_u32; 2]), [gpu.fence(), gpu.fence()]);
        let program =
            gpu.compute_program(&Shader::inline("pending.comp", text), &[data.storage().count(2).flags(flags)]);
        let [first, second] = [0, 1].map(|element| {
            gpu.record(|commands| {
                program.bind(commands);
                poke(&gpu, commands, *program.layout, &[element]);
            })
        });
        gpu.submit(&[first.handle], *fences[0]);
        program.set.write(0, 1, &data.storage().range(0, 4));
        gpu.submit(&[second.handle], *fences[1]);
        fences.iter().for_each(|fence| gpu.wait(**fence));
    });
}

#[test]
fn a_push_of_one_descriptor_keeps_the_others() {
    finds("binding=1 index=5 bound=4 count=2 command_number=2", || {
        let gpu = Needs::vulkan(2).extension(khr::push_descriptor::NAME).gpu();
        let (data, pusher) = (gpu.buffer(&[0_u32; 8]), khr::push_descriptor::Device::new(&gpu.instance, &gpu));
        let set =
            gpu.set_layout(&[data.storage(), data.storage()], vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
        let layout = gpu.layout(&[*set], 4);
        let pipeline = gpu.compute_pipeline(*layout, &Shader::inline("two.comp", TWO_BUFFERS));
        gpu.execute(|commands| {
            let push = |binding, bytes| {
                data.storage().range(0, bytes).writes(binding, 0, |write| unsafe {
                    pusher.cmd_push_descriptor_set(commands, COMPUTE, *layout, 0, &[write]);
                });
            };
            unsafe { gpu.cmd_bind_pipeline(commands, COMPUTE, *pipeline) };
            push(0, 32);
            for (binding, bytes) in [(1, 32), (1, 16), (0, 24), (1, 24)] {
                push(binding, bytes);
                poke(&gpu, commands, *layout, &[5]);
            }
        });
    });
}

/// Offsets are given in the order of sets, bindings and elements, whether or not a shader uses them.
#[test]
fn dynamic_offsets_go_to_the_right_descriptors() {
    finds("set=1 binding=1 index=4 bound=4 offset_bytes=1024", || {
        let gpu = Gpu::new();
        let data = gpu.buffer(&[0_u32; 512]);
        let dynamic = |bytes| data.storage().range(0, bytes).of_type(vk::DescriptorType::STORAGE_BUFFER_DYNAMIC);
        let uniforms = Binding::array([dynamic(16), dynamic(16)]).of_type(vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC);
        let sets = [gpu.set(&[data.storage(), uniforms]), gpu.set(&[dynamic(32), dynamic(16)])];
        let layout = gpu.layout(&[*sets[0].layout, *sets[1].layout], 4);
        let shader = Shader::inline("two.comp", &TWO_BUFFERS.replace("(binding", "(set = 1, binding"));
        let pipeline = gpu.compute_pipeline(*layout, &shader);
        gpu.execute(|commands| unsafe {
            gpu.cmd_bind_pipeline(commands, COMPUTE, *pipeline);
            gpu.cmd_bind_descriptor_sets(
                commands,
                COMPUTE,
                *layout,
                0,
                &[sets[0].handle, sets[1].handle],
                &[256, 512, 768, 1024],
            );
            poke(&gpu, commands, *layout, &[4]);
        });
    });
}

#[test]
fn a_set_stays_bound_across_compatible_layouts() {
    finds("index=4 bound=4 count=1", || {
        let gpu = Gpu::new();
        let short = Poke::new(&gpu);
        let long = gpu.set(&[short.data.storage()]);
        let wider = gpu.layout(&[*long.layout, *long.layout], shadersan_tests::Program::PUSH_BYTES);
        gpu.execute(|commands| {
            short.program.bind(commands);
            unsafe { gpu.cmd_bind_descriptor_sets(commands, COMPUTE, *wider, 1, &[long.handle], &[]) };
            poke(&gpu, commands, *wider, &[4]);
        });
    });
}

/// Compute has four words bound, and graphics eight.
#[test]
fn each_bind_point_has_sets_of_its_own() {
    let report = finds("stage=compute index=5 bound=4 count=2 command_number=1", || {
        let gpu = Gpu::new();
        let (short, points) = (Poke::new(&gpu), Points::new(&gpu));
        let long = gpu.set(&[short.data.storage()]);
        gpu.execute(|commands| unsafe {
            short.program.bind(commands);
            points.program.bind(commands);
            gpu.cmd_bind_descriptor_sets(commands, GRAPHICS, *points.program.layout, 0, &[long.handle], &[]);
            poke(&gpu, commands, *short.program.layout, &[5]);
            points.target.record_pass(commands, vk::SubpassContents::INLINE, || gpu.cmd_draw(commands, 1, 4, 0, 5));
            gpu.barrier(commands);
            gpu.cmd_dispatch(commands, 1, 1, 1);
        });
    });
    report
        .inspect(|report| _ = report.finding("stage=vertex index=8 bound=8 count=1 invocation=[0,8] command_number=2"));
}
