#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
// In each array, element 0 is valid, 1 is unwritten, and 2 names something that is gone.
layout(binding = 0) buffer Seen { uint seen[]; };
layout(binding = 1) buffer Word { uint word; } buffers[];
layout(binding = 2) uniform utexture2D textures[];
layout(binding = 3) uniform sampler samplers[3];
layout(binding = 4) uniform utextureBuffer texels[3];
layout(binding = 5) buffer Lone { uint lone; };

void main() {
    uint valid = gl_WorkGroupID.x, unset = valid + PICK(1, 0), stale = valid + PICK(2, 0);
    seen[0] = buffers[unset].word; // error descriptor-unset index=1 access=load
    seen[1] = buffers[stale].word; // error descriptor-stale index=2
    buffers[stale].word = 1; // error descriptor-stale access=store
    seen[2] = texelFetch(textures[unset], ivec2(0), 0).x; // error descriptor-unset index=1
    seen[3] = textureSize(textures[stale], 0).x; // error descriptor-stale index=2
    seen[4] = textureLod(usampler2D(textures[valid], samplers[unset]), vec2(0), 0).x; // error descriptor-unset binding=3
    seen[5] = textureLod(usampler2D(textures[valid], samplers[stale]), vec2(0), 0).x; // error descriptor-stale binding=3
    seen[6] = texelFetch(texels[stale], 0).x; // error descriptor-stale index=2
    seen[7] = unset == 0 ? 1 : lone; // error descriptor-unset binding=5
}
