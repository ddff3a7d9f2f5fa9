#version 460
// Stores wherever the host says. A host that stays in range defines CLEAN.
layout(push_constant) uniform Push { uint index; };
#ifndef SET
#define SET 0
#endif
layout(set = SET, binding = 0) buffer Data { uint data[]; };

void main() {
    data[index] = index + 1; // !CLEAN: error buffer-bounds access=store
}
