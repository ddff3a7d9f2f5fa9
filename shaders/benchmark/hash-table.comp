#version 460
// A hash table with open addressing. Variant 0 counts each key in it, and 1 looks each key's successor up.
layout(local_size_x = 64) in;
struct Slot { uint key, count; };
layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) buffer Table { Slot slots[]; };
layout(binding = 2) writeonly buffer Counts { uint counts[]; };
layout(push_constant) uniform Size { uint capacity; };

const uint EMPTY = 0;

uint home(uint key) {
    key *= 0x9e3779b1u;
    return (key ^ key >> 15) % capacity;
}

void main() {
    uint id = gl_GlobalInvocationID.x, key = keys[id] + 1 + VARIANT;
    for (uint at = home(key);; at = at + 1 == capacity ? 0 : at + 1) {
#if VARIANT == 0
        uint found = atomicCompSwap(slots[at].key, EMPTY, key);
        if (found == EMPTY || found == key) {
            atomicAdd(slots[at].count, 1);
            break;
        }
#else
        uint found = slots[at].key;
        if (found == EMPTY || found == key) {
            counts[id] = slots[at].count;
            break;
        }
#endif
    }
}
