#version 460
// With early tests the near instance hides the far one. Each macro makes that wrong.
layout(binding = 0) readonly buffer Data { uint data[]; };
layout(location = 0) flat in uint instance;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(data[instance] / 255.0, 0, 0, 1);
#if defined(DISCARD)
    if (instance == 0) discard;
#elif defined(MASK)
    gl_SampleMask[0] = int(instance);
#elif defined(ALPHA)
    color.a = instance;
#elif defined(DEPTH)
    gl_FragDepth = 0.9 - 0.1 * instance;
#endif
}
