//! `vertex-fetch`.

use shadersan_tests::{Gpu, Graphics, Shader, Shape, pick, vk};

use crate::check;

/// Draws from three vertices, of which the last has no padding, and two instances.
fn draw(vertices: u32, instances: u32) {
    use vk::{Format, VertexInputAttributeDescription as Attribute, VertexInputBindingDescription as Binding};
    let gpu = Gpu::new();
    let (data, target) = (gpu.buffer(&[1_u32; 9]), gpu.target(Shape::flat(1, 1)));
    let bindings = [
        Binding { binding: 0, stride: 12, input_rate: vk::VertexInputRate::VERTEX },
        Binding { binding: 1, stride: 4, input_rate: vk::VertexInputRate::INSTANCE },
    ];
    let attributes = [
        Attribute { location: 0, binding: 0, format: Format::R32G32_UINT, offset: 0 },
        Attribute { location: 1, binding: 1, format: Format::R32_UINT, offset: 0 },
        Attribute { location: 2, binding: 0, format: Format::R32_UINT, offset: 8 },
    ];
    let input = vk::PipelineVertexInputStateCreateInfo::default();
    let input = input.vertex_binding_descriptions(&bindings).vertex_attribute_descriptions(&attributes);
    let shaders = ["vertex-fetch/points.vert", "stages/value.frag"].map(Shader::file);
    let shaders = shaders.each_ref();
    let graphics = Graphics { topology: vk::PrimitiveTopology::POINT_LIST, ..Graphics::new(&shaders) };
    let program = gpu.program(vk::PipelineBindPoint::GRAPHICS, &[], |layout| {
        graphics.with_info(&target, layout, |info| {
            gpu.graphics_pipeline_from(vk::GraphicsPipelineCreateInfo { p_vertex_input_state: &input, ..info })
        })
    });
    target.render(|commands| unsafe {
        program.bind(commands);
        gpu.cmd_bind_vertex_buffers(commands, 0, &[*data.handle; 2], &[4, 28]);
        gpu.cmd_draw(commands, vertices, instances, 0, 0);
    });
}

#[test]
fn vertices_and_instances_lie_in_their_buffers() {
    check("default", || draw(pick(4, 3), 2)).inspect(|report| _ = report.finding("index=3 bound=3"));
    check("default", || draw(3, pick(3, 2))).inspect(|report| _ = report.finding("index=2 bound=2 per_instance=true"));
}
