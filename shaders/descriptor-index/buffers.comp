#version 460
#extension GL_EXT_nonuniform_qualifier : require
// Arrays of two buffers. The first of each holds two words, and the second one.
layout(push_constant) uniform Push { uint past; }; // 1, or 0 in the correct twin
layout(binding = 0) buffer Seen { uint seen[]; };
layout(binding = 1) buffer Fixed { uint words[]; } sized[2];
layout(binding = 2) uniform Uniforms { uint word; } uniforms[2];
layout(binding = 3) buffer Unsized { uint words[]; } unsized[];

void main() {
    uint i = 1 + past;
    seen[0] = sized[i].words[0]; // error descriptor-index access=load resource=sized binding=1 index=2 bound=2
    seen[1] = uniforms[i].word; // error descriptor-index binding=2 index=2 bound=2
    seen[2] = unsized[nonuniformEXT(i)].words[0]; // error descriptor-index binding=3 index=2 bound=2
    seen[3] = unsized[-int(past)].words[100 * past]; // error descriptor-index index=-1 bound=2 count=1
    seen[4] = sized[past].words[1]; // error buffer-bounds element=1 index=1 bound=1
    seen[5] = unsized[i].words.length(); // error descriptor-index index=2 bound=2
    seen[6] = atomicAdd(sized[i].words[0], 10); // error descriptor-index access=atomic index=2
    unsized[2 * past].words[0] = 9; // error descriptor-index access=store index=2
}
