#version 460
layout(quads, fractional_odd_spacing, cw) in;
layout(location = 0) in vec3 corner[];
layout(location = 1) patch in float weights[2];
void main() { gl_Position = vec4(corner[0], weights[0]); }
