#version 460
// Faults in loops, in conditions and before early exits. What does not run is not reported.
layout(push_constant) uniform Push { uint past; }; // 1, or 0 in the correct twin
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint data[]; }; // 1, 2, 3, 4
layout(binding = 1) buffer Seen { uint seen[]; };
shared uint total;

void main() {
    uint id = gl_LocalInvocationIndex, sum = 0;
    if (id == 0) total = 0;
    barrier();
    for (uint i = 0; i < 4 + 3 * past; i++) {
        sum += data[i]; // error buffer-bounds index=4 bound=4 count=12
    }
    for (uint i = 1; i < past; i++) sum += data[1000];
    for (uint i = 0; i < 1000; i++) {
        if (data[i] == 4) break;
    }
    for (uint i = 0; data[i] != 4 - 4 * past; i++) sum++; // error buffer-bounds index=4 count=4
    if (id + 2 < data.length() && data[id + 2] == 0) sum = 0;
    switch (id) {
    case 3: sum += data[id + past]; // error buffer-bounds index=4 count=1 invocation=[3,0,0]
    case 2: break;
    default: sum += 0 * data[id];
    }
    atomicAdd(total, sum);
    barrier();
    if (id == 0) {
        seen[0] = total + data[3 + past]; // error buffer-bounds index=4 count=1
        return;
    }
    seen[id] = sum;
}
