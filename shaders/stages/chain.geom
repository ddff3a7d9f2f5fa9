#version 460
layout(binding = 0) readonly buffer Data { uint past; uint data[]; }; // past is 1, or 0 in the correct twin
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in uint value_in[];
layout(location = 1) in float spare_in[][2];
layout(location = 0) out uint value;
layout(location = 1) out float spare[2];

void main() {
    for (uint i = 0; i < 3; i++) {
        gl_Position = gl_in[i].gl_Position;
        value = value_in[i] + data[past]; // error buffer-bounds stage=geometry index=1 count=3
        spare[0] = spare_in[i + past][0]; // error array-bounds stage=geometry index=3 bound=3 count=1
        spare[1] = 0;
        EmitVertex();
    }
}
