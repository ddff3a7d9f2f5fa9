#version 460
layout(binding = 0) uniform sampler2D ramp;
layout(binding = 1) uniform usampler2D levels;
layout(binding = 2) uniform isamplerCube cube;
layout(binding = 3, r32ui) uniform uimage3D volume;
layout(binding = 4, rgba8_snorm) uniform writeonly image2DArray layers;
layout(binding = 5) uniform samplerBuffer texels;
layout(binding = 6) buffer Out { float results[]; };

void main() {
    results[0] = textureLod(ramp, vec2(1.5, 0.5), 0).r;
    results[1] = texelFetch(levels, ivec2(0), 1).r;
    results[2] = textureLod(cube, vec3(0, -1, 0), 0).r;
    results[3] = texelFetch(texels, 1).g;
    imageAtomicAdd(volume, ivec3(1, 0, 1), 5u);
    imageStore(layers, ivec3(0, 0, 1), vec4(-1, -0.5, 0.5, 1));
}
