//! Declarations for the Vulkan structures that `ash` lacks.

/// Declares each as a `repr(C)` structure that starts with its tag and an empty chain, and whose default is all zeros.
macro_rules! structures {
    ($($name:ident = $tag:literal { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy)]
        struct $name {
            tag: i32,
            next: usize,
            $($field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { tag: $tag, ..unsafe { std::mem::zeroed() } }
            }
        }
    )*};
}
pub(crate) use structures;
