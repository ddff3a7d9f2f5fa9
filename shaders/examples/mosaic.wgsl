// Draws a wall of tiles in one instanced draw. Each tile picks its own texture from one array.

enable wgpu_binding_array;

const COLUMNS = 8u;

@group(0) @binding(0) var<storage, read> tiles: array<u32>;
@group(0) @binding(1) var nearest: sampler;
@group(0) @binding(2) var glazes: binding_array<texture_2d<f32>>;

struct Corner {
    @builtin(position) position: vec4<f32>,
    @location(0) uv: vec2<f32>,
    @location(1) @interpolate(flat) glaze: u32,
}

@vertex
fn place(@builtin(vertex_index) corner: u32, @builtin(instance_index) tile: u32) -> Corner {
    let uv = vec2(f32(corner & 1u), f32(corner >> 1u));
    let cell = vec2(f32(tile % COLUMNS), f32(tile / COLUMNS));
    let at = (cell + 0.04 + uv * 0.92) / f32(COLUMNS);
    return Corner(vec4(at.x * 2.0 - 1.0, 1.0 - at.y * 2.0, 0.0, 1.0), uv, tiles[tile]);
}

@fragment
fn paint(corner: Corner) -> @location(0) vec4<f32> {
    return textureSample(glazes[corner.glaze], nearest, corner.uv);
}
