// Follows include/shadersan.glsl.
layout(local_size_x = 2) in;
layout(push_constant) uniform Push { uint floods; };

void main() {
    int i = int(gl_LocalInvocationIndex);
    debugPrintfEXT("first %d", -i);
    debugPrintfEXT("then %.1v2f\n", vec2(i, 0.5));
    SHADERSAN_ASSERT(i < PICK(1, 2)); // error assertion invocation=[1,0,0]
    for (uint k = 0; k < floods; k++) debugPrintfEXT("flood"); // FLOOD: notice printf
}
