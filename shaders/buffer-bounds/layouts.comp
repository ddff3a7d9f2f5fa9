#version 460
// Ranges are judged in bytes. Every word of every buffer is 1, and each range is given beside its block.
layout(push_constant) uniform Push { uint past; }; // 1, or 0 in the correct twin
struct Pair { uint first; uint second; };
layout(binding = 0) buffer Seen { uint seen[]; };
layout(binding = 1) readonly buffer Headed { uvec4 header; uint items[]; }; // 24 bytes
layout(binding = 2) readonly buffer Points { uvec3 points[]; }; // 28 bytes: the second lacks only its padding
layout(binding = 3) readonly buffer Pairs { Pair pairs[]; }; // 12 bytes
layout(binding = 3) readonly buffer Words { uint words[]; };
layout(binding = 3) readonly buffer Quads { uvec4 quads[]; };
layout(binding = 4) readonly buffer Empty { uint size; uint none[]; }; // 4 bytes
layout(binding = 5) uniform Short { uint near; uvec4 far; }; // 20 bytes
layout(binding = 6) uniform Table { uvec4 rows[8]; }; // 32 bytes
layout(binding = 7, row_major) readonly buffer Rows { mat2 matrix; }; // 12 bytes

void main() {
    bool is_faulty = past == 1;
    seen[0] = items[1 + past]; // error buffer-bounds index=2 bound=2 binding=1
    seen[1] = points[1 + past].z; // error buffer-bounds index=2 bound=2 binding=2
    seen[2] = pairs[1].first + words[2];
    seen[3] = pairs[past].second; // error buffer-bounds index=1 bound=1 binding=3
    Pair copy = pairs[past]; // error buffer-bounds index=1 bound=1
    seen[4] = copy.first;
    seen[5] = is_faulty ? quads[0].w : size; // error buffer-bounds resource=quads index=0 bound=0
    seen[6] = is_faulty ? none[0] : near; // error buffer-bounds index=0 bound=0 binding=4
    seen[7] = is_faulty ? far.y : far.x; // error buffer-bounds needed_bytes=24 range_bytes=20
    seen[8] = rows[1 + past].x; // error buffer-bounds index=2 bound=2 binding=6
    // Column 0 is bytes 0 to 4 and 8 to 12. Column 1 ends at byte 16.
    vec2 column = matrix[past]; // error buffer-bounds binding=7
    seen[9] = floatBitsToUint(column.x);
}
