#version 460
// Its block takes every push-constant byte of the device: WORDS words.
layout(push_constant) uniform Push { uint words[WORDS]; };
layout(binding = 0) buffer Data { uint data[]; };

void main() {
    data[words[0]] = words[WORDS - 1] + words[words[1]]; // error buffer-bounds index=2 bound=2 count=1
}
