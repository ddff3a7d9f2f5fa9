#version 460
#extension GL_EXT_samplerless_texture_functions : require
// Occlusion culling. Variant 0 makes one level of a mip chain of farthest depths, and 1 finds the farthest depth
// behind a box for each texel, at the level that suits the box's size.
layout(local_size_x = 8, local_size_y = 8) in;
const int LEVELS = 6;
layout(binding = 0) uniform utexture2D pyramid;
layout(binding = 1, r32ui) uniform uimage2D levels[LEVELS];
layout(binding = 2, r32ui) writeonly uniform uimage2D behind;
layout(push_constant) uniform Step { int level, side; };

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    uint farthest = 0;
#if VARIANT == 0
    if (any(greaterThanEqual(texel, ivec2(side >> level)))) return;
    for (int corner = 0; corner < 4; corner++) {
        farthest = max(farthest, imageLoad(levels[level - 1], 2 * texel + ivec2(corner & 1, corner >> 1)).x);
    }
    imageStore(levels[level], texel, uvec4(farthest));
#else
    int size = 1 + (texel.x / 8 * 7 + texel.y * 3) % 31, lod = findMSB(size) + 1;
    for (int corner = 0; corner < 4; corner++) {
        ivec2 point = min(texel + size * ivec2(corner & 1, corner >> 1), side - 1);
        farthest = max(farthest, texelFetch(pyramid, point >> lod, lod).x);
    }
    imageStore(behind, texel, uvec4(farthest));
#endif
}
