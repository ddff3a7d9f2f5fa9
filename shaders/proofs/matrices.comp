// Cooperative matrices: a load reaches from its first element to its last.
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 32) in;
layout(push_constant) uniform Push { uint p; int n; };
layout(binding = 0) buffer Out { float total; };
shared float tile[128];

void main() {
    coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> m;
    coopMatLoad(m, tile, (p & 1u) * 8u, 16, gl_CooperativeMatrixLayoutRowMajor);       // proven array-bounds
    total += m[0];
    coopMatLoad(m, tile, (p & 1u) * 9u, 16, gl_CooperativeMatrixLayoutRowMajor);       // checked array-bounds
    total += m[0];
    coopMatLoad(m, tile, (p & 1u) - 1u, 16, gl_CooperativeMatrixLayoutRowMajor);       // checked array-bounds
    total += m[0];
    coopMatLoad(m, tile, 0, p, gl_CooperativeMatrixLayoutRowMajor);                    // checked array-bounds
    for (int i = 0; i < m.length(); i++) total += m[i];                                // proven array-bounds
    total += m[n];                                                                     // checked array-bounds
}
