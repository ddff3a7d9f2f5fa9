//! Programs that turn robustness on. What it defines is a warning, and its result is left alone.

use shadersan_tests::ash::ext;
use shadersan_tests::{Binding, Gpu, Needs, Run, Shader, check, pick, vk};

use crate::fixtures::{COMPUTE, past, seen};

fn robust2(features: vk::PhysicalDeviceRobustness2FeaturesEXT<'static>) -> Needs {
    Needs::vulkan(2).extension(ext::robustness2::NAME).features(features)
}

fn shader(defines: &[&str]) -> Shader {
    defines.iter().fold(Shader::file("buffer-bounds/robust.comp"), |shader, name| shader.define(name))
}

fn run(
    gpu: &Gpu,
    shader: &Shader,
    mut robustness: Option<vk::PipelineRobustnessCreateInfoEXT<'_>>,
    on_stage: bool,
) -> Vec<u32> {
    let (data, table) = (gpu.buffer(&[1_u32, 2, 3, 4, 5]), gpu.buffer(&[7_u32; 128]));
    let program = gpu.program(COMPUTE, &[data.storage().range(0, 16), table.uniform().range(0, 16)], |layout| {
        gpu.stages(&[shader]).with_infos(|stages| {
            let info = vk::ComputePipelineCreateInfo::default().layout(layout).stage(stages[0]);
            gpu.compute_pipeline_from(match &mut robustness {
                Some(robustness) if on_stage => info.stage(stages[0].push_next(robustness)),
                Some(robustness) => info.push_next(robustness),
                None => info,
            })
        })
    });
    program.dispatch(&[past()], [1, 1, 1]);
    data.read()
}

#[test]
fn buffers_give_warnings_and_the_results_of_a_bare_run() {
    let program = || {
        let gpu = Needs::vulkan(0).core(|it| it.robust_buffer_access(true)).gpu();
        println!("result {:?}", run(&gpu, &shader(&["STORAGE", "UNIFORM"]).target("vulkan1.0"), None, false));
    };
    let Some(checked) = check(program) else { return };
    let bare = Run::new().bare().report(program).unwrap();
    let result = |stdout: &str| stdout.split_once("result").unwrap().1.to_owned();
    assert_eq!(result(&checked.stdout), result(&bare.stdout));
    assert_eq!(Run::new().arg("--strict").report(program).unwrap().status, Some(1));
}

#[test]
fn robustness_may_be_chained_and_never_covers_arrays() {
    check(|| {
        let core = vk::PhysicalDeviceFeatures::default().robust_buffer_access(true);
        let gpu = robust2(vk::PhysicalDeviceRobustness2FeaturesEXT::default().robust_buffer_access2(true))
            .features(vk::PhysicalDeviceFeatures2::default().features(core))
            .gpu();
        let data = run(&gpu, &shader(&["STORAGE", "UNIFORM", "ARRAY"]), None, false);
        assert_eq!(data, pick([0, 0, 0, 4, 5], [4, 7, 6, 4, 5]));
    });
}

#[test]
fn robustness_may_belong_to_a_pipeline_or_a_stage() {
    use vk::PipelineRobustnessBufferBehaviorEXT as Behavior;
    let cases = [
        (false, Behavior::ROBUST_BUFFER_ACCESS_2, Behavior::DEVICE_DEFAULT, "STORAGE", false),
        (false, Behavior::DISABLED, Behavior::ROBUST_BUFFER_ACCESS_2, "UNIFORM", true),
        (true, Behavior::DISABLED, Behavior::DEVICE_DEFAULT, "UNIFORM", false),
    ];
    for (is_device_robust, storage, uniform, defined, on_stage) in cases {
        Run::new().check(|| {
            let gpu = robust2(Default::default())
                .core(|it| it.robust_buffer_access(is_device_robust))
                .extension(ext::pipeline_robustness::NAME)
                .features(vk::PhysicalDevicePipelineRobustnessFeaturesEXT::default().pipeline_robustness(true))
                .gpu();
            let robustness =
                vk::PipelineRobustnessCreateInfoEXT::default().storage_buffers(storage).uniform_buffers(uniform);
            assert_eq!(run(&gpu, &shader(&[defined]), Some(robustness), on_stage)[0], 0);
        });
    }
}

#[test]
fn a_null_descriptor_is_no_finding() {
    let text = "layout(binding = 0) buffer Seen { uint seen[]; };
        layout(binding = 1) buffer Data { uint data[]; };
        void main() { data[9] = 1; seen[0] = data[5]; seen[1] = data.length(); }";
    check(|| {
        let gpu = robust2(vk::PhysicalDeviceRobustness2FeaturesEXT::default().null_descriptor(true)).gpu();
        let null = Binding::buffer(
            vk::DescriptorType::STORAGE_BUFFER,
            vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE),
        );
        assert_eq!(seen(&gpu, &Shader::inline("null.comp", text), &[null]), [0, 0]);
    });
}
