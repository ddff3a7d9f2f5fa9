#version 460
// Races that follow a subgroup barrier or a fence, and one with an atomic load.
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 32) in;
layout(constant_id = 0) const uint WORDS = 1;
layout(push_constant) uniform Push { uint a; uint b; };
layout(binding = 0) buffer Seen { uint seen[]; };
shared uint lanes[32], flag, slots, list[32], filler[WORDS];

#ifdef FIXED
#define MISSING(it) it();
#else
#define MISSING(it)
#endif

void main() {
    uint i = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID, sum = 0;
    if (i == 0) flag = slots = filler[WORDS - 1] = 0;
    list[i] = 0;
    barrier();

    lanes[i] = i;
    subgroupBarrier();
    if (i == a) sum += lanes[b];
    MISSING(subgroupBarrier)
    if (i == b) lanes[b] = 7;
    // Those that pass more barriers than their neighbours still agree with them on what is ordered.
    if ((i & 1) == 0) subgroupBarrier();
    list[i] = 1;
    subgroupBarrier();
    sum += list[i ^ 1];
    barrier();

    if (i == a) sum += atomicLoad(flag, gl_ScopeWorkgroup, 0, 0);
    MISSING(barrier)
    if (i == b) flag = 1;

    list[atomicAdd(slots, 1)] = 2;
    memoryBarrierShared();
    MISSING(barrier)
    seen[i] = sum * 0 + list[31 - i] + filler[WORDS - 1];
}
