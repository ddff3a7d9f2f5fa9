#version 460
#extension GL_EXT_nonuniform_qualifier : require
// Each element has its own extent. One that is null, or is not reached, is asked nothing that faults.
layout(local_size_x = 4) in;
layout(binding = 0) buffer Found { uint found[]; };
layout(binding = 1, r32ui) uniform uimage2D images[3];
layout(binding = 2, r32ui) uniform uimage2D unwritten;
layout(push_constant) uniform Push { int over; };

void main() {
    uint i = gl_LocalInvocationIndex, element = min(i, 2 + over);
    ivec2 at = ivec2(i == 1 ? over : 2, 0);
    found[i] = imageLoad(images[nonuniformEXT(element)], at).x; // error image-bounds extent=[1,1] count=1 // error descriptor-index index=3 count=1
    if (over > 1) found[i] = imageLoad(unwritten, at).x;
}
