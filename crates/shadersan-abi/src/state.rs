//! The bits of a descriptor's state word.
//!
//! A word says everything that its descriptor can be used as, and an access needs some of those bits. An unwritten
//! descriptor's word is 0.

/// Alone, it marks a descriptor whose resource or memory is gone. No access needs it.
pub const STALE: u32 = 1;
/// A null descriptor, or one that the host knows nothing about.
pub const ANY: u32 = !STALE;

macro_rules! bits {
    ($($name:ident = $bit:literal $text:literal;)*) => {
        $(#[doc = concat!("It is ", $text, ".")] pub const $name: u32 = 1 << $bit;)*

        /// Each bit, with what it says of a descriptor.
        pub const NAMES: &[(u32, &str)] = &[$(($name, $text)),*];
    };
}

bits! {
    SAMPLER = 1 "a sampler";
    SAMPLED_IMAGE = 2 "a sampled image";
    STORAGE_IMAGE = 3 "a storage image";
    UNIFORM_TEXELS = 4 "a uniform texel buffer";
    STORAGE_TEXELS = 5 "a storage texel buffer";
    UNIFORM_BUFFER = 6 "a uniform buffer";
    STORAGE_BUFFER = 7 "a storage buffer";
    INPUT_ATTACHMENT = 8 "an input attachment";
    ACCELERATION_STRUCTURE = 9 "an acceleration structure";
    TENSOR = 10 "a tensor";
    VIEW_1D = 11 "a 1D view";
    VIEW_2D = 12 "a 2D view";
    VIEW_3D = 13 "a 3D view";
    VIEW_CUBE = 14 "a cube view";
    VIEW_1D_ARRAY = 15 "a 1D array view";
    VIEW_2D_ARRAY = 16 "a 2D array view";
    VIEW_CUBE_ARRAY = 17 "a cube array view";
    FLOATS = 18 "a view of floating-point texels";
    INTEGERS = 19 "a view of integer texels";
    ONE_SAMPLE = 20 "a single-sampled image";
    MULTISAMPLED = 21 "a multisampled image";
}

/// The groups of bits, from the coarsest: what it is, its view type, its texels and its samples.
pub const GROUPS: [u32; 4] = [VIEW_1D - SAMPLER, FLOATS - VIEW_1D, FLOATS | INTEGERS, ONE_SAMPLE | MULTISAMPLED];
