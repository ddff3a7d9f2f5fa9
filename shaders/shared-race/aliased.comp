#version 460
// Blocks alias. A byte races with the word that holds it, and is written when that word is.
#extension GL_EXT_shared_memory_block : require
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
layout(local_size_x = 2) in;
layout(binding = 0) buffer Seen { uint seen[]; };
shared Words { uint words[2]; };
shared Bytes { uint8_t bytes[8]; };

void main() {
    uint i = gl_LocalInvocationIndex;
    words[i] = 0x01020304;
    seen[i] = bytes[4 * (i ^ PICK(1, 0)) + 3]; // error shared-race resource=bytes
}
