#version 460
// One invocation more than there are elements.
layout(local_size_x = 5) in;
layout(binding = 0) buffer Data { uint data[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    if (i >= data.length()) return;
#endif
    data[i] = i + 1; // error buffer-bounds access=store resource=data set=0 binding=0 index=4 bound=4 count=1 invocation=[4,0,0]
}
