//! shadersan's benchmarks.
