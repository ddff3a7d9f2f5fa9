#version 460
// Sums the lights that its tile lists.
struct Light { ivec2 position; int reach, power; };
layout(binding = 2) readonly buffer Tiles { uint starts[]; };
layout(binding = 3) readonly buffer Lists { uint listed[]; };
layout(binding = 4) uniform Lights { Light lights[256]; };
layout(push_constant) uniform Screen { uint side; };
layout(location = 0) flat in uint albedo;
layout(location = 0) out uint color;

const uint TILE = 16;

void main() {
    uvec2 pixel = uvec2(gl_FragCoord.xy);
    uint tile = pixel.y / TILE * (side / TILE) + pixel.x / TILE, lit = 0;
    for (uint i = starts[tile]; i < starts[tile + 1]; i++) {
        Light light = lights[listed[i]];
        ivec2 apart = abs(light.position - ivec2(pixel));
        lit += max(light.reach - apart.x - apart.y, 0) * light.power;
    }
    color = lit * albedo;
}
