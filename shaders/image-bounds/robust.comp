#version 460
// robustImageAccess covers texels and not levels. robustImageAccess2 covers both. A texel buffer is a buffer.
layout(binding = 0) buffer Found { uint found[]; };
layout(binding = 1) uniform usampler2D chain;
layout(binding = 2) uniform usamplerBuffer constants;
layout(push_constant) uniform Push { int over; };

void main() {
    found[0] = texelFetch(chain, ivec2(6 + over, 0), 0).x; // warning image-bounds index=7
    found[1] = texelFetch(chain, ivec2(0), 2 + over).x; // SECOND: warning image-bounds // !SECOND: error image-bounds
    found[2] = texelFetch(constants, 3 + over).x; // SECOND: warning image-bounds // !SECOND: error image-bounds
}
