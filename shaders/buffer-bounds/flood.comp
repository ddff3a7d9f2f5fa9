#version 460
// A flood at one site hides no other, and every count is exact.
layout(push_constant) uniform Push { uint past; }; // 1, or 0 in the correct twin
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    data[past * (4 + id)] = 1; // error buffer-bounds bound=4 count=65536
    if (id == 65535) data[3 + past] = 2; // error buffer-bounds index=4 count=1 invocation=[65535,0,0]
}
