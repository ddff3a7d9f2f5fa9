#version 460
layout(push_constant) uniform Push { layout(offset = 4) uint shade; };
layout(location = 0) out uint colour;

void main() {
    colour = shade;
}
