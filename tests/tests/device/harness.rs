//! The host's own checks can fail.

use shadersan_tests::{Gpu, Run, Shader, Shape, check, vk};

fn store(shader: &Shader) {
    let gpu = Gpu::new();
    let data = gpu.buffer(&[0_u32; 4]);
    gpu.compute(shader, &[data.storage()], [1, 1, 1]);
    assert_eq!(data.read::<u32>(), [1, 2, 3, 4]);
}

#[test]
fn a_fault_is_found_and_its_twin_is_clean() {
    check(|| store(&Shader::file("buffer-bounds/store.comp")));
}

#[test]
fn wrong_missing_and_surplus_expectations_fail() {
    let text = include_str!("../../../shaders/buffer-bounds/store.comp");
    for (from, to) in [("index=4", "index=5"), ("// error", "// no"), ("main() {", "main() { // error array-bounds")] {
        let Some(report) = Run::new().report(|| store(&Shader::inline("a.comp", &text.replace(from, to)))) else {
            return;
        };
        report.assert_finished();
        assert!(std::panic::catch_unwind(|| report.assert_as_expected()).is_err(), "{to}");
    }
}

/// A buffer with an address is invalid until shadersan has turned that feature on, so only a layer beneath shadersan's
/// finds nothing wrong with it. A sampler with anisotropy stays invalid.
#[test]
fn the_validation_layer_is_beneath_ours_and_is_heard() {
    const ADDRESS: &str = "VUID-VkMemoryAllocateInfo-flags-03331";
    const SAMPLER: &str = "VUID-VkSamplerCreateInfo-anisotropyEnable-01070";
    let program = || {
        let gpu = Gpu::new();
        gpu.addressed_buffer(&[0_u32]);
        let info = vk::SamplerCreateInfo::default().anisotropy_enable(true).max_anisotropy(1.0);
        if let Ok(sampler) = unsafe { gpu.create_sampler(&info, None) } {
            unsafe { gpu.destroy_sampler(sampler, None) };
        }
    };
    let Some(bare) = Run::new().bare().tolerating_validation().report(program) else { return };
    assert!(bare.stdout.contains(ADDRESS), "{bare}");
    let checked = Run::new().tolerating_validation().report(program).unwrap();
    assert!(checked.stdout.contains(SAMPLER) && !checked.stdout.contains(ADDRESS), "{checked}");
    assert!(std::panic::catch_unwind(|| Run::new().report(program)).is_err());
}

#[test]
fn synchronization_is_validated() {
    let report = Run::new().tolerating_validation().report(|| {
        let gpu = Gpu::new();
        let data = gpu.buffer(&[0_u32]);
        gpu.execute(|commands| {
            (0..2).for_each(|value| unsafe { gpu.cmd_fill_buffer(commands, *data.handle, 0, 4, value) })
        });
    });
    report.inspect(|report| assert!(report.stdout.contains("SYNC-HAZARD-WRITE-AFTER-WRITE"), "{report}"));
}

#[test]
fn images_scenes_and_draws_work() {
    Run::new().check(|| {
        let gpu = shadersan_tests::Needs::vulkan(2).scenes().gpu();
        let image = gpu.image(Shape { mips: 2, ..Shape::flat(2, 2) }).filled(7);
        image.write(1, &[9_u32]);
        assert_eq!([image.read::<u32>(0), image.read(1)].concat(), [7, 7, 7, 7, 9]);
        let scene = gpu.scene();
        let fragment = Shader::inline("a.frag", "layout(location = 0) out uint color; void main() { color = 3; }");
        assert_eq!(gpu.draw(&[&Shader::file("stages/cover.vert"), &fragment], &[scene.binding()], 3), [3; 4]);
    });
}
