#version 460
#extension GL_EXT_shared_memory_block : require
shared Words { uint words[10]; };
shared Vectors { vec4 first; vec3 second[2]; };
void main() { words[0] = 1; first = vec4(1); }
