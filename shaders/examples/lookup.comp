// Looks keys up in a binary search tree whose nodes point at each other by device address.
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require

layout(local_size_x = 64) in;

layout(buffer_reference) buffer Node;
layout(buffer_reference, std430, buffer_reference_align = 8) readonly buffer Node {
    Node left;
    Node right;
    uint key;
    uint value;
};

layout(push_constant) uniform Tree { Node root; };
layout(binding = 0) buffer Results { uint results[]; };

void main() {
    uint key = gl_GlobalInvocationID.x;
    if (key >= results.length()) {
        return;
    }
    Node node = root;
    while (uvec2(node) != uvec2(0)) {
        uint here = node.key;
        if (here == key) {
            results[key] = node.value;
            return;
        }
        node = key < here ? node.left : node.right;
    }
}
