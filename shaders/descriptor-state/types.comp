#version 460
#extension GL_EXT_samplerless_texture_functions : require
// One array, seen three ways. Element 0 is a 2D view of integers, 1 an array view, and 2 a view of floats.
layout(binding = 0) buffer Seen { uint seen[]; };
layout(binding = 1) uniform utexture2D flats[3];
layout(binding = 1) uniform utexture2DArray stacks[3];
layout(binding = 1) uniform utexture2DMS multisampled[3];

void main() {
    uint zero = gl_WorkGroupID.x;
    seen[0] = texelFetch(flats[zero + PICK(1, 0)], ivec2(0), 0).x; // error descriptor-type index=1
    seen[1] = texelFetch(stacks[zero + PICK(0, 1)], ivec3(0), 0).x; // error descriptor-type index=0
    seen[2] = texelFetch(flats[zero + PICK(2, 0)], ivec2(0), 0).x; // error descriptor-type index=2
    seen[3] = PICK(true, zero > 0) ? texelFetch(multisampled[zero], ivec2(0), 0).x : 1; // error descriptor-type
}
