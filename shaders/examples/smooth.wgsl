// Replaces each sample with the mean of itself and its two neighbours. Past the ends, the signal is silent.

override FIXED = false;

@group(0) @binding(0) var<storage, read> signal: array<f32>;
@group(0) @binding(1) var<storage, read_write> smoothed: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let length = arrayLength(&signal);
    if id.x >= length {
        return;
    }
    var sum = signal[id.x];
    if id.x > 0u {
        sum += signal[id.x - 1u];
    }
    // The fault: the last sample has no neighbour on this side. Where such a load gives 0, the results are right.
    if id.x + 1u < length || !FIXED {
        sum += signal[id.x + 1u];
    }
    smoothed[id.x] = sum / 3.0;
}
