#version 460
layout(binding = 0) readonly buffer Data { uint past; uint data[]; }; // past is 1, or 0 in the correct twin
layout(vertices = 3) out;
layout(location = 0) in uint value_in[];
layout(location = 1) in float spare_in[][2];
layout(location = 0) out uint value[];
layout(location = 1) out float spare[][2];

void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    value[gl_InvocationID] = value_in[0] + data[past]; // error buffer-bounds stage=tessellation-control index=1 count=3
    spare[gl_InvocationID][0] = spare_in[0][1 + past]; // error array-bounds stage=tessellation-control index=2 bound=2
    spare[gl_InvocationID][1] = 0;
    gl_TessLevelOuter = float[](1, 1, 1, 1);
    gl_TessLevelInner = float[](1, 1);
    gl_TessLevelInner[1 + past] = 1; // error array-bounds access=store index=2 bound=2
}
