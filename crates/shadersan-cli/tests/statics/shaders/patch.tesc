#version 460
layout(vertices = 4) out;
layout(location = 0) in vec3 normal[];
layout(location = 0) out vec3 corner[];
layout(location = 1) patch out float weights[2];
void main() {
    corner[gl_InvocationID] = normal[gl_InvocationID];
    weights[0] = 1;
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
}
