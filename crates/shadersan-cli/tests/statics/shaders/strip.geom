#version 460
layout(lines_adjacency, invocations = 2) in;
layout(triangle_strip, max_vertices = 6) out;
void main() { gl_Layer = 1; EmitVertex(); }
