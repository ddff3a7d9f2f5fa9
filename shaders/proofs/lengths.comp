// Lengths that only the pipeline or the run knows.
#version 460
#extension GL_EXT_samplerless_texture_functions : require
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint TILE = 16;
layout(constant_id = 2) const int TAPS = 4;
layout(push_constant) uniform Push { uint p, q; int n, level; ivec2 at; };
layout(binding = 0) buffer Out { uint total; };
layout(binding = 1) buffer Items { uint count; uint items[]; };
struct Row { uint cells[4]; };
layout(binding = 2) buffer Rows { Row rows[]; } tables[2];
layout(binding = 3, r32ui) uniform uimage2DArray layers;
layout(binding = 4) uniform utexture2D textures[2];
layout(binding = 5, r32ui) uniform uimageBuffer texels;
shared uint own[gl_WorkGroupSize.x], tile[TILE], padded[TILE + 1], taps[TAPS];

uint item(uint i) { return items[i]; }                                      // proven buffer-bounds

void main() {
    total += own[gl_LocalInvocationID.x];                                   // proven array-bounds
    total += own[gl_LocalInvocationID.x + 1u];                              // checked array-bounds
    for (uint s = gl_WorkGroupSize.x / 2u; s > 0u; s >>= 1)
        if (gl_LocalInvocationID.x < s)
            total += own[gl_LocalInvocationID.x + s];                       // proven array-bounds
    total += tile[0] + tile[TILE - 1u] + tile[min(p, TILE - 1u)];           // proven array-bounds
    total += tile[1];                                                       // checked array-bounds
    total += tile[p & (TILE - 1u)] + tile[TILE / 2u];                       // proven array-bounds
    if (p < TILE) total += padded[p + 1u];                                  // proven array-bounds
    for (int i = TAPS - 1; i >= 0; i--) total += taps[i];                   // proven array-bounds
    total += taps[clamp(n, 0, TAPS - 1)];                                   // proven array-bounds

    uint sum = 0, size = uint(items.length());
    if (p < size) sum += item(p);
    if (p < size) sum += items[size - 1u - p];                              // proven buffer-bounds
    if (p + 1u < size) sum += items[p + 1u];                                // proven buffer-bounds
    if (p + 1u < size) sum += items[p];                                     // checked buffer-bounds
    if (p < size - 1u) sum += items[p];                                     // checked buffer-bounds
    if (p < size / 4u) sum += items[4u * p + 3u];                           // proven buffer-bounds
    if (p < size / 4u) sum += items[4u * p + 4u];                           // checked buffer-bounds
    if (p < min(q, size)) sum += items[p];                                  // proven buffer-bounds
    if (p < max(q, size)) sum += items[p];                                  // checked buffer-bounds
    if (p < q && q <= size) sum += items[p];                                // proven buffer-bounds
    sum += items[p % size];                                                 // checked buffer-bounds
    if (size != 0u) sum += items[p % size] + items[0] + count;              // proven buffer-bounds
    if (size > 3u) sum += items[3];                                         // proven buffer-bounds
    if (size > 3u) sum += items[4];                                         // checked buffer-bounds
    sum += items[size];                                                     // fails buffer-bounds
    if (n >= 0 && n < items.length()) sum += items[n];                      // proven buffer-bounds
    for (int i = items.length() - 1; i >= 0; i--) sum += items[i];          // proven buffer-bounds
    for (uint i = size; i > 0u; i--) sum += items[i - 1u];                  // proven buffer-bounds
    for (uint i = 0; i != size; i++) sum += items[i];                       // proven buffer-bounds
    for (uint i = 0; i != size; i += 2u) sum += items[i];                   // checked buffer-bounds
    for (uint i = 0; i + 1u < size; i += 2u) sum += items[i];               // proven buffer-bounds
    for (uint i = 1; i < size; i++) sum += items[i - 1u];                   // proven buffer-bounds
    for (uint i = 0; i <= size; i++) sum += items[i];                       // checked buffer-bounds
    uint k = 0;
    if (size > 0u) do sum += items[k]; while (++k < size);                  // proven buffer-bounds
    k = 0;
    do sum += items[k]; while (++k < size);                                 // checked buffer-bounds
    if (p < uint(tables[q & 1u].rows.length())) {
        sum += tables[q & 1u].rows[p].cells[q & 3u];                        // proven buffer-bounds
        sum += tables[q & 1u].rows[p].cells[q];                             // checked buffer-bounds
        sum += tables[0].rows[p].cells[0];                                  // checked buffer-bounds
    }

    ivec3 texel = ivec3(at, n), extent = imageSize(layers);
    if (all(lessThan(texel, extent))) {
        sum += imageLoad(layers, texel).x;                                  // checked image-bounds
        if (all(greaterThanEqual(texel, ivec3(0)))) {
            sum += imageAtomicAdd(layers, texel, 1u);                       // proven image-bounds
            sum += imageLoad(layers, texel / 2).x;                          // proven image-bounds
            sum += imageLoad(layers, texel + ivec3(0, 0, 1)).x;             // checked image-bounds
        }
    }
    sum += imageLoad(layers, clamp(texel, ivec3(0), extent - 1)).x;         // proven image-bounds
    sum += imageLoad(layers, clamp(texel, ivec3(0), extent)).x;             // checked image-bounds
    sum += imageLoad(texels, 0).x;                                          // checked image-bounds
    if (p < uint(imageSize(texels))) sum += imageLoad(texels, int(p)).x;    // proven image-bounds
    if (all(lessThan(uvec2(at), uvec2(textureSize(textures[0], 0))))) {
        sum += texelFetch(textures[0], at, 0).x;                            // proven image-bounds
        sum += texelFetch(textures[1], at, 0).x;                            // checked image-bounds
        sum += texelFetch(textures[0], at, 1).x;                            // checked image-bounds
        sum += texelFetchOffset(textures[0], at, 0, ivec2(1, 0)).x;         // checked image-bounds
    }
    if (all(lessThan(uvec2(at), uvec2(textureSize(textures[0], level))))) {
        sum += texelFetch(textures[0], at, level).x;                        // checked image-bounds
        if (uint(level) < uint(textureQueryLevels(textures[0])))
            sum += texelFetch(textures[0], at, level).x;                    // proven image-bounds
    }
    total = sum;
}
