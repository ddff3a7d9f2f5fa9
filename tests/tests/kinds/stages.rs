//! `array-bounds` on what a stage is given.

use shadersan_tests::{Needs, Shader, check, pick};

const CONTROL: &str = "
layout(vertices = 3) out;
layout(binding = 0) buffer Found { float found[]; };
void main() {
    int i = gl_InvocationID;
    found[i] = gl_in[i + PICK(1, 0)].gl_Position.w; // error array-bounds index=3 bound=3
    gl_out[gl_InvocationID].gl_Position = gl_in[i].gl_Position;
    gl_TessLevelInner[0] = gl_TessLevelOuter[i] = 1;
}";

const EVALUATION: &str = "
layout(triangles) in;
void main() {
    float w = gl_in[PICK(3, 2)].gl_Position.w; // error array-bounds index=3 bound=3
    w += gl_TessLevelOuter[3] * 0.0;
    gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord + vec4(0, 0, 0.1 * w, 0);
}";

#[test]
fn a_patch_has_fewer_vertices_than_its_arrays_declare() {
    check(|| {
        let gpu =
            Needs::vulkan(2).core(|it| it.tessellation_shader(true).vertex_pipeline_stores_and_atomics(true)).gpu();
        let found = gpu.buffer(&[9.0_f32; 3]);
        let shaders = [
            Shader::file("stages/cover.vert"),
            Shader::inline("patch.tesc", CONTROL),
            Shader::inline("patch.tese", EVALUATION),
            Shader::inline("patch.frag", "layout(location = 0) out uint colour; void main() { colour = 1; }"),
        ];
        gpu.draw(&shaders.each_ref(), &[found.storage()], 3);
        assert_eq!(found.read::<f32>(), [1.0, 1.0, pick(0.0, 1.0)]);
    });
}
