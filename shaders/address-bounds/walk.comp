#version 460
#extension GL_EXT_buffer_reference : require
// Each invocation reads the last word of one buffer, and in a faulty run the one after it.
layout(local_size_x = 64) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
struct Entry { Words words; uint count; uint value; };
layout(buffer_reference, buffer_reference_align = 16) buffer Entries { Entry at[]; };
layout(push_constant) uniform Push { Entries entries; uint over; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    Words words = entries.at[i].words;
    uint last = entries.at[i].count - 1;
    entries.at[i].value = words.at[last] + words.at[last + over]; // error address-bounds count=102400
}
