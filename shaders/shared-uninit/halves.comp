#version 460
// A value of which a part is written may be loaded whole.
layout(local_size_x = 8) in;
layout(binding = 0) buffer Seen { uint seen[]; };
shared uint tile[8], total;
shared uvec4 partly;

void main() {
    uint i = gl_LocalInvocationIndex;
    if (i < PICK(5, 8)) tile[i] = i;
    if (i == PICK(8, 0)) total = 0;
    if (i == 0) partly.x = 1;
    barrier();
    uvec4 whole = partly;
    seen[i] = tile[i] + whole.x; // error shared-uninit resource=tile count=3
    atomicAdd(total, 1); // error shared-uninit access=atomic count=1
}
