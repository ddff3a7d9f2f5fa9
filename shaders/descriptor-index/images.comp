#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
// Arrays of two of everything but buffers. Element 0 holds 1, and element 1 holds 2.
layout(push_constant) uniform Push { uint past; }; // 1, or 0 in the correct twin
layout(binding = 0) buffer Seen { uint seen[]; };
layout(binding = 1) uniform usampler2D combined[2];
layout(binding = 2) uniform utexture2D textures[];
layout(binding = 3) uniform sampler samplers[2];
layout(binding = 4, r32ui) uniform uimage2D images[2];
layout(binding = 5) uniform utextureBuffer texels[2];

uint fetch(usampler2D image) {
    return texelFetch(image, ivec2(0), 0).x; // error descriptor-index function=fetch index=2 bound=2
}

void main() {
    uint i = 1 + past;
    seen[0] = textureLod(combined[i], vec2(0), 0).x; // error descriptor-index resource=combined index=2 bound=2
    seen[1] = textureLod(usampler2D(textures[i], samplers[0]), vec2(0), 0).x; // error descriptor-index binding=2 index=2 bound=2
    seen[2] = textureLod(usampler2D(textures[1], samplers[i]), vec2(0), 0).x; // error descriptor-index binding=3 index=2 bound=2
    seen[3] = textureSize(textures[nonuniformEXT(i)], 0).x; // error descriptor-index binding=2 index=2
    seen[4] = imageLoad(images[i], ivec2(0)).x; // error descriptor-index access=load binding=4 index=2
    seen[5] = texelFetch(texels[i], 0).x; // error descriptor-index binding=5 index=2
    seen[6] = fetch(combined[i]);
    seen[7] = imageAtomicAdd(images[i], ivec2(0), 10); // error descriptor-index access=atomic index=2
    imageStore(images[2 * past], ivec2(0), uvec4(9)); // error descriptor-index access=store index=2
}
