#version 460
layout(binding = 0) readonly buffer Data { uint past; uint data[]; }; // past is 1, or 0 in the correct twin
layout(triangles) in;
layout(location = 0) in uint value_in[];
layout(location = 1) in float spare_in[][2];
layout(location = 0) out uint value;
layout(location = 1) out float spare[2];

void main() {
    gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord;
    value = value_in[0] + data[past]; // error buffer-bounds stage=tessellation-evaluation index=1
    spare[0] = spare_in[0][1 + past]; // error array-bounds stage=tessellation-evaluation index=2 bound=2
    spare[1] = 0;
}
