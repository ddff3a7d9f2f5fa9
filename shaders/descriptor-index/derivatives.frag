#version 460
#extension GL_EXT_nonuniform_qualifier : require
// The right column takes a bad index. The left one still needs its derivatives, to choose level 1.
layout(binding = 0) uniform usampler2D textures[];
layout(location = 0) out uint color;
#ifdef FIXED
const uint STEP = 1;
#else
const uint STEP = 2;
#endif

void main() {
    uint i = uint(gl_FragCoord.x) * STEP;
    color = texture(textures[nonuniformEXT(i)], gl_FragCoord.xy).x; // error descriptor-index index=2 bound=2 count=2
}
