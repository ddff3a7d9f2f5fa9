//! The program's push constants, which share their bytes with the address of the context.

use shadersan_tests::{Gpu, Graphics, Run, Shader, Shape, vk};

use crate::fixtures::{COMPUTE, GRAPHICS, Poke, finds};

fn push(
    gpu: &Gpu,
    commands: vk::CommandBuffer,
    layout: vk::PipelineLayout,
    stages: vk::ShaderStageFlags,
    word: u32,
    values: &[u32],
) {
    unsafe { gpu.cmd_push_constants(commands, layout, stages, word * 4, bytemuck::cast_slice(values)) };
}

/// The constants are pushed before the pipeline is bound, and then changed in part.
pub(crate) fn use_every_byte(gpu: &Gpu) {
    let (data, words) = (gpu.buffer(&[0_u32; 2]), gpu.limits.max_push_constants_size / 4);
    let set = gpu.set(&[data.storage()]);
    let (layout, all) = (gpu.layout(&[*set.layout], words * 4), vk::ShaderStageFlags::ALL);
    let pipeline =
        gpu.compute_pipeline(*layout, &Shader::file("host/full-push.comp").define(&format!("WORDS={words}")));
    gpu.execute(|commands| {
        push(gpu, commands, *layout, all, 0, &(0..words).collect::<Vec<_>>());
        unsafe { gpu.cmd_bind_pipeline(commands, COMPUTE, *pipeline) };
        unsafe { gpu.cmd_bind_descriptor_sets(commands, COMPUTE, *layout, 0, &[set.handle], &[]) };
        for (word, values) in [(1, &[2][..]), (0, &[1, words - 2]), (0, &[2])] {
            push(gpu, commands, *layout, all, word, values);
            unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
            gpu.barrier(commands);
            push(gpu, commands, *layout, all, words - 1, &[1000]);
        }
    });
    assert_eq!(data.read::<u32>(), [words - 1 + 2, 1000 + words - 2]);
}

#[test]
fn a_block_that_takes_every_byte() {
    let program = || use_every_byte(&Gpu::new());
    Run::new().check(program);
    Run::new().branch().audit().check(program);
}

/// A shader with no checks reads the last bytes, which a checked shader's context has taken since they were pushed.
#[test]
fn the_last_bytes_survive_a_checked_dispatch() {
    let text = "layout(push_constant) uniform Push { layout(offset = LAST) uint last; };
        layout(location = 0) out uint color;
        void main() { color = last; }";
    finds("index=4 count=1", || {
        let gpu = Gpu::new();
        let (poke, target, bytes) =
            (Poke::new(&gpu), gpu.target(Shape::flat(1, 1)), gpu.limits.max_push_constants_size);
        let (layout, all) = (gpu.layout(&[*poke.program.set.layout], bytes), vk::ShaderStageFlags::ALL);
        let compute = gpu.compute_pipeline(*layout, &Poke::shader());
        let fragment = Shader::inline("last.frag", text).define(&format!("LAST={}", bytes - 4));
        let graphics = target.pipeline(&Graphics::new(&[&Shader::file("stages/cover.vert"), &fragment]), *layout);
        gpu.execute(|commands| unsafe {
            push(&gpu, commands, *layout, all, bytes / 4 - 1, &[77]);
            gpu.cmd_bind_pipeline(commands, COMPUTE, *compute);
            gpu.cmd_bind_pipeline(commands, GRAPHICS, *graphics);
            gpu.cmd_bind_descriptor_sets(commands, COMPUTE, *layout, 0, &[poke.program.set.handle], &[]);
            crate::fixtures::poke(&gpu, commands, *layout, &[4]);
            target.record_pass(commands, vk::SubpassContents::INLINE, || gpu.cmd_draw(commands, 3, 1, 0, 0));
        });
        assert_eq!(target.color.read::<u32>(0), [77]);
    });
}

/// Compute and fragment shaders keep different values in the same bytes, though both are pushed first.
#[test]
fn stages_keep_their_own_values() {
    let text = "layout(push_constant) uniform Push { uint index; };
        layout(binding = 0) readonly buffer Data { uint data[]; };
        layout(location = 0) out uint color;
        void main() { color = 100 * index + data[index]; }";
    Run::new().check(|| {
        let gpu = Gpu::new();
        let (data, target) = (gpu.buffer(&[0_u32, 7, 0, 0]), gpu.target(Shape::flat(1, 1)));
        let set = gpu.set(&[data.storage()]);
        let stages = [vk::ShaderStageFlags::COMPUTE, vk::ShaderStageFlags::FRAGMENT];
        let [for_compute, for_fragment] = stages.map(|stage_flags| {
            let ranges = [vk::PushConstantRange { stage_flags, offset: 0, size: 4 }];
            gpu.layout_from(
                &vk::PipelineLayoutCreateInfo::default().set_layouts(&[*set.layout]).push_constant_ranges(&ranges),
            )
        });
        let compute = gpu.compute_pipeline(*for_compute, &Poke::shader().define("CLEAN"));
        let shaders = [&Shader::file("stages/cover.vert"), &Shader::inline("own.frag", text)];
        let graphics = target.pipeline(&Graphics::new(&shaders), *for_fragment);
        gpu.execute(|commands| unsafe {
            gpu.cmd_bind_pipeline(commands, COMPUTE, *compute);
            gpu.cmd_bind_descriptor_sets(commands, COMPUTE, *for_compute, 0, &[set.handle], &[]);
            push(&gpu, commands, *for_compute, stages[0], 0, &[3]);
            gpu.cmd_bind_pipeline(commands, GRAPHICS, *graphics);
            gpu.cmd_bind_descriptor_sets(commands, GRAPHICS, *for_fragment, 0, &[set.handle], &[]);
            push(&gpu, commands, *for_fragment, stages[1], 0, &[1]);
            gpu.cmd_dispatch(commands, 1, 1, 1);
            gpu.barrier(commands);
            target.record_pass(commands, vk::SubpassContents::INLINE, || gpu.cmd_draw(commands, 3, 1, 0, 0));
        });
        assert_eq!((data.read::<u32>(), target.color.read::<u32>(0)), (vec![0, 7, 0, 4], vec![107]));
    });
}

/// Only the fragment shader has checks, yet the vertex shader too reads bytes where the context's address lies.
#[test]
fn two_stages_share_a_block_that_takes_every_byte() {
    let block = "layout(push_constant) uniform Push { uint first; layout(offset = LAST) uint last; };\n";
    let vertex = "layout(location = 0) flat out uint value;
        void main() { gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 1; value = last; }";
    let fragment = "layout(binding = 0) readonly buffer Data { uint data[]; };
        layout(location = 0) flat in uint value;
        layout(location = 0) out uint color;
        void main() {
            color = 100 * value + 10 * last + data[first]; // error buffer-bounds index=1 bound=1 count=1
        }";
    Run::new().check(|| {
        let gpu = Gpu::new();
        let (data, target, bytes) =
            (gpu.buffer(&[5_u32]), gpu.target(Shape::flat(1, 1)), gpu.limits.max_push_constants_size);
        let set = gpu.set(&[data.storage()]);
        let (layout, all) = (gpu.layout(&[*set.layout], bytes), vk::ShaderStageFlags::ALL);
        let shaders = [("a.vert", vertex), ("a.frag", fragment)]
            .map(|(name, text)| Shader::inline(name, &[block, text].concat()).define(&format!("LAST={}", bytes - 4)));
        let pipeline = target.pipeline(&crate::fixtures::Points::graphics(&shaders.each_ref()), *layout);
        target.render(|commands| unsafe {
            gpu.cmd_bind_pipeline(commands, GRAPHICS, *pipeline);
            gpu.cmd_bind_descriptor_sets(commands, GRAPHICS, *layout, 0, &[set.handle], &[]);
            for (first, last) in [(1, 2), (0, 3)] {
                push(&gpu, commands, *layout, all, 0, &[first]);
                push(&gpu, commands, *layout, all, bytes / 4 - 1, &[last]);
                gpu.cmd_draw(commands, 1, 1, 0, 0);
            }
        });
        assert_eq!(target.color.read::<u32>(0), [335]);
    });
}

/// Pushes a row-major matrix and one more word into the last bytes, and asserts what the shader reads of them.
fn read_last_bytes(text: &str, last: u32) {
    let features = vk::PhysicalDeviceVulkan11Features::default().storage_push_constant16(true);
    let gpu = shadersan_tests::Needs::vulkan(2).features(features).gpu();
    let (seen, bytes) = (gpu.buffer(&[0_u32; 2]), gpu.limits.max_push_constants_size);
    let set = gpu.set(&[seen.storage()]);
    let (layout, all) = (gpu.layout(&[*set.layout], bytes), vk::ShaderStageFlags::ALL);
    let pipeline =
        gpu.compute_pipeline(*layout, &Shader::inline("last.comp", text).define(&format!("AT={}", bytes - 24)));
    gpu.execute(|commands| unsafe {
        gpu.cmd_bind_pipeline(commands, COMPUTE, *pipeline);
        gpu.cmd_bind_descriptor_sets(commands, COMPUTE, *layout, 0, &[set.handle], &[]);
        push(&gpu, commands, *layout, all, 0, &[1]);
        push(&gpu, commands, *layout, all, bytes / 4 - 6, &[10, 11, 12, 13, 15 << 16 | 14]);
        gpu.cmd_dispatch(commands, 1, 1, 1);
    });
    assert_eq!(seen.read::<u32>(), [11, last]);
}

const LAST_BYTES: &str = "#extension GL_EXT_shader_16bit_storage : require
    layout(push_constant) uniform Push { uint one; layout(offset = AT, row_major) mat2 turn; uint last; };
    layout(binding = 0) buffer Seen { uint seen[]; };
    void main() {
        seen[0] = floatBitsToUint(turn[one].x);
        seen[one] = uint(last);
    }";

#[test]
fn a_moved_block_keeps_its_layout() {
    let report = Run::new().check(|| read_last_bytes(LAST_BYTES, 15 << 16 | 14));
    report.inspect(|report| assert!(report.stat("checked") > 0, "{report}"));
}

#[test]
fn a_block_that_cannot_be_moved_gives_a_notice_and_its_own_values() {
    let report = Run::new().report(|| read_last_bytes(&LAST_BYTES.replace("uint last", "uint16_t last"), 14));
    let Some(report) = report else { return };
    report.assert_finished();
    assert!(report.finding("severity=notice")["message"].as_str().unwrap().contains("16-bit"), "{report}");
}
