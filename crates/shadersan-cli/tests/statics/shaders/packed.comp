#version 460
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_buffer_reference : require
struct Bone { float size; vec4 turn; };
layout(binding = 0, scalar) uniform Weights { float weights[4]; } table;
layout(binding = 1, scalar) buffer Rig { vec2 root; vec3 scale; } rig;
layout(buffer_reference, scalar) buffer Chain { Bone bones[]; };
layout(push_constant) uniform Push { Chain chain; };
void main() { rig.scale.x = table.weights[0] + chain.bones[1].size; }
