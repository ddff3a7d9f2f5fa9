// Only the clamps that naga adds outside buffers are judged.
@group(0) @binding(0) var<storage, read_write> seen: array<u32, 4>;
var<workgroup> tile: array<u32, 4>;

@compute @workgroup_size(1)
fn main() {
    let i = seen[0];
    var stack = array<u32, 3>(1, 2, 3);
    tile[i + 1] = 7;
    seen[1] = stack[i];
    seen[2] = stack[min(i, 2u)];
    seen[min(i + 1, 3u)] = tile[3];
}
