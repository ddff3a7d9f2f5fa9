#version 460
// Draws one point, and loads from wherever the draw's first instance says.
layout(binding = 0) readonly buffer Data { uint data[]; };
layout(location = 0) flat out uint value;
#ifdef THREAD
layout(constant_id = THREAD) const uint UNUSED = 0; // Makes the module differ from those of other threads.
#endif

void main() {
    gl_Position = vec4(0, 0, 0.5, 1);
    gl_PointSize = 1;
    value = data[gl_InstanceIndex]; // !CLEAN: error buffer-bounds stage=vertex
}
