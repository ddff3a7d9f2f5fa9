// Grains sink through still water, and each step counts how many are in each layer.

struct Grain {
    depth: f32, // 0 at the surface, 1 on the bed
    speed: f32,
}

@group(0) @binding(0) var<storage, read_write> grains: array<Grain>;
@group(0) @binding(1) var<storage, read_write> layers: array<atomic<u32>>;

// Moves a grain, and gives its depth in layers.
fn sink(grain: u32) -> f32 {
    let depth = min(grains[grain].depth + grains[grain].speed, 1.0);
    grains[grain].depth = depth;
    return depth * f32(arrayLength(&layers));
}

// The fault: a grain that has reached the bed is counted in a layer past the last.
@compute @workgroup_size(64)
fn settle(@builtin(global_invocation_id) id: vec3<u32>) {
    let layer = u32(sink(id.x));
    atomicAdd(&layers[layer], 1u);
}

@compute @workgroup_size(64)
fn settle_fixed(@builtin(global_invocation_id) id: vec3<u32>) {
    let layer = min(u32(sink(id.x)), arrayLength(&layers) - 1u);
    atomicAdd(&layers[layer], 1u);
}
