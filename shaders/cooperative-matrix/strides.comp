#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
// Each matrix ends one step outside. In the correct twin it ends with its buffer or its array.
layout(local_size_x = 8) in;
layout(binding = 0) buffer Source { float source[]; };
layout(binding = 0) buffer Quads { uvec4 quads[]; };
layout(binding = 1) buffer Result { float result[]; };
layout(push_constant) uniform Push { uint over; };
shared float tile[92], rows[9][8];

#define Tile coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>
const int ROWS = gl_CooperativeMatrixLayoutRowMajor, COLUMNS = gl_CooperativeMatrixLayoutColumnMajor;

void main() {
    Tile a, b, c, d, e;
    coopMatLoad(a, source, 4 * over, 12, ROWS); // error buffer-bounds access=load needed_bytes=384 range_bytes=368
    coopMatLoad(b, quads, 0, 3 + over, COLUMNS); // error buffer-bounds needed_bytes=480
    coopMatLoad(c, source, 0, over << 30, ROWS); // error buffer-bounds needed_bytes=4294967295
    coopMatStore(Tile(16), tile, 4 * over, 12, ROWS); // error array-bounds access=store index=95 bound=92
    coopMatStore(Tile(32), rows[1], 0, 8, ROWS);
    barrier();
    coopMatLoad(d, tile, -4 * over, 12, ROWS); // error array-bounds index=-4 bound=92
    coopMatLoad(e, rows[1 + over], 0, 8, ROWS); // error array-bounds index=79 bound=72
    coopMatStore(a + b + c + d + e, result, 0, 8, ROWS);
    coopMatStore(Tile(1), result, 64 + 4 * over, 8, ROWS); // error buffer-bounds access=store
}
