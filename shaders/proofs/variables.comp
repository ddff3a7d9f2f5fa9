// Variables, composites and calls.
#version 460
layout(local_size_x = 32) in;
layout(push_constant) uniform Push { uint p, q; float t; };
layout(binding = 0) buffer Out { uint total; };
shared uint bins[32];
struct Node { float weight; uvec2 children; };
uint cursor;

bool fits(uint i) {
    if (i > 31u) return false;
    return true;
}
uint peek() { return bins[cursor]; }                                // proven array-bounds
uint guarded(uint i) { return bins[i]; }                            // proven array-bounds
uint unguarded(uint i) { return bins[i]; }                          // checked array-bounds
uint scaled(uint i, uint by) { return i * by; }
void advance() { cursor += q; }
void split(uint word, out uint low, out uint high) { low = word & 31u; high = word >> 5; }

void main() {
    if (fits(p)) total += bins[p] + guarded(p);                     // proven array-bounds
    if (!fits(q / 2u + p)) total += unguarded(q) + unguarded(1u);
    total += bins[scaled(p & 3u, 8u) + scaled(q & 7u, 1u)];         // proven array-bounds
    cursor = p & 31u;
    total += peek();
    advance();
    total += bins[cursor];                                          // checked array-bounds
    uint low, high;
    split(p, low, high);
    total += bins[low];                                             // proven array-bounds
    total += bins[high];                                            // checked array-bounds

    Node nodes[2] = {Node(t, uvec2(1, 2)), Node(t, uvec2(low, 4))};
    total += bins[nodes[q & 1u].children[p & 1u]];                  // proven array-bounds
    nodes[p & 1u].children.y = q;
    total += bins[nodes[1].children.x];                             // proven array-bounds
    total += bins[nodes[1].children.y];                             // checked array-bounds

    uint sometimes;
    if (p == 0u) sometimes = 1u;
    total += bins[sometimes + q % 2u];                              // checked array-bounds
    int exponent = 0;
    total += uint(frexp(t, exponent));
    total += bins[exponent];                                        // checked array-bounds
}
