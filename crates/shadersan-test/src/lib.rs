//! A harness for GPU regression tests under shadersan.
