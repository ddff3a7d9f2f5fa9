@group(0) @binding(0) var<storage, read_write> letters: array<u32>;
@group(1) @binding(0) var<storage, read_write> other: array<u32>;
@group(1) @binding(1) var picture: texture_storage_2d<r32uint, write>;

@compute @workgroup_size(1)
fn advance() {
    letters[0] += 0x01010101u;
}

@compute @workgroup_size(1)
fn overrun() {
    other[2] = 1u;
    textureStore(picture, vec2(1, 0), vec4(1u));
}
