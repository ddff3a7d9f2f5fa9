#version 460
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_EXT_terminate_invocation : require
// Each pixel faults, and then leaves in a way of its own.
layout(binding = 0) readonly buffer Data { uint past; uint data[]; }; // past is 1, or 0 in the correct twin
layout(location = 0) out uint color;

void quit() {
    color = data[past]; // error buffer-bounds invocation=[0,0] count=1
    discard;
}

void main() {
    uint pixel = uint(gl_FragCoord.x) + 2 * uint(gl_FragCoord.y);
    if (pixel == 0) quit();
    if (pixel == 1) {
        color = data[past]; // error buffer-bounds invocation=[1,0] count=1
        terminateInvocation;
    }
    if (pixel == 2) {
        color = data[past]; // error buffer-bounds invocation=[0,1] count=1
        demote;
        return;
    }
    color = 1 + data[past]; // error buffer-bounds invocation=[1,1] count=1
}
