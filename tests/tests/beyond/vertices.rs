//! `vertex-fetch`.

use shadersan_tests::ash::ext::vertex_input_dynamic_state as dynamic_input;
use shadersan_tests::{Gpu, Graphics, Needs, Shader, Shape, pick, vk};

use crate::check;

/// Draws from three vertices, of which the last has no padding, and two instances.
fn draw(vertices: u32, instances: u32, is_dynamic: bool) {
    use vk::{Format, VertexInputAttributeDescription as Attribute, VertexInputBindingDescription as Binding};
    let feature = vk::PhysicalDeviceVertexInputDynamicStateFeaturesEXT::default().vertex_input_dynamic_state(true);
    let gpu =
        if is_dynamic { Needs::vulkan(2).extension(dynamic_input::NAME).features(feature).gpu() } else { Gpu::new() };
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
    let states = [vk::DynamicState::VERTEX_INPUT_EXT];
    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&states);
    let program = gpu.program(vk::PipelineBindPoint::GRAPHICS, &[], |layout| {
        graphics.with_info(&target, layout, |info| {
            gpu.graphics_pipeline_from(if is_dynamic {
                info.dynamic_state(&dynamic)
            } else {
                info.vertex_input_state(&input)
            })
        })
    });
    target.render(|commands| unsafe {
        program.bind(commands);
        if is_dynamic {
            let bindings = bindings.map(|Binding { binding, stride, input_rate }| {
                vk::VertexInputBindingDescription2EXT { binding, stride, input_rate, divisor: 1, ..Default::default() }
            });
            let attributes = attributes.map(|Attribute { location, binding, format, offset }| {
                vk::VertexInputAttributeDescription2EXT { location, binding, format, offset, ..Default::default() }
            });
            dynamic_input::Device::new(&gpu.instance, &gpu).cmd_set_vertex_input(commands, &bindings, &attributes);
        }
        gpu.cmd_bind_vertex_buffers(commands, 0, &[*data.handle; 2], &[4, 28]);
        gpu.cmd_draw(commands, vertices, instances, 0, 0);
    });
}

#[test]
fn vertices_and_instances_lie_in_their_buffers() {
    for is_dynamic in [false, true] {
        check("default", || draw(pick(4, 3), 2, is_dynamic)).inspect(|report| _ = report.finding("index=3 bound=3"));
        let instances = check("default", || draw(3, pick(3, 2), is_dynamic));
        instances.inspect(|report| _ = report.finding("index=2 bound=2 per_instance=true"));
    }
}
