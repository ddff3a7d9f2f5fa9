//! Cooperative-matrix loads and stores.

use shadersan_tests::{Shader, check, matrix_device, pick};

use crate::over;

#[test]
fn a_matrix_must_fit_with_its_stride() {
    check(|| {
        let gpu = matrix_device();
        let (source, result) = (gpu.buffer(&[2.0_f32; 92]), gpu.buffer(&[9.0_f32; 128]));
        let shader = Shader::file("cooperative-matrix/strides.comp").target("vulkan1.3");
        gpu.compute_program(&shader, &[source.storage(), result.storage()]).dispatch(&over(), [1; 3]);
        assert_eq!(result.read::<f32>(), [[pick(0.0, 54.0); 64], [pick(9.0, 1.0); 64]].concat());
    });
}
