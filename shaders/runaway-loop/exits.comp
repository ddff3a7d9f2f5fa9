#version 460
// Loops that never end, with each kind of exit. What follows them still runs.
layout(local_size_x = 2) in;
layout(push_constant) uniform Push { uint past; }; // 1, or 0 in the correct twin
layout(binding = 0) buffer Seen { uint seen[]; };

uint search() {
    uint at = past;
    while (true) { // !BARRIER: error runaway-loop
        switch (at) { case 8: return 1; }
        at += 2;
    }
}

void main() {
    uint at = past;
    while (at != 8) { // error runaway-loop count=2
        at += 2;
#ifdef BARRIER
        barrier();
#endif
    }
    for (uint outer = 0; outer < 1000; outer++) {
        at = past;
        do { at += 2; } while (at != 8); // error runaway-loop
    }
#ifndef BARRIER
    at = search();
#endif
    seen[gl_LocalInvocationIndex] = 7;
}
