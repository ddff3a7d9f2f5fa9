#version 460
// Each forbidden ray hits nothing. In the correct twin all are allowed.
#extension GL_EXT_ray_query : require
layout(push_constant) uniform Push { uint past; }; // 1, or 0 in the correct twin
layout(binding = 0) buffer Hits { uint hits; };
layout(binding = 1) uniform accelerationStructureEXT world;

#define TRACE(flags, origin, near, direction, far) { \
    rayQueryEXT query; \
    rayQueryInitializeEXT(query, world, flags, 0xff, origin, near, direction, far); \
    while (rayQueryProceedEXT(query)) hits++; }

void main() {
    float infinite = uintBitsToFloat(past * 0x7f800000), nan = uintBitsToFloat(past * 0x7fc00000), x = past;
    uint flags = gl_RayFlagsNoOpaqueEXT;
    vec3 from = vec3(0.25, 0.25, -3), along = vec3(0, 0, 1);
    TRACE(flags | past * gl_RayFlagsCullOpaqueEXT, from, 0, along, 9) // error ray-argument operands=["66"]
    TRACE(flags, from + vec3(0, infinite, 0), 0, along, 9) // error ray-argument operands=["inf"]
    TRACE(flags, from, 0, along + vec3(nan, 0, 0), 9) // error ray-argument operands=["NaN"]
    TRACE(flags, from, -x, along, 9) // error ray-argument operands=["-1.0","9.0"]
    TRACE(flags, from, 10 * x, along, 9) // error ray-argument operands=["10.0","9.0"]
    TRACE(flags, from, 0, along, 9 + nan) // error ray-argument
    TRACE(flags, from, 0, along, 9 + infinite)
}
