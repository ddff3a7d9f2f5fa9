#version 460
// Each index looks safe, and is not.
layout(push_constant) uniform Push { uint past; }; // 1, or 0 in the correct twin
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint data[]; };
shared uint tile[4];

void advance(inout uint i) { i += 4 * past; }

void main() {
    uint id = gl_LocalInvocationIndex, wrapping = 0 - past, moved = 0;
    tile[id] = 1;
    barrier();
    uint sum = tile[id + past]; // error array-bounds index=4 count=1
    sum += tile[(3 + past) & 7]; // error array-bounds index=4 count=4
    if (wrapping + 1 < 4) sum += tile[wrapping]; // error array-bounds index=-1
    if (int(wrapping) < 4) sum += tile[int(wrapping)]; // error array-bounds index=-1
    advance(moved);
    sum += tile[moved]; // error array-bounds index=4
    if (data[id] < 4) {
        data[id] = 4 * past;
        sum += tile[data[id]]; // error array-bounds index=4
    }
    data[id] = sum;
}
