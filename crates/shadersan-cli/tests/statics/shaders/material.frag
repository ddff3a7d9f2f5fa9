#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_buffer_reference : require
layout(early_fragment_tests) in;

layout(constant_id = 3) const int LIGHTS = 2;
layout(constant_id = 4) const float16_t GAIN = 1.5hf;
layout(constant_id = 5) const bool FOG = true;

struct Light { vec3 colour; mat2x3 frame; };
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; float weight; };

layout(set = 0, binding = 0) uniform Scene { float time; layout(row_major) mat4x3 view; Light lights[LIGHTS]; } scene;
layout(set = 0, binding = 1) buffer Counts { uint64_t total; uint bins[]; };
layout(set = 0, binding = 2) buffer Sized { vec4 items[]; } sized;
layout(set = 0, binding = 3) uniform Spare { vec4 nothing; } spare;
layout(set = 1, binding = 0) uniform texture2D albedo[];
layout(set = 1, binding = 1) uniform texture2D normals;
layout(set = 1, binding = 2) uniform sampler smoothly;
layout(set = 1, binding = 3) uniform sampler sharply;
layout(set = 1, binding = 4) uniform sampler2DShadow shadows[3];
layout(set = 2, binding = 0, r32ui) uniform uimage2DArray heat;
layout(set = 2, binding = 1) uniform samplerBuffer table;
layout(set = 2, binding = 2, input_attachment_index = 4) uniform subpassInput before;
layout(push_constant) uniform Push { layout(offset = 16) Node list; int pick; } push;

layout(location = 0) in vec2 uv;
layout(location = 0, component = 2) in float depth;
layout(location = 1) flat in dvec3 far[2];
layout(location = 5) in Extra { mat3 basis; layout(location = 9) flat ivec2 cell; } extra;
layout(location = 0, index = 1) out vec4 colour;

vec4 look(texture2D image, sampler how) { return texture(sampler2D(image, how), uv, 1.0); }
vec4 look_twice(texture2D image, sampler how) { return look(image, how) * 2.0; }
void never() { bins[0] = uint(spare.nothing.x); }

void main() {
    colour = look(albedo[push.pick], smoothly) + look_twice(normals, sharply) + subpassLoad(before);
    colour *= textureProjOffset(shadows[1], vec4(uv, depth, 2), ivec2(1)) * float(GAIN) * push.list.weight;
    colour.x += scene.time + sized.items.length() + textureSize(table) + extra.basis[0].x + gl_FragCoord.x;
    if (FOG) atomicAdd(total, 1ul);
    imageAtomicMax(heat, ivec3(0), 1u);
}
