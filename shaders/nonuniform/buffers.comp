#version 460
// An index may come from anywhere, as long as the subgroup agrees on it.
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 2) in;
layout(binding = 0) buffer Data { uint values[4]; } data[2];

void main() {
    uint i = gl_LocalInvocationIndex;
    uint sum = data[PICK(i, nonuniformEXT(i))].values[0]; // error nonuniform index=1 other_index=0
    sum += data[data[0].values[i]].values[0];
    if (i == 1) sum += data[i].values[0];
    data[gl_WorkGroupID.x].values[2 + i] = sum;
}
