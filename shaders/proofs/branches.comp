// What branches say, and where it stops being true.
#version 460
layout(local_size_x = 32) in;
layout(push_constant) uniform Push { uint p, q, r; int n; };
layout(binding = 0) buffer Out { uint total; };
layout(binding = 1) uniform Settings { uvec2 limits; uint picks[4]; };
layout(binding = 2) readonly buffer In { uint given; };
shared uint bins[32], chosen;

void main() {
    uint early = p * 4u + q;
    if (p < 8u && q < 4u) total += bins[early];                     // proven array-bounds
    if (p * 4u < 32u) total += bins[p];                             // checked array-bounds
    if (p / 4u < 8u) total += bins[p];                              // proven array-bounds
    if (p - 100u < 32u) total += bins[131u - p];                    // proven array-bounds
    if ((p | q) < 32u) total += bins[q];                            // proven array-bounds
    if ((p & q) < 32u) total += bins[q];                            // checked array-bounds
    if ((p & ~31u) == 0u) total += bins[p];                         // proven array-bounds
    if (max(p, q) < 32u) total += bins[p];                          // proven array-bounds
    if (min(p, q) < 32u) total += bins[p];                          // checked array-bounds
    if (p == 3u || p == 30u) total += bins[p];                      // proven array-bounds
    if (!(n < 0 || n > 31)) total += bins[n];                       // proven array-bounds
    if (abs(n) < 16) total += bins[n + 16];                         // checked array-bounds
    if (p <= 32u && p != 32u) total += bins[p];                     // proven array-bounds
    if (p < q && q < r && r < 34u) total += bins[p];                // proven array-bounds
    if (p >= q && p - q < 32u) total += bins[p - q];                // proven array-bounds
    if (p >= q && p < q + 32u) total += bins[p - q];                // proven array-bounds
    if (p >= q * 32u && p < (q + 1u) * 32u)
        total += bins[p - q * 32u];                                 // proven array-bounds
    if (p < q + 32u) total += bins[p - q];                          // checked array-bounds
    if (p < 33u && p % 2u == 1u) total += bins[p];                  // proven array-bounds
    if (q != 0u) total += bins[findLSB(q)];                         // proven array-bounds
    if (q != 0u && q <= 32u) total += bins[p % q];                  // proven array-bounds
    total += bins[mix(0u, p, p < 32u)];                             // proven array-bounds
    total += bins[mix(p, 0u, p < 32u)];                             // checked array-bounds
    if (p > 40u && p < 20u) total += bins[q];                       // proven array-bounds: it cannot run
    if (p >= 32u) total += bins[p];                                 // fails array-bounds

    if (limits.y < 32u) total += bins[limits.y];                    // proven array-bounds
    if (limits.y < 32u) total += bins[limits.x];                    // checked array-bounds
    if (picks[p & 3u] < 32u) total += bins[picks[p & 3u]];          // proven array-bounds
    if (picks[p & 3u] < 32u) total += bins[picks[q & 3u]];          // checked array-bounds
    if (given < 32u) total += bins[given];                          // proven array-bounds
    if (total < 32u) total = bins[total];                           // checked array-bounds: a value from a buffer
    chosen = p;
    if (chosen < 32u) total += bins[chosen];                        // checked array-bounds: shared memory

    uint k = p;
    if (k >= 32u) k = 31u;
    total += bins[k];                                               // proven array-bounds
    k = q;
    bool fits = k < 32u;
    if (fits) total += bins[k];                                     // proven array-bounds
    k++;
    if (fits) total += bins[k];                                     // checked array-bounds
    bool found = false;
    if (r < 32u) { found = true; total++; }
    if (found) total += bins[r];                                    // proven array-bounds
    if (!found) total += bins[r - 1u];                              // checked array-bounds

    switch (p & 3u) {
    case 0u: case 1u: case 2u: break;
    default: total += bins[(p & 3u) * 11u - 30u];                   // proven array-bounds
    }
    switch (q) {
    case 40u: total++;
    case 2u: total += bins[q];                                      // checked array-bounds
    }
    if (n == 0) { if (r >= 32u) return; } else if (r >= 16u) return;
    total += bins[r];                                               // proven array-bounds
}
