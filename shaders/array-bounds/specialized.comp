#version 460
// Safe with the default constants. Specialization makes the workgroup larger than the array.
layout(local_size_x = 2, local_size_x_id = 0) in;
layout(constant_id = 1) const uint HALF = 4;
layout(binding = 0) buffer Seen { uint seen[]; };
shared uint tile[HALF * 2];

void main() {
    uint id = gl_LocalInvocationIndex;
    tile[id] = id + 1; // error array-bounds access=store index=4 bound=4 count=1
    barrier();
    seen[id] = tile[id % (HALF * 2)];
}
