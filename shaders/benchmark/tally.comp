#version 460
// The least that uses three descriptors.
layout(local_size_x = 1) in;
layout(binding = 0) uniform Order { uint from, to; };
layout(binding = 1) readonly buffer Amounts { uint amounts[]; };
layout(binding = 2) buffer Totals { uint totals[]; };

void main() { totals[to] += amounts[from]; }
