// Counts wind directions by compass point. Each workgroup counts on its own, and adds its share at the end.

const POINTS = 8u;

@group(0) @binding(0) var<storage, read> degrees: array<f32>;
@group(0) @binding(1) var<storage, read_write> rose: array<atomic<u32>, POINTS>;

var<workgroup> share: array<atomic<u32>, POINTS>;

fn nearest_point(direction: f32) -> u32 {
    return u32(round(direction / 360.0 * f32(POINTS)));
}

fn add_share(lane: u32) {
    workgroupBarrier();
    if lane < POINTS {
        atomicAdd(&rose[lane], atomicLoad(&share[lane]));
    }
}

// Two faults, which wgpu hides. The last workgroup reads past the readings, and gets a north wind. A wind just west
// of north rounds to point 8, which is clamped to north-west.
@compute @workgroup_size(64)
fn count(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let point = nearest_point(degrees[id.x]);
    atomicAdd(&share[point], 1u);
    add_share(lane);
}

@compute @workgroup_size(64)
fn count_fixed(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    if id.x < arrayLength(&degrees) {
        atomicAdd(&share[nearest_point(degrees[id.x]) % POINTS], 1u);
    }
    add_share(lane);
}
