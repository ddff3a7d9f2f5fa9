//! Compiles WGSL and GLSL to SPIR-V with source lines, for shadersan.
