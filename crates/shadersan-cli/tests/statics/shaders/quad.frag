#version 460
layout(binding = 0) uniform Camera { mat4 view; vec4 tint; } camera;
layout(binding = 1) uniform sampler2D heights;
layout(location = 0) in vec3 normal;
layout(location = 2) in vec2 second;
layout(location = 3) flat in int layer;
layout(location = 0) out vec4 colour;
void main() { colour = camera.tint * normal.x * second.x * layer * textureSize(heights, 0).x; }
