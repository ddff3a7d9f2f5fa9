#version 460
// In these shaders each stage adds the last element of `data` to a value, and hands it on.
layout(binding = 0) readonly buffer Data { uint past; uint data[]; }; // past is 1, or 0 in the correct twin
layout(location = 0) out uint value;
layout(location = 1) out float spare[2];

void main() {
    gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0.5, 1);
    value = 1 + data[past]; // error buffer-bounds stage=vertex index=1 bound=1 count=3
    spare[0] = 0;
    spare[1 + past] = 0; // error array-bounds stage=vertex access=store index=2 bound=2
}
