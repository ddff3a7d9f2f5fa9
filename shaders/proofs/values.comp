// Ranges from operations, at every width.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 8, local_size_y = 4) in;
layout(push_constant) uniform Push { uint p, q; int n; float t; uint64_t wide; };
layout(binding = 0) buffer Out { uint total; };
shared uint bins[32], bytes[256];
const uint ORDER[3] = {30, 2, 17};
const uint LONG_ORDER[18] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 31};

void main() {
    uint i = p & 31u;
    total += bins[i];                                    // proven array-bounds: `i` is in 0..=31, the array has 32
    total += bins[i + 2];                                // checked array-bounds: `i + 2` is in 2..=33, the array has 32
    total += bins[i + 32];                               // fails array-bounds
    total += bins[-1 - int(i)];                          // fails array-bounds
    total += bins[q * 2];                                // checked array-bounds: it depends on `q`, a push constant
    total += bins[uint(t)];                              // checked array-bounds: a float
    total += bins[n % 32];                               // checked array-bounds
    total += bins[(n & 0xffff) % 32];                    // proven array-bounds
    total += bins[p - p / 32u * 32u];                    // proven array-bounds
    total += bins[p % (i + 1u)];                         // proven array-bounds
    total += bins[p % i];                                // checked array-bounds
    total += bins[31u / i];                              // checked array-bounds
    total += bins[31u >> q];                             // checked array-bounds
    total += bins[31u >> i];                             // proven array-bounds
    total += bins[1u << (q & 3u)];                       // proven array-bounds
    total += bins[(i & ~3u) + 3u];                       // proven array-bounds
    total += bins[(p & 0x111u) & (q & 0x0ffu)];          // proven array-bounds
    total += bins[(p * 32u) % 64u / 2u + 15u];           // proven array-bounds
    total += bins[(p * 96u + 5u) & 31u];                 // proven array-bounds
    total += bins[(i + 0xfffffff0u) + 16u];              // proven array-bounds
    total += bins[clamp(p, q, 31u)];                     // checked array-bounds
    total += bins[findMSB(p | 1u)];                      // proven array-bounds
    total += bins[findMSB(p)];                           // checked array-bounds
    total += bins[sign(n) + 1];                          // proven array-bounds
    total += bins[abs(n >> 27)];                         // proven array-bounds
    total += bins[bitfieldExtract(p, int(q & 15u), 5)];  // proven array-bounds
    total += bins[bitfieldExtract(p, int(q & 31u), 5)];  // checked array-bounds
    total += bytes[uint(uint8_t(p))];                    // proven array-bounds
    total += bytes[int(int8_t(p))];                      // checked array-bounds
    total += bytes[uint(unpack8(p).z)];                  // proven array-bounds
    total += bytes[uint(uint16_t(p) >> 8)];              // proven array-bounds
    total += bins[uint(wide >> 59)];                     // proven array-bounds
    total += bins[uint((uint64_t(p) * 32ul) >> 32)];     // proven array-bounds
    total += bins[uint((wide * 32ul) >> 32)];            // checked array-bounds
    total += bins[ORDER[p % 3u]];                        // proven array-bounds
    total += bins[ORDER[p % 3u] + 2u];                   // checked array-bounds
    total += bins[LONG_ORDER[p % 18u]];                  // proven array-bounds
    total += bins[LONG_ORDER[p % 18u] + 1u];             // checked array-bounds
    total += bins[gl_LocalInvocationIndex];              // proven array-bounds
    total += bins[gl_SubgroupID];                        // proven array-bounds
    total += bins[gl_WorkGroupID.x];                     // checked array-bounds: a built-in input
    total += bins[subgroupBroadcastFirst(i)];            // proven array-bounds
    total += bins[subgroupMax(i)];                       // proven array-bounds
    total += bins[subgroupExclusiveMin(i)];              // checked array-bounds
    total += bins[subgroupShuffle(i, q)];                // checked array-bounds
}
