// Assertions for GLSL. One that fails is a finding under shadersan, and does nothing without it.
// Defining SHADERSAN_NO_ASSERTIONS leaves them out of the shader.
#ifndef SHADERSAN_GLSL
#define SHADERSAN_GLSL

#ifdef SHADERSAN_NO_ASSERTIONS
#define SHADERSAN_ASSERT(condition)
#else
#extension GL_EXT_debug_printf : require
#define SHADERSAN_ASSERT(condition) do { if (!(condition)) debugPrintfEXT("assertion failed"); } while (false)
#endif

#endif
