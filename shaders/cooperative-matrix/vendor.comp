#version 460
#extension GL_NV_cooperative_matrix : require
#extension GL_NV_cooperative_vector : require
#extension GL_KHR_memory_scope_semantics : require
// NVIDIA's matrices and vectors, with a size that the pipeline chooses.
layout(constant_id = 0) const int SIDE = 16;
layout(binding = 0) buffer Data { float data[]; };
shared float tile[SIDE * SIDE];

void main() {
    fcoopmatNV<32, gl_ScopeSubgroup, SIDE, SIDE> matrix;
    coopMatLoadNV(matrix, data, gl_WorkGroupID.x, SIDE, true);
    coopMatStoreNV(matrix, tile, 0, SIDE, false);
    coopvecNV<float, 8> vector;
    coopVecLoadNV(vector, data, 32 * gl_WorkGroupID.x);
    coopVecStoreNV(vector, data, 64);
}
