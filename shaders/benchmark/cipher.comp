#version 460
// Rounds of table look-ups and exchanges between invocations, written out in full. Each variant is another module.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Boxes { uint boxes[]; };
layout(binding = 1) uniform Schedule { uvec4 round_keys[16]; };
layout(binding = 2) buffer Blocks { uint blocks[]; };

shared uint exchanged[64];

#define BOX(byte) boxes[256 * byte + bitfieldExtract(state, 8 * byte, 8)]
#define ROUND(number) \
    state = (BOX(0) + BOX(1) ^ BOX(2)) + BOX(3) ^ round_keys[(state + VARIANT) % 16][number]; \
    exchanged[lane] = state; \
    barrier(); \
    state += exchanged[lane ^ (VARIANT + number + 1) % 64] * (2 * VARIANT + 3); \
    barrier();

void main() {
    uint lane = gl_LocalInvocationID.x, state = blocks[VARIANT * 64 + lane];
    ROUND(0)
    ROUND(1)
    ROUND(2)
    blocks[VARIANT * 64 + lane] = state;
}
