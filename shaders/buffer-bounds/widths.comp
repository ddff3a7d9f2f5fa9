#version 460
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
// Types that can only be stored, and an index whose low half is in range.
layout(push_constant) uniform Push { uint past; }; // 1, or 0 in the correct twin
layout(binding = 0) buffer Seen { uint seen[]; };
layout(binding = 1) buffer Bytes { uint8_t bytes[]; }; // 5 bytes
layout(binding = 2) buffer Halves { u16vec2 halves[]; }; // 8 bytes
layout(binding = 2) buffer Longs { uint64_t longs[]; };

void main() {
    seen[0] = uint(bytes[4 + past]); // error buffer-bounds access=load index=5 bound=5
    bytes[4 + past] = uint8_t(9); // error buffer-bounds access=store index=5 bound=5
    seen[1] = uvec2(halves[1 + past]).y; // error buffer-bounds index=2 bound=2
    seen[2] = uint(longs[past] >> 32); // error buffer-bounds index=1 bound=1
}
