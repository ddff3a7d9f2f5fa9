#version 460
// A matrix is stored with gaps between its rows. Its rows race and are written, and the gaps do not and are not.
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Seen { float seen[]; };
shared float tile[96], unused[64];

#define Tile coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>
const int ROWS = gl_CooperativeMatrixLayoutRowMajor;

void main() {
    uint i = gl_LocalInvocationIndex;
    tile[12 * i + 8] = 1;
    coopMatStore(Tile(2), tile, 0, 12, ROWS);
#ifdef FIXED
    coopMatStore(Tile(3), unused, 0, 8, ROWS);
    barrier();
#endif
    seen[i] = tile[12 * i + 7]; // error shared-race resource=tile
    barrier();
    seen[i] += tile[12 * i + PICK(9, 8)]; // error shared-uninit count=8
    Tile loaded;
    coopMatLoad(loaded, unused, 0, 8, ROWS); // error shared-uninit resource=unused
    coopMatStore(loaded, seen, 8, 8, ROWS);
}
