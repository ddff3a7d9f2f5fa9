#version 460
// No race: subgroup barriers, a release and an acquire, and more barriers than there are epochs.
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 32) in;
layout(constant_id = 0) const uint WORDS = 1;
layout(binding = 0) buffer Seen { uint seen[]; };
shared uint lanes[32], total, arrived, rare, filler[WORDS];

void wait() { barrier(); }

void main() {
    uint i = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
    if (i == 0) arrived = filler[WORDS - 1] = 0;
    lanes[i] = i;
    subgroupBarrier();
    uint neighbour = lanes[i ^ 1];
    subgroupBarrier();
    lanes[i] = neighbour;
    wait();

    lanes[i] += 1;
    if (atomicAdd(arrived, 1, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease) == 31) {
        total = 0;
        for (uint k = 0; k < 32; k++) total += lanes[k];
    }
    for (uint step = 0; step < 600; step++) {
        wait();
        if (step % 255 == 0 && i == step / 255) rare = step;
    }
    wait();
    seen[i] = total + rare + filler[WORDS - 1];
}
