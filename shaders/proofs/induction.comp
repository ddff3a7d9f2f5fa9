// Values that loops carry.
#version 460
layout(local_size_x = 32) in;
layout(push_constant) uniform Push { uint p, q; int n; };
layout(binding = 0) buffer Out { uint total; };
shared uint bins[32];

void main() {
    for (uint i = 0; i != 32u; i += 4u) total += bins[i + 3u];        // proven array-bounds
    for (uint i = 0; i != 32u; i += 3u) total += bins[i];             // checked array-bounds
    for (uint i = 32u; i-- > 0u;) total += bins[i];                   // proven array-bounds
    for (uint i = 31u; i >= 0u && total < 9u; i--) total += bins[i];  // checked array-bounds
    for (int i = 0; i < 32; i += n) total += bins[i];                 // checked array-bounds
    for (int i = n; i < 32; i++) total += bins[i];                    // checked array-bounds
    for (int i = -2; i <= 2; i++) total += bins[i + 2];               // proven array-bounds
    for (int i = 0; i < n && i < 32; i++) total += bins[i];           // proven array-bounds
    for (int i = 0; i < n; i++) total += bins[i % 32];                // proven array-bounds
    for (uint i = p; i < p + 32u; i++) total += bins[i - p];          // proven array-bounds
    for (uint i = 0; i < 6u; i++)
        for (uint j = i; j < 6u; j++)
            for (uint k = j; k > i; k--) total += bins[k * 6u - 1u];  // proven array-bounds

    uint slot = 0;
    for (uint i = 0; i < 4u; i++)
        for (uint j = 0; j < 8u; j++) total += bins[slot++];          // proven array-bounds
    total += bins[slot];                                              // fails array-bounds
    slot = 0;
    for (uint i = 0; i < 11u; i++)
        for (uint j = 0; j < 3u; j++) total += bins[slot++];          // checked array-bounds
    slot = 0;
    for (uint i = 0; i < 32u; i++)
        if (total > i) total += bins[slot++];                         // proven array-bounds
    total += bins[slot];                                              // checked array-bounds

    uint ring = 0, best = 0, a = 0, b = 1;
    for (uint i = 0; i < q; i++) {
        total += bins[ring];                                          // proven array-bounds
        if (++ring == 32u) ring = 0;
        total += bins[a];                                             // checked array-bounds
        uint sum = a + b;
        a = b;
        b = sum;
    }
    for (uint i = 1; i < 32u; i++)
        if (bins[i] > bins[best]) best = i;                           // proven array-bounds

    uint side = 0, turn = 0;
    for (uint i = 0; i < p; i++)
        for (uint j = 0; j < q; j++) {
            total += bins[side * 31u];                                // proven array-bounds
            total += bins[turn];                                      // checked array-bounds
            side ^= 1u;
            turn ^= j;
        }

    uint low = 0, high = 32;
    while (low < high) {
        uint middle = (low + high) / 2u;
        if (bins[middle] < p) low = middle + 1u; else high = middle;  // proven array-bounds
    }
    uint k = 0;
    do total += bins[k]; while (++k < 32u);                           // proven array-bounds
    k = 0;
    while (true) {
        total += bins[k];                                             // checked array-bounds
        if (k++ == 32u) break;
    }
    k = p;
    if (k < 32u)
        for (uint i = 0; i < q; i++) total += bins[k++];              // checked array-bounds
}
