#version 460
// With robustness on, these accesses are defined, but the array's is not.
layout(push_constant) uniform Push { uint past; }; // 1, or 0 in the correct twin
layout(binding = 0) buffer Data { uint data[]; };
layout(binding = 1) uniform Table { uvec4 rows[32]; };

void main() {
    uint own[2] = { 5, 6 };
    data[0] = data[3 + past]; // STORAGE: warning buffer-bounds index=4 bound=4 // !STORAGE: error buffer-bounds
    data[1] = rows[16 * past].x; // UNIFORM: warning buffer-bounds index=16 bound=1 // !UNIFORM: error buffer-bounds
#ifdef ARRAY
    data[2] = own[1 + past]; // ARRAY: error array-bounds index=2 bound=2
#endif
}
