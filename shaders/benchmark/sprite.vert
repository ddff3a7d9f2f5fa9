#version 460
// A point, at the pixel that its instance number names.
layout(binding = 0) uniform Material { uint first_color, width, height; };
layout(binding = 1) readonly buffer Palette { uint palette[]; };
layout(location = 0) flat out uint tint;

void main() {
    vec2 pixel = vec2(gl_InstanceIndex % width, gl_InstanceIndex / width) + 0.5;
    gl_Position = vec4(pixel / vec2(width, height) * 2 - 1, 0, 1);
    gl_PointSize = 1;
    tint = palette[first_color + gl_VertexIndex];
}
