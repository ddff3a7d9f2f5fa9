//! Checking only some shaders.

use shadersan_tests::ash::ext::debug_utils;
use shadersan_tests::{Gpu, Needs, Run, Shader, vk};

use crate::{FIRST, SECOND, printed};

/// Robustness keeps the shaders that go unchecked harmless, and makes the findings warnings.
fn robust() -> Gpu {
    Needs::vulkan(2).core(|it| it.robust_buffer_access(true)).instance_extension(debug_utils::NAME).gpu()
}

fn name(gpu: &Gpu, handle: impl vk::Handle, name: String) {
    let name = std::ffi::CString::new(name).unwrap();
    let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(handle).object_name(&name);
    unsafe { debug_utils::Device::new(&gpu.instance, gpu).set_debug_utils_object_name(&info) }.unwrap();
}

fn named() {
    let gpu = robust();
    for (stem, text, flag) in [("first", FIRST, "-g"), ("second", SECOND, "-gVS")] {
        let (shader, data) = (Shader::inline(&format!("{stem}.comp"), text).debug_flag(flag), gpu.buffer(&[0_u32; 4]));
        let program = gpu.program(vk::PipelineBindPoint::COMPUTE, &[data.storage()], |layout| {
            gpu.stages(&[&shader]).with_infos(|stages| {
                name(&gpu, stages[0].module, format!("{stem}, the module"));
                gpu.compute_pipeline_from(vk::ComputePipelineCreateInfo::default().layout(layout).stage(stages[0]))
            })
        });
        name(&gpu, *program.pipeline, format!("{stem} pass"));
        program.dispatch::<u32>(&[], [1, 1, 1]);
    }
}

#[test]
fn shaders_are_chosen_by_file_name_stage_hash_and_pipeline() {
    let Some(all) = Run::new().report(named) else { return };
    let hash = format!("--only=hash:{}", &all.finding("line=4")["module"].as_str().unwrap()[..6]);
    let cases: [(&[&str], &[&str], u64); 9] = [
        (&["--only=file:f*.comp"], &["first.comp"], 1),
        (&["--only=file:second.comp"], &["second.comp"], 1),
        (&["--skip=name:first,, the module"], &["second.comp"], 1),
        (&["--only=name:main", "--skip=file:second.comp"], &["first.comp"], 1),
        (&["--only=stage:vertex,stage:fragment"], &[], 2),
        (&[&hash], &["first.comp"], 1),
        (&["--only=pipeline:second*"], &["second.comp"], 0),
        (&["--only=pipeline:second*", "--only=file:first.comp"], &["first.comp", "second.comp"], 0),
        (&["--skip=pipeline:second pass"], &["first.comp"], 0),
    ];
    for (options, files, skipped) in cases {
        let mut report = options.iter().fold(Run::new().unvalidated(), |run, it| run.arg(it)).report(named).unwrap();
        report.assert_finished();
        report.stderr = report.stderr.replace("warning[", "error[");
        assert_eq!((&*printed(&report), report.stat("skipped")), (files, skipped), "{report}");
        assert!(report.stat("modules") == 2 - skipped && !report.stderr.contains("notice:"), "{report}");
    }
}
