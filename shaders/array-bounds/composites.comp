#version 460
// Vectors, matrices and nested arrays. The dimension that fails is the one reported, and only once.
layout(push_constant) uniform Push { uint past; }; // 1, or 0 in the correct twin
struct Node { uint children[3]; uint weight; };
layout(binding = 0) buffer Seen { uint seen[]; };
layout(binding = 1) buffer Nodes { Node nodes[]; }; // Two of them

uint element(inout uint values[3], uint i) {
    return values[i]; // error array-bounds function=element index=3 bound=3
}

void main() {
    uvec3 vector = uvec3(1, 2, 3);
    mat2x3 matrix = mat2x3(1, 2, 3, 4, 5, 6);
    uint grid[2][3] = { { 1, 2, 3 }, { 4, 5, 6 } };
    seen[0] = vector[2 + past]; // error array-bounds index=3 bound=3
    seen[1] = (vector + past * 0)[2 + past]; // error array-bounds index=3 bound=3
    seen[2] = uint(matrix[1 + past][0]); // error array-bounds index=2 bound=2
    seen[3] = uint(matrix[0][2 + past]); // error array-bounds index=3 bound=3
    seen[4] = grid[0][2 + past]; // error array-bounds index=3 bound=3
    seen[5] = grid[1 + past][0]; // error array-bounds index=2 bound=2
    seen[6] = element(grid[1], 2 + past);
    seen[7] = nodes[0].children[2 + past]; // error array-bounds index=3 bound=3
    seen[8] = nodes[1 + past].children[2 + past]; // error array-bounds index=3 bound=3 count=1
    vector[2 + past] = 10; // error array-bounds access=store index=3 bound=3
    seen[9] = vector.x + vector.y + vector.z;
}
