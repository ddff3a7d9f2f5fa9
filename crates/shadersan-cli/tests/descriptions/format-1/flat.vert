#version 460
layout(location = 0) in vec2 corner;
layout(push_constant) uniform Push { float depth; };

void main() {
    gl_Position = vec4(corner, depth, 1);
}
