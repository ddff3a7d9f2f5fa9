#version 460
// What leaves the shader is judged, unless it is a constant or an integer's bits.
layout(push_constant) uniform Push { uint past; }; // 1, or 0 in the correct twin
struct Body { uint id; vec2 speed; };
layout(binding = 0) buffer Seen { float values[4]; Body body; };

void main() {
    float mass = 1 - past, infinite = 1 / mass;
    values[0] = infinite; // warning non-finite operands=["inf"] resource=values
    values[1] = min(infinite, 1);
    values[2] = uintBitsToFloat(0x7f800000);
    values[3] = uintBitsToFloat(~past);
    Body moved = Body(~0u, vec2(0, -infinite));
    body.speed = moved.speed; // warning non-finite operands=["-inf"]
}
