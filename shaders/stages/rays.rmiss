#version 460
#extension GL_EXT_ray_tracing : require
layout(binding = 0) buffer Data { uint past; uint data[]; }; // past is 1, or 0 in the correct twin
layout(location = 0) rayPayloadInEXT uint payload[2];

void main() {
#ifdef SECOND
    payload[1] += 32 + data[2 * past]; // SECOND: error buffer-bounds stage=miss index=2 count=1
#else
    payload[1] = 8 + data[past]; // !SECOND: error buffer-bounds stage=miss index=1 count=1
#endif
}
