#version 460
layout(binding = 0) readonly buffer Data { uint past; uint data[]; }; // past is 1, or 0 in the correct twin
layout(location = 0) flat in uint value;
layout(location = 1) in float spare[2];
layout(location = 0) out uint color;

void main() {
    color = value + data[past]; // error buffer-bounds stage=fragment index=1 count=4
    color += uint(spare[2 * past]); // error array-bounds stage=fragment index=2 bound=2 count=4
}
