#version 460
#extension GL_EXT_ray_tracing : require
layout(binding = 0) buffer Data { uint past; uint data[]; }; // past is 1, or 0 in the correct twin
layout(location = 0) rayPayloadInEXT uint payload[2];

void main() {
    payload[0] += 4 + data[past]; // error buffer-bounds stage=closest-hit index=1 count=1
    payload[1 + past] = 0; // error array-bounds stage=closest-hit index=2 bound=2 count=1
}
