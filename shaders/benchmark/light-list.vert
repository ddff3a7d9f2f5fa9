#version 460
// Pulls its own indices and vertices.
struct Vertex { uint x, y, albedo; };
layout(binding = 0) readonly buffer Indices { uint indices[]; };
layout(binding = 1) readonly buffer Vertices { Vertex vertices[]; };
layout(push_constant) uniform Screen { uint side; };
layout(location = 0) flat out uint albedo;

void main() {
    Vertex vertex = vertices[indices[gl_VertexIndex]];
    gl_Position = vec4(vec2(vertex.x, vertex.y) / side * 2 - 1, 0, 1);
    albedo = vertex.albedo;
}
