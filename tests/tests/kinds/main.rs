//! Images, tensors, cooperative matrices, pointers, device addresses, and opaque or invalid descriptors.

#![allow(clippy::undocumented_unsafe_blocks, reason = "they are Vulkan calls, which the validation layer checks")]

mod addresses;
mod images;
mod matrices;
mod offline;
mod opaque;
mod pointers;
mod sharing;
mod stages;
mod state;

/// How far the shaders step outside: by one, or in the correct twin not at all.
fn over() -> [u32; 1] {
    [shadersan_tests::pick(1, 0)]
}
