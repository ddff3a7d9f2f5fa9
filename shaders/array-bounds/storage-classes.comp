#version 460
// One element past an array in each place where one can live.
layout(push_constant) uniform Push { uint past; uint pushed[2]; uint after_pushed; }; // past is 0 in the correct twin
layout(binding = 0) buffer Seen { uint seen[]; };
layout(binding = 1) buffer Members { uint members[2]; uint after_members; };
layout(binding = 2) uniform Uniforms { uvec4 uniforms[2]; uvec4 after_uniforms; };
shared uint tile[2];
uint global[2] = { 1, 2 };
const uint constants[2] = { 3, 4 };

void main() {
    uint i = 1 + past, local[2] = { 5, 6 };
    tile[0] = 7;
    tile[1] = 8;
    seen[0] = global[i]; // error array-bounds resource=global access=load index=2 bound=2
    seen[1] = constants[i]; // error array-bounds index=2 bound=2
    seen[2] = local[i]; // error array-bounds resource=local index=2 bound=2
    seen[3] = tile[i]; // error array-bounds resource=tile index=2 bound=2
    seen[4] = pushed[i]; // error array-bounds resource=pushed index=2 bound=2
    seen[5] = members[i]; // error array-bounds resource=members index=2 bound=2
    seen[6] = uniforms[i].x; // error array-bounds resource=uniforms index=2 bound=2
    seen[7] = atomicAdd(tile[i], 10); // error array-bounds access=atomic index=2 bound=2
    members[i] = 9; // error array-bounds access=store index=2 bound=2
    local[i] = 10; // error array-bounds access=store index=2 bound=2
    tile[-int(past)] = 20; // error array-bounds access=store index=-1 bound=2
    seen[8] = local[0] + local[1];
    seen[9] = tile[0] + tile[1];
}
