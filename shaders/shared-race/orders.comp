#version 460
// Each way to race, with the two invocations in either order, and in one subgroup or two.
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint WORDS = 1;
layout(push_constant) uniform Push { uint a; uint b; };
layout(binding = 0) buffer Seen { uint seen[]; };
shared uint stored, both, counted, crowd, filler[WORDS];
shared uvec2 pair;

#ifdef FIXED
#define MISSING barrier();
#else
#define MISSING
#endif

void main() {
    uint i = gl_LocalInvocationIndex, sum = 0;
    if (i == 0) stored = both = counted = crowd = filler[WORDS - 1] = 0;
    barrier();
    if (i == a) stored = 1;
    MISSING
    if (i == b) sum += stored;

    if (i == a) both = 1;
    MISSING
    if (i == b) both = 2;

    if (i == a) atomicAdd(counted, 1);
    MISSING
    if (i == b) sum += counted;

    sum += crowd;
    MISSING
    if (i == b) crowd = 1;

    if (i == a) pair.x = 1;
    if (i == b) pair.y = 2;
    barrier();
    seen[i] = sum * 0 + pair.x + pair.y + filler[WORDS - 1];
}
