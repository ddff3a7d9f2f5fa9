#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(constant_id = 3) const int OFFSET = 0;
layout(constant_id = 4) const bool NEGATE = false;
layout(constant_id = 5) const float SCALE = 1.0;

struct Body { vec3 position; float mass; };
layout(set = 0, binding = 0, std140) uniform Setup { layout(row_major) mat2x3 turn; int shifts[2]; } setup;
layout(set = 2, binding = 7) buffer Bodies { uint count; Body bodies[]; };
layout(set = 2, binding = 9) buffer Small { float16_t halves[2]; int8_t bytes[2]; uint64_t wide; double exact; } small;
layout(push_constant) uniform Push { layout(offset = 8) vec2 along; };

void main() {
    count = bodies.length() + setup.shifts[1] + OFFSET + EXTRA;
    bodies[1].position = setup.turn * along * SCALE;
    bodies[0].mass = NEGATE ? -bodies[0].mass : 0.0;
    small.halves[1] = small.halves[0] * 2.0hf;
    small.bytes[1] = -small.bytes[0];
    small.wide -= 1ul;
    small.exact *= 2.0;
}
