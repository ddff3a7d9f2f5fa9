#version 460
// Covers the target twice: instance 0 is near, and instance 1 far.
layout(location = 0) flat out uint instance;

void main() {
    gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0.25 + 0.5 * gl_InstanceIndex, 1);
    instance = gl_InstanceIndex;
}
