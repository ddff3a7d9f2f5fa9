#version 460
// One stable pass of a radix sort. Each invocation owns a run of keys. Variant 0 counts their digits, 1 turns the
// counts into places, and 2 moves the keys there.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) buffer Places { uint places[]; };
layout(binding = 2) writeonly buffer Sorted { uint sorted[]; };
layout(push_constant) uniform Pass { uint runs, run_length, shift; };

const uint DIGITS = 16;
shared uint totals[64];

uint digit_of(uint key) { return (key >> shift) % DIGITS; }

void main() {
    uint run = gl_GlobalInvocationID.x;
#if VARIANT == 0
    uint counts[DIGITS];
    for (uint digit = 0; digit < DIGITS; digit++) counts[digit] = 0;
    for (uint i = 0; i < run_length; i++) counts[digit_of(keys[run * run_length + i])]++;
    for (uint digit = 0; digit < DIGITS; digit++) places[digit * runs + run] = counts[digit];
#elif VARIANT == 1
    uint lane = gl_LocalInvocationID.x, share = runs * DIGITS / 64, total = 0, place = 0;
    for (uint i = 0; i < share; i++) total += places[lane * share + i];
    totals[lane] = total;
    barrier();
    for (uint before = 0; before < lane; before++) place += totals[before];
    for (uint i = 0; i < share; i++) {
        uint count = places[lane * share + i];
        places[lane * share + i] = place;
        place += count;
    }
#else
    uint next[DIGITS];
    for (uint digit = 0; digit < DIGITS; digit++) next[digit] = places[digit * runs + run];
    for (uint i = 0; i < run_length; i++) {
        uint key = keys[run * run_length + i];
        sorted[next[digit_of(key)]++] = key;
    }
#endif
}
