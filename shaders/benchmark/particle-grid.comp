#version 460
#extension GL_EXT_buffer_reference : require
// Particles on a square grid, all reached by device address. Variant 0 links each into its cell's list, and 1 sums
// the density over the nine cells around each.
layout(local_size_x = 64) in;
layout(buffer_reference, buffer_reference_align = 8) readonly buffer Positions { ivec2 at[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(binding = 0) uniform Grid { Words heads, links; int side; };
layout(push_constant) uniform Particles { Positions positions; Words densities; };

const int CELL = 256;
const uint END = ~0u;

void main() {
    uint id = gl_GlobalInvocationID.x;
    ivec2 position = positions.at[id], cell = position / CELL;
#if VARIANT == 0
    links.at[id] = atomicExchange(heads.at[cell.y * side + cell.x], id);
#else
    ivec2 first = max(cell - 1, 0), last = min(cell + 1, side - 1);
    uint density = 0;
    for (int y = first.y; y <= last.y; y++) {
        for (int x = first.x; x <= last.x; x++) {
            for (uint other = heads.at[y * side + x]; other != END; other = links.at[other]) {
                ivec2 apart = positions.at[other] - position;
                density += max(CELL * CELL - apart.x * apart.x - apart.y * apart.y, 0);
            }
        }
    }
    densities.at[id] = density;
#endif
}
