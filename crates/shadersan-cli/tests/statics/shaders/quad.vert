#version 460
layout(binding = 0) uniform Camera { mat4 view; vec4 tint; } camera;
layout(binding = 1) uniform sampler2D heights;
layout(location = 0) out vec3 normal;
layout(location = 1) out vec2 uv[2];
layout(location = 3) out int layer;
void main() { normal = texture(heights, vec2(0)).xyz; uv[0] = uv[1] = vec2(0); layer = 1; gl_Position = camera.view[0]; }
