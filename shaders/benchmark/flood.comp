#version 460
// Every load is out of range. The table holds only zeros, so a robust load gives 0 however the device makes it so.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Table { uint table[]; };
layout(binding = 1) writeonly buffer Results { uint results[]; };
layout(push_constant) uniform Taps { uint first, taps; };

void main() {
    uint id = gl_GlobalInvocationID.x, sum = id;
    for (uint tap = 0; tap < taps; tap++) sum = sum * 31 + table[first + id + tap];
    results[id] = sum;
}
