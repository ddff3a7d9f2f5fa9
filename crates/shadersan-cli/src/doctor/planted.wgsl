// Each fault is a load of the element just past the last, which `past` holds.

@group(0) @binding(0) var<storage, read> past: array<u32>;
@group(0) @binding(1) var<storage, read_write> sum: u32;
@group(0) @binding(2) var picture: texture_2d<u32>;

var<private> table = array<u32, 4>(1u, 2u, 3u, 4u);

@compute @workgroup_size(1)
fn dispatch() {
    sum += past[past[0]];
    sum += table[past[0]];
    sum += textureLoad(picture, vec2(past[0], 0u), 0).x;
}

@vertex
fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    let depth = f32(past[past[0]] & 1u) / 2.0;
    return vec4(f32(index & 1u) * 4.0 - 1.0, f32(index & 2u) * 2.0 - 1.0, depth, 1.0);
}

@fragment
fn pixel() -> @location(0) u32 {
    return past[past[0]];
}
